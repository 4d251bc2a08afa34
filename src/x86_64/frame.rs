//! The frame. From the top: incoming arguments, the return address, saved registers, slots, outgoing arguments.

use gimli::write::{CallFrameInstruction as Unwind, CommonInformationEntry};

use super::X8664;
use super::registers::{R11, RAX, RBP, RSI, RSP};
use crate::ir::{Op, Register, Slot, Type};
use crate::machine::{Emitted, Frame, Framing, Instruction, Operand, PAGE, Probe, Target, UNWIND_ENCODING};

const WORD: i32 = 8;
/// The bytes below the stack pointer that signals leave alone.
const RED_ZONE: i32 = 128;

impl Framing for X8664 {
    fn shape_frame(&self, frame: &mut Frame) {
        let whole = ((head(frame) + frame.slot_bytes) as u32).next_multiple_of(frame.alignment.max(WORD) as u32) as i32;
        let below = whole - head(frame);
        frame.adjustment = if frame.may_use_red_zone { (below - RED_ZONE).max(0) } else { below };
        frame.first_slot = frame.adjustment - below;
    }

    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32) {
        let top = frame.adjustment + head(frame);
        let offset = position + if slot == Slot::INCOMING { top } else { frame.first_slot };
        let from_frame = offset - top + 2 * WORD;
        // An address from rsp takes one more byte, and a long offset three.
        let is_shorter = i8::try_from(from_frame).is_ok() || i8::try_from(offset).is_err();
        let uses_frame = frame.is_dynamic || frame.has_frame_pointer && is_shorter;
        if uses_frame && slot != Slot::OUTGOING { (RBP, from_frame) } else { (RSP, offset) }
    }

    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>) {
        for (register, depth) in pushed(frame).into_iter().zip((2 * WORD..).step_by(WORD as usize)) {
            out.extend([
                emit(Op::X64Push, Operand::None, &[register.into()]),
                Emitted::Unwind(Unwind::Offset(dwarf(register), -depth)),
            ]);
            out.extend(frame.note_depth(depth));
            if frame.has_frame_pointer && register == RBP {
                out.push(Emitted::Unwind(Unwind::CfaOffset(depth)));
                out.extend([
                    emit(Op::X64Mov, RBP.into(), &[RSP.into()]),
                    Emitted::Unwind(Unwind::CfaRegister(dwarf(RBP))),
                ]);
            }
        }
        if frame.probed_pages() > 0 {
            probe(frame, out);
        }
        match frame.adjustment - PAGE * frame.probed_pages() {
            0 => return,
            WORD => out.push(emit(Op::X64Push, Operand::None, &[RAX.into()])),
            size => out.push(emit(Op::X64SubI, RSP.into(), &[RSP.into(), i64::from(size).into()])),
        }
        out.extend(frame.note_depth(head(frame) + frame.adjustment));
    }

    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>) {
        let mut depth = head(frame);
        let below_saved = Operand::at(RBP, 2 * WORD - depth);
        let release = match frame.adjustment {
            _ if frame.is_dynamic => Some(emit(Op::X64Lea, RSP.into(), &[below_saved])),
            0 => None,
            // Before a return, and not before a tail call, rsi is free.
            WORD if exit.op == Op::Return => Some(emit(Op::X64Pop, RSI.into(), &[])),
            size => Some(emit(Op::X64AddI, RSP.into(), &[RSP.into(), i64::from(size).into()])),
        };
        if let Some(release) = release {
            out.push(release);
            out.extend(frame.note_depth(depth));
        }
        for register in pushed(frame).into_iter().rev() {
            depth -= WORD;
            out.push(emit(Op::X64Pop, register.into(), &[]));
            out.extend(frame.note_depth(depth));
        }
        if frame.has_frame_pointer {
            out.push(Emitted::Unwind(Unwind::Cfa(dwarf(RSP), WORD)));
        }
        out.push(Emitted::Instruction(self.spell_out(exit)));
    }

    fn unwind_basis(&self) -> CommonInformationEntry {
        let mut basis = CommonInformationEntry::new(UNWIND_ENCODING, 1, -8, gimli::X86_64::RA);
        basis.add_instruction(Unwind::Cfa(gimli::X86_64::RSP, 8));
        basis.add_instruction(Unwind::Offset(gimli::X86_64::RA, -8));
        basis
    }
}

/// The frame pointer first, if there is one.
fn pushed(frame: &Frame) -> Vec<Register> {
    frame.has_frame_pointer.then_some(RBP).into_iter().chain(Register::members(frame.saved)).collect()
}

/// The bytes of the return address and the saved registers.
fn head(frame: &Frame) -> i32 {
    WORD * (1 + i32::from(frame.has_frame_pointer) + frame.saved.count_ones() as i32)
}

fn emit(op: Op, result: Operand, operands: &[Operand]) -> Emitted {
    Emitted::Instruction(instruction(op, result, operands))
}

fn instruction(op: Op, result: Operand, operands: &[Operand]) -> Instruction {
    let is_sized = op.info().open_port.is_some();
    Instruction::new(op, if is_sized { Type::I64 } else { Type::Void }, result, operands)
}

fn dwarf(register: Register) -> gimli::Register {
    gimli::Register(*[0, 2, 1, 3, 7, 6, 4, 5].get(usize::from(register.0)).unwrap_or(&register.0.into()))
}

/// Less than a page is left then, and the next call touches that.
fn probe(frame: &Frame, out: &mut Vec<Emitted>) {
    let top = Operand::at(RSP, 0);
    let subtract =
        |from: Register, size: i32| instruction(Op::X64SubI, from.into(), &[from.into(), i64::from(size).into()]);
    let probe = Probe {
        page: [subtract(RSP, PAGE), instruction(Op::X64StoreI, Operand::None, &[0.into(), top])],
        start: &[instruction(Op::X64MovI, R11.into(), &[i64::from(frame.probed_pages()).into()])],
        repeat: [
            subtract(R11, 1),
            instruction(Op::X64Jcc, Operand::None, &[Operand::Condition(Op::X64IfNe.info().code)]),
        ],
    };
    frame.probe(&X8664, head(frame), probe, out);
}
