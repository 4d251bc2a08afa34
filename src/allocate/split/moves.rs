//! Adds the loads, stores and copies that a split web needs.

use super::{Link, Node, Splitter};
use crate::allocate::Location;
use crate::allocate::placement::{Placement, Problem, Site};
use crate::allocate::spill::{Loads, store_result};
use crate::allocate::steps::Need;

impl Splitter {
    pub(super) fn add_moves(&mut self, problem: &Problem, placement: &mut Placement, web: u32) {
        let (steps, home, ty) = (problem.steps, problem.home(web), problem.steps.variables[web as usize].ty);
        let at_home = |node: &Node| node.location == home;
        // The slot is stale where a definition reaches in registers, and needed in the nodes that reach the stack.
        let has_slot = matches!(home, Location::Stack(_)) && self.nodes.iter().any(at_home);
        self.flood(0, true, |node| has_slot & node.defines & !at_home(node), |_, next| !at_home(next));
        let starts_block =
            |node: &Node| node.range.start == steps.block_range(steps.steps[node.range.start as usize / 3].block).start;
        if self.nodes.iter().filter(|node| node.defines).count() > 1 {
            self.flood(1, false, at_home, |node, _| {
                !node.defines || at_home(node) && (node.is_used || starts_block(node))
            });
        } else {
            self.marks[1].clear();
            self.marks[1].resize(self.nodes.len(), has_slot);
        }
        let [stale, needed] = &self.marks;
        let must_store = |link: &Link| stale[link.from as usize] && at_home(&self.nodes[link.to as usize]);
        let stored = |index: usize| self.nodes[index].defines && needed[index] && !at_home(&self.nodes[index]);
        let at_borders: f32 = self.links.iter().filter(|link| must_store(link)).map(|link| link.cost).sum();
        let at_definitions: f32 = (0..self.nodes.len())
            .filter(|&index| stored(index))
            .map(|index| self.node_cost(problem, &self.nodes[index]))
            .sum();
        let stores_at_definitions = at_definitions <= at_borders;
        if has_slot {
            placement.spilled.push(web);
        }

        let mut written: Vec<(u32, Location)> = Vec::new();
        let mut loads = Loads::default();
        for (&(index, operand), &number) in self.operands.iter().zip(&self.operand_nodes) {
            let node = &self.nodes[number as usize];
            let mut location = node.location;
            let next = self.nodes.get(number as usize + 1).filter(|next| next.range.start == node.range.end);
            match operand.need {
                Need::Register { .. } if at_home(node) => {
                    let before = number.checked_sub(1).map_or(home, |before| self.nodes[before as usize].location);
                    location = loads.for_operand(problem, placement, operand, before, ty);
                }
                Need::Result if at_home(node) && matches!(home, Location::Stack(_)) => {
                    location = store_result(problem, placement, operand, next.map_or(home, |next| next.location), web);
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
