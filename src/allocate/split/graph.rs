//! Cuts a web into nodes and links them.

use super::{Link, Node, Splitter};
use crate::allocate::placement::{Placement, Problem, Site};
use crate::allocate::steps::{Need, Operand, Variable};
use crate::allocate::{Location, Range, gap, reading};
use crate::machine::Description;

/// An operand that can be read from the stack costs this much of a load.
const FOLDED_COST: f32 = 0.6;
/// An operand that holds a whole address in place of a register costs this much of computing the register.
const UNANCHORED_COST: f32 = 0.35;

impl Splitter {
    pub(super) fn cut(&mut self, problem: &Problem, placement: &Placement, web: u32) {
        let (steps, variable) = (problem.steps, &problem.steps.variables[web as usize]);
        let class = placement.registers_for(problem, web);
        self.nodes.clear();
        self.links.clear();
        self.operand_nodes.clear();
        self.entries.clear();
        self.exits.resize(self.exits.len().max(steps.blocks.len()), (0, 0));
        self.beyond = None;
        let (home, mut reached) = (problem.home(web), self.reach.blocks.iter().peekable());
        let mut is_beyond = false;
        let mut operands = self.operands.iter().map(|&(_, operand)| operand).peekable();
        for range in &variable.ranges {
            let mut point = range.start;
            while point < range.end {
                let position = steps.steps[point as usize / 3].block;
                let was_beyond = std::mem::replace(&mut is_beyond, !self.reach.contains(position));
                if is_beyond {
                    while reached.next_if(|&&next| next < position).is_some() {}
                    let end = reached.peek().map_or(range.end, |&&next| steps.block_range(next).start.min(range.end));
                    if !was_beyond {
                        self.beyond = Some(self.nodes.len() as u32);
                        self.nodes.push(Node::new(Range { start: point, end }, 0, self.nodes.len() as u32, home));
                    }
                    point = end;
                    continue;
                }
                let (block, frequency) = (steps.block_range(position), steps.blocks[position as usize].frequency);
                let limit = block.end.min(range.end);
                // A gap is a node by itself for a fixed operand, and the two points after it are one for any other.
                let next = operands.peek().map_or(limit, |operand| node_start(*operand).clamp(point, limit));
                let end = if next > point {
                    next
                } else {
                    limit.min(if point % 3 == 0 { point + 1 } else { gap(point / 3 + 1) })
                };
                let (range, number) = (Range { start: point, end }, self.nodes.len() as u32);
                let is_whole = (point, end) == (block.start, block.end) && next == end;
                let free = if is_whole { self.reach.free(position) } else { placement.occupancy.free(range, class) };
                let mut node = Node::new(range, free, number, home);
                let mut continues =
                    self.nodes.last().is_some_and(|last| last.range.end == point) && point != block.start;
                while let Some(operand) = operands.next_if(|operand| operand.range().start < end) {
                    self.operand_nodes.push(number);
                    node.is_used |= !operand.is_result();
                    node.defines |= operand.is_result();
                    continues &= !operand.is_result() || operand.range().start != point;
                    // The register for the step alone can be the one that holds the value just before.
                    if matches!(operand.need, Need::Register { .. }) && free == 0 && continues {
                        let before = self.nodes.last_mut().expect("it continues from one");
                        (before.benefit, before.is_used) = (before.benefit + frequency, true);
                    } else {
                        node.benefit += saving(operand.need, variable, problem.description) * frequency;
                    }
                }
                if continues {
                    let site = if point % 3 == 0 { Site::After(point / 3 - 1) } else { Site::Before(point / 3) };
                    self.links.push(Link { from: number - 1, to: number, cost: frequency, site });
                }
                if point == block.start {
                    self.entries.push((position, number));
                }
                if end == block.end {
                    self.exits[position as usize] = (self.stamp, number);
                }
                self.nodes.push(node);
                point = end;
            }
        }
    }

    pub(super) fn link_blocks(&mut self, problem: &Problem, web: u32) {
        let steps = problem.steps;
        self.foreign.resize(self.foreign.len().max(steps.edge_frequencies.len()), 0);
        for argument in problem.webs.arguments[web as usize].iter().map(|&index| steps.arguments[index as usize]) {
            let cost = FOLDED_COST * steps.edge_frequencies[argument.edge as usize];
            if problem.webs.of(argument.from) != web {
                self.foreign[argument.edge as usize] = self.stamp;
                let block = steps.variables[argument.to as usize].block;
                let entry = self.entries[self.entries.partition_point(|entry| entry.0 < block)].1;
                self.nodes[entry as usize].defines = true;
            } else if steps.variables[web as usize].is_kept() {
                let exit = &mut self.nodes[self.exits[argument.source_block as usize].1 as usize];
                (exit.benefit, exit.is_used) = (exit.benefit + cost, true);
            }
        }
        let beyond = || self.beyond.expect("the web is live in a block beyond the reach");
        for &(position, to) in &self.entries {
            for &(source, edge) in &steps.predecessors[position as usize] {
                if self.foreign[edge as usize] != self.stamp {
                    let from = if self.reach.contains(source) { self.exits[source as usize].1 } else { beyond() };
                    let (cost, site) = (steps.edge_frequencies[edge as usize], Site::Edge(edge));
                    self.links.push(Link { from, to, cost, site });
                }
            }
        }
        for &position in self.reach.blocks.iter().filter(|&&it| self.exits[it as usize].0 == self.stamp) {
            for (edge, target) in steps.successors(position).filter(|edge| !self.reach.contains(edge.1)) {
                if steps.variables[web as usize].is_live_at(steps.block_range(target).start) {
                    let (cost, site) = (steps.edge_frequencies[edge as usize], Site::Edge(edge));
                    self.links.push(Link { from: self.exits[position as usize].1, to: beyond(), cost, site });
                }
            }
        }
    }
}

impl Node {
    #[inline]
    fn new(range: Range, free: u64, group: u32, location: Location) -> Node {
        Node { range, free, benefit: 0.0, is_used: false, defines: false, group, location }
    }
}

/// How much of a load a register saves an operand.
#[inline]
fn saving(need: Need, variable: &Variable, description: &Description) -> f32 {
    match need {
        Need::Optional { .. } if description.calls_through_memory => UNANCHORED_COST,
        Need::Register { .. } | Need::Optional { .. } => 1.0,
        Need::RegisterOrStack { .. } | Need::Fixed(_) => FOLDED_COST,
        // What has a recipe need not be computed where it is defined.
        Need::Result if variable.recompute.is_some() => -1.0,
        Need::Result | Need::FixedResult(_) => 0.0,
    }
}

/// Where the node that holds an operand starts, if the web is live there.
pub(super) fn node_start(operand: Operand) -> u32 {
    if operand.need == Need::Result { reading(operand.step) } else { operand.range().start }
}
