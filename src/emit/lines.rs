//! Gives each instruction of a function with debug information a position in the source.

use crate::ir::debug::{Origins, Position};
use crate::ir::{Function, Op, Traits};
use crate::machine::Instruction;

/// A function's positions, and the offset from which each holds.
pub struct Lines {
    pub origins: Box<Origins>,
    pub rows: Vec<(u32, Position)>,
}

/// What took the place of a value takes its position too.
pub fn follow_replacements(function: &Function) -> Option<Box<Origins>> {
    let mut origins = function.origins.clone()?;
    for (value, _) in function.nodes.iter().filter(|(_, node)| node.op == Op::Alias) {
        let mut replacement = function.resolve(value);
        while function[replacement].op.has(Traits::VIEW) || function[replacement].op == Op::Result {
            replacement = function.resolve(function.operands(replacement)[0]);
        }
        if origins.of_values[replacement].is_none() {
            origins.of_values[replacement] = origins.of_values[value];
        }
    }
    Some(origins)
}

/// An instruction without a position of its own prepares for a later one, and so takes that one's.
pub fn positions(origins: &Origins, instructions: &[Instruction]) -> Vec<Option<Position>> {
    let mut next = None;
    // A jump often takes no bytes, and its line would then pass for that of the next block.
    let own = |it: &Instruction| origins.of_values[it.source.expand().filter(|_| it.op != Op::Jump)?].expand();
    let follow = |instruction| {
        next = own(instruction).or(next);
        next
    };
    let mut positions: Vec<_> = instructions.iter().rev().map(follow).collect();
    positions.reverse();
    positions
}
