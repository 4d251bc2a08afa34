//! Coalescing: joins variables that copies link into webs, each of which lives in one place at a time.

use super::Range;
use super::steps::Steps;
use crate::analysis::Groups;
use crate::ir::Properties;

/// A web goes by the number of one of its variables, which takes over the ranges and the widest type of them all.
#[derive(Default)]
pub struct Webs {
    parents: Vec<u32>,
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
        self.copies
            .extend(steps.arguments.iter().map(|it| (2.0 * steps.edge_frequencies[it.edge as usize], it.to, it.from)));
        // Of two operands that may take the result's place, a parameter is the worse, as it has a register already.
        let is_parameter = |operand: u32| steps.variables[operand as usize].definition <= super::gap(1);
        let tie = |&(step, result, operand): &(u32, u32, u32)| {
            (steps.frequency(step) * if is_parameter(operand) { 0.99 } else { 1.0 }, result, operand)
        };
        self.copies.extend(steps.ties.iter().map(tie));
        self.copies.sort_by_key(|copy| std::cmp::Reverse(copy.0.to_bits()));
        // After a `longjmp` a slot must still hold the value that it held at the `setjmp`.
        if !properties.contains(Properties::CALLS_SETJMP) {
            (0..self.copies.len()).for_each(|index| self.join(steps, self.copies[index].1, self.copies[index].2));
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
            steps.arguments.iter().zip(0..).flat_map(|(it, index)| ends(it.from, it.to).map(move |web| (web, index))),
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
        if steps.variables[large].ranges.len() < steps.variables[small].ranges.len() {
            (large, small) = (small, large);
        }
        let Ok([web, other]) = steps.variables.get_disjoint_mut([large, small]) else { return };
        let overlaps = |range: &Range| {
            web.ranges
                .get(web.ranges.partition_point(|own| own.end <= range.start))
                .is_some_and(|own| own.start < range.end)
        };
        if web.recompute.or(other.recompute).is_some() || other.ranges.iter().any(overlaps) {
            return;
        }
        let added = std::mem::take(&mut other.ranges);
        if let [range] = added[..] {
            // The usual case, which must not take a pass over a web of many thousand ranges.
            web.ranges.insert(web.ranges.partition_point(|own| own.start < range.start), range);
        } else {
            web.ranges.extend(added);
            web.ranges.sort_by_key(|range| range.start);
        }
        web.ty = web.ty.max(other.ty);
        self.parents[small] = large as u32;
    }
}
