//! A checked rule: patterns, conditions and the steps that build its replacement.
//!
//! Every node of a pattern is a numbered value; the root is value 0, and each step defines the next number.

use super::diagnostic::Span;
use super::expression::{Expression, TypeOf};
use super::types::TypeSet;

/// When a rule applies, in the order of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Expand,
    Prepare,
    Saturate,
    Select,
    Hoist,
    Peephole,
    Finish,
}

impl Stage {
    pub const ALL: [Stage; 7] =
        [Stage::Expand, Stage::Prepare, Stage::Saturate, Stage::Select, Stage::Hoist, Stage::Peephole, Stage::Finish];

    pub fn name(self) -> &'static str {
        ["expand", "prepare", "saturation", "select", "hoist", "peephole", "finish"][self as usize]
    }
}

pub struct Rule {
    pub name: String,
    pub doc: String,
    pub stage: Stage,
    pub target: Option<usize>,
    pub file: usize,
    pub span: Span,
    pub pattern: Pattern,
    /// An earlier instruction of the root's block.
    pub sibling: Option<Pattern>,
    /// The types that each matched value may have.
    pub types: Vec<TypeSet>,
    pub conditions: Vec<Condition>,
    pub guard: Option<Expression>,
    pub steps: Vec<Step>,
    pub replacement: usize,
    pub sibling_replacement: Option<usize>,
    /// The new instructions stand where the sibling stood, and not where the root did.
    pub at_sibling: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub value: usize,
    pub head: Head,
    pub operands: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Any,
    Constant,
    Op(usize),
}

/// What must hold of the matched values, besides the guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Same(usize, usize),
    Equals(usize, i128),
    TypeIn(usize, TypeSet),
    SameType(usize, usize),
    /// The op, which the replacement builds, converts between these types.
    Converts(usize, TypeOf, TypeOf),
    /// Only the pattern uses the value. A folded load and all above it must be so, or the load would run twice.
    SingleUse(usize),
    /// Nothing between the sibling and the root reads or writes memory.
    NoAccessSince(usize),
    /// The root sees memory as this instruction does.
    MemoryUnchanged(usize),
    /// The operand is not a load that was folded into its instruction, so the replacement may use it anywhere.
    NotFolded(usize),
}

pub enum Step {
    Constant(Expression),
    Build { op: usize, ty: TypeOf, operands: Vec<usize> },
    Result { of: usize, index: usize, ty: TypeOf },
}
