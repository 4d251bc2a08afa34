//! The encoding forms that `rules/x86_64/machine.rules` declares. Each instruction's `encode` names one of them.

mod system;

use object::elf::{self, RelocationType};

use super::X8664;
use super::registers::{RAX, RSP};
use crate::ir::{Op, Register, Type};
use crate::machine::{Address, Base, Bytes, Encoding, Instruction, Operand, operand_index};

include!(concat!(env!("OUT_DIR"), "/x86_64_encodings.rs"));

const REX: u8 = 0x40;
const REX_W: u8 = 0x48;
const OPERAND_SIZE: u8 = 0x66;

impl Encoding for X8664 {
    fn encode(&self, instruction: &Instruction, out: &mut Bytes) {
        Encoder { instruction, out, ty: instruction.ty, relocation: elf::R_X86_64_PC32 }.dispatch(instruction);
    }

    fn jump_sizes(&self, op: Op) -> &'static [(u8, i32)] {
        if op == Op::X64Jcc { &[(2, 127), (6, i32::MAX)] } else { &[(2, 127), (5, i32::MAX)] }
    }

    /// The recommended no-ops of Intel's manual, volume 2B, by length.
    fn pad(&self, mut length: usize, out: &mut Vec<u8>) {
        const NO_OPS: [&[u8]; 9] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0x00],
            &[0x0f, 0x1f, 0x40, 0x00],
            &[0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
            &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
            &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
            &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
        ];
        while length > 0 {
            let no_op = NO_OPS[length.min(NO_OPS.len()) - 1];
            out.extend(no_op);
            length -= no_op.len();
        }
    }

    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool {
        let distance =
            i32::try_from(distance).ok().filter(|_| kind == elf::R_X86_64_PC32 || kind == elf::R_X86_64_PLT32);
        distance.map(|distance| field[..4].copy_from_slice(&distance.to_le_bytes())).is_some()
    }
}

struct Encoder<'a> {
    instruction: &'a Instruction,
    out: &'a mut Bytes,
    /// The operand size, which a form may override.
    ty: Type,
    relocation: RelocationType,
}

/// A register's number, an opcode's extension, or an immediate.
#[inline]
fn number(operand: impl Into<Operand>) -> i64 {
    operand.into().number()
}

fn fits_byte(number: i64) -> bool {
    i8::try_from(number).is_ok()
}

// The forms.
impl Encoder<'_> {
    fn empty(&mut self) {}

    fn plain(&mut self, opcode: u32) {
        self.opcode(opcode, 0);
    }

    fn modrm(&mut self, opcode: u32, reg: impl Into<Operand>, rm: Operand) {
        self.with_operands(opcode, number(reg) as u8, rm, 0, 0);
    }

    fn modrm32(&mut self, opcode: u32, reg: Operand, rm: Operand) {
        self.ty = Type::I32;
        self.modrm(opcode, reg, rm);
    }

    fn modrm_byte(&mut self, opcode: u32, reg: impl Into<Operand>, rm: Operand, immediate: impl Into<Operand>) {
        self.with_operands(opcode, number(reg) as u8, rm, number(immediate), 1);
    }

    fn modrm_immediate(&mut self, opcode: u32, reg: impl Into<Operand>, rm: Operand, immediate: Operand) {
        self.with_operands(opcode, number(reg) as u8, rm, number(immediate), self.immediate_size());
    }

    fn arithmetic_immediate(&mut self, digit: i64, rm: Operand, immediate: Operand) {
        if self.ty != Type::I8 && fits_byte(number(immediate)) {
            self.modrm_byte(0x83, digit, rm, immediate);
        } else {
            self.with_short_form(8 * digit as u32 + 5, 0x81, digit, rm, immediate);
        }
    }

    fn arithmetic_immediate32(&mut self, digit: i64, rm: Operand, immediate: Operand) {
        self.ty = Type::I32;
        self.arithmetic_immediate(digit, rm, i64::from(number(immediate) as i32).into());
    }

    fn test_immediate(&mut self, rm: Operand, immediate: Operand) {
        self.with_short_form(0xa9, 0xf7, 0, rm, immediate);
    }

    fn multiply_immediate(&mut self, reg: Operand, rm: Operand, immediate: Operand) {
        if fits_byte(number(immediate)) {
            self.modrm_byte(0x6b, reg, rm, immediate)
        } else {
            self.modrm_immediate(0x69, reg, rm, immediate)
        }
    }

    fn plus_register(&mut self, opcode: u32, register: Operand) {
        let register = number(register) as u8;
        self.opcode(opcode + u32::from(register & 7), register >> 3);
    }

    fn move_immediate(&mut self, bytes: usize, register: Operand, immediate: Operand) {
        self.plus_register(if bytes == 8 { 0x48b8 } else { 0xb8 }, register);
        self.little_endian(number(immediate), bytes);
    }

    fn sum(&mut self, result: Operand, left: Operand, right: Operand) {
        let mut address = Address::of(Base::Register(Register(number(left) as u8)));
        match right {
            Operand::Register(index) => address.index = Some(index),
            offset => address.offset = number(offset) as i32,
        }
        self.modrm(0x8d, result, Operand::Memory(address));
    }

    fn conditional(&mut self, opcode: u32, test: Operand, reg: impl Into<Operand>, rm: Operand) {
        self.modrm(opcode + number(test) as u32, reg, rm);
    }

    fn scalar(&mut self, opcode: u32, reg: Operand, rm: Operand) {
        self.modrm(self.scalar_prefix() | opcode, reg, rm);
    }

    fn scalar_byte(&mut self, opcode: u32, reg: Operand, rm: Operand, immediate: i64) {
        self.modrm_byte(self.scalar_prefix() | opcode, reg, rm, immediate);
    }

    fn packed(&mut self, opcode: u32, reg: Operand, rm: Operand) {
        self.modrm(if self.ty == Type::F64 { 0x66_0000 | opcode } else { opcode }, reg, rm);
    }

    fn global_offset(&mut self, opcode: u32, reg: impl Into<Operand>, symbol: Operand) {
        self.relocation =
            if opcode >> 8 == u32::from(REX_W) { elf::R_X86_64_REX_GOTPCRELX } else { elf::R_X86_64_GOTPCRELX };
        self.modrm(opcode, reg, symbol);
    }

    fn relative(&mut self, opcode: u32, symbol: Operand) {
        self.relocation = elf::R_X86_64_PLT32;
        self.plain(opcode);
        self.relocated(symbol.place(), 0);
    }

    fn jump(&mut self) {
        self.jump_by(0xeb, 0xe9);
    }

    fn jump_if(&mut self, test: Operand) {
        self.jump_by(0x70 + number(test) as u32, 0x0f80 + number(test) as u32);
    }
}

// Their parts.
impl Encoder<'_> {
    fn immediate_size(&self) -> usize {
        if self.ty == Type::Void { 4 } else { self.ty.bytes().min(4) as usize }
    }

    fn scalar_prefix(&self) -> u32 {
        match self.ty {
            Type::F32 => 0xf3_0000,
            Type::F64 => 0xf2_0000,
            _ => 0,
        }
    }

    #[inline]
    fn little_endian(&mut self, number: i64, size: usize) {
        let bytes = &mut self.out.bytes;
        bytes.extend_from_slice(&number.to_le_bytes());
        bytes.truncate(bytes.len() - 8 + size);
    }

    fn with_short_form(&mut self, on_accumulator: u32, opcode: u32, digit: i64, rm: Operand, immediate: Operand) {
        if rm == RAX.into() {
            self.plain(on_accumulator);
            self.little_endian(number(immediate), self.immediate_size());
        } else {
            self.modrm_immediate(opcode, digit, rm, immediate);
        }
    }

    fn jump_by(&mut self, short: u32, long: u32) {
        let (distance, reach) = self.instruction.jump();
        let (start, size) = (self.out.bytes.len(), if reach == 0 { 1 } else { 4 });
        self.plain(if reach == 0 { short } else { long });
        self.little_endian(i64::from(distance) - (self.out.bytes.len() - start + size) as i64, size);
    }

    /// Without a REX prefix, byte registers 4 to 7 are ah, ch, dh and bh.
    fn names_new_byte_register(&self) -> bool {
        let info = self.instruction.op.info();
        let is_new = |port: usize| {
            matches!(
                self.instruction.operands.get(operand_index(port, info.arity)),
                Some(Operand::Register(Register(4..8)))
            )
        };
        (self.instruction.ty == Type::I8 || info.has_byte_port)
            && (0..info.ports.len().min(info.arity + 1))
                .any(|port| is_new(port) && self.instruction.port_type(port) == Type::I8)
    }

    /// Writes the prefixes and the opcode. `rex` has the bits that extend register numbers.
    #[inline]
    fn opcode(&mut self, mut opcode: u32, mut rex: u8) {
        match self.ty {
            Type::I8 => opcode &= !1,
            Type::I16 => self.out.bytes.push(OPERAND_SIZE),
            Type::I64 => rex |= REX_W,
            _ => {}
        }
        if rex != 0 || self.names_new_byte_register() {
            rex |= REX;
        }
        let bytes = opcode.to_be_bytes();
        let mut rest = &bytes[(opcode | 1).leading_zeros() as usize / 8..];
        while let [prefix @ (OPERAND_SIZE | 0xf2 | 0xf3 | REX_W), _, ..] = *rest {
            if prefix == REX_W {
                rex |= REX_W
            } else {
                self.out.bytes.push(prefix)
            }
            rest = &rest[1..];
        }
        if rex != 0 {
            self.out.bytes.push(rex);
        }
        rest.iter().for_each(|&byte| self.out.bytes.push(byte));
    }

    fn with_operands(&mut self, opcode: u32, reg: u8, rm: Operand, immediate: i64, immediate_size: usize) {
        let modrm = |mode: u8, rm: u8| mode << 6 | (reg & 7) << 3 | rm & 7;
        let Operand::Memory(address) = rm else {
            let rm = number(rm) as u8;
            self.opcode(opcode, (reg >> 3) << 2 | rm >> 3);
            self.out.bytes.push(modrm(3, rm));
            return self.little_endian(immediate, immediate_size);
        };
        // In a SIB byte, index 4 means none; and with mode 0, base 5 means none.
        let (base, index) =
            (if let Base::Register(base) = address.base { base.0 } else { 5 }, address.index.unwrap_or(RSP).0);
        self.opcode(opcode, (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3);
        let (mode, offset_size) = match address.base {
            Base::None => (0, 4),
            Base::Register(_) if address.offset == 0 && base & 7 != 5 => (0, 0),
            Base::Register(_) if fits_byte(address.offset.into()) => (1, 1),
            Base::Register(_) => (2, 4),
            _ => {
                self.out.bytes.push(modrm(0, 5));
                self.relocated(address, immediate_size);
                return self.little_endian(immediate, immediate_size);
            }
        };
        if address.index.is_some() || base & 7 == 4 || address.base == Base::None {
            self.out.bytes.extend([modrm(mode, 4), address.shift << 6 | (index & 7) << 3 | base & 7]);
        } else {
            self.out.bytes.push(modrm(mode, base));
        }
        self.little_endian(address.offset.into(), offset_size);
        self.little_endian(immediate, immediate_size);
    }

    /// A 32-bit distance from the end of the instruction, which has `following` more bytes.
    fn relocated(&mut self, address: Address, following: usize) {
        let addend = i64::from(address.offset) - 4 - following as i64;
        self.out.relocate(self.relocation, address.base, addend);
        self.little_endian(0, 4);
    }
}
