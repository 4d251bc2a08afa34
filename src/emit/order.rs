//! Orders the blocks: likely edges fall through, loops are contiguous and end in their test, and cold code is last.
//!
//! A block is placed only after all its predecessors, unless one edge brings nearly all of its runs. That keeps the
//! two arms of a branch next to each other, and so most branches short.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use crate::analysis::{Loop, Loops};
use crate::ir::Block;
use crate::machine::Code;

/// An edge that brings this share of its target's runs may fall through before the other predecessors are placed.
const DOMINANT_SHARE: f32 = 0.8;
/// A block is cold if it runs this much less often than the entry, or than its loop's header.
const COLD_SHARE: f32 = 1.0 / 64.0;

#[derive(Clone, Copy, Default)]
struct State {
    rank: u32,
    is_reached: bool,
    is_placed: bool,
    is_cold: bool,
    /// The forward edges from blocks that are not placed yet.
    waiting: u32,
    /// The frequency of all forward edges.
    entries: f32,
}

struct Orderer<'a> {
    code: &'a Code,
    loops: &'a Loops,
    states: Vec<State>,
    /// Blocks that could come next, by loop, with the function itself last. The lowest rank goes first.
    ready: Vec<BinaryHeap<(bool, std::cmp::Reverse<u32>)>>,
    order: Vec<Block>,
}

/// The reachable blocks in their final order. Without `optimise`, that is reverse postorder.
pub fn order(code: &Code, loops: &Loops, optimise: bool) -> Vec<Block> {
    let reached = code.reached();
    if !optimise {
        return code.order.iter().copied().filter(|&block| reached[block.index()]).collect();
    }
    let states =
        code.blocks.keys().map(|block| State { is_reached: reached[block.index()], ..State::default() }).collect();
    let mut orderer = Orderer {
        code,
        loops,
        states,
        ready: vec![BinaryHeap::new(); loops.all.len() + 1],
        order: Vec::with_capacity(code.order.len()),
    };
    orderer.count_entries();
    orderer.place_all();
    orderer.rotate_loops();
    orderer.order
}

impl Orderer<'_> {
    fn count_entries(&mut self) {
        let code = self.code;
        for (rank, &block) in (0..).zip(&code.order) {
            let data = &code.blocks[block];
            let usual =
                data.innermost_loop.map_or(1.0, |inner| code.blocks[self.loops.all[inner].header].frequency.min(1.0));
            let state = &mut self.states[block.index()];
            (state.rank, state.is_cold) = (rank, data.frequency < COLD_SHARE * COLD_SHARE * usual);
        }
        for &block in &code.order {
            let source = self.states[block.index()];
            for &(target, frequency) in code.blocks[block].successors.iter().filter(|_| source.is_reached) {
                let state = &mut self.states[target.index()];
                if state.rank > source.rank {
                    state.waiting += u32::from(state.is_cold || !source.is_cold);
                    state.entries += frequency;
                }
            }
        }
    }

    fn around(&self, block: Block) -> impl Iterator<Item = Loop> + use<'_> {
        std::iter::successors(self.code.blocks[block].innermost_loop, |&inner| self.loops.all[inner].parent)
    }

    /// The queue in which a block waits: that of its loop, or for a header that of the loop around.
    fn queue_of(&self, block: Block) -> usize {
        let around = self
            .around(block)
            .find(|&around| self.loops.all[around].header != block)
            .filter(|_| !self.states[block.index()].is_cold);
        around.map_or(self.loops.all.len(), Loop::index)
    }

    fn place_all(&mut self) {
        let mut unplaced = self.code.order.iter();
        let mut next = Some(Block::ENTRY);
        while let Some(block) = next {
            self.place(block);
            next = self.fall_through(block).or_else(|| self.next_ready(block));
            next = next.or_else(|| {
                unplaced
                    .by_ref()
                    .copied()
                    .find(|block| self.states[block.index()].is_reached && !self.states[block.index()].is_placed)
            });
        }
    }

    fn place(&mut self, block: Block) {
        self.order.push(block);
        self.states[block.index()].is_placed = true;
        let source = self.states[block.index()];
        for &(target, _) in &self.code.blocks[block].successors {
            let (queue, state) = (self.queue_of(target), &mut self.states[target.index()]);
            if state.rank > source.rank {
                state.waiting -= u32::from(state.is_cold || !source.is_cold);
                if state.waiting == 0 && !state.is_placed {
                    self.ready[queue].push((!state.is_cold, std::cmp::Reverse(state.rank)));
                }
            }
        }
    }

    fn fall_through(&mut self, block: Block) -> Option<Block> {
        let (code, source) = (self.code, self.states[block.index()]);
        let mut best: Option<(Block, f32)> = None;
        for &(target, frequency) in &code.blocks[block].successors {
            let state = self.states[target.index()];
            let is_dominant = frequency >= DOMINANT_SHARE * state.entries
                && frequency >= DOMINANT_SHARE * code.blocks[block].frequency;
            let is_allowed =
                !state.is_placed && (state.waiting == 0 || is_dominant) && (source.is_cold || !state.is_cold);
            if is_allowed && best.is_none_or(|best| frequency > best.1) && !self.leaves_unfinished_loop(block, target) {
                best = Some((target, frequency));
            }
        }
        best.map(|best| best.0)
    }

    fn leaves_unfinished_loop(&mut self, from: Block, to: Block) -> bool {
        let left: smallvec::SmallVec<Loop, 4> =
            self.around(from).take_while(|&inner| self.around(to).all(|other| other != inner)).collect();
        left.into_iter().any(|inner| self.peek(inner.index()).is_some())
    }

    fn peek(&mut self, queue: usize) -> Option<Block> {
        loop {
            let block = self.code.order[self.ready[queue].peek()?.1.0 as usize];
            if !self.states[block.index()].is_placed {
                return Some(block);
            }
            self.ready[queue].pop();
        }
    }

    fn next_ready(&mut self, after: Block) -> Option<Block> {
        let mut around = self.code.blocks[after].innermost_loop;
        while let Some(inner) = around {
            if let Some(block) = self.peek(inner.index()) {
                return Some(block);
            }
            around = self.loops.all[inner].parent;
        }
        self.peek(self.loops.all.len())
    }

    /// A loop that ends in a jump to its header starts with its last blocks instead, if that saves jumps.
    fn rotate_loops(&mut self) {
        let code = self.code;
        let flow = |from: Block, to: Option<&Block>| {
            code.blocks[from].successors.iter().filter(|it| Some(&it.0) == to).map(|it| it.1).sum::<f32>()
        };
        // What a block costs in taken jumps if `next` comes after it.
        let taken = |from: Block, next: Option<&Block>| match code.blocks[from].successors[..] {
            [first, second] if flow(from, next) == 0.0 => first.1 + second.1 + first.1.min(second.1),
            [(_, frequency)] => 1.5 * (frequency - flow(from, next)),
            _ => code.blocks[from].frequency - flow(from, next),
        };
        for start in (1..self.order.len()).rev() {
            let header = self.order[start];
            let Some(inner) =
                code.blocks[header].innermost_loop.filter(|&inner| self.loops.all[inner].header == header)
            else {
                continue;
            };
            let length = self.order[start..]
                .iter()
                .take_while(|&&block| self.around(block).any(|around| around == inner))
                .count();
            let (before, body, after) =
                (self.order[start - 1], &self.order[start..start + length], self.order.get(start + length));
            let last = body[length - 1];
            let cost = |first: usize| match first {
                0 => taken(before, Some(&header)) + taken(last, after),
                _ => {
                    let cut = taken(body[first - 1], after) - taken(body[first - 1], Some(&body[first]));
                    taken(before, Some(&body[first])) + taken(last, Some(&header)) + cut
                }
            };
            let best = (1..length).map(|first| (cost(first), first)).min_by(|left, right| left.0.total_cmp(&right.0));
            if let Some((_, first)) = best.filter(|best| best.0 < cost(0) - 0.1 * code.blocks[header].frequency) {
                self.order[start..start + length].rotate_left(first);
            }
        }
    }
}
