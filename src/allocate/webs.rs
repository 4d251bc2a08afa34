//! Coalescing: joins variables that copies link into webs, each of which lives in one place at a time.

use rustc_hash::FxHashSet;

use super::ranges::GrowingRanges;
use super::steps::{Argument, Steps, Variable};
use crate::analysis::{Groups, PushIf};
use crate::ir::Properties;

/// Two webs with more ranges than this are compared only once.
const MOST_RECOMPARED: usize = 32;

/// A web goes by the number of one of its variables, which takes over the ranges and the widest type of them all.
#[derive(Default)]
pub struct Webs {
    parents: Vec<u32>,
    ranges: GrowingRanges,
    copies: Vec<Link>,
    /// The pairs of long webs that have been tried.
    compared: FxHashSet<(usize, usize)>,
    /// What the groups below are sorted from: a web and an index.
    entries: Vec<(u32, u32)>,
    /// The indices of each web's operands, in the order of their steps.
    pub operands: Groups<u32>,
    /// The indices of the edge arguments that link each web to another.
    pub arguments: Groups<u32>,
    /// The other webs that each is copied from or to, and how often.
    pub neighbours: Groups<(u32, f32)>,
}

/// A copy between two variables.
#[derive(Clone, Copy)]
struct Link {
    frequency: f32,
    ends: [u32; 2],
    may_join: bool,
}

impl Webs {
    pub fn coalesce(&mut self, steps: &mut Steps, properties: Properties) {
        let count = steps.variables.len();
        self.parents.clear();
        self.parents.extend(0..count as u32);
        self.collect_copies(steps);
        self.compared.clear();
        // After a `longjmp` a slot must still hold the value that it held at the `setjmp`.
        if !properties.contains(Properties::CALLS_SETJMP) {
            for index in 0..self.copies.len() {
                if let Link { ends, may_join: true, .. } = self.copies[index] {
                    self.join(steps, ends);
                }
            }
        }
        self.ranges.finish(&mut steps.variables);
        (0..count).for_each(|variable| self.parents[variable] = self.find(variable as u32));
        self.group_mentions(steps);
    }

    /// In the order in which they are to be tried.
    fn collect_copies(&mut self, steps: &Steps) {
        let is_apart = |it: &Variable| it.recompute.is_some() || it.is_in_memory;
        let link = |frequency, ends: [u32; 2]| Link {
            frequency,
            ends,
            may_join: !ends.iter().any(|&end| is_apart(&steps.variables[end as usize])),
        };
        // A copy on an edge may cost a jump as well, while a tie can often be met by a three-address instruction.
        let edge = |it: &Argument| link(2.0 * steps.edge_frequencies[it.edge as usize], [it.to, it.from]);
        // Of two operands that may take the result's place, a parameter is the worse, as it has a register already.
        let is_parameter = |operand: u32| steps.variables[operand as usize].definition <= super::gap(1);
        let tie = |&(step, result, operand): &(u32, u32, u32)| {
            link(steps.frequency(step) * if is_parameter(operand) { 0.99 } else { 1.0 }, [result, operand])
        };
        self.copies.clear();
        if steps.is_quick {
            self.copies.extend(steps.ties.iter().map(tie));
        } else {
            self.copies.extend(steps.arguments.iter().map(edge).chain(steps.ties.iter().map(tie)));
            self.copies.sort_by_key(|copy| std::cmp::Reverse(copy.frequency.to_bits()));
        }
    }

    fn group_mentions(&mut self, steps: &Steps) {
        let Webs { parents, entries, copies, .. } = self;
        let (web, count) = (|variable: u32| parents[variable as usize], parents.len());
        let keyed = |&(web, index): &(u32, u32)| (web as usize, index);
        entries.clear();
        for (&operand, index) in steps.operands.iter().zip(0..) {
            entries.push_if(!steps.is_recomputed(operand), (web(operand.variable), index));
        }
        self.operands.refill(count, entries.iter().map(keyed));
        entries.clear();
        for (argument, index) in steps.arguments.iter().zip(0..) {
            let (from, to) = (web(argument.from), web(argument.to));
            entries.push_if(from != to, (from, index));
            entries.push_if(from != to, (to, index));
        }
        self.arguments.refill(count, entries.iter().map(keyed));
        copies.retain_mut(|Link { ends, .. }| {
            *ends = ends.map(web);
            ends[0] != ends[1]
        });
        let both_ways = |&Link { frequency, ends: [left, right], .. }: &Link| {
            [(left as usize, (right, frequency)), (right as usize, (left, frequency))]
        };
        self.neighbours.refill(count, copies.iter().flat_map(both_ways));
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

    fn join(&mut self, steps: &mut Steps, [left, right]: [u32; 2]) {
        let (mut large, mut small) = (self.find(left) as usize, self.find(right) as usize);
        let variables = &mut steps.variables[..];
        if large == small {
            return;
        }
        if self.ranges.count(variables, large) < self.ranges.count(variables, small) {
            (large, small) = (small, large);
        }
        // Webs only grow, so two that overlap always will. Two long ones may be linked by thousands of copies.
        let is_dear = self.ranges.count(variables, small) > MOST_RECOMPARED;
        if (!is_dear || self.compared.insert((small, large))) && self.ranges.merge(variables, small, large) {
            variables[large].ty = variables[large].ty.max(variables[small].ty);
            self.parents[small] = large as u32;
        }
    }
}
