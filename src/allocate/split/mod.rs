//! Live-range splitting for a web that no one register can hold.
//!
//! The web becomes a graph. A node is a stretch of one block, or the points of a step that uses the web; a link is a
//! place where control passes from one node to the next and a move could stand. This is the fusion of Lueh, Gross and
//! Adl-Tabatabai (2000), on masks of registers.

mod choose;
mod graph;
mod moves;

use super::placement::{Hints, Placement, Problem, Site};
use super::steps::Operand;
use super::{Location, Range};
use crate::analysis::{Groups, Loop};

#[derive(Clone, Copy)]
struct Node {
    range: Range,
    /// The registers that are free throughout. None are left in a node that goes to the stack.
    free: u64,
    /// What a register here saves, apart from the moves on links.
    benefit: f32,
    is_used: bool,
    /// The web gets a new value here.
    defines: bool,
    group: u32,
    location: Location,
}

#[derive(Clone, Copy)]
struct Link {
    from: u32,
    to: u32,
    cost: f32,
    site: Site,
}

#[derive(Default)]
pub struct Splitter {
    nodes: Vec<Node>,
    links: Vec<Link>,
    incoming: Groups<u32>,
    outgoing: Groups<u32>,
    /// The web's operands in the order of their points, each with its index, and the node of each.
    operands: Vec<(usize, Operand)>,
    operand_nodes: Vec<u32>,
    /// By block position: the web that was last live at its end, and its node there.
    exits: Vec<(u32, u32)>,
    /// By edge: the web that last had an argument from another web there.
    foreign: Vec<u32>,
    entries: Vec<(u32, u32)>,
    stamp: u32,
    marks: [Vec<bool>; 2],
    worklist: Vec<u32>,
    hot_links: Vec<u64>,
    gains: Vec<f32>,
}

impl Splitter {
    pub fn split(
        &mut self,
        problem: &Problem,
        placement: &mut Placement,
        web: u32,
        idle_loops: &[Loop],
        neighbours: &Hints,
    ) {
        self.stamp += 1;
        self.cut(problem, placement, web, idle_loops);
        self.link_blocks(problem, web);
        self.incoming
            .refill(self.nodes.len(), self.links.iter().zip(0..).map(|(link, index)| (link.to as usize, index)));
        self.outgoing
            .refill(self.nodes.len(), self.links.iter().zip(0..).map(|(link, index)| (link.from as usize, index)));
        let store_cost = self.store_cost(problem, web);
        let has_recipe = problem.steps.variables[web as usize].recompute.is_some();
        self.prune(store_cost, has_recipe);
        self.fuse(store_cost, has_recipe);
        self.colour(problem, placement, web, neighbours);
        self.add_moves(problem, placement, web);
    }

    fn node_cost(&self, problem: &Problem, node: &Node) -> f32 {
        problem.steps.frequency(node.range.start / 3)
    }

    /// Marks the nodes that are reached from `start` through nodes that `passes` allows.
    fn flood(
        &mut self,
        side: usize,
        forward: bool,
        start: impl Fn(&Node) -> bool,
        passes: impl Fn(&Node, &Node) -> bool,
    ) {
        let marks = &mut self.marks[side];
        marks.clear();
        marks.extend(self.nodes.iter().map(start));
        self.worklist.extend((0..).zip(marks.iter()).filter(|entry| *entry.1).map(|entry| entry.0));
        while let Some(node) = self.worklist.pop() {
            for &link in if forward { &self.outgoing[node as usize] } else { &self.incoming[node as usize] } {
                let next = if forward { self.links[link as usize].to } else { self.links[link as usize].from };
                if !marks[next as usize] && passes(&self.nodes[node as usize], &self.nodes[next as usize]) {
                    marks[next as usize] = true;
                    self.worklist.push(next);
                }
            }
        }
    }
}
