//! Relocates code that is loaded into this process.

use object::elf::{self, RelocationType};

use super::X8664;
use crate::machine::{Encoding, Loader, Route};

/// `jmp *2(%rip)`, and two traps.
pub static LOADER: Loader = Loader { route, relocate, jump_through_next_word: [0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc] };

fn route(kind: RelocationType) -> Option<Route> {
    match kind {
        elf::R_X86_64_PLT32 => Some(Route::Call),
        elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => Some(Route::Table),
        _ => None,
    }
}

/// Each is a 32-bit distance.
fn relocate(_: RelocationType, field: &mut [u8], at: u64, target: u64) -> bool {
    X8664.resolve(elf::R_X86_64_PC32, field, target.wrapping_sub(at) as i64)
}
