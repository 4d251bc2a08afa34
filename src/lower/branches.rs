//! Turns a branch on `both` or `either` into a chain of branches, and a branch on a constant into a jump.

use super::copy_edge;
use crate::ir::{Block, Edge, Function, Op};

pub fn split(function: &mut Function, block: Block) {
    let test = function.operands(function.terminator(block))[0];
    if !matches!(function[test].op, Op::Both | Op::Either | Op::Const) {
        return;
    }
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

/// Where a branch has found a value equal to a constant, its edge passes the value in place of the constant. Only for
/// a value that arrives in a register: any other might be folded into the comparison.
pub fn pass_tested_value(function: &mut Function, block: Block) {
    let &[test] = function.operands(function.terminator(block)) else { return };
    let (op @ (Op::Eq | Op::Ne), &[value, constant]) = (function[test].op, function.operands(test)) else { return };
    if function[constant].op == Op::Const && matches!(function[value].op, Op::Call | Op::Param) {
        let arguments = function[block].edges[usize::from(op == Op::Ne)].arguments;
        function[arguments].iter_mut().filter(|it| **it == constant).for_each(|argument| *argument = value);
    }
}
