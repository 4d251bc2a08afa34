//! The allocator's view of a function: steps in a line, and what each operand needs.

mod collect;
mod recipe;

use cranelift_entity::EntityRef;
pub use recipe::Recipe;
use smallvec::SmallVec;

use super::{Point, Range, gap, reading, writing};
use crate::analysis::Groups;
use crate::ir::{Function, Register, Traits, Type, Value};

#[derive(Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub operands: Vec<Operand>,
    pub variables: Vec<Variable>,
    /// By position in the order of blocks, with one more at the end.
    pub blocks: Vec<BlockSteps>,
    pub arguments: Vec<Argument>,
    /// The variables that a two-address step would like to be the same, with the step: the result, then the operand.
    pub ties: Vec<(u32, u32, u32)>,
    /// The frequency of each edge, in the order of their blocks.
    pub edge_frequencies: Vec<f32>,
    edge_targets: Vec<u32>,
    /// By position: the position of the source and the number of each edge into a block.
    pub predecessors: Groups<(u32, u32)>,
    /// The registers that some step takes for itself.
    pub named_registers: u64,
    /// The registers that the function keeps for other purposes.
    pub withheld: u64,
    pub for_size: bool,
    /// Only what stays within a block gets a register, and no web is split.
    pub is_quick: bool,
    /// About how many epilogues there will be.
    pub exits: u32,
    /// The instructions that may get a recipe.
    pub recomputed: cranelift_entity::EntitySet<Value>,
    variable_of: Vec<u32>,
    /// The instruction that wrote the flags last.
    flags: Option<Value>,
    flags_at_exit: Vec<Option<Value>>,
}

pub struct Step {
    /// `None` for a step that takes over what is in registers as its block starts: parameters, or an arrival.
    pub instruction: Option<Value>,
    pub block: u32,
    pub first_operand: u32,
    /// The registers that the step takes for itself where it reads, and where it writes.
    pub reserved: [u64; 2],
}

#[derive(Clone, Copy)]
pub struct BlockSteps {
    pub first_step: u32,
    pub first_edge: u32,
    pub frequency: f32,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub variable: u32,
    pub step: u32,
    pub need: Need,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// `late` if the step writes its result before it has read this operand.
    Register {
        late: bool,
    },
    RegisterOrStack {
        late: bool,
    },
    /// The operand can be computed again, and the step does that in passing if it is in no register.
    Optional {
        late: bool,
    },
    /// Copied to this register just before the step.
    Fixed(Register),
    Result,
    /// Copied from this register just after the step.
    FixedResult(Register),
}

impl Operand {
    /// The points at which the operand's variable must be live for its sake.
    #[inline]
    pub fn range(self) -> Range {
        let (start, length) = match self.need {
            Need::Register { late } | Need::RegisterOrStack { late } | Need::Optional { late } => {
                (reading(self.step), 1 + u32::from(late))
            }
            Need::Fixed(_) => (gap(self.step), 1),
            Need::Result => (writing(self.step), 1),
            Need::FixedResult(_) => (gap(self.step + 1), 1),
        };
        Range { start, end: start + length }
    }

    pub fn is_result(self) -> bool {
        matches!(self.need, Need::Result | Need::FixedResult(_))
    }
}

/// A value that an edge passes to a block parameter.
#[derive(Clone, Copy)]
pub struct Argument {
    pub edge: u32,
    pub source_block: u32,
    pub from: u32,
    pub to: u32,
}

pub struct Variable {
    /// The type that holds every view of the value.
    pub ty: Type,
    pub block: u32,
    pub definition: Point,
    pub recompute: Option<Recipe>,
    /// The bytes that a register gains, for a base that placement has made.
    pub gain: u32,
    /// It is always in a slot of its own, or computed again, and so has no ranges.
    pub is_in_memory: bool,
    pub ranges: SmallVec<Range, 2>,
}

impl Variable {
    /// A copy of a constant is no cheaper than the constant, unless placement has found that it is.
    #[inline]
    pub fn is_kept(&self) -> bool {
        self.recompute.is_none() || self.gain > 0
    }

    #[inline]
    pub fn is_live_at(&self, point: Point) -> bool {
        self.ranges.get(self.ranges.partition_point(|range| range.end <= point)).is_some_and(|it| it.start <= point)
    }
}

impl Steps {
    /// The number of each edge out of a block, with the position of its target.
    #[inline]
    pub fn successors(&self, position: u32) -> impl ExactSizeIterator<Item = (u32, u32)> + Clone {
        let [first, end] = [position, position + 1].map(|it| self.blocks[it as usize].first_edge);
        (first..end).zip(self.edge_targets[first as usize..end as usize].iter().copied())
    }

    /// How many edges enter or leave a block.
    pub fn edge_count(&self, position: u32) -> usize {
        self.predecessors[position as usize].len() + self.successors(position).len()
    }

    #[inline]
    pub fn block_range(&self, position: u32) -> Range {
        Range {
            start: gap(self.blocks[position as usize].first_step),
            end: gap(self.blocks[position as usize + 1].first_step),
        }
    }

    #[inline]
    pub fn frequency(&self, step: u32) -> f32 {
        self.blocks[self.steps[step as usize].block as usize].frequency
    }

    /// Whether the operand does not keep its variable alive.
    #[inline]
    pub fn is_recomputed(&self, operand: Operand) -> bool {
        matches!(operand.need, Need::Fixed(_) | Need::Optional { .. })
            && !self.variables[operand.variable as usize].is_kept()
    }

    /// The variable behind any views, which must have been read before.
    pub fn variable_of(&self, function: &Function, value: Value) -> u32 {
        self.variable_of[function.without_views(value).index()]
    }

    /// Whether a call can go through memory in place of this value.
    pub fn is_content(&self, function: &Function, variable: u32) -> bool {
        self.variables[variable as usize].recompute.is_some_and(|recipe| recipe.folds_as(function, Traits::IS_CONTENT))
    }
}
