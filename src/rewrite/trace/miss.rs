//! Finds how near a rule comes to matching at one root, and the first thing that stops it.

use indexmap::IndexSet;

use super::describe::{Describer, call, definition};
use crate::dsl::expression::{Expression, Operation};
use crate::dsl::fact::Fact;
use crate::dsl::rule::{Condition, Head, Pattern, Rule};
use crate::dsl::{Program, tree};
use crate::ir::{Op, Traits};
use crate::rewrite::interpret::{Match, op_of};
use crate::rewrite::{Graph, RuleId};

#[derive(Default)]
pub struct Miss {
    /// How many of the rule's tests passed.
    pub nearness: usize,
    /// Whether all did.
    pub holds: bool,
    /// The same for all misses of one kind.
    pub reason: String,
    /// The values that the failed test saw.
    pub details: String,
    pub found: String,
    /// A flag of LLVM's that the guard did not find, with the number of the value that lacks it.
    pub missing_flag: Option<(Fact, usize)>,
}

pub(super) fn nearest<G: Graph>(program: &Program, id: RuleId, graph: &G, root: G::Id, node: G::Node) -> Miss {
    let rule = &program.rules[id.0];
    let mut siblings = vec![None];
    for pattern in rule.sibling.iter().flat_map(|pattern| tree::orders(program, pattern)) {
        let earlier = (0..).map_while(|index| graph.sibling(index));
        let alike = earlier.filter(|found| graph.op(found.1) == op_of(pattern.head));
        siblings.extend(alike.map(|found| Some((pattern.clone(), found))));
    }
    let mut best: Option<Miss> = None;
    for pattern in tree::orders(program, &rule.pattern) {
        for sibling in &siblings {
            let mut search = Search { graph, rule, values: vec![root; rule.types.len()], miss: Miss::default() };
            search.operands(&pattern, root, node);
            match (sibling, &rule.sibling) {
                (Some((pattern, (id, node))), _) => search.operands(pattern, *id, *node),
                (None, Some(wanted)) => {
                    search.fail(format!("no `{}` stands shortly before it", op_of(wanted.head)), "")
                }
                (None, None) => {}
            }
            let miss = search.conclude(id, &pattern, node);
            if best.as_ref().is_none_or(|best| best.nearness < miss.nearness) {
                best = Some(miss);
            }
        }
    }
    best.expect("a pattern has an order")
}

struct Search<'a, G: Graph> {
    graph: &'a G,
    rule: &'a Rule,
    values: Vec<G::Id>,
    miss: Miss,
}

impl<G: Graph> Search<'_, G> {
    fn fail(&mut self, reason: String, details: impl Into<String>) {
        if self.miss.reason.is_empty() {
            (self.miss.reason, self.miss.details) = (reason, details.into());
        }
    }

    fn operands(&mut self, pattern: &Pattern, id: G::Id, node: G::Node) {
        self.miss.nearness += 1;
        self.values[pattern.value] = id;
        for (index, operand) in pattern.operands.iter().enumerate() {
            let id = self.graph.operand(node, index);
            self.values[operand.value] = id;
            let Some(node) = definition(self.graph, id, operand.head).filter(|_| operand.head != Head::Any) else {
                continue;
            };
            match self.graph.op(node) {
                op if op == op_of(operand.head) => self.operands(operand, id, node),
                op => {
                    let found = match op {
                        Op::Const => "a constant".into(),
                        _ if op.has(Traits::VARIADIC) => "a parameter, a phi or a call's result".into(),
                        _ => format!("`{op}`"),
                    };
                    self.fail(
                        format!("the subpattern `{}` does not match", self.text(operand.value)),
                        format!("found {found}"),
                    );
                }
            }
        }
    }

    fn conclude(mut self, id: RuleId, pattern: &Pattern, node: G::Node) -> Miss {
        let (graph, rule, values) = (self.graph, self.rule, self.values.clone());
        if !self.miss.reason.is_empty() {
            return Miss { found: Describer::new(graph, rule, &[]).found(pattern, values[0], node), ..self.miss };
        }
        let found = Match { id, rule, values: &values };
        let unmet = rule.conditions.iter().position(|&condition| !found.meets(graph, condition));
        self.miss.nearness += unmet.unwrap_or(rule.conditions.len());
        self.miss.found = Describer::new(graph, rule, &values).matched(&values);
        if let Some(index) = unmet {
            self.condition(rule.conditions[index]);
            return self.miss;
        }
        for (text, test) in rule.clauses() {
            if found.compute(graph, test, 0) == 0 {
                let mut inputs = IndexSet::new();
                self.inputs(&found, test, &mut inputs);
                self.fail(format!("the guard fails: {text} is false"), Vec::from_iter(inputs).join(", "));
                return self.miss;
            }
            self.miss.nearness += 1;
        }
        let reason = "it matches, but is switched off, or a further result is in use, or the firings for one \
            instruction are used up";
        Miss { nearness: self.miss.nearness + 1, holds: true, reason: reason.into(), ..self.miss }
    }

    fn condition(&mut self, condition: Condition) {
        let ty = |value: usize| self.graph.ty(self.values[value]);
        let (reason, details) = match condition {
            Condition::Same(first, _) => {
                (format!("the two `{}` are different values", self.name(first)), String::new())
            }
            Condition::Equals(value, number) => {
                let found = ty(value).show(self.graph.bits(self.values[value]));
                (format!("the constant is not {number}"), format!("found {found}"))
            }
            Condition::TypeIn(value, types) => {
                (format!("`{}` is not of type {types}", self.name(value)), format!("found {}", ty(value)))
            }
            Condition::SameType(left, right) => (
                format!("`{}` and `{}` differ in type", self.name(left), self.name(right)),
                format!("found {} and {}", ty(left), ty(right)),
            ),
            Condition::Converts(op, ..) => {
                (format!("`{}` cannot convert between these types", Op::numbered(op)), String::new())
            }
            Condition::SingleUse(value) => {
                (format!("`{}` has another use, so the load would run twice", self.name(value)), String::new())
            }
            Condition::NoAccessSince(value) | Condition::MemoryUnchanged(value) => {
                (format!("another access stands between `{}` and the root", self.name(value)), String::new())
            }
            Condition::SameBlock(value) => (format!("`{}` is in another block", self.name(value)), String::new()),
            Condition::NotFolded(value) => (format!("`{}` is a folded load", self.name(value)), String::new()),
        };
        self.fail(reason, details);
    }

    /// The constants and facts that a test reads.
    fn inputs(&mut self, found: &Match<G>, test: &Expression, inputs: &mut IndexSet<String>) {
        let graph = self.graph;
        match &test.operation {
            Operation::Width => {}
            Operation::Value(value) if self.rule.name_of(*value).is_some() => {
                let bits = found.compute(graph, test, 0);
                inputs.insert(format!("{} = {}", self.name(*value), found.ty(graph, test.ty).show(bits)));
            }
            Operation::Fact(fact, about) => {
                let bits = found.compute(graph, test, 0);
                let names: Vec<_> = about.iter().map(|&value| self.name(value)).collect();
                let answer = if fact.is_mask() { format!("{bits:#x}") } else { (bits != 0).to_string() };
                inputs.insert(format!("{}({}) = {answer}", fact.name(), names.join(", ")));
                if bits == 0 && fact.is_flag() {
                    self.miss.missing_flag = graph.number(self.values[about[0]]).map(|number| (*fact, number));
                }
            }
            _ => test.operands.iter().for_each(|operand| self.inputs(found, operand, inputs)),
        }
    }

    fn name(&self, value: usize) -> String {
        self.rule.name_of(value).map_or_else(|| self.text(value), str::to_owned)
    }

    /// The subpattern as it is written.
    fn text(&self, value: usize) -> String {
        let (rule, node) = (self.rule, self.rule.nodes()[value]);
        let name = rule.name_of(rule.first_of(value)).unwrap_or("_");
        match (node.head, rule.literal(value)) {
            (Head::Op(op), _) => call(Op::numbered(op), node.operands.iter().map(|operand| self.text(operand.value))),
            (_, Some(number)) => number.to_string(),
            (Head::Constant, None) => format!("#{name}"),
            (Head::Any, None) => name.to_owned(),
        }
    }
}
