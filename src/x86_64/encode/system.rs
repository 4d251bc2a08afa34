//! The encoding forms of atomics, thread-local storage and jumps between frames.

use object::elf;

use super::{Encoder, number};
use crate::machine::{Address, Base, Operand};
use crate::x86_64::registers::{RAX, RBP, RDI, RSP};

const LOCK: u8 = 0xf0;
const SEGMENT_FS: u8 = 0x64;
const LOAD: u32 = 0x488b;
const LEA: u32 = 0x488d;

impl Encoder<'_> {
    pub(super) fn locked(&mut self, opcode: u32, reg: Operand, rm: Operand) {
        self.out.bytes.push(LOCK);
        self.modrm(opcode, reg, rm);
    }

    pub(super) fn in_thread(&mut self, register: Operand, offset: impl Into<Operand>) {
        self.out.bytes.push(SEGMENT_FS);
        self.modrm(
            LOAD,
            register,
            Operand::Memory(Address { offset: number(offset) as i32, ..Address::of(Base::None) }),
        );
    }

    pub(super) fn local_exec(&mut self, register: Operand, variable: Operand) {
        self.modrm(0x48c7, 0, register);
        self.out.relocate(elf::R_X86_64_TPOFF32, variable.place().base, 0);
        self.little_endian(0, 4);
    }

    pub(super) fn initial_exec(&mut self, register: Operand, variable: Operand) {
        self.relocation = elf::R_X86_64_GOTTPOFF;
        self.modrm(LOAD, register, variable);
    }

    pub(super) fn descriptor(&mut self, variable: Operand) {
        self.relocation = elf::R_X86_64_GOTPC32_TLSDESC;
        self.modrm(LEA, RAX, variable);
        self.out.relocate(elf::R_X86_64_TLSDESC_CALL, variable.place().base, 0);
        self.modrm(0xff, 2, Operand::at(RAX, 0));
    }

    pub(super) fn set_jump(&mut self, again: Operand) {
        // The address is that of the last instruction, which the way through skips.
        self.out.bytes.extend([0x48, 0x8d, 0x05, 8, 0, 0, 0]);
        self.modrm(0x4889, RAX, Operand::at(RDI, 8));
        self.modrm(0x31, RAX, RAX.into());
        self.out.bytes.extend([0xeb, 5]);
        self.move_immediate(4, RAX.into(), again);
    }

    pub(super) fn long_jump(&mut self) {
        self.modrm(LOAD, RBP, Operand::at(RDI, 0));
        self.modrm(LOAD, RSP, Operand::at(RDI, 16));
        self.modrm(0xff, 4, Operand::at(RDI, 8));
    }
}
