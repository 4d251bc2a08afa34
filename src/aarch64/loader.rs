//! Relocates code that is loaded into this process.

use object::elf::{self, RelocationType};

use super::Aarch64;
use super::encode::LOW_BITS;
use crate::machine::{Encoding, Loader, Route};

/// `ldr x16, .+8` and `br x16`.
pub static LOADER: Loader = Loader { route, relocate, jump_through_next_word: 0xd61f_0200_5800_0050_u64.to_le_bytes() };

fn route(kind: RelocationType) -> Option<Route> {
    match kind {
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => Some(Route::Call),
        elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_LD64_GOT_LO12_NC => Some(Route::Table),
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADD_ABS_LO12_NC => Some(Route::Direct),
        _ => LOW_BITS.contains(&kind).then_some(Route::Direct),
    }
}

fn relocate(kind: RelocationType, field: &mut [u8], at: u64, target: u64) -> bool {
    let low_bits = |scale: usize| target.is_multiple_of(1 << scale).then_some((target as u32 & 0xfff) >> scale << 10);
    let bits = match kind {
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => {
            return Aarch64.resolve(kind, field, target.wrapping_sub(at) as i64);
        }
        elf::R_AARCH64_ADR_PREL_PG_HI21 | elf::R_AARCH64_ADR_GOT_PAGE => {
            let pages = (target >> 12).wrapping_sub(at >> 12) as i64;
            (-(1 << 20)..1 << 20)
                .contains(&pages)
                .then_some((pages as u32 & 3) << 29 | (pages as u32 >> 2 & 0x7ffff) << 5)
        }
        elf::R_AARCH64_ADD_ABS_LO12_NC => low_bits(0),
        elf::R_AARCH64_LD64_GOT_LO12_NC => low_bits(3),
        _ => LOW_BITS.iter().position(|&it| it == kind).and_then(low_bits),
    };
    let field = field.first_chunk_mut().zip(bits);
    field.map(|(field, bits)| *field = (u32::from_le_bytes(*field) | bits).to_le_bytes()).is_some()
}
