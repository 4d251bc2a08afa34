//! Puts moves that happen at once into an order.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Location, Move};
use crate::ir::{Register, Type};

/// What a sequence of moves may use besides their own locations.
pub struct Scratch<'a> {
    /// Registers that hold nothing.
    pub idle: u64,
    /// Registers of which one may be saved and restored, if none is idle.
    pub allocatable: u64,
    /// Gives the first or the second slot that is kept for this purpose.
    pub spare_slot: &'a mut dyn FnMut(usize) -> Location,
}

/// How one move stands to the others.
struct Entry {
    /// The move that overwrites its source.
    next: Option<usize>,
    /// How many moves must still read its destination.
    readers: u32,
}

const DONE: u32 = u32::MAX;

/// Leaves `pending` empty. Each move that it emits has a register on at least one side.
pub fn sequence(pending: &mut Vec<Move>, scratch: &mut Scratch, emit: &mut impl FnMut(Move)) {
    pending.retain(|it| it.from != it.to);
    // Two moves to one place carry the same value, and the wider serves for both.
    pending.sort_unstable_by_key(|it| (it.to, Reverse(it.ty)));
    pending.dedup_by_key(|it| it.to);
    let overwriter = |it: &Move| pending.binary_search_by_key(&it.from, |other| other.to).ok();
    let mut entries: SmallVec<_, 8> = pending.iter().map(|it| Entry { next: overwriter(it), readers: 0 }).collect();
    for index in 0..entries.len() {
        entries[index].next.inspect(|&next| entries[next].readers += 1);
    }
    // Once all chains are done, only cycles are left.
    for is_cycle in [false, true] {
        for first in 0..entries.len() {
            let (mut index, mut idle) = (Some(first), scratch.idle);
            if is_cycle && entries[first].readers != DONE {
                let Move { from, ty, .. } = pending[first];
                let register = Register::members(idle & Register::class_of(ty)).next();
                pending[first].from = register.map_or_else(|| (scratch.spare_slot)(0), Location::Register);
                idle &= !register.map_or(0, Register::bit);
                simple(Move { from, to: pending[first].from, ty }, idle, scratch, emit);
                index = entries[first].next.take().inspect(|&next| entries[next].readers -= 1);
            }
            while let Some(ready) = index.filter(|&index| entries[index].readers == 0) {
                simple(pending[ready], idle, scratch, emit);
                entries[ready].readers = DONE;
                index = entries[ready].next.inspect(|&next| entries[next].readers -= 1);
            }
        }
    }
    pending.clear();
}

fn simple(wanted: Move, idle: u64, scratch: &mut Scratch, emit: &mut impl FnMut(Move)) {
    let Move { from, to, ty } = wanted;
    if matches!(from, Location::Register(_)) || matches!(to, Location::Register(_)) {
        return emit(wanted);
    }
    let first = |set: u64| Register::members(set & Register::class_of(ty)).next().map(Location::Register);
    let through = first(idle).or(first(scratch.allocatable)).expect("each class has a register");
    let saved = first(idle).is_none().then(|| (scratch.spare_slot)(1));
    let whole = if ty.is_float() { Type::V128 } else { Type::I64 };
    saved.inspect(|&slot| emit(Move { from: through, to: slot, ty: whole }));
    emit(Move { from, to: through, ty });
    emit(Move { from: through, to, ty });
    saved.inspect(|&slot| emit(Move { from: slot, to: through, ty: whole }));
}
