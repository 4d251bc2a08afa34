//! Puts moves that happen at once into an order.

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

/// Leaves `pending` empty. Each move that it emits has a register on at least one side.
pub fn sequence(pending: &mut Vec<Move>, scratch: &mut Scratch, emit: &mut impl FnMut(Move)) {
    pending.retain(|it| it.from != it.to);
    let mut idle = scratch.idle;
    while !pending.is_empty() {
        let before = pending.len();
        let mut index = 0;
        while let Some(&next) = pending.get(index) {
            if pending.iter().any(|other| other.from == next.to) {
                index += 1;
            } else {
                simple(pending.remove(index), idle, scratch, emit);
            }
        }
        if pending.len() == before {
            // Only cycles are left, and the one before is done, so its temporary is free again.
            let Move { from, ty, .. } = pending[0];
            let ty = pending.iter().filter(|it| it.from == from).fold(ty, |widest, it| widest.max(it.ty));
            let register = Register::members(scratch.idle & Register::class_of(ty)).next();
            let temporary = register.map_or_else(|| (scratch.spare_slot)(0), Location::Register);
            idle = scratch.idle & !register.map_or(0, Register::bit);
            simple(Move { from, to: temporary, ty }, idle, scratch, emit);
            pending.iter_mut().filter(|it| it.from == from).for_each(|it| it.from = temporary);
        }
    }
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
