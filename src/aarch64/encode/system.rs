//! The encoding forms of atomics, thread-local storage and signed addresses. Each is several instructions.

use object::elf;

use super::{ADD_IMMEDIATE, ADRP, Encoder, field, words};
use crate::aarch64::registers::{X14, X15, X17, X30};
use crate::machine::Operand;

const LOAD: u32 = 0xf940_0000;
/// Makes an exclusive load acquire, and an exclusive store release.
const ORDERED: u32 = 1 << 15;

/// The bit that makes an operation on `1 << size` bytes a 64-bit one.
fn wide(size: u32) -> u32 {
    u32::from(size == 3) << 31
}

impl Encoder<'_> {
    /// `opcode` combines the old value with `x`. Without one, `x` is stored as it is.
    pub(super) fn exclusive(&mut self, size: u32, ordered: u32, opcode: u32, x: Operand, at: Operand) {
        let start = self.load_exclusive(size, ordered, at);
        if opcode != 0 {
            self.word(opcode | wide(size) | field(x) << 16 | field(X17) << 5 | field(X15));
        }
        self.store_exclusive(size, ordered, if opcode == 0 { x } else { X15.into() }, at, start);
        self.copy(size, x, X17);
    }

    pub(super) fn compare_exchange(&mut self, size: u32, ordered: u32, expected: Operand, x: Operand, at: Operand) {
        const COMPARE_EXTENDED: u32 = 0x6b20_001f;
        const B_NE: u32 = 0x5400_0001;
        let start = self.load_exclusive(size, ordered, at);
        self.word(COMPARE_EXTENDED | wide(size) | field(expected) << 16 | size << 13 | field(X17) << 5);
        self.word(B_NE | words(12, 19) << 5);
        self.store_exclusive(size, ordered, x, at, start);
        self.copy(size, expected, X17);
    }

    pub(super) fn local_exec(&mut self, d: Operand, variable: Operand) {
        // The linker chooses between `movz` and `movn`, and assemblers leave it the second.
        self.relocated(0x92a0_0000 | field(d), elf::R_AARCH64_TLSLE_MOVW_TPREL_G1, variable, 0);
        self.relocated(0xf280_0000 | field(d), elf::R_AARCH64_TLSLE_MOVW_TPREL_G0_NC, variable, 0);
    }

    pub(super) fn initial_exec(&mut self, d: Operand, variable: Operand) {
        self.relocated(ADRP | field(d), elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, variable, 0);
        self.relocated(LOAD | field(d) << 5 | field(d), elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, variable, 0);
    }

    pub(super) fn descriptor(&mut self, variable: Operand) {
        const CALL_X1: u32 = 0xd63f_0020;
        self.relocated(ADRP, elf::R_AARCH64_TLSDESC_ADR_PAGE21, variable, 0);
        self.relocated(LOAD | 1, elf::R_AARCH64_TLSDESC_LD64_LO12, variable, 0);
        self.relocated(ADD_IMMEDIATE, elf::R_AARCH64_TLSDESC_ADD_LO12, variable, 0);
        self.relocated(CALL_X1, elf::R_AARCH64_TLSDESC_CALL, variable, 0);
    }

    pub(super) fn strip_signature(&mut self, d: Operand, n: Operand) {
        const XPACLRI: u32 = 0xd503_20ff;
        self.copy(3, X30, n);
        self.word(XPACLRI);
        self.copy(3, d, X30);
    }

    /// Returns where it starts.
    fn load_exclusive(&mut self, size: u32, ordered: u32, at: Operand) -> usize {
        let start = self.out.bytes.len();
        self.word(0x085f_7c00 | size << 30 | (ordered * ORDERED) | field(at) << 5 | field(X17));
        start
    }

    /// Goes back to `start` if the store fails.
    fn store_exclusive(&mut self, size: u32, ordered: u32, x: Operand, at: Operand, start: usize) {
        const CBNZ: u32 = 0x3500_0000;
        self.word(0x0800_7c00 | size << 30 | (ordered * ORDERED) | field(X14) << 16 | field(at) << 5 | field(x));
        self.word(CBNZ | words(start as i32 - self.out.bytes.len() as i32, 19) << 5 | field(X14));
    }

    fn copy(&mut self, size: u32, to: impl Into<Operand>, from: impl Into<Operand>) {
        self.word(0x2a00_03e0 | wide(size) | field(from) << 16 | field(to));
    }
}
