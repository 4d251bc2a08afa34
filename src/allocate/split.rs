//! Live-range splitting for a web that no one register can hold.
//!
//! The web becomes a graph. A node is a stretch of one block, or the points of a step that uses the web; a link is a
//! place where control passes from one node to the next and a move could stand. This is the fusion of Lueh, Gross and
//! Adl-Tabatabai (2000), on masks of registers.

use super::assign::{Hints, Placement, Problem, Site, add_hint};
use super::steps::{Need, Operand};
use super::{Location, Range, gap, reading};
use crate::analysis::{Groups, Loop};
use crate::ir::{Register, Type};

/// What a move costs by its size alone, in runs of the entry block.
const SIZE_COST: f32 = 0.05;
/// An operand that can be read from the stack costs this much of a load.
const FOLDED_COST: f32 = 0.6;
/// A copy between registers costs this much of a load.
const COPY_COST: f32 = 0.5;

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
    pub fn split(&mut self, problem: &Problem, placement: &mut Placement, web: u32, idle_loops: &[Loop], neighbours: &Hints) {
        self.stamp += 1;
        self.cut(problem, placement, web, idle_loops);
        self.link_blocks(problem, web);
        self.incoming.refill(self.nodes.len(), self.links.iter().zip(0..).map(|(link, index)| (link.to as usize, index)));
        self.outgoing.refill(self.nodes.len(), self.links.iter().zip(0..).map(|(link, index)| (link.from as usize, index)));
        let store_cost = self.store_cost(problem, web);
        self.prune(store_cost);
        self.fuse(store_cost);
        self.colour(problem, placement, web, neighbours);
        self.add_moves(problem, placement, web);
    }

    fn cut(&mut self, problem: &Problem, placement: &Placement, web: u32, idle_loops: &[Loop]) {
        let (steps, variable) = (problem.steps, &problem.steps.variables[web as usize]);
        let class = placement.occupancy.allocatable & Register::class_of(variable.ty);
        self.nodes.clear();
        self.links.clear();
        self.operand_nodes.clear();
        self.entries.clear();
        self.exits.resize(self.exits.len().max(steps.blocks.len()), (0, 0));
        self.operands.clear();
        self.operands.extend(problem.operands(web));
        self.operands.sort_by_key(|&(_, operand)| node_start(operand));
        let mut operands = self.operands.iter().map(|&(_, operand)| operand).peekable();
        for range in &variable.ranges {
            let mut point = range.start;
            while point < range.end {
                let position = steps.steps[point as usize / 3].block;
                let (block, frequency) = (steps.block_range(position), steps.blocks[position as usize].frequency + SIZE_COST);
                let limit = block.end.min(range.end);
                // A gap is a node by itself for a fixed operand, and the two points after it are one for any other.
                let next = operands.peek().map_or(limit, |operand| node_start(*operand).clamp(point, limit));
                let end = if next > point { next } else { limit.min(if point % 3 == 0 { point + 1 } else { gap(point / 3 + 1) }) };
                let (range, number) = (Range { start: point, end }, self.nodes.len() as u32);
                let is_idle = || idle_loops.iter().any(|&idle| problem.flow.loops.contains(idle, problem.flow.cfg.order[position as usize]));
                let free = if (point, end) == (block.start, block.end) && is_idle() { 0 } else { placement.occupancy.free(range, class) };
                let mut node = Node { range, free, benefit: 0.0, is_used: false, defines: false, group: number, location: problem.home(web) };
                let mut continues = self.nodes.last().is_some_and(|last| last.range.end == point) && point != block.start;
                while let Some(operand) = operands.next_if(|operand| operand.range().start < end) {
                    self.operand_nodes.push(number);
                    node.is_used |= !operand.is_result();
                    node.defines |= operand.is_result();
                    continues &= !operand.is_result() || operand.range().start != point;
                    match operand.need {
                        // The register for the step alone can be the one that holds the value just before.
                        Need::Register { .. } if free == 0 && continues => {
                            let before = self.nodes.last_mut().expect("it continues from one");
                            (before.benefit, before.is_used) = (before.benefit + frequency, true);
                        }
                        Need::Register { .. } => node.benefit += frequency,
                        Need::RegisterOrStack { .. } | Need::Fixed(_) => node.benefit += FOLDED_COST * frequency,
                        Need::Result | Need::FixedResult(_) => {}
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

    fn link_blocks(&mut self, problem: &Problem, web: u32) {
        let (steps, cfg) = (problem.steps, &problem.flow.cfg);
        self.foreign.resize(self.foreign.len().max(steps.edge_frequencies.len()), 0);
        for argument in problem.webs.arguments[web as usize].iter().map(|&index| steps.arguments[index as usize]) {
            let cost = FOLDED_COST * (steps.edge_frequencies[argument.edge as usize] + SIZE_COST);
            if problem.webs.of(argument.from) != web {
                self.foreign[argument.edge as usize] = self.stamp;
                let block = steps.variables[argument.to as usize].block;
                let entry = self.entries[self.entries.partition_point(|entry| entry.0 < block)].1;
                self.nodes[entry as usize].defines = true;
            } else if problem.webs.of(argument.to) != web && steps.variables[web as usize].recompute.is_none() {
                let exit = &mut self.nodes[self.exits[argument.source_block as usize].1 as usize];
                (exit.benefit, exit.is_used) = (exit.benefit + cost, true);
            }
        }
        for &(position, to) in &self.entries {
            for &(source, index) in cfg.predecessors(cfg.order[position as usize]) {
                let edge = steps.blocks[cfg.position(source)].first_edge + index;
                if self.foreign[edge as usize] != self.stamp {
                    let cost = steps.edge_frequencies[edge as usize] + SIZE_COST;
                    self.links.push(Link { from: self.exits[cfg.position(source)].1, to, cost, site: Site::Edge(edge) });
                }
            }
        }
    }

    fn node_cost(&self, problem: &Problem, node: &Node) -> f32 {
        problem.steps.frequency(node.range.start / 3) + SIZE_COST
    }

    /// What leaving a register costs, against a load. Nothing, if one cheap store after the definition serves all.
    fn store_cost(&self, problem: &Problem, web: u32) -> f32 {
        let mut definitions = self.nodes.iter().filter(|node| node.defines);
        let first = definitions.next().map_or(0.0, |node| self.node_cost(problem, node));
        let leaving = self.links.iter().filter(|link| self.nodes[link.from as usize].free != 0 && self.nodes[link.to as usize].free == 0);
        let is_cheap = || definitions.next().is_none() && first <= 1.01 * leaving.map(|link| link.cost).sum::<f32>();
        if problem.steps.variables[web as usize].recompute.is_some() || { is_cheap }() { 0.0 } else { 1.0 }
    }

    /// Marks the nodes that are reached from `start` through nodes that `passes` allows.
    fn flood(&mut self, side: usize, forward: bool, start: impl Fn(&Node) -> bool, passes: impl Fn(&Node, &Node) -> bool) {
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

    /// Sends to the stack the nodes that lie between no two uses, then those at a border that do no worse there.
    fn prune(&mut self, store_cost: f32) {
        self.flood(0, true, |node| node.free != 0 && (node.is_used || node.defines), |_, next| next.free != 0);
        self.flood(1, false, |node| node.free != 0 && (node.is_used || store_cost > 0.0), |_, next| next.free != 0);
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if self.marks[0][index] && self.marks[1][index] {
                self.worklist.push(index as u32);
            } else {
                node.free = 0;
            }
        }
        while let Some(number) = self.worklist.pop() {
            let node = &self.nodes[number as usize];
            if node.free == 0 {
                continue;
            }
            let sides = [(&self.incoming[number as usize], 1.0, store_cost), (&self.outgoing[number as usize], store_cost, 1.0)];
            let other = |link: u32| self.links[link as usize].from ^ self.links[link as usize].to ^ number;
            let (mut in_register, mut on_stack) = (0.0, node.benefit);
            for (links, from_stack, from_register) in sides {
                for &link in links.iter().filter(|&&link| other(link) != number) {
                    match self.nodes[other(link) as usize].free {
                        0 => in_register += from_stack * self.links[link as usize].cost,
                        _ => on_stack += from_register * self.links[link as usize].cost,
                    }
                }
            }
            // A definition needs a register anyway, so it gives one up only if nothing after it has one.
            if if node.defines { on_stack == 0.0 } else { on_stack <= in_register * 1.001 } {
                self.worklist.extend(sides.iter().flat_map(|side| side.0).map(|&link| other(link)));
                self.nodes[number as usize].free = 0;
            }
        }
    }

    fn group(&mut self, mut node: u32) -> usize {
        while self.nodes[node as usize].group != node {
            let parent = self.nodes[node as usize].group;
            self.nodes[node as usize].group = self.nodes[parent as usize].group;
            node = parent;
        }
        node as usize
    }

    /// Joins nodes across the hottest links first, while they have a register in common, and drops groups that do not pay.
    fn fuse(&mut self, store_cost: f32) {
        self.hot_links.clear();
        let in_registers = |link: &Link| self.nodes[link.from as usize].free != 0 && self.nodes[link.to as usize].free != 0;
        let candidates = self.links.iter().zip(0..).filter(|(link, _)| in_registers(link));
        self.hot_links.extend(candidates.map(|(link, index): (_, u64)| u64::from(!link.cost.to_bits()) << 32 | index));
        self.hot_links.sort_unstable();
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
            self.gains[group] += if self.nodes[index].defines { f32::INFINITY } else { self.nodes[index].benefit };
        }
        for link in &self.links {
            let (from, to) = (self.nodes[link.from as usize], self.nodes[link.to as usize]);
            let (leaving, entering) = match (from.free != 0, to.free != 0) {
                _ if from.group == to.group => continue,
                (true, true) => (1.0 - COPY_COST, store_cost - COPY_COST),
                _ => (-store_cost, -1.0),
            };
            self.gains[from.group as usize] += leaving * link.cost;
            self.gains[to.group as usize] += entering * link.cost;
        }
    }

    fn colour(&mut self, problem: &Problem, placement: &mut Placement, web: u32, neighbours: &Hints) {
        let (steps, ty) = (problem.steps, problem.steps.variables[web as usize].ty);
        let mut fixed: Vec<_> = (self.operands.iter().zip(&self.operand_nodes))
            .filter_map(|((_, operand), &node)| match operand.need {
                Need::Fixed(register) | Need::FixedResult(register) => Some((self.nodes[node as usize].group, register, steps.frequency(operand.step))),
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
            } else {
                let mut hints = neighbours.clone();
                hints.extend(previous.map(|register| (register, 0.0)));
                while let Some((_, register, frequency)) = fixed.pop_if(|hint| hint.0 == node.group) {
                    add_hint(&mut hints, register, frequency);
                }
                if node.free != 0 && self.gains[index] > 0.0 {
                    let register = placement.choose(problem.description, node.free, &hints, || placement.occupancy.wanted(node.range));
                    (self.nodes[index].location, previous) = (Location::Register(register), Some(register));
                }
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

    fn add_moves(&mut self, problem: &Problem, placement: &mut Placement, web: u32) {
        let (steps, home, ty) = (problem.steps, problem.home(web), problem.steps.variables[web as usize].ty);
        let at_home = |node: &Node| node.location == home;
        // The slot is stale in the nodes that a definition reaches in registers, and needed in those that reach the stack.
        self.flood(0, true, |node| node.defines && !at_home(node), |_, next| !at_home(next));
        let starts_block = |node: &Node| node.range.start == steps.block_range(steps.steps[node.range.start as usize / 3].block).start;
        self.flood(1, false, at_home, |node, _| !node.defines || at_home(node) && (node.is_used || starts_block(node)));
        let [stale, needed] = &self.marks;
        let must_store = |link: &Link| stale[link.from as usize] && at_home(&self.nodes[link.to as usize]);
        let stored = |index: usize| self.nodes[index].defines && needed[index] && !at_home(&self.nodes[index]);
        let at_borders: f32 = self.links.iter().filter(|link| must_store(link)).map(|link| link.cost).sum();
        let at_definitions: f32 = (0..self.nodes.len()).filter(|&index| stored(index)).map(|index| self.node_cost(problem, &self.nodes[index])).sum();
        let stores_at_definitions = at_definitions <= at_borders;
        if matches!(home, Location::Stack(_)) && self.nodes.iter().any(at_home) {
            placement.spilled.push(web);
        }

        let mut written: Vec<(u32, Location)> = Vec::new();
        let mut last_read = None;
        for (&(index, operand), &number) in self.operands.iter().zip(&self.operand_nodes) {
            let node = &self.nodes[number as usize];
            let mut location = node.location;
            let next = self.nodes.get(number as usize + 1).filter(|next| next.range.start == node.range.end);
            match operand.need {
                Need::Register { .. } if at_home(node) => {
                    let before = number.checked_sub(1).map_or(home, |before| self.nodes[before as usize].location);
                    let shared = last_read.filter(|&(step, need, _)| (step, need) == (operand.step, operand.need));
                    location = shared.map_or_else(|| borrow_register(problem, placement, operand, before, ty), |read| read.2);
                    if shared.is_none() {
                        placement.add_move(steps, Site::Before(operand.step), before, location, ty);
                    }
                    last_read = Some((operand.step, operand.need, location));
                }
                Need::Result if at_home(node) && matches!(home, Location::Stack(_)) => {
                    location = borrow_register(problem, placement, operand, next.map_or(home, |next| next.location), ty);
                    placement.add_move(steps, Site::After(operand.step), location, home, ty);
                    written.push((number, location));
                }
                Need::Result if stores_at_definitions && stored(number as usize) => placement.add_move(steps, Site::After(operand.step), location, home, ty),
                Need::FixedResult(register) if stores_at_definitions && stored(number as usize) => {
                    placement.add_move(steps, Site::After(operand.step), Location::Register(register), home, ty);
                }
                _ => {}
            }
            placement.settle(steps, index, location, ty);
        }
        for &(position, number) in self.entries.iter().filter(|entry| stores_at_definitions && stored(entry.1 as usize)) {
            let first_step = steps.blocks[position as usize].first_step;
            placement.add_move(steps, Site::Before(first_step), self.nodes[number as usize].location, home, ty);
        }
        for link in &self.links {
            let (mut from, to) = (self.nodes[link.from as usize].location, self.nodes[link.to as usize].location);
            if to != home || !stores_at_definitions && must_store(link) {
                if let (Site::After(_), Ok(index)) = (link.site, written.binary_search_by_key(&link.from, |entry| entry.0)) {
                    from = written[index].1;
                }
                placement.add_move(steps, link.site, from, to, ty);
            }
        }
    }
}

/// Where the node that holds an operand starts, if the web is live there.
fn node_start(operand: Operand) -> u32 {
    if operand.need == Need::Result { reading(operand.step) } else { operand.range().start }
}

/// A register for one step alone, for an operand whose web is on the stack.
fn borrow_register(problem: &Problem, placement: &mut Placement, operand: Operand, preferred: Location, ty: Type) -> Location {
    let (range, occupancy) = (operand.range(), &placement.occupancy);
    let free = occupancy.idle(range.start, range.end - 1) & Register::class_of(ty);
    let hints = if let Location::Register(register) = preferred { smallvec::smallvec![(register, 1.0)] } else { Hints::new() };
    let register = placement.choose(problem.description, free, &hints, || occupancy.wanted(range));
    placement.take(range, register, ty);
    Location::Register(register)
}
