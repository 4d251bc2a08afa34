//! The rewrites that change control flow or follow the ABI, and so are Rust and not rules.
//!
//! It needs a function that the `expand` rules are done with. Afterwards there is no `switch`, no `both` or `either`
//! and no library op, and every value that crosses a call is in a named register. The cost is linear.
//!
//! `branch both(x, y) -> yes, no` becomes `branch x -> next, no`, and in the new block `branch y -> yes, no`.

mod branches;
mod calls;
mod joins;
mod stack;
mod switch;

pub use calls::lower_calls;
pub use joins::convert_early;

use crate::ir::{Edge, Function, Op};

pub fn lower_control(function: &mut Function) {
    for block in function.blocks.keys() {
        match function[block].instructions.last().map(|&terminator| function[terminator].op) {
            Some(Op::Switch) => switch::lower(function, block),
            Some(Op::Branch) => branches::lower(function, block),
            _ => {}
        }
    }
}

/// Another edge to the same place, with its own copy of the arguments.
fn copy_edge(function: &mut Function, edge: Edge, weight: u32) -> Edge {
    let arguments = function[edge.arguments].to_vec();
    Edge { arguments: function.list(&arguments), weight, ..edge }
}
