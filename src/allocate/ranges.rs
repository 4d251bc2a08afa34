//! The ranges of webs while they are being joined.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::steps::Variable;
use super::{Point, Range};

/// While a web with more ranges than this grows, it keeps them in a tree.
const MOST_LISTED: usize = 512;

#[derive(Default)]
pub struct GrowingRanges {
    /// By web: the end of the range that starts at each point. The list of such a web is empty.
    trees: FxHashMap<usize, BTreeMap<Point, Point>>,
}

impl GrowingRanges {
    #[inline]
    pub fn count(&self, variables: &[Variable], web: usize) -> usize {
        match variables[web].ranges.len() {
            0 => self.trees.get(&web).map_or(0, BTreeMap::len),
            listed => listed,
        }
    }

    /// Moves the ranges of one web to another, unless they overlap.
    #[inline]
    pub fn merge(&mut self, variables: &mut [Variable], from: usize, to: usize) -> bool {
        let [small, large] = variables.get_disjoint_mut([from, to]).expect("the webs differ");
        if small.ranges.is_empty() {
            self.list(from, small);
        }
        if large.ranges.len() > MOST_LISTED {
            self.trees.insert(to, large.ranges.drain(..).map(|range| (range.start, range.end)).collect());
        }
        if large.ranges.is_empty()
            && let Some(tree) = self.trees.get_mut(&to)
        {
            let overlaps = |new: &Range| tree.range(..new.end).next_back().is_some_and(|own| *own.1 > new.start);
            if small.ranges.iter().any(overlaps) {
                return false;
            }
            tree.extend(small.ranges.iter().map(|range| (range.start, range.end)));
        } else {
            let place = |ranges: &[Range], new: &Range| ranges.partition_point(|own| own.end <= new.start);
            let overlaps =
                |new: &Range| large.ranges.get(place(&large.ranges, new)).is_some_and(|own| own.start < new.end);
            if small.ranges.iter().any(overlaps) {
                return false;
            }
            for &new in &small.ranges {
                // Most webs grow along a chain of two-address instructions, each range from where the last ends.
                match place(&large.ranges, &new) {
                    index @ 1.. if large.ranges[index - 1].end == new.start => large.ranges[index - 1].end = new.end,
                    index => large.ranges.insert(index, new),
                }
            }
        }
        small.ranges.clear();
        true
    }

    /// Leaves each web with a list in which no two ranges touch.
    pub fn finish(&mut self, variables: &mut [Variable]) {
        for web in self.trees.keys().copied().collect::<Vec<_>>() {
            self.list(web, &mut variables[web]);
        }
        for variable in variables.iter_mut().filter(|variable| variable.ranges.len() > 1) {
            variable.ranges.dedup_by(|next, range| (range.end == next.start).then(|| range.end = next.end).is_some());
        }
    }

    fn list(&mut self, web: usize, variable: &mut Variable) {
        variable.ranges.extend(self.trees.remove(&web).into_iter().flatten().map(|(start, end)| Range { start, end }));
    }
}
