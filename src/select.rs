//! Instruction selection and the machine peepholes.
//!
//! Both need exact use counts and keep them. After selection only machine instructions, forms, views, calls and jumps
//! are left, and a leaf stands only where a declaration takes an immediate or a place. The cost is linear.
//!
//! `load(add(p, 8))` becomes `x64.load(address(add(p, 8)))` by one rule and `x64.load(x64.at(p, 8))` by the next.

use crate::ir::{Kind, List, Op, Role, Traits, Value};
use crate::rewrite;
use crate::rewrite::directed::Rewriter;

pub fn select(rewriter: Rewriter) -> Result<(), String> {
    let blocks = &rewriter.cfg.order;
    rewriter.with_memory().backward(rewrite::Select, blocks, request_operands)
}

/// Selects what has waited.
pub fn select_rest(rewriter: Rewriter) -> Result<(), String> {
    let (function, rules) = (&*rewriter.function, rewriter.matchers(rewrite::Select));
    let is_due = |&it: &Value| function[it].op.has(Traits::WAITS) || rules.has::<Rewriter>(function[it].op);
    let blocks: Vec<_> =
        rewriter.cfg.order.iter().copied().filter(|&it| function[it].instructions.iter().any(is_due)).collect();
    rewriter.backward(rewrite::Select, &blocks, |rewriter, instruction| {
        let is_new = rewriter.has_rewritten() || rewriter.function[instruction].op.has(Traits::WAITS);
        if is_new { request_operands(rewriter, instruction) } else { Ok(()) }
    })
}

pub fn peephole(rewriter: Rewriter) -> Result<(), String> {
    let blocks = &rewriter.cfg.order;
    rewriter.with_memory().backward(rewrite::Peephole, blocks, |_, _| Ok(()))
}

/// Asks the rules for each operand of a selected instruction that is not yet in the form that it needs.
fn request_operands(rewriter: &mut Rewriter, instruction: Value) -> Result<(), String> {
    let node = rewriter.function[instruction];
    let info = node.op.info();
    if info.kind == Kind::Generic && !node.op.has(Traits::VARIADIC | Traits::VIEW) {
        let types: Vec<_> =
            rewriter.function.operands(instruction).iter().map(|&it| rewriter.function[it].ty.to_string()).collect();
        return Err(format!("no rule selects `{}({}): {}`", node.op, types.join(", "), node.ty));
    }
    let has_callee = matches!(node.op, Op::Call | Op::Invoke | Op::TailCall);
    if has_callee {
        match rewriter.function.resolve(rewriter.function.entry(node.operands, 0)) {
            callee if rewriter.function[callee].op == Op::Symbol => {}
            callee if node.op.is_call() => rewriter.function[node.operands][0] = rewriter.insert(Op::Callee, callee),
            _ => request_register(rewriter, node.operands, 0),
        }
    }
    let ports = info.operands();
    for index in usize::from(has_callee)..node.operands.len() {
        if ports.get(index).is_none_or(|port| port.role == Role::Value) {
            request_register(rewriter, node.operands, index);
        }
    }
    if node.op.has(Traits::TERMINATOR) {
        for edge in 0..rewriter.function[node.block].edges.len() {
            let arguments = rewriter.function[node.block].edges[edge].arguments;
            (0..arguments.len()).for_each(|index| request_register(rewriter, arguments, index));
        }
    }
    Ok(())
}

#[inline(always)]
fn request_register(rewriter: &mut Rewriter, list: List, index: usize) {
    let operand = rewriter.function.resolve(rewriter.function.entry(list, index));
    if rewriter.function[operand].op.has(Traits::LEAF) {
        rewriter.function[list][index] = rewriter.insert(Op::InRegister, operand);
    }
}
