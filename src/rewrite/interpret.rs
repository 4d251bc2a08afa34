//! Does for one rule what its generated function does: tests its conditions and guard, and builds its replacement.

use smallvec::SmallVec;

use super::{Graph, RuleId};
use crate::dsl::Program;
use crate::dsl::expression::{Expression, Operation, TypeOf};
use crate::dsl::fact::Fact;
use crate::dsl::primitive::{fused_multiply_add, join_lanes};
use crate::dsl::rule::{Condition, Head, Rule, Step};
use crate::ir::{Op, Type};

/// A rule whose ops have matched.
pub(super) struct Match<'a, G: Graph> {
    pub id: RuleId,
    pub rule: &'a Rule,
    pub values: &'a [G::Id],
}

impl<'a, G: Graph> Match<'a, G> {
    pub fn new(program: &'a Program, id: RuleId, values: &'a [G::Id]) -> Self {
        Match { id, rule: &program.rules[id.0], values }
    }

    pub fn holds(&self, graph: &G) -> bool {
        self.rule.conditions.iter().all(|&condition| self.meets(graph, condition))
            && self.rule.guard.as_ref().is_none_or(|guard| self.compute(graph, guard, 0) != 0)
    }

    pub fn meets(&self, graph: &G, condition: Condition) -> bool {
        let (values, ty) = (self.values, |value: usize| graph.ty(self.values[value]));
        match condition {
            Condition::Same(left, right) => graph.same(values[left], values[right]),
            Condition::Equals(value, number) => graph.bits(values[value]) == number as u128 & ty(value).mask(),
            Condition::TypeIn(value, types) => types.contains(ty(value)),
            Condition::SameType(left, right) => ty(left) == ty(right),
            Condition::Converts(op, from, to) => {
                Op::numbered(op).traits().allows_conversion(self.ty(graph, from), self.ty(graph, to))
            }
            Condition::SingleUse(value) => graph.fact(Fact::SingleUse, &[values[value]]) != 0,
            Condition::SameBlock(value) => graph.fact(Fact::SameBlock, &[values[value]]) != 0,
            Condition::NoAccessSince(value) => graph.no_access_since(values[value]),
            Condition::NotFolded(value) => !graph.is_folded_load(values[value]),
            Condition::MemoryUnchanged(value) => graph.memory_unchanged(values[value]),
        }
    }

    /// The matched values, then that of each step.
    pub fn build(&self, graph: &mut G) -> SmallVec<G::Id, 16> {
        let mut all = SmallVec::<_, 16>::from(self.values);
        for step in &self.rule.steps {
            all.push(match step {
                Step::Constant(bits) => graph.constant(self.ty(graph, bits.ty), self.compute(graph, bits, 0)),
                Step::Result { of, index, ty } => graph.result(all[*of], *index, self.ty(graph, *ty)),
                Step::Build { op, ty, operands } => {
                    let operands: SmallVec<_, 4> = operands.iter().map(|&operand| all[operand]).collect();
                    graph.build(Op::numbered(*op), self.ty(graph, *ty), &operands)
                }
            });
        }
        all
    }

    pub fn replace(&self, graph: &mut G, all: &[G::Id]) -> bool {
        if let (Some(sibling), Some(replacement)) = (&self.rule.sibling, self.rule.sibling_replacement) {
            graph.replace_sibling(all[sibling.value], all[replacement], self.rule.at_sibling);
        }
        graph.replace(self.id, all[self.rule.replacement])
    }

    pub fn ty(&self, graph: &G, ty: TypeOf) -> Type {
        ty.resolve(|value| graph.ty(self.values[value]))
    }

    pub fn compute(&self, graph: &G, expression: &Expression, lane: u128) -> u128 {
        let (ty, operands) = (self.ty(graph, expression.ty), &expression.operands);
        let operand = |index: usize| operands.get(index).map_or(0, |it| self.compute(graph, it, lane));
        let operand_type = || self.ty(graph, operands[0].ty);
        match &expression.operation {
            Operation::Number(number) => *number as u128 & ty.mask(),
            Operation::Value(value) => graph.bits(self.values[*value]),
            Operation::Width => u128::from(operand_type().bits()) & ty.mask(),
            Operation::Choose => operand(if operand(0) != 0 { 1 } else { 2 }),
            Operation::Lanes => join_lanes(operand_type(), ty, &mut |lane| self.compute(graph, &operands[0], lane)),
            Operation::Index => lane & ty.mask(),
            Operation::FusedMultiplyAdd => fused_multiply_add(ty, operand(0), operand(1), operand(2)),
            Operation::Primitive(primitive) => primitive.apply(operand_type(), ty, operand(0), operand(1)),
            Operation::Fact(fact, about) => {
                graph.fact(*fact, &about.iter().map(|&value| self.values[value]).collect::<SmallVec<_, 2>>())
            }
            Operation::Effect(_) => unreachable!("only meanings have effects"),
        }
    }
}

pub(super) fn op_of(head: Head) -> Op {
    if let Head::Op(op) = head { Op::numbered(op) } else { Op::Const }
}
