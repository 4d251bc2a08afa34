//! Chooses, for the loads of a cell that saturation has found equal, between loading again and keeping the content.

use rustc_hash::{FxHashMap, FxHashSet};

use super::search::{Base, Search, Use, Wish};
use super::terms::Terms;
use crate::analysis::Flow;
use crate::analysis::uses::count_and_sweep;
use crate::ir::{Function, Op, Symbol, Traits, Type, Value};
use crate::machine::Description;
use crate::rewrite::RuleId;
use crate::rewrite::directed::Rewriter;
use crate::saturate::CellLoad;

/// The loads of one cell in one function, for the report.
pub struct CellGroup {
    /// `None` if the address is computed.
    pub symbol: Option<Symbol>,
    pub offset: i64,
    pub kind: &'static str,
    pub loads: usize,
    /// Each shared content, with the number of loads that it stands for.
    pub shared: Vec<(Value, usize)>,
    /// Why the other loads stay.
    pub reason: Reason,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// No two of them are surely equal.
    NotEqual,
    NoRule,
    NoGain,
}

/// Afterwards no load has a kind, except the pinned ones. What each user may read again is a `content`.
pub fn contents(rewriter: &mut Rewriter, flow: &Flow, description: &Description, loads: &[CellLoad]) -> Vec<CellGroup> {
    let mut search = Search::new(rewriter.function, flow, description);
    let positions = positions(rewriter.function, flow);
    let mut loads: Vec<_> = (0..).zip(loads).filter(|(_, it)| positions.contains_key(&it.load)).collect();
    loads.sort_by_key(|(_, it)| (it.address, it.kind, it.content));
    let exits = flow.cfg.order.iter().map(|&block| rewriter.function.terminator(block));
    let jumps = exits.filter(|&exit| rewriter.function[exit].op == Op::TailCall);
    let jumps: FxHashSet<_> = jumps.map(|jump| rewriter.function.operands(jump)[0]).collect();
    let mut groups = Vec::new();
    for of_cell in loads.chunk_by(|left, right| (left.1.address, left.1.kind) == (right.1.address, right.1.kind)) {
        let (function, kind) = (&*rewriter.function, of_cell[0].1.kind);
        let address = function.operands(of_cell[0].1.load)[0];
        let symbol = function.symbol(function.without_offset(address));
        let offset = function.operands(address).get(1).and_then(|&it| function.bits(it)).unwrap_or(0) as i64;
        // Only such an address is surely readable anywhere.
        let is_near = symbol.is_some_and(|symbol| rewriter.module[symbol].near);
        let (loads, shared, reason) = (of_cell.len(), Vec::new(), Reason::NotEqual);
        let name = kind.info().name.trim_start_matches("load.");
        let mut group = CellGroup { symbol, offset, kind: name, loads, shared, reason };
        for equal in of_cell.chunk_by(|left, right| left.1.content.is_some() && left.1.content == right.1.content) {
            let (mut uses, mut is_ruled) = (Vec::new(), false);
            for &(order, it) in equal.iter().filter(|(_, it)| it.content.is_some()) {
                let Some(terms) = Terms::of(rewriter, it.load) else { continue };
                let node = &mut rewriter.function[it.load];
                let saving = terms.saves.saturating_mul(if is_near { node.uses.min(1 << 16) as i32 } else { 1 });
                // The saved registers are restored before a tail call, so it would need a copy.
                if !jumps.contains(&it.load) || node.uses > 1 {
                    uses.push(Use { saving, ..search.use_at(it.load, node.block, positions[&it.load], order, terms) });
                }
                is_ruled = true;
                node.op = if is_near && terms.recomputed { Op::Content } else { Op::Load };
            }
            if equal.len() > 1 {
                group.reason = group.reason.max(if is_ruled { Reason::NoGain } else { Reason::NoRule });
            }
            let Some(first) = uses.first() else { continue };
            let wish = Wish { cost: first.terms.costs, is_movable: is_near && kind == Op::LoadInvariant };
            for base in search.plan(rewriter.function, &mut uses, wish) {
                group.shared.push((share(rewriter, &mut search, &base), base.uses.len()));
            }
        }
        groups.push(group);
    }
    let function = &mut *rewriter.function;
    for (_, it) in loads.iter().filter(|(_, it)| it.kind != Op::LoadPinned) {
        if function[it.load].op == it.kind {
            function[it.load].op = Op::Load;
        }
    }
    search.finish(function);
    function.resolve_aliases();
    count_and_sweep(function, &flow.cfg);
    groups
}

/// Each cell load's index in its block, and the number of calls before it there.
fn positions(function: &Function, flow: &Flow) -> FxHashMap<Value, (u32, u32)> {
    let mut positions = FxHashMap::default();
    for &block in &flow.cfg.order {
        let mut calls = 0;
        for (index, &instruction) in (0..).zip(&function[block].instructions) {
            calls += u32::from(function[instruction].op.is_call());
            if function[instruction].op.has(Traits::READS) {
                positions.insert(instruction, (index, calls));
            }
        }
    }
    positions
}

fn share(rewriter: &mut Rewriter, search: &mut Search, base: &Base) -> Value {
    let (function, first) = (&mut *rewriter.function, base.uses[0].value);
    let (mut address, mut computation) = (function.operands(first)[0], Vec::new());
    if function[first].block != base.block && function[address].op == Op::Add {
        let operands = function.operands(address).to_vec();
        address = function.add(base.block, Op::Add, Type::I64, &operands);
        computation.push(address);
    }
    computation.push(function.add(base.block, function[first].op, Type::I64, &[address]));
    let held = search.hold(function, base, &computation);
    for it in &base.uses {
        rewriter.function.alias(it.value, held);
        rewriter.count_firing(RuleId(it.terms.rule));
    }
    held
}
