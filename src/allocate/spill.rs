//! Serves the operands of a web that is in no register, by borrowing one for each step.

use super::Location;
use super::placement::{Hints, Placement, Problem, Site};
use super::steps::{Need, Operand};
use crate::ir::{Register, Type};

/// Keeps a web out of the registers throughout.
pub fn spill(problem: &Problem, placement: &mut Placement, web: u32) {
    let (home, ty, mut loads) = (problem.home(web), problem.steps.variables[web as usize].ty, Loads::default());
    let has_slot = matches!(home, Location::Stack(_));
    for (index, operand) in problem.operands(web) {
        let location = match operand.need {
            Need::Register { .. } => loads.for_operand(problem, placement, operand, home, ty),
            Need::Result if has_slot => store_result(problem, placement, operand, home, web),
            _ => home,
        };
        placement.settle(problem.steps, index, location, ty);
    }
    placement.spilled.extend(has_slot.then_some(web));
    placement.pieces.push((0, home));
}

/// The last operand that was loaded, whose register serves its like in the same step.
#[derive(Default)]
pub struct Loads(Option<(u32, Need, Location)>);

impl Loads {
    /// `before` is where the value is just before the step.
    pub fn for_operand(
        &mut self,
        problem: &Problem,
        placement: &mut Placement,
        operand: Operand,
        before: Location,
        ty: Type,
    ) -> Location {
        if let Some((.., shared)) = self.0.filter(|&(step, need, _)| (step, need) == (operand.step, operand.need)) {
            return shared;
        }
        let location = borrow_register(problem, placement, operand, before, ty);
        placement.add_move(problem.steps, Site::Before(operand.step), before, location, ty);
        self.0 = Some((operand.step, operand.need, location));
        location
    }
}

/// `after` is where the value is wanted next.
pub fn store_result(
    problem: &Problem,
    placement: &mut Placement,
    operand: Operand,
    after: Location,
    web: u32,
) -> Location {
    let ty = problem.steps.variables[web as usize].ty;
    let location = borrow_register(problem, placement, operand, after, ty);
    placement.add_move(problem.steps, Site::After(operand.step), location, problem.home(web), ty);
    location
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
    let hints = if let Location::Register(register) = preferred { [(register, 1.0)].into() } else { Hints::new() };
    let register = placement.choose(problem.description, free, &hints, || occupancy.wanted(range));
    placement.take(range, register, ty);
    Location::Register(register)
}
