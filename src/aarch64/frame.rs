//! The frame. From the top: incoming arguments, saved registers with x29 and x30 lowest, slots, outgoing arguments.
//!
//! In a small frame the slots lie above the saved registers instead, so that the first store makes room for all.

use gimli::write::{CallFrameInstruction as Unwind, CommonInformationEntry};

use super::encode::{fits_access, fits_sum};
use super::registers::{SP, V31, X16, X29, X30};
use super::{Aarch64, POST_INDEX, PRE_INDEX};
use crate::ir::{Op, Register, Slot, Type};
use crate::machine::{
    Address, Base, Emitted, Frame, Framing, Instruction, Operand, PAGE, Probe, Target, UNWIND_ENCODING,
};

const PAIR: i32 = 16;
/// The most by which both the store and the load of a pair can move the stack pointer.
const LONGEST_STEP: i32 = 504;
/// With stack probes, a callee counts on a touched word within this many bytes of the stack pointer.
const MOST_UNPROBED: i32 = 1024;
/// The code of an index register that is taken whole.
const WHOLE_INDEX: u8 = 3;

impl Framing for Aarch64 {
    fn shape_frame(&self, frame: &mut Frame) {
        let (saved, slots) = (head(frame), slot_area(frame));
        if frame.slots_may_rise && saved > 0 && saved + slots <= LONGEST_STEP {
            frame.first_slot = saved;
        } else {
            frame.adjustment = slots;
        }
    }

    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32) {
        let offset = position + if slot == Slot::INCOMING { frame.adjustment + head(frame) } else { frame.first_slot };
        if frame.is_dynamic && slot != Slot::OUTGOING { (X29, offset - frame.adjustment) } else { (SP, offset) }
    }

    /// Puts each offset that does not fit its instruction into x16.
    fn reach_slots(&self, instructions: &mut Vec<Instruction>) {
        let far_operand = |instruction: &Instruction| {
            let fits = |offset: i32| match self.spell_out(instruction).op {
                Op::A64Lea => fits_sum(offset.unsigned_abs()),
                access => fits_access(offset, access.info().code),
            };
            let is_far = |address: &Address| matches!(address.base, Base::Register(_)) && !fits(address.offset);
            instruction.operands.iter().position(|it| matches!(it, Operand::Memory(address) if is_far(address)))
        };
        if instructions.iter().all(|instruction| far_operand(instruction).is_none()) {
            return;
        }
        for mut instruction in std::mem::take(instructions) {
            if let Some(Operand::Memory(address)) =
                far_operand(&instruction).map(|index| &mut instruction.operands[index])
            {
                let offset = i64::from(address.offset);
                let (op, low) =
                    if offset < 0 { (Op::A64Movn, offset | !0xffff) } else { (Op::A64Movz, offset & 0xffff) };
                instructions.push(Instruction::new(op, Type::I64, X16.into(), &[low.into()]));
                if low != offset {
                    let operands = [X16.into(), (offset >> 16 & 0xffff).into(), 16.into()];
                    instructions.push(Instruction::new(Op::A64Movk, Type::I64, X16.into(), &operands));
                }
                *address = Address { index: Some(X16), code: WHOLE_INDEX, ..Address::of(address.base) };
            }
            instructions.push(instruction);
        }
    }

    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>) {
        let head = head(frame);
        toggle_signature(frame, Op::A64Paciasp, out);
        for (index, pair) in pairs(frame).into_iter().enumerate() {
            out.push(transfer([Op::A64StpI64, Op::A64StpF64], pair, index, (-head, PRE_INDEX)));
            out.extend((index == 0).then_some(Emitted::Unwind(Unwind::CfaOffset(head))));
            let saved = pair.into_iter().zip([0, 8]).filter(|(register, _)| ![X16, V31].contains(register));
            out.extend(
                saved.map(|(it, half)| Emitted::Unwind(Unwind::Offset(dwarf(it), PAIR * index as i32 + half - head))),
            );
        }
        if frame.has_frame_pointer {
            out.extend([add(X29, SP, 0), Emitted::Unwind(Unwind::CfaRegister(dwarf(X29)))]);
        }
        if frame.probes && frame.adjustment > MOST_UNPROBED {
            descend_with_probes(frame, head, out);
        } else {
            descend(frame, head, head + frame.adjustment, out);
        }
    }

    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>) {
        let (head, pairs) = (head(frame), pairs(frame));
        if frame.is_dynamic {
            out.push(add(SP, X29, 0));
        } else {
            descend(frame, head + frame.adjustment, head, out);
        }
        for (index, &pair) in pairs.iter().enumerate().rev() {
            out.push(transfer([Op::A64RestoreI64, Op::A64RestoreF64], pair, index, (head, POST_INDEX)));
        }
        if !pairs.is_empty() {
            // There is no red zone, so a signal may now overwrite the saved copies.
            out.push(Emitted::Unwind(Unwind::Cfa(dwarf(SP), 0)));
            out.extend(pairs.into_iter().flatten().map(|register| Emitted::Unwind(Unwind::Restore(dwarf(register)))));
        }
        toggle_signature(frame, Op::A64Autiasp, out);
        out.push(Emitted::Instruction(self.spell_out(exit)));
    }

    fn unwind_basis(&self) -> CommonInformationEntry {
        let mut basis = CommonInformationEntry::new(UNWIND_ENCODING, 4, -8, gimli::AArch64::X30);
        basis.add_instruction(Unwind::Cfa(gimli::AArch64::SP, 0));
        basis
    }
}

/// The saved registers, lowest first. An odd one out is paired with a register that nothing needs.
fn pairs(frame: &Frame) -> Vec<[Register; 2]> {
    let record = if frame.has_frame_pointer { &[X29, X30][..] } else { &[X30][..usize::from(frame.has_calls)] };
    let integers = record.iter().copied().chain(Register::members(frame.saved & Register::class_of(Type::I64)));
    let floats = Register::members(frame.saved & Register::class_of(Type::F64));
    let paired = |(class, filler): (Vec<Register>, Register)| {
        class.chunks(2).map(|pair| [pair[0], pair.get(1).copied().unwrap_or(filler)]).collect::<Vec<_>>()
    };
    [(integers.collect(), X16), (floats.collect(), V31)].into_iter().flat_map(paired).collect()
}

fn slot_area(frame: &Frame) -> i32 {
    (frame.slot_bytes as u32).next_multiple_of(PAIR as u32) as i32
}

/// How far the store of the first pair moves the stack pointer.
fn head(frame: &Frame) -> i32 {
    if frame.first_slot > 0 { frame.first_slot + slot_area(frame) } else { PAIR * pairs(frame).len() as i32 }
}

fn dwarf(register: Register) -> gimli::Register {
    gimli::Register(u16::from(register.number()) + if register.is_float() { 64 } else { 0 })
}

/// The first pair also moves the stack pointer over all of them.
fn transfer(ops: [Op; 2], pair: [Register; 2], index: usize, first: (i32, u8)) -> Emitted {
    let (offset, code) = if index == 0 { first } else { (PAIR * index as i32, 0) };
    let address = Operand::Memory(Address { offset, code, ..Address::of(Base::Register(SP)) });
    let operands = [pair[0].into(), pair[1].into(), address];
    Emitted::Instruction(Instruction::new(ops[usize::from(pair[0].is_float())], Type::Void, Operand::None, &operands))
}

fn add(to: Register, from: Register, offset: i32) -> Emitted {
    Emitted::Instruction(sum(to, from, offset))
}

fn sum(to: Register, from: Register, offset: i32) -> Instruction {
    Instruction::new(Op::A64Lea, Type::Void, to.into(), &[Operand::at(from, offset)])
}

/// Moves the stack pointer from one depth to another, in steps that fit an immediate.
fn descend(frame: &Frame, mut depth: i32, goal: i32, out: &mut Vec<Emitted>) {
    while depth != goal {
        let distance = (goal - depth).abs();
        let step = (goal - depth).signum() * if distance < 0x1000 { distance } else { distance.min(0xfff000) & !0xfff };
        depth += step;
        out.push(add(SP, SP, -step));
        out.extend(frame.note_depth(depth));
    }
}

/// Signs or checks the return address.
fn toggle_signature(frame: &Frame, op: Op, out: &mut Vec<Emitted>) {
    if frame.signs_return {
        let instruction = Instruction::new(op, Type::Void, Operand::None, &[]);
        out.extend([Emitted::Instruction(instruction), Emitted::Unwind(Unwind::NegateRaState)]);
    }
}

fn descend_with_probes(frame: &Frame, head: i32, out: &mut Vec<Emitted>) {
    let top = Operand::at(SP, 0);
    let (touch, pages) = (Instruction::new(Op::A64ClearI64, Type::Void, Operand::None, &[top]), frame.probed_pages());
    let on_counter = |op, operands: &[Operand]| Instruction::new(op, Type::I64, X16.into(), operands);
    let probe = Probe {
        page: [sum(SP, SP, -PAGE), touch],
        start: &[
            on_counter(Op::A64Movz, &[i64::from(pages & 0xffff).into()]),
            on_counter(Op::A64Movk, &[X16.into(), i64::from(pages >> 16).into(), 16.into()]),
        ],
        repeat: [sum(X16, X16, -1), on_counter(Op::A64Cb, &[X16.into(), (-1).into()])],
    };
    frame.probe(&Aarch64, head, probe, out);
    descend(frame, head + PAGE * pages, head + frame.adjustment, out);
    out.extend((frame.adjustment % PAGE > MOST_UNPROBED).then_some(Emitted::Instruction(touch)));
}
