//! The encoding forms that `rules/aarch64/machine.rules` declares. Each instruction's `encode` names one of them.

mod system;
mod vector;

use object::elf::{self, RelocationType};

use super::registers::X16;
use super::{Aarch64, POST_INDEX, PRE_INDEX};
use crate::ir::{Op, Type};
use crate::machine::{Address, Base, Bytes, Encoding, Instruction, Operand, operand_index};

include!(concat!(env!("OUT_DIR"), "/aarch64_encodings.rs"));

const B: u32 = 0x1400_0000;
/// The relocation of the low twelve bits of an address, by the logarithm of the access's size.
pub const LOW_BITS: [RelocationType; 5] = [
    elf::R_AARCH64_LDST8_ABS_LO12_NC,
    elf::R_AARCH64_LDST16_ABS_LO12_NC,
    elf::R_AARCH64_LDST32_ABS_LO12_NC,
    elf::R_AARCH64_LDST64_ABS_LO12_NC,
    elf::R_AARCH64_LDST128_ABS_LO12_NC,
];
const ADRP: u32 = 0x9000_0000;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
const SUB_IMMEDIATE: u32 = 0xd100_0000;

impl Encoding for Aarch64 {
    fn encode(&self, instruction: &Instruction, out: &mut Bytes) {
        Encoder { instruction, out }.dispatch(instruction);
    }

    /// A branch that does not reach skips over a `b` on the opposite condition.
    fn jump_sizes(&self, op: Op) -> &'static [(u8, i32)] {
        const ANY: i32 = (1 << 27) - 8;
        match op {
            Op::A64B => &[(4, ANY)],
            Op::A64Tb => &[(4, (1 << 15) - 8), (8, ANY)],
            _ => &[(4, (1 << 20) - 8), (8, ANY)],
        }
    }

    fn pad(&self, length: usize, out: &mut Vec<u8>) {
        const NO_OP: u32 = 0xd503_201f;
        out.extend(NO_OP.to_le_bytes().into_iter().cycle().take(length));
    }

    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool {
        let is_jump = kind == elf::R_AARCH64_CALL26 || kind == elf::R_AARCH64_JUMP26;
        let field = field.first_chunk_mut().filter(|_| is_jump && distance.abs() < 1 << 27);
        field.map(|field| *field = (u32::from_le_bytes(*field) | words(distance as i32, 26)).to_le_bytes()).is_some()
    }
}

struct Encoder<'a> {
    instruction: &'a Instruction,
    out: &'a mut Bytes,
}

pub fn fits_sum(number: u32) -> bool {
    number < 0x1000 || number & !0xff_f000 == 0
}

/// Whether an access of `1 << size` bytes can take the offset as a multiple of its size.
pub fn is_scaled(offset: i32, size: u8) -> bool {
    offset.trailing_zeros() >= size.into() && (0..0x1000).contains(&(offset >> size))
}

pub fn fits_access(offset: i32, size: u8) -> bool {
    is_scaled(offset, size) || (-256..256).contains(&offset)
}

/// A distance in bytes as a field of `bits` that counts instructions.
fn words(distance: i32, bits: u32) -> u32 {
    (distance >> 2) as u32 & ((1 << bits) - 1)
}

fn field(operand: impl Into<Operand>) -> u32 {
    operand.into().number() as u32
}

// The forms.
impl Encoder<'_> {
    fn empty(&mut self) {}

    fn fields(
        &mut self,
        opcode: u32,
        d: impl Into<Operand>,
        n: impl Into<Operand>,
        m: impl Into<Operand>,
        a: impl Into<Operand>,
    ) {
        self.sized(opcode | field(m) << 16 | field(a) << 10, d, n);
    }

    fn conditional(
        &mut self,
        opcode: u32,
        d: impl Into<Operand>,
        n: impl Into<Operand>,
        m: impl Into<Operand>,
        test: Operand,
        negate: u32,
    ) {
        self.sized(opcode | field(m) << 16 | (field(test) ^ negate) << 12, d, n);
    }

    fn add_immediate(
        &mut self,
        opcode: u32,
        d: impl Into<Operand>,
        n: impl Into<Operand>,
        immediate: impl Into<Operand>,
    ) {
        let number = field(immediate);
        self.require(fits_sum(number));
        self.sized(opcode | if number < 0x1000 { number << 10 } else { 1 << 22 | number >> 2 }, d, n);
    }

    /// The immediate is a run of ones, rotated within its period and repeated.
    fn logical_immediate(&mut self, opcode: u32, d: impl Into<Operand>, n: impl Into<Operand>, immediate: Operand) {
        let bits = self.bits(immediate);
        let bits = if self.width() == 32 { bits << 32 | bits } else { bits };
        let start = (bits & bits.wrapping_add(1)).trailing_zeros();
        let turned = bits.rotate_right(start);
        let (ones, period) = (turned.trailing_ones(), turned.leading_zeros() + turned.trailing_ones());
        let (rotation, length) =
            (start.wrapping_neg() & (period - 1), ((2 * period).wrapping_neg() | (ones - 1)) & 0x3f);
        self.sized(opcode | (period / 64) << 22 | rotation << 16 | length << 10, d, n);
    }

    fn extract(&mut self, opcode: u32, d: Operand, n: Operand, low: impl Into<Operand>, length: impl Into<Operand>) {
        let low = field(low);
        self.bit_field(opcode, d, n, low, low + field(length) - 1);
    }

    fn insert(&mut self, opcode: u32, d: Operand, n: Operand, low: Operand, length: impl Into<Operand>) {
        self.bit_field(opcode, d, n, field(low).wrapping_neg() % self.width(), field(length) - 1);
    }

    fn shift_left(&mut self, d: Operand, n: Operand, count: Operand) {
        self.insert(0x5300_0000, d, n, count, i64::from(self.width() - field(count)));
    }

    fn shift_right(&mut self, opcode: u32, d: Operand, n: Operand, count: Operand) {
        self.bit_field(opcode, d, n, field(count), self.width() - 1);
    }

    fn funnel(&mut self, d: Operand, n: Operand, m: Operand, count: Operand) {
        self.bit_field(0x1380_0000, d, n, field(m), field(count));
    }

    fn move_wide(&mut self, opcode: u32, d: Operand, immediate: Operand, invert: i64) {
        let bits = self.bits((immediate.number() ^ -invert).into());
        let piece = bits.trailing_zeros() % 64 / 16;
        self.sized(opcode | piece << 21 | ((bits >> (16 * piece)) as u32) << 5, d, 0);
    }

    fn move_keep(&mut self, d: Operand, piece: Operand, shift: Operand) {
        self.sized(0x7280_0000 | (field(shift) / 16) << 21 | field(piece) << 5, d, 0);
    }

    /// The opcode is that of the form with a scaled offset.
    fn access(&mut self, opcode: u32, t: impl Into<Operand>, at: Operand) {
        if let Operand::Memory(Address { base: Base::Symbol(_), index: Some(page), offset, .. }) = at {
            let kind = LOW_BITS[usize::from(self.instruction.op.info().code)];
            return self.relocated(opcode | field(page) << 5 | field(t), kind, at, offset.into());
        }
        let ((address, base), size) = (self.based(at), self.instruction.op.info().code);
        self.require(fits_access(address.offset, size) && [0, size].contains(&address.shift));
        let unscaled = opcode & !(1 << 24);
        let mode = match address.index {
            Some(index) => {
                unscaled
                    | 0x20_0800
                    | field(index) << 16
                    | u32::from(address.code) << 13
                    | u32::from(address.shift != 0) << 12
            }
            None if is_scaled(address.offset, size) => opcode | (address.offset as u32 >> size) << 10,
            None => unscaled | (address.offset as u32 & 0x1ff) << 12,
        };
        self.word(mode | base << 5 | field(t));
    }

    fn indexed(&mut self, opcode: u32, t: Operand, base: Operand, step: Operand) {
        self.word(opcode | (field(step) & 0x1ff) << 12 | field(base) << 5 | field(t));
    }

    fn pair(&mut self, opcode: u32, first: impl Into<Operand>, second: impl Into<Operand>, at: Operand) {
        let ((address, base), size) = (self.based(at), self.instruction.op.info().code);
        let is_near = address.offset.trailing_zeros() >= size.into() && (-64..64).contains(&(address.offset >> size));
        self.require(is_near && address.index.is_none());
        let mode = match address.code {
            POST_INDEX => 1,
            PRE_INDEX => 3,
            _ => 2,
        };
        self.word(
            opcode
                | mode << 23
                | words(address.offset << 2 >> size, 7) << 15
                | field(second) << 10
                | base << 5
                | field(first),
        );
    }

    fn address_of(&mut self, d: Operand, at: Operand) {
        let (address, base) = self.based(at);
        let opcode = if address.offset < 0 { SUB_IMMEDIATE } else { ADD_IMMEDIATE };
        match address.index {
            Some(index) => self.fields(
                0x8b20_0000 | u32::from(address.code) << 13,
                d,
                i64::from(base),
                index,
                i64::from(address.shift),
            ),
            None => self.add_immediate(opcode, d, i64::from(base), i64::from(address.offset.unsigned_abs())),
        }
    }

    fn page(&mut self, d: Operand, place: Operand, offset: Operand) {
        self.relocated(ADRP | field(d), elf::R_AARCH64_ADR_PREL_PG_HI21, place, offset.number());
    }

    fn page_and_offset(&mut self, d: Operand, place: Operand, offset: Operand) {
        self.page(d, place, offset);
        self.relocated(
            ADD_IMMEDIATE | field(d) << 5 | field(d),
            elf::R_AARCH64_ADD_ABS_LO12_NC,
            place,
            offset.number(),
        );
    }

    fn global_offset(&mut self, d: Operand, symbol: Operand) {
        self.relocated(ADRP | field(d), elf::R_AARCH64_ADR_GOT_PAGE, symbol, 0);
        self.relocated(0xf940_0000 | field(d) << 5 | field(d), elf::R_AARCH64_LD64_GOT_LO12_NC, symbol, 0);
    }

    fn literal(&mut self, t: Operand, constant: Operand) {
        let (load, kind) = match self.instruction.ty {
            Type::F32 => (0xbd40_0000, elf::R_AARCH64_LDST32_ABS_LO12_NC),
            Type::F64 => (0xfd40_0000, elf::R_AARCH64_LDST64_ABS_LO12_NC),
            _ => (0x3dc0_0000, elf::R_AARCH64_LDST128_ABS_LO12_NC),
        };
        self.relocated(ADRP | field(X16), elf::R_AARCH64_ADR_PREL_PG_HI21, constant, 0);
        self.relocated(load | field(X16) << 5 | field(t), kind, constant, 0);
    }

    fn relative(&mut self, opcode: u32, symbol: Operand) {
        self.relocated(opcode, if opcode == B { elf::R_AARCH64_JUMP26 } else { elf::R_AARCH64_CALL26 }, symbol, 0);
    }

    fn jump(&mut self) {
        self.word(B | words(self.instruction.jump().0, 26));
    }

    fn jump_if(&mut self, test: Operand) {
        self.branch(0x5400_0000 | field(test), 1, 19);
    }

    fn jump_on_zero(&mut self, t: Operand, sense: Operand) {
        self.branch(0x3400_0000 | (self.width() / 64) << 31 | (field(sense) & 1) << 24 | field(t), 1 << 24, 19);
    }

    fn jump_on_bit(&mut self, t: Operand, bit: Operand, sense: Operand) {
        let bit = (field(bit) / 32) << 31 | (field(bit) % 32) << 19;
        self.branch(0x3600_0000 | bit | (field(sense) & 1) << 24 | field(t), 1 << 24, 14);
    }
}

// Their parts.
impl Encoder<'_> {
    fn require(&mut self, fits: bool) {
        if !fits {
            self.out.misfit = Some(self.instruction.op);
        }
    }

    /// The address, and the number of its base register.
    fn based(&mut self, operand: Operand) -> (Address, u32) {
        let Operand::Memory(address @ Address { base: Base::Register(base), .. }) = operand else {
            self.require(false);
            return (Address::of(Base::None), 0);
        };
        (address, field(base))
    }

    fn width(&self) -> u32 {
        if self.instruction.ty == Type::I64 { 64 } else { 32 }
    }

    fn bits(&self, immediate: Operand) -> u64 {
        immediate.number() as u64 & u64::MAX >> (64 - self.width())
    }

    fn word(&mut self, word: u32) {
        self.out.bytes.extend(word.to_le_bytes());
    }

    fn sized(&mut self, word: u32, d: impl Into<Operand>, n: impl Into<Operand>) {
        let size = match self.instruction.ty {
            Type::I64 => 1 << 31,
            Type::F64 => 1 << 22,
            _ => 0,
        };
        self.word(word | size | field(n) << 5 | field(d));
    }

    fn bit_field(&mut self, opcode: u32, d: Operand, n: Operand, rotation: u32, top: u32) {
        self.sized(opcode | (self.width() / 64) << 22 | rotation << 16 | top << 10, d, n);
    }

    fn branch(&mut self, word: u32, sense: u32, bits: u32) {
        match self.instruction.jump() {
            (distance, 0) => self.word(word | words(distance, bits) << 5),
            (distance, _) => {
                self.word(word ^ sense | words(8, bits) << 5);
                self.word(B | words(distance - 4, 26));
            }
        }
    }

    fn relocated(&mut self, word: u32, kind: RelocationType, place: Operand, addend: i64) {
        self.out.relocate(kind, place.place().base, addend);
        self.word(word);
    }
}
