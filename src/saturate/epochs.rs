//! Epochs: within one, any value that a patchable cell has held is as good a call target as any other.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::analysis::Flow;
use crate::analysis::memory::Versions;
use crate::ir::{Block, Function, Op, Traits, Value};

/// A new epoch starts on entering, repeating or leaving a cycle, at a store to a cell, and at whatever may acquire.
///
/// A load whose value does anything but get called within its epoch becomes a plain load.
pub fn settle(function: &mut Function, Flow { cfg, loops, .. }: &Flow) -> Option<Versions> {
    let instructions = || cfg.order.iter().flat_map(|&block| &function[block].instructions).copied();
    let loads: Vec<_> = instructions().filter(|&it| function[it].op == Op::LoadPatchable).collect();
    if loads.is_empty() {
        return None;
    }
    let table = |address: Value| function.without_offset(address);
    let cells: FxHashSet<_> = loads.iter().map(|&load| table(function.operands(load)[0])).collect();
    let ends_epoch = |instruction: Value| match function[instruction].op {
        Op::Store => cells.contains(&table(function.operands(instruction)[1])),
        op => !op.is_call() && op != Op::Returned && op.has(Traits::WRITES),
    };
    let leaves_loop = |from: Block, to: Block| loops.innermost(from) != loops.innermost(to);
    let epochs = Versions::divided_by(function, cfg, ends_epoch, leaves_loop);

    let mut calls = SecondaryMap::<Value, u32>::new();
    for call in instructions().filter(|&it| matches!(function[it].op, Op::Call | Op::Invoke | Op::TailCall)) {
        let target = function.operands(call)[0];
        calls[target] += u32::from(epochs.seen_by(target) == epochs.seen_by(call));
    }
    for load in loads {
        if calls[load] != function[load].uses {
            function[load].op = Op::Load;
        }
    }
    Some(epochs)
}
