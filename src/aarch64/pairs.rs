//! Joins the neighbouring accesses that rules cannot: those to the frame, whose offsets are known only at the end, and
//! those of vectors whose bases have turned out to be one register.

use super::Aarch64;
use super::registers::SP;
use crate::ir::{Op, Type};
use crate::machine::{Address, Base, Instruction, Operand, Target};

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

struct Access {
    pair: Op,
    register: Operand,
    address: Address,
}

pub fn join_accesses(instructions: &mut Vec<Instruction>) {
    instructions.dedup_by(|second, first| joined(first, second).map(|both| *first = both).is_some());
}

#[inline]
fn access(instruction: &Instruction) -> Option<Access> {
    let is_vector = matches!(instruction.op, Op::A64LoadV128 | Op::A64StoreV128);
    let address = instruction.operands.iter().find_map(|operand| match *operand {
        Operand::Memory(address @ Address { base: Base::Register(base), index: None, .. })
            if base == SP || is_vector =>
        {
            Some(address)
        }
        _ => None,
    })?;
    let Instruction { op, operands: [result, stored, ..], .. } = Aarch64.spell_out(instruction);
    let (_, pair) = PAIRS.into_iter().find(|entry| entry.0 == op)?;
    Some(Access { pair, register: if result == Operand::None { stored } else { result }, address })
}

fn joined(first: &Instruction, second: &Instruction) -> Option<Instruction> {
    let mut both = [access(first)?, access(second)?];
    both.sort_by_key(|access| access.address.offset);
    let [low, high] = both;
    let (size, offset, at) = (1 << low.pair.info().code, low.address.offset, Operand::Memory(low.address));
    let fits = offset % size == 0 && (-64..64).contains(&(offset / size));
    let operands = match low.pair.info().results() {
        _ if !fits
            || (low.pair, low.address.base) != (high.pair, high.address.base)
            || high.address.offset != offset + size =>
        {
            return None;
        }
        [] => [Operand::None, low.register, high.register, at],
        _ if low.register == high.register => return None,
        _ => [low.register, at, high.register, Operand::None],
    };
    Some(Instruction { op: low.pair, ty: Type::Void, operands, ..*first })
}
