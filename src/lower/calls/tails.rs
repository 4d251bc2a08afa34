//! Finds the calls that can be jumps.

use smallvec::SmallVec;

use super::places::assign;
use crate::ir::{Block, Function, Marks, Op, Passing, Type, Value};
use crate::machine::Description;

/// A call whose results are returned at once becomes the block's terminator. So does a library op, which is given back,
/// since it is no call yet.
pub fn convert(function: &mut Function, description: &Description, block: Block) -> Option<Value> {
    let [.., call, _] = function[block].instructions[..] else { return None };
    if !function[call].marks.contains(Marks::TAIL) {
        return None;
    }
    let returned = returned_after(function, block)?;
    if !function.results(call).map(|(_, result)| result).take(returned.len()).eq(returned) {
        return None;
    }
    let library_op = match function[call].op {
        Op::Memcpy | Op::Memmove | Op::Memset => Some(call),
        Op::Call if survives_epilogue(function, description, call) => {
            let node = &mut function[call];
            (node.op, node.ty, node.next_result) = (Op::TailCall, Type::Void, None.into());
            None
        }
        _ => return None,
    };
    function[block].instructions.pop();
    function[block].edges.clear();
    library_op
}

/// The function's results, if the block returns, or jumps to one that does nothing else.
fn returned_after(function: &Function, block: Block) -> Option<SmallVec<Value, 2>> {
    let terminator = function.terminator(block);
    match (function[terminator].op, &function[block].edges[..]) {
        (Op::Return, _) => Some(function.operands(terminator).into()),
        (Op::Jump, [edge])
            if let [exit] = function[edge.target].instructions[..]
                && function[exit].op == Op::Return =>
        {
            let position = |value| function[edge.target].parameters.iter().position(|&parameter| parameter == value);
            let passed = |&value: &Value| position(value).map_or(value, |index| function[edge.arguments][index]);
            Some(function.operands(exit).iter().map(passed).collect())
        }
        _ => None,
    }
}

/// Whether every argument is in a register that leaving the frame keeps.
fn survives_epilogue(function: &Function, description: &Description, call: Value) -> bool {
    let (passings, lost) = (function.passings(call), description.callee_saved | description.tail_call_register.bit());
    !passings.iter().any(|passing| matches!(passing, Passing::Register(register) if lost & register.bit() != 0))
        && assign(function, description, &function.operands(call)[1..], passings).1.stack == 0
}
