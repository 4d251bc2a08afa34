//! Adds the loads, stores and copies that a split web needs.

use super::{Link, Node, Splitter};
use crate::allocate::Location;
use crate::allocate::placement::{Hints, Placement, Problem, Site};
use crate::allocate::steps::{Need, Operand};
use crate::ir::{Register, Type};

impl Splitter {
    pub(super) fn add_moves(&mut self, problem: &Problem, placement: &mut Placement, web: u32) {
        let (steps, home, ty) = (problem.steps, problem.home(web), problem.steps.variables[web as usize].ty);
        let at_home = |node: &Node| node.location == home;
        // The slot is stale where a definition reaches in registers, and needed in the nodes that reach the stack.
        self.flood(0, true, |node| node.defines && !at_home(node), |_, next| !at_home(next));
        let starts_block =
            |node: &Node| node.range.start == steps.block_range(steps.steps[node.range.start as usize / 3].block).start;
        self.flood(1, false, at_home, |node, _| !node.defines || at_home(node) && (node.is_used || starts_block(node)));
        let [stale, needed] = &self.marks;
        let must_store = |link: &Link| stale[link.from as usize] && at_home(&self.nodes[link.to as usize]);
        let stored = |index: usize| self.nodes[index].defines && needed[index] && !at_home(&self.nodes[index]);
        let at_borders: f32 = self.links.iter().filter(|link| must_store(link)).map(|link| link.cost).sum();
        let at_definitions: f32 = (0..self.nodes.len())
            .filter(|&index| stored(index))
            .map(|index| self.node_cost(problem, &self.nodes[index]))
            .sum();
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
                    location =
                        shared.map_or_else(|| borrow_register(problem, placement, operand, before, ty), |read| read.2);
                    if shared.is_none() {
                        placement.add_move(steps, Site::Before(operand.step), before, location, ty);
                    }
                    last_read = Some((operand.step, operand.need, location));
                }
                Need::Result if at_home(node) && matches!(home, Location::Stack(_)) => {
                    location =
                        borrow_register(problem, placement, operand, next.map_or(home, |next| next.location), ty);
                    placement.add_move(steps, Site::After(operand.step), location, home, ty);
                    written.push((number, location));
                }
                Need::Result if stores_at_definitions && stored(number as usize) => {
                    placement.add_move(steps, Site::After(operand.step), location, home, ty)
                }
                Need::FixedResult(register) if stores_at_definitions && stored(number as usize) => {
                    placement.add_move(steps, Site::After(operand.step), Location::Register(register), home, ty);
                }
                _ => {}
            }
            placement.settle(steps, index, location, ty);
        }
        for &(position, number) in self.entries.iter().filter(|entry| stores_at_definitions && stored(entry.1 as usize))
        {
            let first_step = steps.blocks[position as usize].first_step;
            placement.add_move(steps, Site::Before(first_step), self.nodes[number as usize].location, home, ty);
        }
        for link in &self.links {
            let (mut from, to) = (self.nodes[link.from as usize].location, self.nodes[link.to as usize].location);
            if to != home || !stores_at_definitions && must_store(link) {
                if let (Site::After(_), Ok(index)) =
                    (link.site, written.binary_search_by_key(&link.from, |entry| entry.0))
                {
                    from = written[index].1;
                }
                placement.add_move(steps, link.site, from, to, ty);
            }
        }
    }
}

/// A register for one step alone, for an operand whose web is on the stack.
fn borrow_register(
    problem: &Problem,
    placement: &mut Placement,
    operand: Operand,
    preferred: Location,
    ty: Type,
) -> Location {
    let (range, occupancy) = (operand.range(), &placement.occupancy);
    let free = occupancy.idle(range.start, range.end - 1) & Register::class_of(ty);
    let hints =
        if let Location::Register(register) = preferred { smallvec::smallvec![(register, 1.0)] } else { Hints::new() };
    let register = placement.choose(problem.description, free, &hints, || occupancy.wanted(range));
    placement.take(range, register, ty);
    Location::Register(register)
}
