//! Finds the live ranges of each variable by walking back from its uses to its definition.

use smallvec::{SmallVec, smallvec};

use super::steps::{Need, Steps};
use super::{Point, Range, gap};
use crate::analysis::{Groups, PushIf};

/// Up to this, a pass over the blocks is quicker than sorting the live ones.
const SCANNED_PER_LIVE_BLOCK: usize = 16;

#[derive(Default)]
pub struct Liveness {
    /// Where each variable is last needed within its own block.
    local_ends: Vec<Point>,
    /// The uses in other blocks: the variable, then the block and the point up to which it is needed.
    distant: Vec<(u32, (u32, Point))>,
    by_variable: Groups<(u32, Point)>,
    /// For each block: the last variable that was found live in it, and up to where.
    reached: Vec<(u32, Point)>,
    live_blocks: Vec<u32>,
}

impl Liveness {
    pub fn compute(&mut self, steps: &mut Steps) {
        self.collect_uses(steps);
        self.by_variable.refill(steps.variables.len(), self.distant.iter().map(|it| (it.0 as usize, it.1)));
        self.reached.clear();
        self.reached.resize(steps.blocks.len(), (u32::MAX, 0));
        for variable in 0..steps.variables.len() {
            let (start, end) = (steps.variables[variable].definition, self.local_ends[variable]);
            if self.by_variable[variable].is_empty() {
                if end > start {
                    steps.variables[variable].ranges.push(Range { start, end });
                }
            } else if steps.is_quick {
                steps.variables[variable].is_in_memory = true;
            } else {
                self.spread(steps, variable as u32);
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

    fn spread(&mut self, steps: &mut Steps, variable: u32) {
        let Liveness { reached, live_blocks, .. } = self;
        let home = steps.variables[variable as usize].block;
        reached[home as usize] = (variable, 0);
        live_blocks.clear();
        for &(block, end) in &self.by_variable[variable as usize] {
            let entry = &mut reached[block as usize];
            if entry.0 != variable {
                *entry = (variable, 0);
                live_blocks.push(block);
            }
            entry.1 = entry.1.max(end);
        }
        let (mut next, mut last) = (0, home);
        while let Some(&block) = live_blocks.get(next) {
            (next, last) = (next + 1, last.max(block));
            for &(source, _) in &steps.predecessors[block as usize] {
                let whole = (variable, gap(steps.blocks[source as usize + 1].first_step));
                live_blocks.push_if(std::mem::replace(&mut reached[source as usize], whole).0 != variable, source);
            }
        }
        // They all come after the home, and are often a good share of the blocks up to the last.
        if (last - home) as usize <= SCANNED_PER_LIVE_BLOCK * live_blocks.len() {
            live_blocks.clear();
            (home + 1..last + 1).for_each(|block| live_blocks.push_if(reached[block as usize].0 == variable, block));
        } else {
            live_blocks.sort_unstable();
        }
        let mut ranges: SmallVec<[Range; 2]> =
            smallvec![Range { start: steps.variables[variable as usize].definition, end: reached[home as usize].1 }];
        for &block in live_blocks.iter() {
            let range = Range { start: steps.block_range(block).start, end: reached[block as usize].1 };
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        steps.variables[variable as usize].ranges = ranges;
    }
}
