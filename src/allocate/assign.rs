//! Places the webs one by one, densest first: whole in one register if any is free, or else split.

use super::crowding::Crowding;
use super::placement::{Hints, Placement, Problem, Site, add_hint};
use super::spill::spill;
use super::split::Splitter;
use super::steps::{Need, Variable};
use super::{Location, gap};
use crate::ir::{Register, Type};

/// Added to each web's length, so that among short webs the one with more uses goes first. For speed, then for size.
const BASE_LENGTH: [f32; 2] = [200.0, 1000.0];
/// A base that gains this many bytes counts like one use of a value that would be spilled.
const BYTES_PER_USE: f32 = 5.0;
/// With more webs than this, those whose densities are within a factor of two go in the order of the function. A walk
/// through it misses the cache far less often than jumps to and fro.
const MOST_SCATTERED: usize = 16_384;

#[derive(Default)]
pub struct Assignment {
    pub placement: Placement,
    splitter: Splitter,
    /// The priority's bits, inverted, above the web's number.
    queue: Vec<u64>,
    crowding: Crowding,
}

impl Assignment {
    pub fn assign(&mut self, problem: &Problem) {
        let steps = problem.steps;
        let allocatable = Register::set(problem.description.allocation_order) & !steps.withheld;
        let placement = &mut self.placement;
        placement.occupancy.reset(steps, allocatable);
        placement.operands.clear();
        placement.operands.extend(steps.operands.iter().map(|operand| problem.home(operand.variable)));
        placement.moves.clear();
        placement.pieces.clear();
        placement.pieces_of.clear();
        placement.pieces_of.resize(steps.variables.len(), 0..0);
        placement.spilled.clear();
        placement.used_registers = steps.named_registers;
        if !steps.is_quick {
            self.crowding.measure(problem, &self.placement.occupancy);
            self.splitter.reset(steps);
            self.fill_queue(problem);
            (0..self.queue.len()).for_each(|index| self.place(problem, self.queue[index] as u32));
        }
        for (web, _) in (0..).zip(&steps.variables).filter(|(_, it)| steps.is_quick || it.is_in_memory) {
            self.place_quickly(problem, web);
        }
        self.add_remaining_copies(problem);
    }

    fn fill_queue(&mut self, problem: &Problem) {
        let steps = problem.steps;
        self.queue.clear();
        let ignored = if steps.variables.len() > MOST_SCATTERED { (1 << (f32::MANTISSA_DIGITS - 1)) - 1 } else { 0 };
        for (web, variable) in (0..).zip(&steps.variables).filter(|(_, it)| !it.is_in_memory) {
            if variable.ranges.is_empty() {
                problem.operands(web).for_each(|(_, operand)| self.placement.occupancy.release(operand, variable.ty));
                continue;
            }
            let (mut weight, mut wish) = (0.0, None);
            for (_, operand) in problem.operands(web) {
                weight += steps.frequency(operand.step);
                if let Need::Fixed(register) | Need::FixedResult(register) = operand.need {
                    wish = wish.or(Some(register));
                }
            }
            let arguments = problem.webs.arguments[web as usize].iter().map(|&index| steps.arguments[index as usize]);
            weight += arguments.map(|argument| steps.edge_frequencies[argument.edge as usize]).sum::<f32>();
            if let Some(register) = wish.filter(|wish| {
                variable.ranges.iter().all(|&range| self.placement.occupancy.free(range, wish.bit()) != 0)
            }) {
                variable.ranges.iter().for_each(|&range| self.placement.occupancy.want(range, register));
            }
            let length: u32 = variable.ranges.iter().map(|range| range.end - range.start).sum();
            if variable.gain > 0 && variable.recompute.is_some() {
                weight = weight.min(variable.gain as f32 / BYTES_PER_USE);
            } else if variable.recompute.is_some() {
                weight *= 0.5;
            }
            let density = weight / (length as f32 + BASE_LENGTH[usize::from(steps.for_size)]);
            self.queue.push(u64::from(!density.to_bits() | ignored) << 32 | u64::from(web));
        }
        self.queue.sort_unstable();
    }

    fn place(&mut self, problem: &Problem, web: u32) {
        let (mut hints, first_piece) = (self.release(problem, web), self.placement.pieces.len() as u32);
        let mut neighbours = Hints::new();
        for (register, frequency) in self.neighbours(problem, web) {
            add_hint(&mut hints, register, frequency);
            add_hint(&mut neighbours, register, frequency / 4.0);
        }
        let idle_loops = self.crowding.loops_to_avoid(problem, web);
        if !idle_loops.is_empty() || !self.place_whole(problem, web, &hints) {
            self.splitter.split(problem, &mut self.placement, web, &idle_loops, &neighbours);
        }
        self.placement.pieces_of[web as usize] = first_piece..self.placement.pieces.len() as u32;
    }

    /// In one register or in none.
    fn place_quickly(&mut self, problem: &Problem, web: u32) {
        let (mut hints, first_piece) = (self.release(problem, web), self.placement.pieces.len() as u32);
        let variable = &problem.steps.variables[web as usize];
        if variable.is_in_memory {
            spill(problem, &mut self.placement, web);
        } else if !variable.ranges.is_empty() {
            self.neighbours(problem, web).for_each(|(register, frequency)| add_hint(&mut hints, register, frequency));
            if !self.place_whole(problem, web, &hints) {
                spill(problem, &mut self.placement, web);
            }
        }
        self.placement.pieces_of[web as usize] = first_piece..self.placement.pieces.len() as u32;
    }

    /// Ends the claims of a web's operands, and returns the registers that they are fixed to.
    #[inline(always)]
    fn release(&mut self, problem: &Problem, web: u32) -> Hints {
        let (mut hints, ty) = (Hints::new(), problem.steps.variables[web as usize].ty);
        for (_, operand) in problem.operands(web) {
            self.placement.occupancy.release(operand, ty);
            if let Need::Fixed(register) | Need::FixedResult(register) = operand.need {
                add_hint(&mut hints, register, problem.steps.frequency(operand.step));
            }
        }
        hints
    }

    /// The registers of the webs that this one is copied from or to, each with the frequency of the copy.
    #[inline]
    fn neighbours(&self, problem: &Problem, web: u32) -> impl Iterator<Item = (Register, f32)> {
        let start = problem.steps.variables[web as usize].ranges[0].start;
        problem.webs.neighbours[web as usize].iter().filter_map(move |&(other, frequency)| {
            let Location::Register(register) = self.placement.location(other, start)? else { return None };
            Some((register, frequency))
        })
    }

    /// Says whether some register was free for all of the web.
    #[inline(always)]
    fn place_whole(&mut self, problem: &Problem, web: u32, hints: &Hints) -> bool {
        let (Variable { ranges, ty, .. }, placement) = (&problem.steps.variables[web as usize], &mut self.placement);
        let narrow = |free, &range| Some(placement.occupancy.free(range, free)).filter(|&it| it != 0);
        let Some(free) = ranges.iter().try_fold(placement.registers_for(problem, web), narrow) else { return false };
        let wanted = || ranges.iter().fold(0, |all, &range| all | placement.occupancy.wanted(range));
        let register = placement.choose(problem.description, free, hints, wanted);
        ranges.iter().for_each(|&range| placement.take(range, register, *ty));
        let location = Location::Register(register);
        problem.operands(web).for_each(|(index, _)| placement.settle(problem.steps, index, location, *ty));
        placement.pieces.push((0, location));
        true
    }

    /// The copies between webs, and those of constants.
    fn add_remaining_copies(&mut self, problem: &Problem) {
        let (steps, placement) = (problem.steps, &mut self.placement);
        for (index, &operand) in steps.operands.iter().enumerate().filter(|(_, operand)| steps.is_recomputed(**operand))
        {
            placement.settle(
                steps,
                index,
                problem.home(operand.variable),
                steps.variables[operand.variable as usize].ty,
            );
        }
        for argument in &steps.arguments {
            let (from, to) = (problem.webs.of(argument.from), problem.webs.of(argument.to));
            if from != to {
                let held = placement.location(from, steps.block_range(argument.source_block).end - 1);
                let source = held.filter(|_| steps.variables[from as usize].is_kept()).unwrap_or(problem.home(from));
                let start = gap(steps.blocks[steps.variables[argument.to as usize].block as usize].first_step);
                let destination = placement.location(to, start).expect("every web with a range is placed");
                let types = [from, to].map(|web| steps.variables[web as usize].ty);
                // A slot is written whole, so that a later load can take its bytes from one store, unless that would
                // read past the end of another.
                let ty = match (source, destination) {
                    (Location::Stack(_), _) if types[1] == Type::V128 => types[0],
                    (_, Location::Stack(_)) => types[1],
                    _ => types[0].min(types[1]),
                };
                placement.add_move(steps, Site::Edge(argument.edge), source, destination, ty);
            }
        }
    }
}
