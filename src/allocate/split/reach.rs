//! Finds the blocks in which a web could be in a register, so that the graph need not hold the others.
//!
//! Those are the blocks that use or define it, and the ones that a register can be carried to from there. In a function
//! with many blocks and few registers they are a small share of the blocks that the web passes.

use cranelift_entity::SecondaryMap;

use super::graph::node_start;
use crate::allocate::Range;
use crate::allocate::placement::{Placement, Problem};
use crate::allocate::steps::{Operand, Steps};
use crate::analysis::Loop;

/// All webs of a function together are carried through blocks with at most this many edges, and this many more for each
/// block. Without a limit, each of many long webs could walk the whole of a huge function and gain nothing.
const EDGES: [usize; 2] = [400_000, 8];
/// Each operand of a web adds this many, so that near uses still share a register once the others are spent.
const EDGES_PER_OPERAND: usize = 32;

#[derive(Default)]
pub struct Reach {
    /// The positions of the blocks, in order.
    pub blocks: Vec<u32>,
    visits: Vec<Visit>,
    /// The last web that had to keep out of each loop.
    idle: SecondaryMap<Loop, u32>,
    stamp: u32,
    worklist: Vec<u32>,
    edges_left: usize,
}

#[derive(Clone, Copy, Default)]
struct Visit {
    stamp: u32,
    is_reached: bool,
    /// The registers that are free throughout a block with no operand.
    free: u64,
}

impl Reach {
    pub fn reset(&mut self, steps: &Steps) {
        self.edges_left = EDGES[0] + EDGES[1] * steps.blocks.len();
    }

    /// `operands` are in the order of their points.
    pub fn find(
        &mut self,
        problem: &Problem,
        placement: &Placement,
        web: u32,
        operands: &[(usize, Operand)],
        idle_loops: &[Loop],
    ) {
        let (steps, class) = (problem.steps, placement.registers_for(problem, web));
        self.stamp += 1;
        self.blocks.clear();
        self.visits.resize(self.visits.len().max(steps.blocks.len()), Visit::default());
        idle_loops.iter().for_each(|&idle| self.idle[idle] = self.stamp);
        for &(_, operand) in operands.iter().rev() {
            let position = steps.steps[operand.step as usize].block;
            if !self.contains(position) {
                let rest = Range { start: node_start(operand), end: steps.block_range(position).end };
                let is_live_out = steps.variables[web as usize].is_live_at(rest.end - 1);
                self.add(position, 0, is_live_out && placement.occupancy.free(rest, class) != 0);
            }
        }
        for argument in problem.webs.arguments[web as usize].iter().map(|&index| steps.arguments[index as usize]) {
            let position = match problem.webs.of(argument.to) == web {
                true => steps.variables[argument.to as usize].block,
                false if steps.variables[web as usize].is_kept() => argument.source_block,
                false => continue,
            };
            if !self.contains(position) {
                let free = self.free_throughout(problem, placement, position, class);
                self.add(position, free, free != 0);
            }
        }
        self.edges_left += EDGES_PER_OPERAND * operands.len();
        let mut next = 0;
        while let Some(&position) = self.worklist.get(next) {
            next += 1;
            for (_, target) in steps.successors(position) {
                if self.visits[target as usize].stamp == self.stamp {
                    continue;
                }
                self.visits[target as usize] = Visit { stamp: self.stamp, ..Visit::default() };
                if steps.variables[web as usize].is_live_at(steps.block_range(target).start)
                    && let free @ 1.. = self.free_throughout(problem, placement, target, class)
                    && let Some(left) = self.edges_left.checked_sub(steps.edge_count(target))
                {
                    self.edges_left = left;
                    self.add(target, free, true);
                }
            }
        }
        self.worklist.clear();
        self.blocks.sort_unstable();
    }

    #[inline]
    pub fn contains(&self, position: u32) -> bool {
        let visit = &self.visits[position as usize];
        visit.stamp == self.stamp && visit.is_reached
    }

    /// For a block that is reached and has no operand.
    pub fn free(&self, position: u32) -> u64 {
        self.visits[position as usize].free
    }

    #[inline]
    fn add(&mut self, position: u32, free: u64, leaves_in_register: bool) {
        self.visits[position as usize] = Visit { stamp: self.stamp, is_reached: true, free };
        self.blocks.push(position);
        if leaves_in_register {
            self.worklist.push(position);
        }
    }

    #[inline]
    fn free_throughout(&self, problem: &Problem, placement: &Placement, position: u32, class: u64) -> u64 {
        let mut around = problem.flow.loops.around(problem.flow.cfg.order[position as usize]);
        if around.any(|it| self.idle[it] == self.stamp) {
            return 0;
        }
        placement.occupancy.free(problem.steps.block_range(position), class)
    }
}
