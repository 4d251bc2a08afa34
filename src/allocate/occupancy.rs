//! Which registers are free at each point.
//!
//! An operand that must be in a register is *pending* until its web has been placed. A point is *full* when its free
//! registers are only just enough for its pending operands, and then no other web may pass it in a register. So every
//! operand finds a register in the end, and nothing has to be evicted.

use super::steps::{Need, Operand, Step, Steps};
use super::{Point, Range, reading, writing};
use crate::ir::{Register, Type};

/// Long ranges are searched by chunks of this many points, and the longest by chunks of this many chunks.
const CHUNK: usize = 32;

#[derive(Default)]
pub struct Occupancy {
    pub taken: Vec<u64>,
    /// Those that are taken, and all of a class in which the point is full.
    blocked: Vec<u64>,
    /// For each chunk of points: those that are blocked at any of them.
    summaries: Vec<u64>,
    /// The same for each chunk of summaries.
    overviews: Vec<u64>,
    /// Those that a web which is not placed yet would like.
    wanted: Vec<u64>,
    pending: Vec<Pending>,
    pub allocatable: u64,
}

/// For the integer and the float class.
#[derive(Clone, Copy, Default)]
struct Pending {
    reads: [u8; 2],
    writes: [u8; 2],
    /// Some operand needs the same register where the step reads and where it writes.
    joint: bool,
}

impl Occupancy {
    pub fn reset(&mut self, steps: &Steps, allocatable: u64) {
        self.allocatable = allocatable;
        self.taken.clear();
        // What arrives in a register must outlast the moves of the edge, too.
        let arriving = |step: &Step| if step.instruction.is_none() { step.reserved[0] } else { 0 };
        self.taken.extend(steps.steps.iter().flat_map(|step| [arriving(step), step.reserved[0], step.reserved[1]]));
        self.blocked.clone_from(&self.taken);
        self.summaries.clear();
        self.summaries.extend(self.blocked.chunks(CHUNK).map(union));
        self.overviews.clear();
        self.overviews.extend(self.summaries.chunks(CHUNK).map(union));
        self.wanted.clear();
        self.wanted.resize(self.taken.len(), 0);
        self.pending.clear();
        self.pending.resize(steps.steps.len(), Pending::default());
        for &operand in &steps.operands {
            self.count(operand, steps.variables[operand.variable as usize].ty, 1);
        }
    }

    /// Ends the claim of an operand whose web is about to be placed.
    #[inline]
    pub fn release(&mut self, operand: Operand, ty: Type) {
        let class = Register::class_of(ty);
        let is_full = |this: &Self, point: Point| this.blocked[point as usize] & class == class;
        if self.count(operand, ty, -1) && (is_full(self, reading(operand.step)) || is_full(self, writing(operand.step)))
        {
            self.refresh(operand.step, ty);
        }
    }

    #[inline]
    fn count(&mut self, operand: Operand, ty: Type, change: i8) -> bool {
        let pending = &mut self.pending[operand.step as usize];
        let counts = match operand.need {
            Need::Register { .. } => &mut pending.reads,
            Need::Result => &mut pending.writes,
            _ => return false,
        };
        counts[usize::from(ty.is_float())] = counts[usize::from(ty.is_float())].wrapping_add_signed(change);
        pending.joint |= operand.need == Need::Register { late: true };
        true
    }

    #[inline]
    fn refresh(&mut self, step: u32, ty: Type) {
        let (pending, class, points) =
            (self.pending[step as usize], Register::class_of(ty), [reading(step) as usize, writing(step) as usize]);
        let (mut taken, mut needed) = (
            points.map(|point| self.taken[point]),
            [pending.reads, pending.writes].map(|it| it[usize::from(ty.is_float())]),
        );
        if pending.joint {
            (taken, needed) = ([taken[0] | taken[1]; 2], [needed[0] + needed[1]; 2]);
        }
        for side in 0..2 {
            let is_full =
                needed[side] > 0 && (self.allocatable & class & !taken[side]).count_ones() <= needed[side].into();
            let blocked = &mut self.blocked[points[side]];
            let new = *blocked & !class | self.taken[points[side]] | if is_full { class } else { 0 };
            if std::mem::replace(blocked, new) != new {
                let chunk = points[side] / CHUNK;
                let summary = union_of_chunk(&self.blocked, chunk);
                if std::mem::replace(&mut self.summaries[chunk], summary) != summary {
                    self.overviews[chunk / CHUNK] = union_of_chunk(&self.summaries, chunk / CHUNK);
                }
            }
        }
    }

    /// Those of the candidates that a web may have for the whole range.
    #[inline]
    pub fn free(&self, range: Range, candidates: u64) -> u64 {
        let points = range.points();
        if points.len() < 2 * CHUNK {
            return candidates & !union(&self.blocked[points]);
        }
        without_any_in(&[&self.blocked, &self.summaries, &self.overviews], points, candidates)
    }

    pub fn wanted(&self, range: Range) -> u64 {
        union(&self.wanted[range.points()])
    }

    pub fn want(&mut self, range: Range, register: Register) {
        self.wanted[range.points()].iter_mut().for_each(|wanted| *wanted |= register.bit());
    }

    #[inline]
    pub fn take(&mut self, range: Range, register: Register, ty: Type) {
        for (taken, blocked) in self.taken[range.points()].iter_mut().zip(&mut self.blocked[range.points()]) {
            *taken |= register.bit();
            *blocked |= register.bit();
        }
        let chunks = range.start as usize / CHUNK..(range.end as usize).div_ceil(CHUNK);
        let overviews = &mut self.overviews[chunks.start / CHUNK..chunks.end.div_ceil(CHUNK)];
        overviews.iter_mut().for_each(|overview| *overview |= register.bit());
        self.summaries[chunks].iter_mut().for_each(|summary| *summary |= register.bit());
        let (class, usable) = (usize::from(ty.is_float()), self.allocatable & Register::class_of(ty));
        // Nearly always a few registers are needed and more are free, which takes no count to see.
        let is_tight = |(pending, &[_, read, written]): (&Pending, &[u64; 3])| {
            let (needed, free) = (pending.reads[class] + pending.writes[class], usable & !(read | written));
            (needed != 0) & ((needed > 3) | ((0..3).fold(free, |rest, _| rest & rest.wrapping_sub(1)) == 0))
        };
        let (mut step, end) = (range.start as usize / 3, (range.end as usize + 1) / 3);
        while let Some(skipped) =
            self.pending[step..end].iter().zip(&self.taken.as_chunks().0[step..end]).position(is_tight)
        {
            self.refresh((step + skipped) as u32, ty);
            step += skipped + 1;
        }
    }

    /// Frees what only the placing of webs needs.
    pub fn keep_only_taken(&mut self) {
        (self.blocked, self.wanted, self.pending) = Default::default();
    }

    /// The registers that hold nothing on either side of some moves.
    pub fn idle(&self, before: Point, after: Point) -> u64 {
        self.allocatable & !(self.taken[before as usize] | self.taken[after as usize])
    }
}

/// Each level has one set for each chunk of the level before it. The coarse middle goes first, as it rules out most.
fn without_any_in(levels: &[&[u64]], range: std::ops::Range<usize>, candidates: u64) -> u64 {
    if levels.len() == 1 || range.len() < 2 * CHUNK {
        return candidates & !union(&levels[0][range]);
    }
    let (first, end) = (range.start.div_ceil(CHUNK), range.end / CHUNK);
    match without_any_in(&levels[1..], first..end, candidates) {
        0 => 0,
        free => free & !union(&levels[0][range.start..first * CHUNK]) & !union(&levels[0][end * CHUNK..range.end]),
    }
}

fn union_of_chunk(sets: &[u64], chunk: usize) -> u64 {
    sets[chunk * CHUNK..].chunks(CHUNK).next().map_or(0, union)
}

#[inline]
fn union(sets: &[u64]) -> u64 {
    sets.iter().fold(0, |all, set| all | set)
}
