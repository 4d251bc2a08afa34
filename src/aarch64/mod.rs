//! ARMv8.0 with the AAPCS64 ABI. Its instructions and rules are in `rules/aarch64/`.

mod abi;
mod encode;
mod frame;
mod loader;
mod pairs;
mod print;

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use object::elf::{self, RelocationType};

use crate::ir::{Function, Op, Register, Slot, Type, Value};
use crate::machine::{ArgumentUsage, Base, Bytes, Description, Emitted, Frame, Instruction, Loader, Operand, Target};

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

    fn reach_slots(&self, instructions: &mut Vec<Instruction>) {
        frame::reach_slots(instructions);
    }

    fn join_accesses(&self, instructions: &mut Vec<Instruction>) {
        pairs::join_accesses(instructions);
    }

    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>) {
        frame::prologue(frame, out);
    }

    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>) {
        frame::epilogue(frame, out);
        out.push(Emitted::Instruction(self.spell_out(exit)));
    }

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

    fn encode(&self, instruction: &Instruction, out: &mut Bytes) {
        encode::encode(instruction, out);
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
        field
            .map(|field| *field = (u32::from_le_bytes(*field) | encode::words(distance as i32, 26)).to_le_bytes())
            .is_some()
    }

    fn loader(&self) -> &'static Loader {
        &loader::LOADER
    }

    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String {
        print::operand(operand, ty, style, name)
    }

    fn unwind_basis(&self) -> CommonInformationEntry {
        let encoding = gimli::Encoding { address_size: 8, format: gimli::Format::Dwarf32, version: 1 };
        let mut basis = CommonInformationEntry::new(encoding, 4, -8, gimli::AArch64::X30);
        basis.add_instruction(CallFrameInstruction::Cfa(gimli::AArch64::SP, 0));
        basis
    }
}
