//! x86-64 with the System V ABI. Its instructions and rules are in `rules/x86_64/`.

mod abi;
mod encode;
mod frame;
mod loader;
mod print;

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use object::elf::{self, RelocationType};

use crate::ir::{Function, Op, Register, Slot, Type, Value};
use crate::machine::{ArgumentUsage, Base, Bytes, Description, Emitted, Frame, Instruction, Loader, Operand, Target};

#[allow(dead_code, reason = "generated")]
mod registers {
    use crate::ir::Register;

    include!(concat!(env!("OUT_DIR"), "/x86_64_registers.rs"));
}

pub struct X8664;

impl Target for X8664 {
    fn description(&self) -> &'static Description {
        &abi::DESCRIPTION
    }

    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)> {
        abi::start_variadic(function, named)
    }

    fn shape_frame(&self, frame: &mut Frame) {
        frame::shape(frame);
    }

    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32) {
        frame::locate_slot(frame, slot, position)
    }

    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>) {
        frame::prologue(frame, out);
    }

    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>) {
        frame::epilogue(frame, exit.op == Op::Return, out);
        out.push(Emitted::Instruction(self.spell_out(exit)));
    }

    #[inline]
    fn spell_out(&self, instruction: &Instruction) -> Instruction {
        let ([to, from, ..], ty) = (instruction.operands, instruction.ty);
        let plain = |op| Instruction::new(op, Type::Void, Operand::None, &[from]);
        match (instruction.op, to, from) {
            (Op::Move, Operand::Memory(_), _) => Instruction::new(
                if ty.is_float() { Op::X64StoreSse } else { Op::X64Store },
                ty,
                Operand::None,
                &[from, to],
            ),
            (Op::Move, _, Operand::Memory(_)) if ty.is_float() => Instruction::new(Op::X64LoadSse, ty, to, &[from]),
            (Op::Move, ..) => Instruction::new(if ty.is_float() { Op::X64Movaps } else { Op::X64Mov }, ty, to, &[from]),
            (Op::Call, _, Operand::Memory(entry)) if entry.code == Op::X64Got.info().code => plain(Op::X64CallGot),
            (Op::TailCall, _, Operand::Memory(entry)) if entry.code == Op::X64Got.info().code => plain(Op::X64JmpGot),
            (Op::Call, ..) => plain(if ty == Type::Void { Op::X64Call } else { Op::X64CallR }),
            (Op::TailCall, ..) => plain(if ty == Type::Void { Op::X64JmpSymbol } else { Op::X64JmpR }),
            (Op::Jump, ..) => plain(Op::X64Jmp),
            (Op::Return, ..) => plain(Op::X64Ret),
            (Op::Unreachable, ..) => plain(Op::X64Ud2),
            _ => *instruction,
        }
    }

    fn encode(&self, instruction: &Instruction, out: &mut Bytes) {
        encode::encode(instruction, out);
    }

    fn jump_sizes(&self, op: Op) -> &'static [(u8, i32)] {
        if op == Op::X64Jcc { &[(2, 127), (6, i32::MAX)] } else { &[(2, 127), (5, i32::MAX)] }
    }

    fn pad(&self, length: usize, out: &mut Vec<u8>) {
        encode::pad(length, out);
    }

    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool {
        let distance =
            i32::try_from(distance).ok().filter(|_| kind == elf::R_X86_64_PC32 || kind == elf::R_X86_64_PLT32);
        distance.map(|distance| field[..4].copy_from_slice(&distance.to_le_bytes())).is_some()
    }

    fn loader(&self) -> &'static Loader {
        &loader::LOADER
    }

    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String {
        print::operand(operand, ty, style, name)
    }

    fn unwind_basis(&self) -> CommonInformationEntry {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
        let mut basis = CommonInformationEntry::new(encoding, 1, -8, gimli::X86_64::RA);
        basis.add_instruction(CallFrameInstruction::Cfa(gimli::X86_64::RSP, 8));
        basis.add_instruction(CallFrameInstruction::Offset(gimli::X86_64::RA, -8));
        basis
    }
}
