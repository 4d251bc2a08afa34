//! x86-64 with the System V ABI. Its instructions and rules are in `rules/x86_64/`.

mod abi;
mod encode;
mod frame;
mod loader;
mod print;

use crate::ir::{Op, Type};
use crate::machine::{Instruction, Loader, Operand, Target};

#[allow(dead_code, reason = "generated")]
mod registers {
    use crate::ir::Register;

    include!(concat!(env!("OUT_DIR"), "/x86_64_registers.rs"));
}

pub struct X8664;

impl Target for X8664 {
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

    fn loader(&self) -> &'static Loader {
        &loader::LOADER
    }
}
