//! ARMv8.0 with the AAPCS64 ABI. Its instructions and rules are in `rules/aarch64/`.

mod abi;
mod encode;
mod frame;
mod loader;
mod pairs;
mod print;

use crate::ir::{Op, Type};
use crate::machine::{Instruction, Loader, Operand, Target};

#[allow(dead_code, reason = "generated")]
mod registers {
    use crate::ir::Register;

    include!(concat!(env!("OUT_DIR"), "/aarch64_registers.rs"));
}

/// The codes of an address that moves its base register by its offset, before or after the access.
const PRE_INDEX: u8 = 8;
const POST_INDEX: u8 = 9;

pub struct Aarch64;

/// The instructions that copy, load and store a whole value of a type that registers hold.
fn moves(ty: Type) -> [Op; 3] {
    match ty {
        Type::F32 => [Op::A64Fmov, Op::A64LoadF32, Op::A64StoreF32],
        Type::F64 => [Op::A64Fmov, Op::A64LoadF64, Op::A64StoreF64],
        Type::V128 => [Op::A64Vmov, Op::A64LoadV128, Op::A64StoreV128],
        // A spill slot has eight bytes, and only accesses to all of them can pair with a neighbour.
        _ => [Op::A64Mov, Op::A64LoadI64, Op::A64StoreI64],
    }
}

impl Target for Aarch64 {
    fn spell_out(&self, instruction: &Instruction) -> Instruction {
        let ([to, from, ..], ty) = (instruction.operands, instruction.ty);
        let plain = |op| Instruction::new(op, Type::Void, Operand::None, &[from]);
        match (instruction.op, to, from) {
            (Op::Move, Operand::Memory(_), _) => Instruction::new(moves(ty)[2], Type::Void, Operand::None, &[from, to]),
            (Op::Move, _, Operand::Memory(_)) => Instruction::new(moves(ty)[1], Type::Void, to, &[from]),
            (Op::Move, ..) => Instruction::new(moves(ty)[0], ty, to, &[from]),
            (Op::Call, ..) => plain(if ty == Type::Void { Op::A64Bl } else { Op::A64Blr }),
            (Op::TailCall, ..) => plain(if ty == Type::Void { Op::A64BSymbol } else { Op::A64Br }),
            (Op::Jump, ..) => plain(Op::A64B),
            (Op::Return, ..) => plain(Op::A64Ret),
            (Op::Unreachable, ..) => plain(Op::A64Brk),
            _ => *instruction,
        }
    }

    fn join_accesses(&self, instructions: &mut Vec<Instruction>) {
        pairs::join_accesses(instructions);
    }

    fn loader(&self) -> &'static Loader {
        &loader::LOADER
    }
}
