//! Register allocation.
//!
//! It needs a selected function, and gives code on physical registers with the spill slots added to the frame.
//!
//! 1. `steps` lists the instructions in reverse postorder with what each operand needs. Each has three program points:
//!    the gap before it, where its operands are read, and where its results are written.
//! 2. `liveness` gives each variable its ranges of points.
//! 3. `webs` joins the variables that a block parameter or a two-address instruction links, hottest first, where their
//!    `ranges` do not overlap.
//! 4. `assign` takes the webs by the density of their uses. `occupancy` has a mask of registers for each point, so one
//!    pass over a web's ranges finds all registers that are free for the whole of it. Nothing is ever evicted: a point
//!    counts as full once it has only as many registers left as its own operands still need. `crowding`
//!    keeps values that only pass through a busy loop from taking the registers that the loop needs.
//! 5. A web that gets no register whole goes to `split`. That cuts it at blocks and uses, keeps in memory the parts
//!    where a register would not pay, and joins the rest across the hottest links while they have a register in common.
//!    Stores go after the definitions or at the borders, whichever runs less often. A constant or an address is
//!    computed again instead of being stored.
//! 6. `slots` lets webs share their places in the frame.
//! 7. `output` writes the instructions with their moves, which `moves` puts in order, and `copies` drops those
//!    that turn out to be needless. `renaming` gives the busiest saved registers the shortest names.
//!
//! At `-O0`, only values that stay within a block get registers, in their order, and `spill` serves the others.
//!
//! The cost is the total length of the live ranges. In a huge function, budgets bound the walks of `liveness` and of
//! `split`, and what they do not reach stays in memory. `checker` proves the result right by other means.

mod assign;
pub mod checker;
mod copies;
mod crowding;
mod early;
mod liveness;
mod moves;
mod occupancy;
mod output;
mod placement;
mod ranges;
mod renaming;
mod slots;
mod spill;
mod split;
mod steps;
mod webs;

use cranelift_entity::EntitySet;

use crate::analysis::Flow;
use crate::ir::{Function, Properties, Register, Type, Value};
use crate::machine::{Code, Description};

/// The buffers of a longer function are given back, for the later passes to use.
const MOST_KEPT_STEPS: usize = 1 << 16;

/// Holds the buffers of each phase from one function to the next.
#[derive(Default)]
pub struct Allocator {
    steps: steps::Steps,
    liveness: liveness::Liveness,
    webs: webs::Webs,
    assignment: assign::Assignment,
    copies: copies::Copies,
}

impl Allocator {
    /// One that spends little effort: a value that leaves its block lives in the frame.
    pub fn quick() -> Allocator {
        let mut allocator = Allocator::default();
        allocator.steps.is_quick = true;
        allocator
    }

    /// The instructions in `recomputed` may be repeated in place of a spill.
    pub fn allocate(
        &mut self,
        function: &mut Function,
        flow: &Flow,
        description: &Description,
        recomputed: EntitySet<Value>,
    ) -> Result<Code, String> {
        self.steps.recomputed = recomputed;
        self.steps.collect(function, flow, description)?;
        self.liveness.compute(&mut self.steps);
        self.webs.coalesce(&mut self.steps, function.properties);
        self.assignment.assign(&placement::Problem { steps: &self.steps, webs: &self.webs, flow, description });
        let is_long = self.steps.steps.len() > MOST_KEPT_STEPS;
        if is_long {
            (self.liveness, self.webs) = Default::default();
            self.assignment.placement.occupancy.keep_only_taken();
        }
        let first_spill_slot = function.slots.len();
        slots::share(function, &self.steps, &mut self.assignment.placement);
        let code =
            output::write(function, flow, description, &self.steps, &self.assignment.placement, first_spill_slot);
        if is_long {
            *self = if self.steps.is_quick { Allocator::quick() } else { Allocator::default() };
        }
        Ok(code)
    }

    /// Improves allocated code where that shows only once all registers are known.
    pub fn tidy(&mut self, code: &mut Code, properties: Properties, description: &Description) {
        if self.steps.is_quick {
            return;
        }
        if !properties.contains(Properties::CALLS_SETJMP) {
            self.copies.remove(code, description);
        }
        renaming::shorten(code, description);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Register(Register),
    /// By the number of its web at first, and of its slot once slots are shared.
    Stack(u32),
    /// Nowhere: this variable has a recipe.
    Recomputed(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Move {
    from: Location,
    to: Location,
    ty: Type,
}

/// The gap before step `n` is point `3n`. Its operands are read at the next, and its results written at the one after.
type Point = u32;

const fn gap(step: u32) -> Point {
    3 * step
}

const fn reading(step: u32) -> Point {
    3 * step + 1
}

const fn writing(step: u32) -> Point {
    3 * step + 2
}

#[derive(Clone, Copy, Debug)]
struct Range {
    start: Point,
    end: Point,
}

impl Range {
    fn points(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}
