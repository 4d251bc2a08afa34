//! Joins the neighbouring accesses that rules cannot: those to the frame, whose offsets are known only at the end, and
//! those of vectors whose bases have turned out to be one register.

use super::Aarch64;
use super::registers::{SP, X29};
use crate::ir::{Op, Type};
use crate::machine::{Address, Base, Footprint, Instruction, Operand, Target};

/// How far apart two accesses may stand.
const WINDOW: usize = 8;
/// Each access with its pair.
const PAIRS: [(Op, Op); 8] = [
    (Op::A64LoadI32, Op::A64LdpI32),
    (Op::A64LoadI64, Op::A64LdpI64),
    (Op::A64LoadF64, Op::A64LdpF64),
    (Op::A64LoadV128, Op::A64LdpV128),
    (Op::A64StoreI32, Op::A64StpI32),
    (Op::A64StoreI64, Op::A64StpI64),
    (Op::A64StoreF64, Op::A64StpF64),
    (Op::A64StoreV128, Op::A64StpV128),
];

#[derive(Clone, Copy)]
struct Access {
    pair: Op,
    register: Operand,
    address: Address,
}

pub fn join_accesses(instructions: &mut Vec<Instruction>) {
    let mut has_joined = false;
    for first in 0..instructions.len() {
        let Some(one) = access(&instructions[first]) else { continue };
        for second in first + 1..instructions.len().min(first + WINDOW) {
            let Some((op, operands)) = access(&instructions[second]).and_then(|other| joined(one, other)) else {
                continue;
            };
            let between = &instructions[first + 1..second];
            let can_move = |index: usize| between.iter().all(|it| commute(&instructions[index], it));
            if let Some((kept, gone)) = [(first, second), (second, first)].into_iter().find(|it| can_move(it.1)) {
                instructions[kept] = Instruction { op, ty: Type::Void, operands, ..instructions[kept] };
                instructions[gone] = Instruction::new(Op::Nothing, Type::Void, Operand::None, &[]);
                has_joined = true;
                break;
            }
        }
    }
    if has_joined {
        instructions.retain(|instruction| instruction.op != Op::Nothing);
    }
}

#[inline]
fn access(instruction: &Instruction) -> Option<Access> {
    if instruction.op != Op::Move && instruction.op.info().spans == 0 {
        return None;
    }
    let is_vector = matches!(instruction.op, Op::A64LoadV128 | Op::A64StoreV128);
    let address = plain_address(instruction).filter(|it| it.base == Base::Register(SP) || is_vector)?;
    let Instruction { op, operands: [result, stored, ..], .. } = Aarch64.spell_out(instruction);
    let (_, pair) = PAIRS.into_iter().find(|entry| entry.0 == op)?;
    Some(Access { pair, register: if result == Operand::None { stored } else { result }, address })
}

#[inline]
fn plain_address(instruction: &Instruction) -> Option<Address> {
    instruction.operands.iter().find_map(|operand| match *operand {
        Operand::Memory(address @ Address { base: Base::Register(_), index: None, .. }) => Some(address),
        _ => None,
    })
}

fn joined(first: Access, second: Access) -> Option<(Op, [Operand; 4])> {
    let [low, high] = if first.address.offset < second.address.offset { [first, second] } else { [second, first] };
    let (size, offset, at) = (1 << low.pair.info().code, low.address.offset, Operand::Memory(low.address));
    let are_neighbours =
        (low.pair, low.address.base, offset + size) == (high.pair, high.address.base, high.address.offset);
    if !are_neighbours || offset % size != 0 || !(-64..64).contains(&(offset / size)) {
        return None;
    }
    // Only vectors are loaded from another base than the stack pointer, so the first load leaves the base alone.
    match low.pair.info().results() {
        [] => Some((low.pair, [Operand::None, low.register, high.register, at])),
        _ => (low.register != high.register).then_some((low.pair, [low.register, at, high.register, Operand::None])),
    }
}

fn commute(access: &Instruction, other: &Instruction) -> bool {
    let extent = |instruction: &Instruction| {
        let (address, size) = (plain_address(instruction)?, Aarch64.spell_out(instruction).op.info().spans);
        (size > 0).then(|| (address.base, address.offset..address.offset + i32::from(size)))
    };
    let are_apart = extent(access).zip(extent(other)).is_some_and(|((base, own), (other_base, others))| {
        if base == other_base {
            own.end <= others.start || others.end <= own.start
        } else {
            // No pointer leads to a spill slot.
            access.op == Op::Move
                && base == Base::Register(SP)
                && other.op != Op::Move
                && other_base != Base::Register(X29)
        }
    });
    let both = Footprint::of(access).zip(Footprint::of(other));
    other.op == Op::Nothing
        || both.is_some_and(|(own, other)| if are_apart { own.without_memory() } else { own }.commutes_with(other))
}
