//! A checked rule: patterns, conditions and the steps that build its replacement.
//!
//! Every node of a pattern is a numbered value; the root is value 0, and each step defines the next number.

use serde::{Deserialize, Serialize};

use super::deferred::Deferred;
use super::diagnostic::Span;
use super::expression::{Expression, TypeOf};
use super::stage::Stage;
use super::syntax::Exception;
use super::types::TypeSet;

#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub doc: String,
    pub stage: Stage,
    pub target: Option<usize>,
    pub file: usize,
    pub span: Span,
    pub origin: Origin,
    /// The rule as it is written, with the names of its families filled in.
    pub text: String,
    /// What the rule calls its values.
    pub names: Deferred<Vec<(String, usize)>>,
    /// The text of each test that `&&` joins into the guard.
    pub(super) clauses: Vec<String>,
    pub exception: Option<Exception>,
    pub pattern: Pattern,
    /// An earlier instruction of the root's block.
    pub sibling: Option<Pattern>,
    /// The ops that the patterns match, counted once for each order of their commutative operands.
    pub(super) size: usize,
    /// The types that each matched value may have.
    pub types: Vec<TypeSet>,
    pub conditions: Vec<Condition>,
    pub guard: Deferred<Option<Expression>>,
    pub steps: Deferred<Vec<Step>>,
    pub replacement: usize,
    pub sibling_replacement: Option<usize>,
    /// The new instructions stand where the sibling stood, and not where the root did.
    pub at_sibling: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    BuiltIn,
    /// Built in, but a loaded file has taken the place of its own.
    Replaced,
    Loaded,
    /// Loaded, and word for word a built-in rule.
    Copied,
}

impl Rule {
    pub fn is_loaded(&self) -> bool {
        matches!(self.origin, Origin::Loaded | Origin::Copied)
    }

    pub fn applies_to(&self, target: usize) -> bool {
        self.target.is_none_or(|own| own == target) && self.origin != Origin::Replaced
    }

    /// The op that the pattern starts with.
    pub fn root(&self) -> usize {
        let Head::Op(op) = self.pattern.head else { unreachable!("a pattern starts with an op") };
        op
    }

    /// The nodes of both patterns, by the number of their value.
    pub fn nodes(&self) -> Vec<&Pattern> {
        [&self.pattern].into_iter().chain(&self.sibling).flat_map(Pattern::nodes).collect()
    }

    pub fn name_of(&self, value: usize) -> Option<&str> {
        self.names.iter().find(|entry| entry.1 == value).map(|entry| entry.0.as_str())
    }

    /// Where a name stands several times, the value at its first place.
    pub fn first_of(&self, value: usize) -> usize {
        let first = self.conditions.iter().find_map(|condition| match *condition {
            Condition::Same(first, again) if again == value => Some(first),
            _ => None,
        });
        first.unwrap_or(value)
    }

    /// The number that the pattern has at this place.
    pub fn literal(&self, value: usize) -> Option<i128> {
        self.conditions.iter().find_map(|condition| match *condition {
            Condition::Equals(literal, number) if literal == value => Some(number),
            _ => None,
        })
    }

    /// Whether a step's type may be that of a matched value.
    pub fn has_type(&self, value: usize, ty: TypeOf) -> bool {
        match ty {
            TypeOf::Fixed(ty) => self.types[value].single() == Some(ty),
            TypeOf::Value(other) => self.types[value] == self.types[other],
        }
    }

    /// The tests of the guard in their order, each with its text.
    pub fn clauses(&self) -> Vec<(&str, &Expression)> {
        let (mut clauses, mut rest) = (Vec::new(), self.guard.as_ref());
        for (index, text) in self.clauses.iter().enumerate().rev() {
            let guard = rest.expect("each `&&` has two sides");
            clauses.push((text.as_str(), if index == 0 { guard } else { &guard.operands[1] }));
            rest = guard.operands.first();
        }
        clauses.reverse();
        clauses
    }
}

impl Pattern {
    /// Parents first, which is the order of their values.
    pub fn nodes(&self) -> Vec<&Pattern> {
        [self].into_iter().chain(self.operands.iter().flat_map(Pattern::nodes)).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    pub value: usize,
    pub head: Head,
    pub operands: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Head {
    Any,
    Constant,
    Op(usize),
}

/// What must hold of the matched values, besides the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Condition {
    Same(usize, usize),
    Equals(usize, i128),
    TypeIn(usize, TypeSet),
    SameType(usize, usize),
    /// The op, which the replacement builds, converts between these types.
    Converts(usize, TypeOf, TypeOf),
    /// Only the pattern uses the value. A folded load and all above it must be so, or the load would run twice.
    SingleUse(usize),
    /// A sibling that is replaced stands in the root's block.
    SameBlock(usize),
    /// Nothing between the sibling and the root reads or writes memory.
    NoAccessSince(usize),
    /// The root sees memory as this instruction does.
    MemoryUnchanged(usize),
    /// The operand is not a load that was folded into its instruction, so the replacement may use it anywhere.
    NotFolded(usize),
}

#[derive(Serialize, Deserialize)]
pub enum Step {
    Constant(Expression),
    Build { op: usize, ty: TypeOf, operands: Vec<usize> },
    Result { of: usize, index: usize, ty: TypeOf },
}
