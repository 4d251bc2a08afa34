//! Finds the moves of an edge from a branch to a join that can stand before the branch, and so need no block and no
//! jump of their own.

use super::placement::{Placement, Site};
use super::steps::Steps;
use super::{Location, Move, gap};
use crate::analysis::{Flow, Groups};
use crate::ir::{Block, Function, Traits, Type};

const MOST_COMPARED_EDGES: usize = 16;
/// This many moves may run in vain on the other edge for each jump that is saved.
const MOVES_PER_JUMP: f32 = 4.0;

pub struct Edges<'a> {
    pub function: &'a Function,
    pub flow: &'a Flow,
    pub steps: &'a Steps,
    pub placement: &'a Placement,
    pub moves: &'a Groups<Move>,
}

impl Edges<'_> {
    /// Whether the moves of the edge into a block can stand at its start.
    pub fn has_one_way_in(&self, target: Block) -> bool {
        self.flow.cfg.predecessors(target).len() == 1 && self.function[target].parameters.is_empty()
    }

    pub fn site(&self, source: Block, index: usize) -> Site {
        Site::Edge(self.steps.blocks[self.flow.cfg.position(source)].first_edge + index as u32)
    }

    /// About how many moves the block will hold.
    pub fn count_moves(&self, block: Block) -> usize {
        let [own, next] = [0, 1].map(|offset| self.steps.blocks[self.flow.cfg.position(block) + offset]);
        let count = |sites: [Site; 2]| self.moves.count(sites[0].index(self.steps)..sites[1].index(self.steps));
        let at_start = match *self.flow.cfg.predecessors(block) {
            [(source, index)] => self.moves_at(self.site(source, index as usize)).len(),
            _ => 0,
        };
        let at_end = count([own.first_edge, next.first_edge.min(own.first_edge + 2)].map(Site::Edge));
        at_start + count([own.first_step, next.first_step].map(Site::Before)) + at_end
    }

    /// The index of the edge, and the step before which its moves go.
    pub fn early(&self, block: Block) -> Option<(usize, u32)> {
        let (function, steps, position) = (self.function, self.steps, self.flow.cfg.position(block));
        if !function[function.terminator(block)].op.has(Traits::BRANCHES) {
            return None;
        }
        // A compare stays next to its branch.
        let last = steps.blocks[position + 1].first_step - 1;
        let before = steps.steps[steps.blocks[position].first_step as usize..last as usize].last();
        let first =
            last - u32::from(before.and_then(|it| it.instruction).is_some_and(|it| function[it].ty == Type::Flags));
        let taken = &self.placement.occupancy.taken[gap(first) as usize..gap(last + 1) as usize];
        let is_idle =
            |it: &Move| matches!(it.to, Location::Register(to) if taken.iter().all(|set| set & to.bit() == 0));
        let index = (0..2).find(|&index| {
            let moves = self.moves_at(self.site(block, index));
            !moves.is_empty() && moves.iter().all(is_idle) && self.pays(block, index, moves)
        })?;
        let between = [Site::Before(first), Site::After(first), Site::Before(last)];
        between.into_iter().all(|site| self.moves_at(site).is_empty()).then_some((index, first))
    }

    fn pays(&self, block: Block, index: usize, moves: &[Move]) -> bool {
        let (Flow { cfg, frequencies, .. }, target) = (self.flow, self.function[block].edges[index].target);
        let (frequency, for_size) = (frequencies.block(block), self.steps.for_size);
        let share = frequencies.edge(block, index) / frequency;
        // Equal moves on several edges will share one block.
        let mut others = cfg.predecessors(target).iter().filter(|edge| edge.0 != block).take(MOST_COMPARED_EDGES);
        !self.has_one_way_in(target)
            && (for_size || frequency < 0.5 || share * MOVES_PER_JUMP >= moves.len() as f32)
            && (!for_size && frequency > 1.0 && share >= 0.5
                || others.all(|edge| !self.are_alike(self.moves_at(self.site(edge.0, edge.1 as usize)), moves)))
    }

    /// Each edge has a constant of its own, so those are compared by what computes them.
    fn are_alike(&self, left: &[Move], right: &[Move]) -> bool {
        let recipe = |it: &Move| {
            let Location::Recomputed(variable) = it.from else { return None };
            let instruction = self.steps.variables[variable as usize].recompute?.instruction;
            Some((it.to, self.function[instruction].op, self.function.operands(instruction)))
        };
        left.len() == right.len()
            && left
                .iter()
                .zip(right)
                .all(|(left, right)| left == right || recipe(left).is_some_and(|it| Some(it) == recipe(right)))
    }

    #[inline]
    pub fn moves_at(&self, site: Site) -> &[Move] {
        &self.moves[site.index(self.steps)]
    }
}
