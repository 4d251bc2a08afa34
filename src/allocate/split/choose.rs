//! Decides which nodes of a web are in registers, and in which.

use std::collections::BTreeSet;

use super::Splitter;
use crate::allocate::Location;
use crate::allocate::placement::{Hints, Placement, Problem, add_hint};
use crate::allocate::steps::Need;
use crate::analysis::PushIf;

/// Frequencies are rounded, so costs within this factor count as equal.
const TIE: f32 = 1.001;
/// A node with more links than this is weighed again only once the others have settled, not after each neighbour.
const HUB_LINKS: usize = 16;

impl Splitter {
    /// What leaving a register costs, against a load. Nothing, if one cheap store after the definition serves all.
    pub(super) fn store_cost(&self, problem: &Problem, web: u32) -> f32 {
        if problem.steps.variables[web as usize].recompute.is_some() {
            return 0.0;
        }
        let mut definitions = self.nodes.iter().filter(|node| node.defines);
        let first = definitions.next().map_or(0.0, |node| self.node_cost(problem, node));
        let leaving = self
            .links
            .iter()
            .filter(|link| self.nodes[link.from as usize].free != 0 && self.nodes[link.to as usize].free == 0);
        let is_cheap = definitions.next().is_none() && first <= TIE * leaving.map(|link| link.cost).sum::<f32>();
        if is_cheap { 0.0 } else { 1.0 }
    }

    /// Sends to the stack the nodes that lie between no two uses, then those at a border that do no worse there.
    pub(super) fn prune(&mut self, store_cost: f32, has_recipe: bool) {
        self.flood(0, true, |node| (node.free != 0) & (node.is_used | node.defines), |_, next| next.free != 0);
        self.keep_marked();
        if store_cost == 0.0 {
            self.flood(0, false, |node| (node.free != 0) & node.is_used, |_, next| next.free != 0);
            self.keep_marked();
        }
        for (number, node) in (0..).zip(&self.nodes) {
            self.worklist.push_if(node.free != 0, number);
        }
        let mut hubs = BTreeSet::new();
        while let Some(number) = self.worklist.pop().or_else(|| hubs.pop_last()) {
            let node = &self.nodes[number as usize];
            if node.free == 0 {
                continue;
            }
            let sides = [
                (&self.incoming[number as usize], 1.0, store_cost),
                (&self.outgoing[number as usize], store_cost, 1.0),
            ];
            let (mut in_register, mut on_stack) = (0.0, node.benefit);
            for (links, from_stack, from_register) in sides {
                for &(other, cost) in links.iter().filter(|link| link.0 != number) {
                    let cost_if_held = cost * f32::from(u8::from(self.nodes[other as usize].free != 0));
                    in_register += from_stack * (cost - cost_if_held);
                    on_stack += from_register * cost_if_held;
                }
            }
            // A definition needs a register anyway, so it gives one up only if nothing after it has one.
            let limit = if node.defines && !has_recipe { 0.0 } else { TIE * in_register };
            if on_stack <= limit {
                for &(other, _) in sides.iter().flat_map(|side| side.0) {
                    if self.incoming[other as usize].len() + self.outgoing[other as usize].len() > HUB_LINKS {
                        hubs.insert(other);
                    } else {
                        self.worklist.push(other);
                    }
                }
                self.nodes[number as usize].free = 0;
            }
        }
    }

    fn keep_marked(&mut self) {
        self.nodes.iter_mut().zip(&self.marks[0]).for_each(|(node, &is_marked)| node.free *= u64::from(is_marked));
    }

    fn group(&mut self, mut node: u32) -> usize {
        while self.nodes[node as usize].group != node {
            let parent = self.nodes[node as usize].group;
            self.nodes[node as usize].group = self.nodes[parent as usize].group;
            node = parent;
        }
        node as usize
    }

    /// Joins nodes across the hottest links first, while they have a register in common, and finds each group's gain.
    pub(super) fn fuse(&mut self, store_cost: f32, has_recipe: bool) {
        self.hot_links.clear();
        for (link, index) in self.links.iter().zip(0u64..) {
            let is_held = (self.nodes[link.from as usize].free != 0) & (self.nodes[link.to as usize].free != 0);
            self.hot_links.push_if(is_held, u64::from(!link.cost.to_bits()) << 32 | index);
        }
        // If one register suits all nodes, all links join, in whatever order.
        if self.nodes.iter().fold(u64::MAX, |all, node| all & if node.free == 0 { u64::MAX } else { node.free }) == 0 {
            self.hot_links.sort_unstable();
        }
        for index in 0..self.hot_links.len() {
            let link = self.links[self.hot_links[index] as u32 as usize];
            let (from, to) = (self.group(link.from), self.group(link.to));
            let common = self.nodes[from].free & self.nodes[to].free;
            if common != 0 {
                self.nodes[from.min(to)].free = common;
                self.nodes[from.max(to)].group = from.min(to) as u32;
            }
        }
        self.gains.clear();
        self.gains.resize(self.nodes.len(), 0.0);
        for index in 0..self.nodes.len() {
            let group = self.group(index as u32);
            self.nodes[index].group = group as u32;
            self.gains[group] +=
                if self.nodes[index].defines && !has_recipe { f32::INFINITY } else { self.nodes[index].benefit };
        }
        for link in &self.links {
            let (from, to) = (self.nodes[link.from as usize], self.nodes[link.to as usize]);
            let (leaving, entering) = match (from.free != 0, to.free != 0) {
                _ if from.group == to.group => continue,
                // A copy counts as much as a load: where it is thought cheaper, webs hop from register to register.
                (true, true) => (0.0, store_cost - 1.0),
                _ => (-store_cost, -1.0),
            };
            self.gains[from.group as usize] += leaving * link.cost;
            self.gains[to.group as usize] += entering * link.cost;
        }
    }

    pub(super) fn colour(&mut self, problem: &Problem, placement: &mut Placement, web: u32, neighbours: &Hints) {
        let (steps, ty) = (problem.steps, problem.steps.variables[web as usize].ty);
        let mut fixed: Vec<_> = (self.operands.iter().zip(&self.operand_nodes))
            .filter_map(|((_, operand), &node)| match operand.need {
                Need::Fixed(register) | Need::FixedResult(register) => {
                    Some((self.nodes[node as usize].group, register, steps.frequency(operand.step)))
                }
                _ => None,
            })
            .collect();
        fixed.sort_by_key(|hint| std::cmp::Reverse(hint.0));
        let mut previous = None;
        // A group goes by its first node, so that one is coloured before the others.
        for index in 0..self.nodes.len() {
            let node = self.nodes[index];
            if node.group as usize != index {
                self.nodes[index].location = self.nodes[node.group as usize].location;
            } else if node.free != 0 && self.gains[index] > 0.0 {
                let mut hints = neighbours.clone();
                hints.extend(previous.map(|register| (register, 0.0)));
                while let Some((group, register, frequency)) = fixed.pop_if(|hint| hint.0 <= node.group) {
                    if group == node.group {
                        add_hint(&mut hints, register, frequency);
                    }
                }
                let register =
                    placement.choose(problem.description, node.free, &hints, || placement.occupancy.wanted(node.range));
                (self.nodes[index].location, previous) = (Location::Register(register), Some(register));
            }
            let location = self.nodes[index].location;
            if let Location::Register(register) = location {
                placement.take(node.range, register, ty);
            }
            if index == 0 || self.nodes[index - 1].location != location {
                placement.pieces.push((node.range.start, location));
            }
        }
    }
}
