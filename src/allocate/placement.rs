//! What the phases of assignment share: the problem that they read, and the decisions that they add to.

use smallvec::SmallVec;

use super::occupancy::Occupancy;
use super::steps::{Need, Operand, Steps};
use super::webs::Webs;
use super::{Location, Move, Point, Range};
use crate::analysis::Flow;
use crate::ir::{Register, Type};
use crate::machine::Description;

pub struct Problem<'a> {
    pub steps: &'a Steps,
    pub webs: &'a Webs,
    pub flow: &'a Flow,
    pub description: &'a Description,
}

impl Problem<'_> {
    /// A web's operands, each with its index.
    pub fn operands(&self, web: u32) -> impl Iterator<Item = (usize, Operand)> + Clone {
        self.webs.operands[web as usize].iter().map(|&index| (index as usize, self.steps.operands[index as usize]))
    }

    /// Where a web's value is when it is in no register.
    pub fn home(&self, web: u32) -> Location {
        self.steps.variables[web as usize].recompute.map_or(Location::Stack(web), |_| Location::Recomputed(web))
    }
}

/// Registers that would spare a copy, each with how often the copy runs.
pub type Hints = SmallVec<(Register, f32), 8>;

pub fn add_hint(hints: &mut Hints, register: Register, frequency: f32) {
    match hints.iter_mut().find(|hint| hint.0 == register) {
        Some(hint) => hint.1 += frequency,
        None => hints.push((register, frequency)),
    }
}

/// Where a list of parallel moves stands.
#[derive(Clone, Copy)]
pub enum Site {
    Before(u32),
    After(u32),
    Edge(u32),
}

impl Site {
    pub fn index(self, steps: &Steps) -> usize {
        match self {
            Site::Before(step) => 2 * step as usize,
            Site::After(step) => 2 * step as usize + 1,
            Site::Edge(edge) => 2 * steps.steps.len() + edge as usize,
        }
    }
}

/// What has been decided so far.
#[derive(Default)]
pub struct Placement {
    pub occupancy: Occupancy,
    /// Where each operand is at its step.
    pub operands: Vec<Location>,
    /// Each with the index of its site.
    pub moves: Vec<(usize, Move)>,
    /// From which point on a web is where. Each web's pieces are together and in order.
    pub pieces: Vec<(Point, Location)>,
    pub pieces_of: Vec<std::ops::Range<u32>>,
    pub spilled: Vec<u32>,
    pub used_registers: u64,
}

impl Placement {
    /// `None` until the web is placed.
    pub fn location(&self, web: u32, point: Point) -> Option<Location> {
        let range = &self.pieces_of[web as usize];
        let pieces = &self.pieces[range.start as usize..range.end as usize];
        pieces.get(pieces.partition_point(|piece| piece.0 <= point).saturating_sub(1)).map(|piece| piece.1)
    }

    /// The registers that a web may have. What can be computed again takes a callee-saved one only for a gain.
    pub fn registers_for(&self, problem: &Problem, web: u32) -> u64 {
        let (variable, description) = (&problem.steps.variables[web as usize], problem.description);
        let excluded = match variable.gain {
            _ if variable.recompute.is_none() => 0,
            0 => description.callee_saved,
            gain if gain.saturating_mul(2) >= u32::from(description.save_bytes) * (1 + problem.steps.exits) => 0,
            _ => self.dear_registers(description, variable.ty),
        };
        self.occupancy.allocatable & description.registers_for(variable.ty) & !excluded
    }

    /// The registers that would lengthen the prologue.
    pub fn dear_registers(&self, description: &Description, ty: Type) -> u64 {
        let saved = self.used_registers & description.callee_saved & Register::class_of(ty);
        let alone = u32::from(ty.is_float() || self.occupancy.allocatable & description.frame_pointer.bit() == 0);
        let has_partner = description.saves_in_pairs && saved.count_ones() % 2 == alone;
        if has_partner { 0 } else { description.callee_saved & !saved }
    }

    /// The register that a web is in at both points.
    pub fn register_at(&self, steps: &Steps, web: u32, points: [Point; 2]) -> Option<Register> {
        let is_live = |point| steps.variables[web as usize].is_live_at(point);
        let [before, after] = points.map(|point| self.location(web, point).filter(|_| is_live(point)));
        if let (Some(Location::Register(register)), true) = (before, before == after) { Some(register) } else { None }
    }

    pub fn add_move(&mut self, steps: &Steps, site: Site, from: Location, to: Location, ty: Type) {
        if from != to && !matches!(to, Location::Recomputed(_)) {
            self.moves.push((site.index(steps), Move { from, to, ty }));
        }
    }

    pub fn take(&mut self, range: Range, register: Register, ty: Type) {
        self.occupancy.take(range, register, ty);
        self.used_registers |= register.bit();
    }

    /// Notes where an operand's web is, and copies it if the step wants a fixed register.
    #[inline]
    pub fn settle(&mut self, steps: &Steps, index: usize, location: Location, ty: Type) {
        let operand = steps.operands[index];
        self.operands[index] = location;
        match operand.need {
            Need::Fixed(fixed) => {
                self.add_move(steps, Site::Before(operand.step), location, Location::Register(fixed), ty)
            }
            Need::FixedResult(fixed) => {
                self.add_move(steps, Site::After(operand.step), Location::Register(fixed), location, ty)
            }
            _ => {}
        }
    }

    /// The best of the free registers: a hinted one, or else the first that no other web wants.
    pub fn choose(
        &self,
        description: &Description,
        free: u64,
        hints: &Hints,
        wanted: impl FnOnce() -> u64,
    ) -> Register {
        let hinted =
            hints.iter().filter(|hint| free & hint.0.bit() != 0).max_by(|left, right| left.1.total_cmp(&right.1));
        hinted.map(|hint| hint.0).unwrap_or_else(|| {
            let unpaid = description.callee_saved & !self.used_registers;
            let best =
                [free & !unpaid & !wanted(), free & !unpaid, free].into_iter().find(|&set| set != 0).unwrap_or(free);
            *description
                .allocation_order
                .iter()
                .find(|register| best & register.bit() != 0)
                .expect("some register is free")
        })
    }
}
