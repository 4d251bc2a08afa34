//! What the engines require of a rule, whatever its author wrote: no load runs twice or past a store, and no value is
//! used before it exists.

use super::scope::Draft;
use super::{Checker, DraftStep};
use crate::dsl::declaration::{Kind, Traits};
use crate::dsl::diagnostic::{Result, Span, fail};
use crate::dsl::expression::Operation;
use crate::dsl::fact::Fact;
use crate::dsl::primitive::Primitive;
use crate::dsl::rule::{Condition, Head, Pattern};
use crate::dsl::stage::Stage;
use crate::dsl::types::Type;

impl Checker<'_> {
    pub(super) fn protect_loads(&mut self, pattern: &Pattern, above: &mut Vec<usize>) {
        above.push(pattern.value);
        let reads = matches!(pattern.head, Head::Op(op) if self.scope.program.ops[op].traits.contains(Traits::READS));
        let is_named = |operand: &Pattern| self.scope.names.values().any(|&value| value == operand.value);
        let may_move = pattern.operands.iter().any(|operand| operand.head != Head::Any || is_named(operand));
        if reads && may_move && above.len() > 1 && self.stage != Stage::Saturate {
            self.conditions.extend(above[1..].iter().map(|&value| Condition::SingleUse(value)));
            if !self.has_trait(pattern.value, Traits::CELL) {
                self.conditions.push(Condition::MemoryUnchanged(pattern.value));
            }
        }
        pattern.operands.iter().for_each(|operand| self.protect_loads(operand, above));
        above.pop();
    }

    /// An operand that may be in memory can stay there only if it goes from the root to one such operand.
    pub(super) fn protect_folded_loads(&mut self, pattern: &Pattern) {
        let Head::Op(op) = pattern.head else { return };
        let ops = &self.scope.program.ops;
        for (operand, port) in pattern.operands.iter().zip(&ops[op].ports) {
            let mut uses = Vec::new();
            for (step, _) in &self.steps {
                if let DraftStep::Build(user, operands) = step {
                    let ports = operands.iter().zip(&ops[*user].ports);
                    uses.extend(ports.filter(|(value, _)| **value == operand.value).map(|(_, port)| port.memory));
                }
            }
            if port.memory && !uses.is_empty() && (pattern.value != 0 || uses != [true]) {
                self.conditions.push(Condition::NotFolded(operand.value));
            }
            self.protect_folded_loads(operand);
        }
    }

    /// The root's users come first, and may rely on the zeros that an instruction leaves above a 32-bit result.
    pub(super) fn protect_upper_half(&mut self, replacement: usize) {
        let clears = |value: usize| {
            let declaration = match value.checked_sub(self.matched).map(|step| &self.steps[step].0) {
                Some(&DraftStep::Result(of, _)) => self.declaration_of(of),
                _ => self.declaration_of(value),
            };
            declaration.is_some_and(|it| it.kind == Kind::Instruction && !it.traits.contains(Traits::KEEPS_UPPER_HALF))
        };
        if !clears(0) || clears(replacement) || !self.scope.types.allowed(self.scope.values[0].ty).contains(Type::I32) {
            return;
        }
        let [truth, word] = [Type::I1, Type::I64].map(|ty| self.scope.types.fixed(ty));
        let leaf = |operation, ty| Draft { operation, operands: Vec::new(), ty };
        let is_zero = |value| leaf(Operation::Fact(Fact::UpperHalfIsZero, vec![value]), truth);
        let at_most =
            |x, y| Draft { operation: Operation::Primitive(Primitive::LessOrEqual), operands: vec![x, y], ty: truth };
        let is_word = |value: usize| self.scope.types.allowed(self.scope.values[value].ty).single() == Some(Type::I64);
        let after = match replacement.checked_sub(self.matched).map(|step| &self.steps[step].0) {
            None => is_zero(replacement),
            // A view of a wider value has that value's upper half.
            Some(DraftStep::Build(_, operands))
                if let &[viewed] = operands.as_slice()
                    && self.has_trait(replacement, Traits::VIEW)
                    && viewed < self.matched
                    && is_word(viewed) =>
            {
                at_most(
                    leaf(Operation::Number(-1 << 32), word),
                    leaf(Operation::Fact(Fact::KnownZero, vec![viewed]), word),
                )
            }
            Some(_) => leaf(Operation::Number(0), truth),
        };
        let test = at_most(is_zero(0), after);
        self.require(test, "the replacement has a zero upper half, like the instruction,".into());
    }

    /// One of the two instructions moves to the other's place, and must not pass an access that it could conflict with.
    pub(super) fn protect_sibling(&mut self, sibling: usize, at_sibling: bool, span: &Span) -> Result<()> {
        let results = self.declaration_of(sibling).map_or(0, |declaration| declaration.results().len());
        let moved = if at_sibling { 0 } else { sibling };
        if results > usize::from(at_sibling) {
            fail!(
                span,
                "a sibling with a result is replaced `at` its own place, and one with several cannot be replaced"
            );
        }
        self.conditions.push(Condition::SameBlock(sibling));
        if self.has_trait(moved, Traits::WRITES) {
            self.conditions.push(Condition::NoAccessSince(sibling));
        } else if self.has_trait(moved, Traits::READS) {
            self.conditions.push(Condition::MemoryUnchanged(sibling));
        }
        if at_sibling { self.check_available_at_sibling(sibling, span) } else { Ok(()) }
    }

    /// At the sibling's place only what the sibling's pattern binds is surely computed.
    fn check_available_at_sibling(&self, sibling: usize, span: &Span) -> Result<()> {
        let shared =
            |value| self.conditions.iter().any(|&it| matches!(it, Condition::Same(a, b) if a == value && b > sibling));
        for (step, _) in &self.steps {
            if let DraftStep::Build(_, operands) = step
                && operands
                    .iter()
                    .any(|&value| value <= sibling && !self.scope.values[value].readable && !shared(value))
            {
                fail!(span, "the replacement uses a value that may not be computed yet at the sibling");
            }
        }
        Ok(())
    }

    pub(super) fn check_single_instruction(&self, pattern: &Pattern, span: &Span) -> Result<()> {
        let built = self.steps.iter().filter(|step| !matches!(step.0, DraftStep::Constant(_))).count();
        if built != 1 || pattern.operands.iter().any(|operand| matches!(operand.head, Head::Op(_))) {
            fail!(span, "a finish rule replaces one instruction by one instruction");
        }
        Ok(())
    }
}
