//! Runs the `hoist` rules on one instruction, and reads off the terms that the winning rule states.

use crate::dsl::fact::Fact;
use crate::ir::{Op, Type, Value};
use crate::rewrite::directed::Rewriter;
use crate::rewrite::{self, Graph, RuleId};

/// `rules/hoisting.rules` explains each of these. Amounts are in bytes.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub rule: usize,
    pub saves: i32,
    pub costs: i32,
    pub offsets: Offsets,
    pub past_calls: bool,
    pub out_of_loops: bool,
    pub recomputed: bool,
    pub sinks: bool,
    pub per_call: bool,
    pub everywhere: bool,
    pub stands_for_operand: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Offsets {
    pub low: i32,
    pub high: i32,
    step: i32,
    cost: i32,
}

impl Terms {
    pub fn of(rewriter: &mut Rewriter, instruction: Value) -> Option<Terms> {
        rewriter.look_at(instruction);
        let (rules, op) = (rewriter.matchers(rewrite::Hoist), rewriter.function[instruction].op);
        let mut probe = Probe { rewriter, terms: Terms::default(), costs: None, is_shared: false };
        rules.apply(&mut probe, op, Id::Matched(instruction), instruction);
        probe.is_shared.then(|| Terms { costs: probe.costs.unwrap_or(probe.terms.saves), ..probe.terms })
    }

    /// What a base saves if it is this far below the value. `copy` is what it costs to use the base itself.
    pub fn saving(&self, distance: i64, copy: i32) -> i32 {
        let Offsets { low, high, step, cost } = self.offsets;
        match i32::try_from(distance) {
            Ok(0) => self.saves - copy,
            Ok(distance) if (low..=high).contains(&distance) && distance % step.max(1) == 0 => self.saves - cost,
            _ => 0,
        }
    }
}

/// The function as a graph in which a replacement builds nothing.
struct Probe<'probe, 'function> {
    rewriter: &'probe mut Rewriter<'function>,
    terms: Terms,
    costs: Option<i32>,
    is_shared: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Id {
    Matched(Value),
    Built(Type, u128),
}

impl Graph for Probe<'_, '_> {
    type Id = Id;
    type Node = Value;

    fn node(&self, id: Id, index: usize) -> Option<Value> {
        if let Id::Matched(value) = id { self.rewriter.node(value, index) } else { None }
    }

    fn op(&self, node: Value) -> Op {
        self.rewriter.op(node)
    }

    fn operand(&self, node: Value, index: usize) -> Id {
        Id::Matched(self.rewriter.operand(node, index))
    }

    fn ty(&self, id: Id) -> Type {
        match id {
            Id::Matched(value) => self.rewriter.ty(value),
            Id::Built(ty, _) => ty,
        }
    }

    fn bits(&self, id: Id) -> u128 {
        match id {
            Id::Matched(value) => self.rewriter.bits(value),
            Id::Built(_, bits) => bits,
        }
    }

    fn same(&self, left: Id, right: Id) -> bool {
        match (left, right) {
            (Id::Matched(left), Id::Matched(right)) => self.rewriter.same(left, right),
            _ => left == right,
        }
    }

    #[inline(always)]
    fn fact(&self, fact: Fact, about: &[Id]) -> u128 {
        let values: smallvec::SmallVec<Value, 2> = about.iter().filter_map(|&id| self.node(id, 0)).collect();
        self.rewriter.fact(fact, &values)
    }

    fn begin(&mut self, rule: RuleId) -> bool {
        self.rewriter.begin(rule)
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Id {
        Id::Built(ty, bits)
    }

    #[inline]
    fn build(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        // The limit keeps sums of these from overflowing, whatever a rule says.
        let number = |index: usize| (self.bits(operands[index]) as i64).clamp(-1 << 24, 1 << 24) as i32;
        match op {
            Op::Saves => self.terms.saves = number(0),
            Op::Costs => self.costs = Some(number(0)),
            Op::Offsets => {
                self.terms.offsets = Offsets { low: number(0), high: number(1), step: number(2), cost: number(3) }
            }
            Op::PastCalls => self.terms.past_calls = true,
            Op::OutOfLoops => self.terms.out_of_loops = true,
            Op::Recomputed => self.terms.recomputed = true,
            Op::Sinks => self.terms.sinks = true,
            Op::PerCall => self.terms.per_call = true,
            Op::Everywhere => self.terms.everywhere = true,
            Op::StandsForOperand => self.terms.stands_for_operand = true,
            Op::Shared => self.is_shared = true,
            _ => {}
        }
        Id::Built(ty, 0)
    }

    fn replace(&mut self, rule: RuleId, _: Id) -> bool {
        self.terms.rule = rule.0;
        true
    }

    fn memory_unchanged(&self, _: Id) -> bool {
        false
    }
}
