//! The encoding forms of NEON. A lane has `1 << size` bytes.

use super::{Encoder, field};
use crate::machine::Operand;

impl Encoder<'_> {
    pub(super) fn vector(&mut self, opcode: u32, size: u32, d: Operand, n: Operand, m: impl Into<Operand>) {
        self.fields(opcode | size << 22, d, n, m, 0);
    }

    /// The lowest set bit gives the size, and those above it the lane.
    pub(super) fn vector_lane(&mut self, opcode: u32, size: u32, d: Operand, n: Operand, lane: impl Into<Operand>) {
        self.sized(opcode | (2 * field(lane) + 1) << size << 16, d, n);
    }

    /// The highest set bit gives the size, and those below it the count, or what it lacks of the width.
    pub(super) fn vector_shift(
        &mut self,
        opcode: u32,
        size: u32,
        d: Operand,
        n: Operand,
        count: impl Into<Operand>,
        right: u32,
    ) {
        let (width, count) = (8 << size, field(count));
        self.sized(opcode | (width + if right == 0 { count } else { width - count }) << 16, d, n);
    }

    pub(super) fn vector_immediate(&mut self, opcode: u32, d: Operand, byte: Operand, shift: impl Into<Operand>) {
        self.sized(opcode | (field(byte) / 32) << 16 | (field(shift) / 8) << 13, d, byte.number() % 32);
    }

    pub(super) fn vector_window(&mut self, d: Operand, n: Operand, m: Operand, start: Operand) {
        self.fields(0x6e00_0000, d, n, m, 2 * start.number());
    }
}
