//! Runs one op by its declared meaning. The constant folder and the interpreter both stand on this.

use super::{Kind, Op, Traits, Type};
use crate::dsl::declaration::MAX_OPERANDS;
pub use crate::dsl::primitive::Effect;

pub type Results = [u128; 2];

/// Takes the types of the operands and then of the results, and the bits of the operands.
pub type Meaning = fn(&[Type], &[u128], &mut dyn Machine) -> Result<Results, Stop>;

/// Why an op gave no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Trap,
    #[cfg(feature = "cli")]
    Fault(String),
}

/// The world around an op.
pub trait Machine {
    /// `ty` is the type of the value that is read or written.
    fn effect(&mut self, effect: Effect, ty: Type, operands: [u128; 3]) -> Result<u128, Stop>;
}

pub use generated::{allows, meaning_of};

#[allow(unused, clippy::all, reason = "generated")]
mod generated {
    use super::*;
    use crate::dsl::primitive::{applied, fused_multiply_add, join_lanes};

    include!(concat!(env!("OUT_DIR"), "/meanings.rs"));
}

/// The result of a generic op on constants, unless it traps or has an effect.
#[inline(never)]
pub fn fold(op: Op, ty: Type, operands: impl Iterator<Item = (Type, u128)>) -> Option<u128> {
    // The wrappers of selection have the meaning of their operand, but must reach their rules.
    let is_wrapper = ty.carrier() != ty || op.has(Traits::WAITS) || op == Op::Callee;
    if op.info().kind != Kind::Generic || op.has_effect() || is_wrapper || ty == Type::I128 {
        return None;
    }
    let meaning = meaning_of(op)?;
    let (mut types, mut bits) = ([ty; MAX_OPERANDS + 1], [0; MAX_OPERANDS]);
    for (index, operand) in operands.enumerate() {
        (types[index], bits[index]) = operand;
    }
    Some(meaning(&types, &bits, &mut Folder).ok()?[0])
}

struct Folder;

impl Machine for Folder {
    fn effect(&mut self, effect: Effect, _: Type, _: [u128; 3]) -> Result<u128, Stop> {
        if effect == Effect::Unspecified { Ok(0) } else { Err(Stop::Trap) }
    }
}
