//! Finds the set of dominating blocks at which one base gains most.
//!
//! The uses, in a preorder of the dominator tree, span a smaller tree. Going up that tree, each subtree keeps the
//! better of two plans: the bases of its children, or one base above them all, which wins a tie.

use std::ops::Range;

use smallvec::SmallVec;

use super::terms::Terms;
use crate::analysis::uses::count_operands;
use crate::analysis::{Flow, Regions};
use crate::ir::{Block, Function, Op, Properties, Traits, Type, Value};
use crate::machine::Description;

/// How much one run of an instruction weighs against its bytes, when optimising for speed.
const TIME_WEIGHT: f32 = 0.25;
/// A base must gain at least this many bytes.
const LEAST_GAIN: f32 = 1.0;
/// A saved register is often there for the taking, so the search charges only this share of it.
const SAVE_SHARE: f32 = 0.25;
/// The steps up the dominator tree that a function may take for each of its values.
const STEPS_PER_VALUE: usize = 8;
/// Each base that lives beyond its block costs the allocator a pass over the blocks.
const MOST_LONG_BASES: usize = 256;
/// It also costs a look at each edge out of its block, so it counts once more for each this many of them.
const EDGES_PER_BASE: usize = 512;

/// An instruction that a base could serve.
#[derive(Clone, Copy)]
pub struct Use {
    pub value: Value,
    pub block: Block,
    /// Among the block's instructions.
    pub index: u32,
    /// Counts up in a preorder of the dominator tree.
    pub order: u32,
    pub terms: Terms,
    /// The bytes that the base at hand would save here.
    pub saving: i32,
    pub region: u32,
}

pub struct Base {
    pub block: Block,
    /// It goes before the block's instruction with this index.
    pub index: u32,
    pub gain: f32,
    /// In dominator order.
    pub uses: SmallVec<Use, 2>,
}

pub struct Search<'a> {
    pub flow: &'a Flow,
    regions: &'a Regions,
    time_weight: f32,
    save_cost: f32,
    steps: usize,
    long_bases: usize,
    insertions: Vec<(Block, u32, Value)>,
}

/// What is to be placed.
#[derive(Clone, Copy)]
pub struct Wish {
    pub cost: i32,
    /// Whether it may go where no use stands.
    pub is_movable: bool,
}

struct Subtree {
    block: Block,
    first_use: usize,
    first_choice: usize,
    saving: f32,
    gain: f32,
    /// Whether the uses are not all in one region.
    spans_calls: bool,
}

/// `index` is `None` for the end of the block.
struct Choice {
    block: Block,
    index: Option<u32>,
    gain: f32,
    uses: Range<usize>,
}

impl<'a> Search<'a> {
    pub fn new(function: &Function, flow: &'a Flow, description: &Description) -> Self {
        let time_weight = if function.properties.contains(Properties::FOR_SIZE) { 0.0 } else { TIME_WEIGHT };
        Search {
            flow,
            regions: flow.regions(function),
            time_weight,
            save_cost: SAVE_SHARE * f32::from(description.save_bytes) * (1.0 + time_weight),
            steps: STEPS_PER_VALUE * function.nodes.len(),
            long_bases: 0,
            insertions: Vec::new(),
        }
    }

    pub fn weight(&self, block: Block) -> f32 {
        1.0 + self.time_weight * self.flow.frequencies.block(block)
    }

    /// The instruction with this index in its block, which comes after that many calls there.
    pub fn use_at(&self, value: Value, block: Block, (index, calls): (u32, u32), order: u32, terms: Terms) -> Use {
        Use { value, block, index, order, terms, saving: 0, region: self.regions.after(block, calls) }
    }

    /// Whether there can be any gain: one use outside a loop has none.
    pub fn is_worth_a_look(&self, uses: &[Use]) -> bool {
        match uses {
            [only] => self.time_weight > 0.0 && self.flow.loops.innermost(only.block).is_some(),
            _ => !uses.is_empty(),
        }
    }

    /// The best bases for these uses, which it reorders.
    pub fn plan(&mut self, function: &Function, uses: &mut [Use], wish: Wish) -> Vec<Base> {
        let loops = &self.flow.loops;
        let confinement = |it: &Use, within_region: bool| {
            let region = (within_region || !it.terms.past_calls).then_some(it.region);
            (region, (!it.terms.out_of_loops).then(|| loops.innermost(it.block)))
        };
        let mut best = (0.0, Vec::new());
        for within_region in [true, false] {
            uses.sort_unstable_by_key(|it| (confinement(it, within_region), it.order));
            let (mut total, mut bases) = (0.0, Vec::new());
            for part in
                uses.chunk_by(|left, right| confinement(left, within_region) == confinement(right, within_region))
            {
                if self.is_worth_a_look(part) {
                    let (gain, choices) = self.choose(part, wish, confinement(&part[0], within_region).0);
                    total += gain;
                    bases.extend(choices.into_iter().map(|Choice { block, index, gain, uses }| {
                        let index = index.unwrap_or_else(|| end_of(function, block));
                        Base { block, index, gain, uses: part[uses].into() }
                    }));
                }
            }
            if total > best.0 {
                best = (total, bases);
            }
        }
        best.1
    }

    /// Notes the instructions of a base, and gives the value that its uses are to read.
    pub fn hold(&mut self, function: &mut Function, base: &Base, computation: &[Value]) -> Value {
        let (value, recomputed) = (computation[computation.len() - 1], base.uses[0].terms.recomputed);
        let gain = function.constant(Type::I64, (base.gain / (1.0 + self.time_weight)).clamp(1.0, 1e6) as u64);
        let recomputed = function.constant(Type::I1, recomputed.into());
        let held = function.add(base.block, Op::Held, function[value].ty, &[value, gain, recomputed]);
        for &instruction in computation.iter().chain([&held]) {
            count_operands(function, instruction);
            self.insertions.push((base.block, base.index, instruction));
        }
        if base.uses.iter().any(|it| it.block != base.block) {
            self.long_bases += 1 + function[base.block].edges.len() / EDGES_PER_BASE;
        }
        held
    }

    /// Puts the bases into their blocks.
    pub fn finish(mut self, function: &mut Function) {
        self.insertions.sort_by_key(|&(block, index, _)| (block, index));
        for insertions in self.insertions.chunk_by(|left, right| left.0 == right.0) {
            let instructions = &mut function[insertions[0].0].instructions;
            let (old, mut copied) = (std::mem::take(instructions), 0);
            instructions.reserve(old.len() + insertions.len());
            for &(_, index, value) in insertions {
                instructions.extend(&old[std::mem::replace(&mut copied, index as usize)..index as usize]);
                instructions.push(value);
            }
            instructions.extend(&old[copied..]);
        }
    }

    fn choose(&mut self, uses: &[Use], wish: Wish, region: Option<u32>) -> (f32, Vec<Choice>) {
        let cfg = &self.flow.cfg;
        let (mut stack, mut choices) = (Vec::<Subtree>::new(), Vec::new());
        let mut total = 0.0;
        for end in 0..=uses.len() {
            let next = uses.get(end);
            let holds_next = |block: Block| next.is_some_and(|next| cfg.dominates(block, next.block));
            while let Some(mut closed) = stack.pop_if(|top| !holds_next(top.block)) {
                self.close(&mut closed, &uses[..end], wish, region, &mut choices);
                // The lowest block above the subtree that leads to other uses too.
                let mut fork = closed.block;
                let is_fork = |block| holds_next(block) || stack.last().is_some_and(|top| top.block == block);
                while next.is_some() && !is_fork(fork) && self.steps > 0 {
                    (fork, self.steps) = (cfg.immediate_dominator(fork), self.steps - 1);
                }
                match stack.last_mut() {
                    Some(parent) if parent.block == fork || !holds_next(fork) => {
                        parent.saving += closed.saving;
                        parent.gain += closed.gain;
                        parent.spans_calls |=
                            closed.spans_calls || uses[closed.first_use].region != uses[parent.first_use].region;
                    }
                    _ if holds_next(fork) => stack.push(Subtree { block: fork, ..closed }),
                    _ => total += closed.gain,
                }
            }
            let Some(next) = next else { break };
            if stack.last().is_none_or(|top| top.block != next.block) {
                let (block, first_choice) = (next.block, choices.len());
                stack.push(Subtree { block, first_use: end, first_choice, saving: 0.0, gain: 0.0, spans_calls: false });
            }
            let top = stack.last_mut().expect("pushed above");
            top.saving += next.saving as f32 * self.weight(next.block);
            top.spans_calls |= next.region != uses[top.first_use].region;
        }
        (total, choices)
    }

    /// Tries one base for the whole subtree: at its top, or before each loop around that.
    fn close(&self, subtree: &mut Subtree, uses: &[Use], wish: Wish, region: Option<u32>, choices: &mut Vec<Choice>) {
        let (Flow { cfg, loops, .. }, first) = (self.flow, &uses[subtree.first_use]);
        let has_room = self.long_bases < MOST_LONG_BASES;
        let before_loop = |&block: &Block| {
            let header = loops.all[loops.innermost(block)?].header;
            (first.terms.out_of_loops && wish.is_movable).then(|| cfg.immediate_dominator(header))
        };
        let mut best = None;
        for block in std::iter::successors(Some(subtree.block), before_loop) {
            let index = (block == first.block).then_some(first.index);
            let start = index.map_or(self.regions.at_end(block), |_| first.region);
            let is_local = index.is_some() && uses[uses.len() - 1].block == block;
            if region.is_some_and(|region| region != start)
                || index.is_none() && !wish.is_movable
                || !is_local && !has_room
            {
                break;
            }
            let gain = subtree.saving - wish.cost as f32 * self.weight(block);
            let net = gain - if subtree.spans_calls || start != first.region { self.save_cost } else { 0.0 };
            if net >= LEAST_GAIN && (net > subtree.gain || net == subtree.gain && best.is_none()) {
                (subtree.gain, best) = (net, Some(Choice { block, index, gain, uses: subtree.first_use..uses.len() }));
            }
        }
        if let Some(best) = best {
            choices.truncate(subtree.first_choice);
            choices.push(best);
        }
    }
}

/// Before the terminator, and before the compare or the call that must stay next to it.
fn end_of(function: &Function, block: Block) -> u32 {
    let (instructions, terminator) = (&function[block].instructions, function.terminator(block));
    let reads_flags = function.operands(terminator).iter().any(|&it| function[it].ty == Type::Condition);
    let partner = instructions.iter().rposition(|&it| reads_flags && function[it].op.has(Traits::CLOBBERS_FLAGS));
    partner.unwrap_or(instructions.len() - 1) as u32
}
