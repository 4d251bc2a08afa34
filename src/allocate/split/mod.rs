//! Live-range splitting for a web that no one register can hold.
//!
//! The web becomes a graph. A node is a stretch of one block, or the points of a step that uses the web; a link is a
//! place where control passes from one node to the next and a move could stand. This is the fusion of Lueh, Gross and
//! Adl-Tabatabai (2000), on masks of registers. The blocks that no register can reach all count as one node.

mod choose;
mod graph;
mod moves;
mod reach;

use super::placement::{Hints, Placement, Problem, Site};
use super::steps::{Operand, Steps};
use super::{Location, Range};
use crate::analysis::{Groups, Loop, PushIf};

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
    reach: reach::Reach,
    nodes: Vec<Node>,
    /// The node that stands for all blocks beyond the reach.
    beyond: Option<u32>,
    links: Vec<Link>,
    /// For each node: the other end and the cost of each link.
    incoming: Groups<(u32, f32)>,
    outgoing: Groups<(u32, f32)>,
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
    pub fn reset(&mut self, steps: &Steps) {
        self.reach.reset(steps);
    }

    pub fn split(
        &mut self,
        problem: &Problem,
        placement: &mut Placement,
        web: u32,
        idle_loops: &[Loop],
        neighbours: &Hints,
    ) {
        self.stamp += 1;
        self.operands.clear();
        self.operands.extend(problem.operands(web));
        self.operands.sort_by_key(|&(_, operand)| graph::node_start(operand));
        self.reach.find(problem, placement, web, &self.operands, idle_loops);
        self.cut(problem, placement, web);
        self.link_blocks(problem, web);
        self.incoming.refill(self.nodes.len(), self.links.iter().map(|it| (it.to as usize, (it.from, it.cost))));
        self.outgoing.refill(self.nodes.len(), self.links.iter().map(|it| (it.from as usize, (it.to, it.cost))));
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
        let (marks, links) = (&mut self.marks[side], if forward { &self.outgoing } else { &self.incoming });
        marks.clear();
        marks.extend(self.nodes.iter().map(start));
        (0..).zip(&*marks).for_each(|(number, &is_marked)| self.worklist.push_if(is_marked, number));
        while let Some(node) = self.worklist.pop() {
            for &(next, _) in &links[node as usize] {
                let is_new = !marks[next as usize] & passes(&self.nodes[node as usize], &self.nodes[next as usize]);
                marks[next as usize] |= is_new;
                self.worklist.push_if(is_new, next);
            }
        }
    }
}
