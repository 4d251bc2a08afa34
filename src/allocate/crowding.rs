//! Makes room in loops that have more live values than registers.
//!
//! A web with many uses elsewhere is placed early, and would keep its register through a loop that hardly uses it. So
//! each crowded loop admits only as many such idle webs as leave enough registers for its own values.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::Point;
use super::occupancy::Occupancy;
use super::placement::Problem;
use crate::analysis::{Flow, Groups, Loop};
use crate::ir::{Register, Type};

/// A block counts towards the pressure of its loop if it runs in this share of the iterations.
const HOT_SHARE: f32 = 0.25;
/// A web is idle in a loop if it is used there less than this often for each entry.
const IDLE_USES: f32 = 0.5;

#[derive(Default)]
pub struct Crowding {
    /// How many more idle webs each loop admits.
    room: SecondaryMap<Loop, i32>,
    /// The crowded loops through which each web passes idle, outer ones first.
    idle: Groups<Loop>,
    pressure: Vec<i32>,
    uses: SecondaryMap<Loop, (u32, f32)>,
}

impl Crowding {
    pub fn measure(&mut self, problem: &Problem, occupancy: &Occupancy) {
        let (steps, Flow { cfg, loops, frequencies, .. }) = (problem.steps, problem.flow);
        self.room.clear();
        self.uses.clear();
        if !loops.all.is_empty() && !steps.for_size {
            self.find_shortage(problem, occupancy);
        }
        // The start of each crowded loop's header, in order, and how often the loop is entered.
        let entry = |found: Loop| -> (Point, Loop, f32) {
            let header = loops.all[found].header;
            let entries = cfg.predecessors(header).iter().filter(|edge| !cfg.dominates(header, edge.0));
            let frequency = entries.map(|&(source, index)| frequencies.edge(source, index as usize)).sum();
            (steps.block_range(cfg.position(header) as u32).start, found, frequency)
        };
        let crowded: Vec<_> = loops.all.keys().rev().filter(|&found| self.room[found] < 0).map(entry).collect();
        let mut idle = Vec::new();
        for (web, variable) in (0..).zip(&steps.variables).filter(|(_, it)| !crowded.is_empty() && !it.ty.is_float()) {
            let covered = variable.ranges.iter().flat_map(|range| {
                crowded[crowded.partition_point(|entry| entry.0 < range.start)..]
                    .iter()
                    .take_while(|entry| entry.0 < range.end)
            });
            for (index, &(_, passed, entries)) in covered.enumerate() {
                if index == 0 {
                    self.count_uses(problem, web);
                }
                if self.uses[passed].0 != web + 1 || self.uses[passed].1 < IDLE_USES * entries {
                    self.room[passed] += 1;
                    idle.push((web as usize, passed));
                }
            }
        }
        self.idle.refill(steps.variables.len(), idle.iter().copied());
    }

    /// The loops in which a web must not have a register. In the others it takes up room.
    pub fn loops_to_avoid(&mut self, problem: &Problem, web: u32) -> SmallVec<Loop, 2> {
        let (loops, mut avoided) = (&problem.flow.loops, SmallVec::new());
        for &passed in &self.idle[web as usize] {
            if avoided.last().is_some_and(|&outer| loops.contains(outer, loops.all[passed].header)) {
                continue;
            }
            self.room[passed] -= 1;
            if self.room[passed] < 0 {
                avoided.push(passed);
            }
        }
        avoided
    }

    /// Makes each loop's room the number of registers that it lacks at its worst point, negated.
    fn find_shortage(&mut self, problem: &Problem, occupancy: &Occupancy) {
        let (steps, Flow { cfg, loops, frequencies, .. }) = (problem.steps, problem.flow);
        let integers = occupancy.allocatable & Register::class_of(Type::I64);
        self.pressure.clear();
        self.pressure.resize(occupancy.taken.len() + 1, 0);
        for range in
            steps.variables.iter().filter(|variable| !variable.ty.is_float()).flat_map(|variable| &variable.ranges)
        {
            self.pressure[range.start as usize] += 1;
            self.pressure[range.end as usize] -= 1;
        }
        let (mut live, all) = (0, integers.count_ones() as i32);
        for (position, &block) in (0..).zip(&cfg.order) {
            let mut room = 0;
            for point in steps.block_range(position).points() {
                live += self.pressure[point];
                let taken = occupancy.taken[point];
                room = room.min(if taken == 0 { all } else { (integers & !taken).count_ones() as i32 } - live);
            }
            let is_hot =
                |around: &Loop| frequencies.block(block) >= HOT_SHARE * frequencies.block(loops.all[*around].header);
            for around in loops.around(block).take_while(|_| room < 0).filter(is_hot) {
                self.room[around] = self.room[around].min(room);
            }
        }
    }

    /// Notes for each loop how often the web is used in it, under the web's number plus one.
    fn count_uses(&mut self, problem: &Problem, web: u32) {
        for (_, operand) in problem.operands(web) {
            let block = problem.flow.cfg.order[problem.steps.steps[operand.step as usize].block as usize];
            for around in problem.flow.loops.around(block) {
                let (owner, so_far) = self.uses[around];
                self.uses[around] =
                    (web + 1, if owner == web + 1 { so_far } else { 0.0 } + problem.steps.frequency(operand.step));
            }
        }
    }
}
