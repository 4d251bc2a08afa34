//! Shares the constants and addresses that selection has left waiting, and derives near ones from one base.

use cranelift_entity::EntitySet;

use super::anchors::Anchors;
use super::search::{Base, Search, Use, Wish};
use super::terms::Terms;
use super::{CellGroup, Cells, Reason};
use crate::analysis::Flow;
use crate::analysis::uses::count_operands;
use crate::ir::{Function, Op, Symbol, Traits, Type, Value};
use crate::machine::Description;
use crate::rewrite::RuleId;
use crate::rewrite::directed::Rewriter;

/// How many values of a run of near ones are tried as its base, and how many bases the run may get.
const MOST_TRIALS: usize = 48;
const MOST_ROUNDS: usize = 6;
/// A base that is no use's own address is aligned to this, so that scaled offsets fit.
const BASE_ALIGNMENT: i64 = 16;
/// Only an anchor serves more than one stretch of this many candidates. No other base would keep its register so long.
const STRETCH: u32 = 8192;

/// Values whose distances from each other are known.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Family {
    Integers(Type),
    Around(Symbol),
    Alone(Value),
}

#[derive(Clone, Copy)]
struct Candidate {
    stretch: u32,
    family: Family,
    position: i64,
    /// What it costs to use a base as it is, because the user needs a copy.
    copy: i32,
    at: Use,
}

struct Placer<'a, 'function> {
    rewriter: &'a mut Rewriter<'function>,
    search: Search<'a>,
    anchors: &'a Anchors,
    cells: &'a mut Cells,
    /// The bases of the current run, each with the number of its uses.
    shared: Vec<(Value, usize)>,
}

/// Adds to `cells` what it does with anchors and with the GOT.
pub fn constants(
    rewriter: &mut Rewriter,
    flow: &Flow,
    anchors: &Anchors,
    description: &Description,
    cells: &mut Cells,
) {
    let search = Search::new(rewriter.function, flow, description);
    let mut placer = Placer { rewriter, search, anchors, cells, shared: Vec::new() };
    let mut candidates = placer.collect(description);
    candidates.sort_unstable_by_key(|it| (it.stretch, it.family, it.position, it.at.order));
    let are_near = |low: &Candidate, high: &Candidate| {
        let reach = |it: &Candidate| it.at.terms.offsets.high.abs_diff(it.at.terms.offsets.low);
        (low.stretch, low.family) == (high.stretch, high.family)
            && low.position.abs_diff(high.position) <= reach(low).max(reach(high)).into()
    };
    for run in candidates.chunk_by(are_near) {
        if run.len() > 1 || placer.search.is_worth_a_look(&[run[0].at]) {
            placer.share(run.to_vec());
            placer.note_got_cell(run);
        }
    }
    placer.search.finish(placer.rewriter.function);
}

impl Candidate {
    fn saving(&self, base: i64) -> i32 {
        self.at.terms.saving(self.position.wrapping_sub(base), self.copy)
    }
}

impl Placer<'_, '_> {
    fn collect(&mut self, description: &Description) -> Vec<Candidate> {
        let (mut candidates, mut copied, mut unserved) = (Vec::new(), EntitySet::new(), EntitySet::new());
        for block in self.search.flow.cfg.dominator_preorder() {
            let mut calls = 0;
            for index in 0..self.rewriter.function[block].instructions.len() {
                let function = &*self.rewriter.function;
                let value = function[block].instructions[index];
                let op = function[value].op;
                if op.passes_values() || op.has(Traits::TERMINATOR) {
                    let edges = function[block].edges.iter().filter(|_| op.has(Traits::TERMINATOR));
                    let mut passed = if op.passes_values() { function.passings(value).len() } else { 0 };
                    // A call through memory needs no register for its target, and a jump can use none.
                    if description.calls_through_memory && op.passes_values() && op != Op::Return {
                        passed += 1;
                        let target = function.operands(value)[0];
                        let inner = function.operands(target).first().copied().unwrap_or(target);
                        unserved.extend([target, inner].into_iter().filter(|_| op == Op::TailCall));
                    }
                    let arguments = function.operands(value).iter().rev().take(passed);
                    let all = arguments.chain(edges.flat_map(|edge| &function[edge.arguments]));
                    all.filter(|&&it| function[it].op.has(Traits::WAITS)).for_each(|&it| _ = copied.insert(it));
                    calls += u32::from(op.is_call());
                } else if op.has(Traits::WAITS)
                    && let Some((family, position)) = self.locate(value)
                    && let Some(terms) = Terms::of(self.rewriter, value)
                {
                    let at = self.search.use_at(value, block, (index as u32, calls), candidates.len() as u32, terms);
                    let is_anchor = matches!(family, Family::Around(symbol) if self.rewriter.module[symbol].near);
                    let stretch = if is_anchor { 0 } else { at.order / STRETCH };
                    candidates.push(Candidate { stretch, family, position, copy: 0, at });
                }
            }
        }
        candidates.retain_mut(|it| {
            it.copy = if copied.contains(it.at.value) { description.copy_bytes.into() } else { 0 };
            !unserved.contains(it.at.value)
                && (it.saving(it.position) > 0 || it.saving(it.position.wrapping_sub(BASE_ALIGNMENT)) > 0)
        });
        candidates
    }

    fn locate(&self, waiting: Value) -> Option<(Family, i64)> {
        let function = &*self.rewriter.function;
        let (leaf, node) = (function.operands(waiting)[0], &function[function.operands(waiting)[0]]);
        let offset = function.operands(waiting).get(1).and_then(|&offset| function.bits(offset)).unwrap_or(0) as i64;
        Some(match node.op {
            Op::Const if !node.ty.is_float() => (Family::Integers(node.ty), node.ty.signed(node.payload.into()) as i64),
            Op::Symbol => {
                let (anchor, start) = self.anchors.locate(function.symbol(leaf)?);
                (Family::Around(anchor), start.wrapping_add(offset))
            }
            op if op.has(Traits::LEAF) => (Family::Alone(leaf), offset),
            _ => return None,
        })
    }

    /// Gives the uses that the best base reaches to that base, then does the same with the rest.
    fn share(&mut self, mut run: Vec<Candidate>) {
        let family = run[0].family;
        for _ in 0..MOST_ROUNDS {
            let Some(best) = self.best_base(&run) else { return };
            // An anchor itself may be cheaper to compute than any address behind it.
            let anchor = matches!(family, Family::Around(_)).then_some(0).filter(|_| best != 0);
            let mut chosen: Option<(f32, i64, Vec<Base>)> = None;
            for position in [best].into_iter().chain(anchor) {
                let bases = self.plan(&run, position);
                let gain = bases.iter().map(|base| base.gain).sum();
                if chosen.as_ref().is_none_or(|chosen| gain > chosen.0) {
                    chosen = Some((gain, position, bases));
                }
            }
            let Some((_, position, bases)) = chosen else { return };
            bases.iter().for_each(|base| self.apply(&run, position, base));
            run.retain(|it| it.saving(position) <= 0);
        }
    }

    fn note_got_cell(&mut self, run: &[Candidate]) {
        if let Family::Around(symbol) = run[0].family
            && !self.rewriter.module[symbol].near
        {
            let (symbol, loads, shared) = (Some(symbol), run.len(), self.shared.clone());
            self.cells.groups.push(CellGroup { symbol, offset: 0, kind: "GOT", loads, shared, reason: Reason::NoGain });
        }
        self.shared.clear();
    }

    fn best_base(&self, run: &[Candidate]) -> Option<i64> {
        let distinct: Vec<_> = run.chunk_by(|left, right| left.position == right.position).map(|it| &it[0]).collect();
        let trials = distinct.iter().step_by(distinct.len().div_ceil(MOST_TRIALS).max(1)).flat_map(|it| {
            // As far up as it can be and still reach this use, so that it reaches most of those above.
            let highest = it.position.saturating_sub(it.at.terms.offsets.low.into()) & -BASE_ALIGNMENT;
            let is_inside = highest > it.position && highest <= run[run.len() - 1].position;
            [it.position].into_iter().chain((matches!(it.family, Family::Around(_)) && is_inside).then_some(highest))
        });
        let saving = |base: i64| -> f32 {
            run.iter().map(|it| it.saving(base).max(0) as f32 * self.search.weight(it.at.block)).sum()
        };
        let weighed = trials.map(|base| (saving(base), base)).filter(|trial| trial.0 > 0.0);
        weighed.reduce(|best, other| if other.0 > best.0 { other } else { best }).map(|best| best.1)
    }

    fn plan(&mut self, run: &[Candidate], position: i64) -> Vec<Base> {
        let served = run.iter().map(|it| Use { saving: it.saving(position), ..it.at });
        let mut uses: Vec<_> = served.filter(|it| it.saving > 0).collect();
        if !self.search.is_worth_a_look(&uses) {
            return Vec::new();
        }
        let trial = self.compute(run, position, uses[0].block);
        let Some(terms) = Terms::of(self.rewriter, trial) else { return Vec::new() };
        self.search.plan(self.rewriter.function, &mut uses, Wish { cost: terms.costs, is_movable: true })
    }

    /// The instruction that puts a base into a register.
    fn compute(&mut self, run: &[Candidate], position: i64, block: crate::ir::Block) -> Value {
        let function = &mut *self.rewriter.function;
        let (leaf, offset) = match run[0].family {
            Family::Integers(ty) => (function.constant(ty, position as u64), 0),
            Family::Alone(leaf) => (leaf, position),
            Family::Around(anchor) => {
                // A use's own symbol makes the listing easier to read.
                let own = run.iter().find(|it| it.position == position && position != 0);
                let symbol = own.and_then(|it| function.symbol(function.operands(it.at.value)[0])).unwrap_or(anchor);
                (function.symbol_address(symbol), position.wrapping_sub(self.anchors.locate(symbol).1))
            }
        };
        if offset == 0 {
            return function.add(block, Op::InRegister, function[leaf].ty, &[leaf]);
        }
        let offset = function.constant(Type::I64, offset as u64);
        function.add(block, Op::Offset, Type::I64, &[leaf, offset])
    }

    fn apply(&mut self, run: &[Candidate], position: i64, base: &Base) {
        let computed = self.compute(run, position, base.block);
        let held = self.search.hold(self.rewriter.function, base, &[computed]);
        self.shared.push((held, base.uses.len()));
        for it in &base.uses {
            let distance = self.locate(it.value).map_or(0, |located| located.1.wrapping_sub(position));
            let function = &mut *self.rewriter.function;
            self.cells.rebased.extend(function.symbol(function.operands(it.value)[0]));
            rebase(function, it.value, held, distance);
            self.rewriter.count_firing(RuleId(it.terms.rule));
        }
    }
}

/// Each op that waits takes a value and an offset from it, except `in_register`, which becomes one that does.
fn rebase(function: &mut Function, waiting: Value, base: Value, distance: i64) {
    let mut operands: smallvec::SmallVec<Value, 3> =
        [base, function.constant(function[base].ty, distance as u64)][..].into();
    operands.extend(function.operands(waiting).iter().skip(2).copied());
    if function[waiting].op == Op::InRegister {
        function[waiting].op = if distance == 0 { Op::Shared } else { Op::Offset };
        operands.truncate(1 + usize::from(distance != 0));
    }
    function[waiting].operands = function.list(&operands);
    count_operands(function, waiting);
}
