//! Which values can be computed again instead of being stored.
//!
//! That is an instruction that a rule names, and that has no effect and reads no register, or only one whose value has
//! a recipe too. So a frame address, a constant made in pieces and a cell behind its anchor all qualify, through any
//! chain of such steps. The chain runs in the result's own register, and starts at the last link that is in a register
//! already.

use super::{Need, Operand, Variable};
use crate::ir::{Function, Op, Role, Traits, Type, Value};

const LONGEST_CHAIN: u8 = 5;
/// An offset up to this can be added to that of any place.
const SMALL_OFFSET: i64 = 1 << 24;

#[derive(Clone, Copy)]
pub struct Recipe {
    pub instruction: Value,
    /// The variable that it reads.
    pub source: Option<u32>,
    /// Whether its own address can take the source's place, so that the chain is one instruction.
    pub folds_source: bool,
    length: u8,
}

impl Recipe {
    /// `operands` are those of the instruction's step.
    #[inline]
    pub fn find(
        function: &Function,
        instruction: Value,
        operands: &[Operand],
        variables: &[Variable],
    ) -> Option<Recipe> {
        let op = function[instruction].op;
        let (source, folds_source, length) = match *operands {
            [Operand { need: Need::Result, .. }] => (None, false, 1),
            [read, Operand { need: Need::Result, variable: result, .. }] if !read.is_result() => {
                let (source, result) = (&variables[read.variable as usize], &variables[result as usize]);
                let length = source.recompute?.length + 1;
                if length > LONGEST_CHAIN
                    || source.ty.is_float() != result.ty.is_float()
                    || matches!(read.need, Need::Fixed(_))
                {
                    return None;
                }
                (Some(read.variable), matches!(read.need, Need::Optional { .. }), length)
            }
            _ => return None,
        };
        let is_pure = !op.has(Traits::WRITES | Traits::TRAPS | Traits::CLOBBERS_FLAGS)
            && op.info().clobbers == 0
            && (op.has(Traits::CELL) || !op.has(Traits::READS));
        let is_plain = |&operand: &Value| {
            let node = &function[operand];
            node.ty != Type::Condition && (node.op.info().kind != crate::ir::Kind::Form || !node.op.has(Traits::READS))
        };
        (is_pure && function.operands(instruction).iter().all(is_plain)).then_some(Recipe {
            instruction,
            source,
            folds_source,
            length,
        })
    }

    /// Whether the instruction has this trait, and its operand can be written with no register.
    pub fn folds_as(self, function: &Function, kind: Traits) -> bool {
        let node = &function[self.instruction];
        node.op.has(kind) && node.ty == Type::I64 && (self.source.is_none() || self.folds_source)
    }
}

/// Whether an addressing mode is just a register and a small offset.
pub fn can_take_any_base(function: &Function, form: Value) -> bool {
    match (function[form].op.info().operands(), function.operands(form)) {
        ([base, _], &[_, offset]) if (base.name, base.role) == ("base", Role::Value) => {
            function[offset].op == Op::Const && (function[offset].payload as i64).unsigned_abs() < SMALL_OFFSET as u64
        }
        _ => false,
    }
}
