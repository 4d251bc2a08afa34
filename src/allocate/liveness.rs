//! Finds the live ranges of each variable by walking back from its uses to its definition.
//!
//! Straight code and branches that join again are passed in one step, however many blocks they have. Loops and
//! early exits are not, so thousands of values that pass thousands of those would take their product in time and in
//! ranges. The walks therefore share a budget, and a variable whose walk exceeds it stays in memory.

use smallvec::SmallVec;

use super::steps::{Need, Steps};
use super::{Point, Range, gap};
use crate::analysis::{Groups, PushIf};

/// Up to this, a pass over the blocks is quicker than sorting the live ones.
const SCANNED_PER_LIVE_BLOCK: usize = 16;
/// A branch is passed in one step if it joins again within this many blocks.
const WIDEST_BRANCH: u32 = 16;
/// The edges that the walks of one function may follow: this many at first, and this many more for each block.
const EDGES: [usize; 2] = [1_000_000, 32];
/// Each use in another block adds this many, so that short walks succeed even when the rest is spent.
const EDGES_PER_USE: usize = 32;

#[derive(Default)]
pub struct Liveness {
    /// Where each variable is last needed within its own block.
    local_ends: Vec<Point>,
    /// The uses in other blocks: the variable, then the block and the point up to which it is needed.
    distant: Vec<(u32, (u32, Point))>,
    by_variable: Groups<(u32, Point)>,
    /// For each block: the first of a run of blocks that all lead to it, and that is entered only at that first one.
    /// What is live in the block is live throughout the run, or from its definition on.
    heads: Vec<u32>,
    /// For each block: the last variable that was found live from its start on, and up to where.
    reached: Vec<(u32, Point)>,
    live_blocks: Vec<u32>,
    edges_left: usize,
}

impl Liveness {
    pub fn compute(&mut self, steps: &mut Steps) {
        self.collect_uses(steps);
        self.by_variable.refill(steps.variables.len(), self.distant.iter().map(|it| (it.0 as usize, it.1)));
        if !steps.is_quick {
            self.find_heads(steps);
        }
        self.edges_left = EDGES[0] + EDGES[1] * steps.blocks.len();
        self.reached.clear();
        self.reached.resize(steps.blocks.len(), (u32::MAX, 0));
        for variable in 0..steps.variables.len() {
            let (start, end) = (steps.variables[variable].definition, self.local_ends[variable]);
            if self.by_variable[variable].is_empty() {
                if end > start {
                    steps.variables[variable].ranges.push(Range { start, end });
                }
            } else if !steps.is_quick
                && let Some(ranges) = self.spread(steps, variable as u32)
            {
                steps.variables[variable].ranges = ranges;
            } else {
                steps.variables[variable].is_in_memory = true;
            }
        }
    }

    fn collect_uses(&mut self, steps: &Steps) {
        self.distant.clear();
        self.local_ends.clear();
        // What can be computed again and is never wanted in a register gets no range at all.
        self.local_ends.extend(steps.variables.iter().map(|it| it.definition + u32::from(it.recompute.is_none())));
        let mut note = |variable: u32, block: u32, end: Point| {
            let variable = variable as usize;
            let is_local = steps.variables[variable].block == block;
            self.local_ends[variable] = self.local_ends[variable].max(end * u32::from(is_local));
            self.distant.push_if(!is_local, (variable as u32, (block, end)));
        };
        for &operand in
            steps.operands.iter().filter(|&&operand| operand.need != Need::Result && !steps.is_recomputed(operand))
        {
            note(operand.variable, steps.steps[operand.step as usize].block, operand.range().end);
        }
        for argument in steps.arguments.iter().filter(|argument| steps.variables[argument.from as usize].is_kept()) {
            note(argument.from, argument.source_block, steps.block_range(argument.source_block).end);
        }
    }

    fn find_heads(&mut self, steps: &Steps) {
        self.heads.clear();
        for block in 0..steps.blocks.len() as u32 - 1 {
            self.heads.push(fork_of(steps, block).map_or(block, |fork| self.heads[fork as usize]));
        }
    }

    /// `None` if the budget does not last.
    fn spread(&mut self, steps: &Steps, variable: u32) -> Option<SmallVec<Range, 2>> {
        let Liveness { heads, reached, live_blocks, edges_left, .. } = self;
        *edges_left += EDGES_PER_USE * self.by_variable[variable as usize].len();
        let home = steps.variables[variable as usize].block;
        reached[home as usize] = (variable, 0);
        live_blocks.clear();
        let mut reach = |block: u32, end: Point, live_blocks: &mut Vec<u32>| {
            let head = heads[block as usize].max(home);
            let (owner, so_far) = reached[head as usize];
            reached[head as usize] = (variable, end.max(so_far * u32::from(owner == variable)));
            live_blocks.push_if(owner != variable, head);
        };
        self.by_variable[variable as usize].iter().for_each(|&(block, end)| reach(block, end, live_blocks));
        let (mut next, mut last) = (0, home);
        while let Some(&block) = live_blocks.get(next) {
            (next, last) = (next + 1, last.max(block));
            let sources = &steps.predecessors[block as usize];
            *edges_left = edges_left.checked_sub(sources.len())?;
            for &(source, _) in sources {
                reach(source, gap(steps.blocks[source as usize + 1].first_step), live_blocks);
            }
        }
        // They all come after the home, and are often a good share of the blocks up to the last.
        if (last - home) as usize <= SCANNED_PER_LIVE_BLOCK * live_blocks.len() {
            live_blocks.clear();
            (home + 1..last + 1).for_each(|block| live_blocks.push_if(reached[block as usize].0 == variable, block));
        } else {
            live_blocks.sort_unstable();
        }
        let mut ranges: SmallVec<Range, 2> =
            [Range { start: steps.variables[variable as usize].definition, end: reached[home as usize].1 }].into();
        for &block in live_blocks.iter() {
            let range = Range { start: steps.block_range(block).start, end: reached[block as usize].1 };
            match ranges.last_mut() {
                Some(last) if last.end >= range.start => last.end = last.end.max(range.end),
                _ => ranges.push(range),
            }
        }
        Some(ranges)
    }
}

/// The block above `join` from which every way in comes, if each block between the two in the order is on such a way.
#[inline]
fn fork_of(steps: &Steps, join: u32) -> Option<u32> {
    let (mut block, mut fork) = (join, join);
    loop {
        // These are in the order of their sources.
        let sources = &steps.predecessors[block as usize];
        fork = fork.min(sources.first()?.0);
        if sources.last()?.0 >= block || join - fork > WIDEST_BRANCH {
            return None;
        }
        block -= 1;
        if block == fork {
            return Some(fork);
        }
        let mut targets = steps.successors(block).take(WIDEST_BRANCH as usize);
        targets.find(|&(_, target)| (block + 1..=join).contains(&target))?;
    }
}
