//! The encoding forms of atomics, thread-local storage and jumps between frames.

use object::elf;

use super::{Encoder, number};
use crate::machine::{Address, Base, Operand, Relocation};
use crate::x86_64::registers::{RAX, RBP, RDI, RSP};

const LOCK: u8 = 0xf0;
const SEGMENT_FS: u8 = 0x64;
const LOAD: u32 = 0x488b;
const LEA: u32 = 0x488d;

fn at(base: Base, offset: i32) -> Operand {
    Operand::Memory(Address { offset, ..Address::of(base) })
}

impl Encoder<'_> {
    pub(super) fn locked(&mut self, opcode: u32, reg: Operand, rm: Operand) {
        self.out.bytes.push(LOCK);
        self.modrm(opcode, reg, rm);
    }

    pub(super) fn in_thread(&mut self, register: Operand, offset: impl Into<Operand>) {
        self.out.bytes.push(SEGMENT_FS);
        self.modrm(LOAD, register, at(Base::None, number(offset) as i32));
    }

    pub(super) fn local_exec(&mut self, register: Operand, variable: Operand) {
        self.modrm(0x48c7, 0, register);
        self.mark(elf::R_X86_64_TPOFF32, variable);
        self.little_endian(0, 4);
    }

    pub(super) fn initial_exec(&mut self, register: Operand, variable: Operand) {
        self.relocation = elf::R_X86_64_GOTTPOFF;
        self.modrm(LOAD, register, variable);
    }

    pub(super) fn descriptor(&mut self, variable: Operand) {
        self.relocation = elf::R_X86_64_GOTPC32_TLSDESC;
        self.modrm(LEA, RAX, variable);
        self.mark(elf::R_X86_64_TLSDESC_CALL, variable);
        self.modrm(0xff, 2, at(Base::Register(RAX), 0));
    }

    pub(super) fn set_jump(&mut self, again: Operand) {
        // The address is that of the last instruction, which the way through skips.
        self.out.bytes.extend([0x48, 0x8d, 0x05, 8, 0, 0, 0]);
        self.modrm(0x4889, RAX, at(Base::Register(RDI), 8));
        self.modrm(0x31, RAX, RAX.into());
        self.out.bytes.extend([0xeb, 5]);
        self.move_immediate(4, RAX.into(), again);
    }

    pub(super) fn long_jump(&mut self) {
        self.modrm(LOAD, RBP, at(Base::Register(RDI), 0));
        self.modrm(LOAD, RSP, at(Base::Register(RDI), 16));
        self.modrm(0xff, 4, at(Base::Register(RDI), 8));
    }

    /// A relocation of what comes next, which is no distance from the instruction.
    fn mark(&mut self, kind: elf::RelocationType, place: Operand) {
        let Operand::Memory(Address { base: target, .. }) = place else { unreachable!("a place is an address") };
        self.out.relocations.push(Relocation { offset: self.out.bytes.len() as u32, kind, target, addend: 0 });
    }
}
