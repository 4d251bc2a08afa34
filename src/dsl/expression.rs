//! Typed expressions over bit patterns: the meanings of ops, guards and computed constants.

use serde::{Deserialize, Serialize};

use super::fact::Fact;
use super::primitive::{Effect, Primitive};
use super::types::Type;

/// A type that is known once a rule has matched, or once an op has operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TypeOf {
    Fixed(Type),
    Value(usize),
}

impl TypeOf {
    pub fn resolve(self, of_value: impl FnOnce(usize) -> Type) -> Type {
        match self {
            TypeOf::Fixed(ty) => ty,
            TypeOf::Value(value) => of_value(value),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expression<T = TypeOf> {
    pub operation: Operation,
    pub operands: Vec<Expression<T>>,
    pub ty: T,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operation {
    Number(i128),
    /// The bits of a matched constant, or of an op's operand.
    Value(usize),
    /// The width of the one operand's type; the operand is not evaluated.
    Width,
    /// The second operand if the first holds, else the third.
    Choose,
    /// Fills the result with the one operand's values for `Index` 0, 1 and so on, lowest first. It has no effects.
    Lanes,
    /// The number of the lane that the innermost `Lanes` is computing.
    Index,
    /// The product of the first two operands plus the third, as floats, rounded once.
    FusedMultiplyAdd,
    Primitive(Primitive),
    Effect(Effect),
    Fact(Fact, Vec<usize>),
}

impl<T> Expression<T> {
    /// The number, if that is all there is to it.
    pub fn number(&self) -> Option<i128> {
        if let Operation::Number(number) = self.operation { Some(number) } else { None }
    }

    /// Whether it asks for such a fact.
    pub fn asks(&self, wanted: impl Fn(Fact) -> bool) -> bool {
        self.contains(&|operation| matches!(operation, Operation::Fact(fact, _) if wanted(*fact)))
    }

    pub fn contains(&self, wanted: &impl Fn(&Operation) -> bool) -> bool {
        wanted(&self.operation) || self.operands.iter().any(|operand| operand.contains(wanted))
    }
}
