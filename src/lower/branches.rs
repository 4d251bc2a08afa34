//! Makes the branches that `rules/branches.rules` has asked for with `both`, `either`, `eq.passed` and `ne.passed`, and
//! turns a branch on a constant into a jump.
//!
//! The rules choose the tests; this is Rust because no rule can make a block or change an edge.

use super::copy_edge;
use crate::ir::{Block, Edge, Function, Op, Value};

pub fn lower(function: &mut Function, block: Block) {
    let test = function.operands(function.terminator(block))[0];
    match function[test].op {
        Op::Both | Op::Either | Op::Const => split(function, block, test),
        Op::EqPassed => pass_value(function, test, Op::Eq, function[block].edges[0]),
        Op::NePassed => pass_value(function, test, Op::Ne, function[block].edges[1]),
        _ => {}
    }
}

fn split(function: &mut Function, block: Block, test: Value) {
    function[block].instructions.pop();
    let mut pending = vec![(block, test, [function[block].edges[0], function[block].edges[1]])];
    while let Some((block, test, edges)) = pending.pop() {
        let op @ (Op::Both | Op::Either) = function[test].op else {
            match function.bits(test) {
                Some(bit) => function.terminate(block, Op::Jump, &[], [edges[usize::from(bit == 0)]]),
                None => function.terminate(block, Op::Branch, &[test], edges),
            };
            continue;
        };
        // The first test decides on one side, and is taken to account for half of that side's weight.
        let (decided, second) = (usize::from(op == Op::Both), function.add_block());
        let half = edges[decided].weight.div_ceil(2);
        let (mut first_edges, mut second_edges) = (edges, edges);
        first_edges[decided] = copy_edge(function, edges[decided], half);
        first_edges[1 - decided] = Edge { weight: edges[1 - decided].weight.saturating_add(half), ..Edge::to(second) };
        second_edges[decided].weight = half;
        let tests = function.operands(test);
        pending.extend([(block, tests[0], first_edges), (second, tests[1], second_edges)]);
    }
}

/// Makes a marked test a plain one, and gives its value to the edge on which that equals the constant.
fn pass_value(function: &mut Function, test: Value, plain: Op, when_equal: Edge) {
    let (value, constant) = (function.operands(test)[0], function.operands(test)[1]);
    function[test].op = plain;
    function[when_equal.arguments].iter_mut().filter(|it| **it == constant).for_each(|argument| *argument = value);
}
