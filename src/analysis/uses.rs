//! Counts the uses of each value, and removes what nothing needs.

use smallvec::SmallVec;

use super::Cfg;
use crate::ir::{Block, Function, List, Node, Op, Value};

/// Marks from the instructions with effects, so that dead cycles through block parameters go too.
pub fn count_and_sweep(function: &mut Function, cfg: &Cfg) {
    function.nodes.values_mut().for_each(|node| node.uses = 0);
    // The values that are known to be live, and whose own operands are still to be counted.
    let mut needed: Vec<Value> = Vec::with_capacity(function.nodes.len() / 2);
    for &block in &cfg.order {
        number_parameters(function, block);
        needed.extend(function[block].instructions.iter().filter(|&&it| function[it].op.has_effect()));
    }
    let count = |function: &mut Function, needed: &mut Vec<Value>, list: List, index: usize| {
        let value = function.entry(list, index);
        let node = &mut function[value];
        node.uses += 1;
        if node.uses == 1 && !node.op.has_effect() {
            needed.push(value);
        }
    };
    while let Some(value) = needed.pop() {
        let Node { op, block, operands, payload, .. } = function[value];
        (0..operands.len()).for_each(|index| count(function, &mut needed, operands, index));
        if op == Op::Param {
            for &(source, edge) in cfg.predecessors(block) {
                let arguments = function[source].edges[edge as usize].arguments;
                count(function, &mut needed, arguments, payload as usize);
            }
        }
    }
    function.tables.iter_mut().for_each(|table| table.retain(|&block| cfg.is_reachable(block)));
    function.labels.iter_mut().for_each(|label| label.block = label.block.filter(|&block| cfg.is_reachable(block)));
    for block in function.blocks.keys() {
        if !cfg.is_reachable(block) {
            function[block] = Default::default();
            continue;
        }
        remove_dead_instructions(function, block);
        if block != Block::ENTRY && function[block].parameters.iter().any(|&it| function[it].uses == 0) {
            let used: SmallVec<[bool; 16]> =
                function[block].parameters.iter().map(|&it| function[it].uses > 0).collect();
            remove_parameters(function, cfg, block, &used);
        }
    }
}

/// A parameter's payload becomes its position.
fn number_parameters(function: &mut Function, block: Block) {
    for index in 0..function[block].parameters.len() {
        let parameter = function[block].parameters[index];
        function[parameter].payload = index as u64;
    }
}

#[inline]
pub fn is_live(function: &Function, instruction: Value) -> bool {
    let node = &function[instruction];
    node.op != Op::Alias && (node.uses > 0 || node.op.has_effect())
}

#[inline]
pub fn remove_dead_instructions(function: &mut Function, block: Block) {
    if function[block].instructions.iter().all(|&instruction| is_live(function, instruction)) {
        return;
    }
    let mut instructions = std::mem::take(&mut function[block].instructions);
    instructions.retain(|&instruction| is_live(function, instruction));
    function[block].instructions = instructions;
}

/// Removes the parameters for which `keep` is false, with their arguments.
pub fn remove_parameters(function: &mut Function, cfg: &Cfg, block: Block, keep: &[bool]) {
    let mut kept = keep.iter();
    function[block].parameters.retain(|_| kept.next() == Some(&true));
    number_parameters(function, block);
    for &(source, edge) in cfg.predecessors(block) {
        let arguments = function[source].edges[edge as usize].arguments;
        function[source].edges[edge as usize].arguments = function.retain(arguments, |index| keep[index]);
    }
}
