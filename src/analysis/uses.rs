//! Counts the uses of each value, and removes what nothing needs.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Cfg, PushIf};
use crate::ir::{Block, Function, List, Node, Op, Traits, Value};

/// A value is live only if an instruction with an effect needs it, so dead cycles through block parameters go too.
pub fn count_and_sweep(function: &mut Function, cfg: &Cfg) {
    function.nodes.values_mut().for_each(|node| node.uses = 0);
    cfg.order.iter().for_each(|&block| number_parameters(function, block));
    // Backwards, each user comes before its operands, except for the edges that close a cycle.
    let (mut doubtful, mut revived) = (Vec::new(), Vec::new());
    for (position, &block) in cfg.order.iter().enumerate().rev() {
        let mut is_all_live = count_instructions(function, block);
        for &parameter in &function[block].parameters {
            is_all_live &= function[parameter].uses > 0;
            revived.push_if(function[parameter].uses > 0, parameter);
        }
        count_revived(function, cfg, position, &mut revived);
        doubtful.extend((!is_all_live).then_some(block));
    }
    for block in doubtful {
        remove_dead_instructions(function, block);
        if block != Block::ENTRY && function[block].parameters.iter().any(|&it| function[it].uses == 0) {
            let used: SmallVec<bool, 16> = function[block].parameters.iter().map(|&it| function[it].uses > 0).collect();
            remove_parameters(function, cfg, block, &used);
        }
    }
    if cfg.order.len() < function.blocks.len() {
        remove_unreachable(function, cfg);
    }
}

/// Counts the operands of those that are live so far, and says whether all are.
#[inline]
fn count_instructions(function: &mut Function, block: Block) -> bool {
    let mut is_all_live = true;
    for index in (0..function[block].instructions.len()).rev() {
        let instruction = function[block].instructions[index];
        let mut next = function[instruction].next_result.expand();
        while let Some(result) = next {
            function[instruction].uses += u32::from(function[result].uses > 0);
            next = function[result].next_result.expand();
        }
        if is_live(function, instruction) {
            count_operands(function, instruction);
        } else {
            is_all_live = false;
        }
    }
    is_all_live
}

/// Counts what these live values need. The blocks from `position` on have been passed, so it follows what comes to
/// life there.
#[inline]
fn count_revived(function: &mut Function, cfg: &Cfg, position: usize, revived: &mut Vec<Value>) {
    let count = |function: &mut Function, revived: &mut Vec<Value>, list: List, index: usize| {
        let value = function.entry(list, index);
        let node = &mut function[value];
        node.uses += 1;
        revived.push_if((node.uses == 1) & !node.op.has_effect() & (cfg.position(node.block) >= position), value);
    };
    while let Some(value) = revived.pop() {
        let Node { op, block, operands, payload, .. } = function[value];
        (0..operands.len()).for_each(|index| count(function, revived, operands, index));
        if op == Op::Param {
            for &(source, edge) in cfg.predecessors(block) {
                count(function, revived, function[source].edges[edge as usize].arguments, payload as usize);
            }
        }
    }
}

fn remove_unreachable(function: &mut Function, cfg: &Cfg) {
    function.tables.iter_mut().for_each(|table| table.retain(|&block| cfg.is_reachable(block)));
    function.labels.iter_mut().for_each(|label| label.block = label.block.filter(|&block| cfg.is_reachable(block)));
    for block in function.blocks.keys().filter(|&block| !cfg.is_reachable(block)) {
        function[block] = Default::default();
    }
}

/// Gives each operand of a new instruction one more use.
#[inline]
pub fn count_operands(function: &mut Function, user: Value) {
    let operands = function[user].operands;
    let Some(last) = operands.len().checked_sub(1) else { return };
    // One operand and two take the same path.
    let mut count = |index: usize, uses: u32| {
        let operand = function.entry(operands, index);
        function[operand].uses += uses;
    };
    count(0, 1);
    count(last, u32::from(last > 0));
    (1..last).for_each(|index| count(index, 1));
}

/// Takes back the uses that an instruction holds, and so on for each value that dies of it. `on_death` sees those.
#[inline]
pub fn release_operands(function: &mut Function, user: Value, mut on_death: impl FnMut(&Node)) {
    let (mut next, mut dead) = (Some(user), SmallVec::<Value, 8>::new());
    while let Some(user) = next {
        let operands = function[user].operands;
        for index in 0..operands.len() {
            let operand = function.resolve(function.entry(operands, index));
            function[operand].uses -= 1;
            if !is_live(function, operand) {
                on_death(&function[operand]);
                dead.push(operand);
            }
        }
        next = dead.pop();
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
    (node.op != Op::Alias) & ((node.uses > 0) | node.op.has_effect())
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

/// A count that is too high only hides a chance, but one that is too low lets a rule drop a value that is needed.
pub fn check_counts(function: &Function) -> Result<(), String> {
    let mut counts = SecondaryMap::<Value, u32>::new();
    for block in function.blocks.values() {
        let live = block.instructions.iter().filter(|&&it| is_live(function, it));
        let operands = live.flat_map(|&it| function.operands(it));
        let arguments = block.edges.iter().flat_map(|edge| &function[edge.arguments]);
        operands.chain(arguments).for_each(|&value| counts[value] += 1);
    }
    let is_short =
        |&(value, &count): &(Value, &u32)| function[value].uses < count && !function[value].op.has(Traits::LEAF);
    counts
        .iter()
        .find(is_short)
        .map_or(Ok(()), |(value, _)| Err(format!("a use of `{}` is not counted", function[value].op)))
}
