//! Moves a conversion of a block parameter to the values that the edges pass, where a rule has marked it `early`.
//! That changes edges, which no rule can.
//!
//! The parameter takes the converted type, and its other users convert back, which costs nothing after an extension.

use crate::analysis::Cfg;
use crate::ir::{Block, Function, Op, Value};

/// A block, the instruction in it that a new one goes behind, and the new one. Without the second it starts the block.
type Insertion = (Block, Option<Value>, Value);

/// Returns whether there were any. The uses must then be counted again.
pub fn convert_early(function: &mut Function, cfg: &Cfg, first_new: Value) -> bool {
    let is_early = |value: Value| function[value].op == Op::Early;
    let new = (first_new.as_u32()..function.nodes.len() as u32).map(Value::from_u32);
    let markers: Vec<_> = new.filter(|&it| is_early(it)).collect();
    if markers.is_empty() {
        return false;
    }
    let users = cfg.order.iter().flat_map(|&block| &function[block].instructions).copied();
    let mut pending: Vec<_> = users.filter(|&it| matches!(function.operands(it), &[only] if is_early(only))).collect();
    markers.iter().for_each(|&marker| function.alias(marker, function.operands(marker)[0]));

    let mut insertions = Vec::new();
    while let Some(conversion) = pending.pop() {
        let (op, ty) = (function[conversion].op, function[conversion].ty);
        let old = function.resolve(function.operands(conversion)[0]);
        let block = function[old].block;
        let index = function[block].parameters.iter().position(|&it| it == old && it < first_new);
        let (Some(index), Op::Zext | Op::Sext | Op::Bitcast, true) = (index, op, block != Block::ENTRY) else {
            continue;
        };
        let new = function.add(block, Op::Param, ty, &[]);
        function[block].parameters[index] = new;
        function[old].op = if op == Op::Bitcast { op } else { Op::Trunc };
        function[old].operands = function.list(&[new]);
        insertions.push((block, None, old));
        function.alias(conversion, new);
        for &(source, edge) in cfg.predecessors(block) {
            let arguments = function[source].edges[edge as usize].arguments;
            let argument = function.resolve(function[arguments][index]);
            function[arguments][index] = function.fold(op, ty, &[argument]).unwrap_or_else(|| {
                // Next to a load, selection can make one instruction of the two.
                let anchor = if function[argument].op == Op::Load { argument } else { function.terminator(source) };
                let (place, after) = (function[anchor].block, Some(anchor));
                let converted = function.add(place, op, ty, &[argument]);
                pending.extend((function[argument].op == Op::Param).then_some(converted));
                insertions.push((place, after, converted));
                converted
            });
        }
    }

    insert_all(function, insertions);
    function.resolve_aliases();
    true
}

fn insert_all(function: &mut Function, mut insertions: Vec<Insertion>) {
    insertions.sort_by_key(|&(block, after, _)| (block, after));
    for insertions in insertions.chunk_by(|left, right| left.0 == right.0) {
        let block = insertions[0].0;
        let (old, terminator) = (function[block].instructions.clone(), function.terminator(block));
        let behind = |anchor: Option<Value>| {
            let first = insertions.partition_point(|it| it.1 < anchor);
            insertions[first..].iter().take_while(move |it| it.1 == anchor).map(|it| it.2)
        };
        let body = old[..old.len() - 1].iter().flat_map(|&it| [it].into_iter().chain(behind(Some(it))));
        function[block].instructions =
            behind(None).chain(body).chain(behind(Some(terminator))).chain([terminator]).collect();
    }
}
