//! Coalescing: joins variables that copies link into webs, each of which lives in one place at a time.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::steps::Steps;
use super::{Point, Range};
use crate::analysis::Groups;
use crate::ir::Properties;

/// While a web with more ranges than this grows, it keeps them in a tree.
const MOST_LISTED: usize = 512;

/// A web goes by the number of one of its variables, which takes over the ranges and the widest type of them all.
#[derive(Default)]
pub struct Webs {
    parents: Vec<u32>,
    /// The end of the range that starts at each point.
    trees: FxHashMap<usize, BTreeMap<Point, Point>>,
    /// The frequency and the two variables of each copy.
    copies: Vec<(f32, u32, u32)>,
    /// The indices of each web's operands, in the order of their steps.
    pub operands: Groups<u32>,
    /// The indices of the edge arguments that come from each web or go to it.
    pub arguments: Groups<u32>,
    /// The other webs that each is copied from or to, and how often.
    pub neighbours: Groups<(u32, f32)>,
}

impl Webs {
    pub fn coalesce(&mut self, steps: &mut Steps, properties: Properties) {
        let count = steps.variables.len();
        self.parents.clear();
        self.parents.extend(0..count as u32);
        self.copies.clear();
        // A copy on an edge may cost a jump as well, while a tie can often be met by a three-address instruction.
        self.copies.extend(
            steps
                .arguments
                .iter()
                .filter(|_| !steps.is_quick)
                .map(|it| (2.0 * steps.edge_frequencies[it.edge as usize], it.to, it.from)),
        );
        // Of two operands that may take the result's place, a parameter is the worse, as it has a register already.
        let is_parameter = |operand: u32| steps.variables[operand as usize].definition <= super::gap(1);
        let tie = |&(step, result, operand): &(u32, u32, u32)| {
            (steps.frequency(step) * if is_parameter(operand) { 0.99 } else { 1.0 }, result, operand)
        };
        self.copies.extend(steps.ties.iter().map(tie));
        if !steps.is_quick {
            self.copies.sort_by_key(|copy| std::cmp::Reverse(copy.0.to_bits()));
        }
        // After a `longjmp` a slot must still hold the value that it held at the `setjmp`.
        if !properties.contains(Properties::CALLS_SETJMP) {
            (0..self.copies.len()).for_each(|index| self.join(steps, self.copies[index].1, self.copies[index].2));
        }
        for (web, tree) in self.trees.drain() {
            steps.variables[web].ranges = tree.into_iter().map(|(start, end)| Range { start, end }).collect();
        }
        (0..count).for_each(|variable| self.parents[variable] = self.find(variable as u32));
        for variable in steps.variables.iter_mut().filter(|variable| variable.ranges.len() > 1) {
            variable.ranges.dedup_by(|next, range| (range.end == next.start).then(|| range.end = next.end).is_some());
        }

        let web = |variable: u32| self.parents[variable as usize] as usize;
        let operands = steps.operands.iter().zip(0..).filter(|(operand, _)| !steps.is_recomputed(**operand));
        self.operands.refill(count, operands.map(|(operand, index)| (web(operand.variable), index)));
        let ends = |from: u32, to: u32| [web(to), web(from)].into_iter().take(1 + usize::from(web(from) != web(to)));
        self.arguments.refill(
            count,
            steps
                .arguments
                .iter()
                .zip(0..)
                .filter(|_| !steps.is_quick)
                .flat_map(|(it, index)| ends(it.from, it.to).map(move |web| (web, index))),
        );
        let apart = self.copies.iter().filter(|copy| web(copy.1) != web(copy.2));
        let both_ways = |&(frequency, left, right): &(f32, u32, u32)| {
            [(left, right), (right, left)].map(|(own, other)| (web(own), (web(other) as u32, frequency)))
        };
        self.neighbours.refill(count, apart.flat_map(both_ways));
    }

    #[inline]
    pub fn of(&self, variable: u32) -> u32 {
        self.parents[variable as usize]
    }

    fn find(&mut self, mut variable: u32) -> u32 {
        while self.of(variable) != variable {
            self.parents[variable as usize] = self.of(self.of(variable));
            variable = self.of(variable);
        }
        variable
    }

    fn join(&mut self, steps: &mut Steps, left: u32, right: u32) {
        let (mut large, mut small) = (self.find(left) as usize, self.find(right) as usize);
        let length = |web: usize| self.trees.get(&web).map_or(steps.variables[web].ranges.len(), BTreeMap::len);
        if length(large) < length(small) {
            (large, small) = (small, large);
        }
        let Ok([web, other]) = steps.variables.get_disjoint_mut([large, small]) else { return };
        if web.recompute.or(other.recompute).is_some() || web.is_in_memory || other.is_in_memory {
            return;
        }
        if let Some(tree) = self.trees.remove(&small) {
            other.ranges = tree.into_iter().map(|(start, end)| Range { start, end }).collect();
        }
        if web.ranges.len() > MOST_LISTED {
            self.trees.insert(large, web.ranges.drain(..).map(|range| (range.start, range.end)).collect());
        }
        if let Some(tree) = self.trees.get_mut(&large) {
            let overlaps = |range: &Range| tree.range(..range.end).next_back().is_some_and(|own| *own.1 > range.start);
            if other.ranges.iter().any(overlaps) {
                return;
            }
            tree.extend(other.ranges.iter().map(|range| (range.start, range.end)));
        } else {
            let place = |ranges: &[Range], new: &Range| ranges.partition_point(|own| own.end <= new.start);
            let overlaps = |new: &Range| web.ranges.get(place(&web.ranges, new)).is_some_and(|own| own.start < new.end);
            if other.ranges.iter().any(overlaps) {
                return;
            }
            other.ranges.iter().for_each(|new| web.ranges.insert(place(&web.ranges, new), *new));
        }
        other.ranges.clear();
        web.ty = web.ty.max(other.ty);
        self.parents[small] = large as u32;
    }
}
