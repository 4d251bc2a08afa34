//! Values of a graph as text, in the words of the rule that looked at them.

use crate::dsl::rule::{Head, Pattern, Rule, Step};
use crate::ir::{Op, Traits, Type};
use crate::rewrite::Graph;
use crate::rewrite::interpret::{Match, op_of};

pub(super) struct Describer<'a, G: Graph> {
    graph: &'a G,
    rule: &'a Rule,
    names: Vec<(G::Id, String)>,
}

impl<'a, G: Graph> Describer<'a, G> {
    /// `values` are those that have matched so far.
    pub fn new(graph: &'a G, rule: &'a Rule, values: &[G::Id]) -> Self {
        let named = rule.names.iter().filter_map(|(name, value)| Some((*values.get(*value)?, name.clone())));
        Describer { graph, rule, names: named.collect() }
    }

    /// The patterns with their constants filled in.
    pub fn matched(&mut self, values: &[G::Id]) -> String {
        let roots = [&self.rule.pattern].into_iter().chain(&self.rule.sibling);
        let texts: Vec<_> = roots.map(|root| self.pattern(root, values)).collect();
        format!("{}{}", texts.join(", "), self.suffix(values))
    }

    fn pattern(&mut self, pattern: &Pattern, values: &[G::Id]) -> String {
        match pattern.head {
            Head::Op(op) => call(Op::numbered(op), pattern.operands.iter().map(|it| self.pattern(it, values))),
            _ => self.leaf(values[pattern.value]),
        }
    }

    pub fn built(&mut self, found: &Match<G>) -> String {
        let values = found.values;
        let mut texts: Vec<_> = self.rule.nodes().into_iter().map(|node| self.pattern(node, values)).collect();
        let mut effects = Vec::new();
        for (number, step) in (values.len()..).zip(&self.rule.steps) {
            let text = match step {
                Step::Constant(bits) => found.ty(self.graph, bits.ty).show(found.compute(self.graph, bits, 0)),
                Step::Result { of, index, .. } => format!("{}[{index}]", texts[*of]),
                Step::Build { op, operands, .. } => {
                    let text = call(Op::numbered(*op), operands.iter().map(|&it| texts[it].clone()));
                    if Op::numbered(*op).info().results().is_empty() && number != self.rule.replacement {
                        effects.push(format!("{text}; "));
                    }
                    // A step that is used twice at each level would double the text each time.
                    if text.len() > 400 { format!("{}(...)", Op::numbered(*op)) } else { text }
                }
            };
            texts.push(text);
        }
        effects.concat() + &texts[self.rule.replacement]
    }

    /// What stands at a root, as deep as the pattern looks.
    pub fn found(&mut self, pattern: &Pattern, id: G::Id, node: G::Node) -> String {
        let op = op_of(pattern.head);
        let mut values = vec![id];
        values.extend((0..op.info().arity).map(|index| self.graph.operand(node, index)));
        let text = call(op, pattern.operands.iter().zip(&values[1..]).map(|(operand, &id)| self.value(operand, id)));
        text + &self.suffix(&values)
    }

    fn value(&mut self, pattern: &Pattern, id: G::Id) -> String {
        let Some(node) = definition(self.graph, id, pattern.head).filter(|_| pattern.head != Head::Any) else {
            return self.leaf(id);
        };
        let (op, any) = (self.graph.op(node), Pattern { value: 0, head: Head::Any, operands: Vec::new() });
        if op == Op::Const || op.has(Traits::VARIADIC) {
            return self.leaf(id);
        }
        let wanted = |index| pattern.operands.get(index).filter(|_| op == op_of(pattern.head)).unwrap_or(&any);
        call(op, (0..op.info().arity).map(|index| self.value(wanted(index), self.graph.operand(node, index))))
    }

    /// A constant, the rule's name for the value, or a new name.
    pub fn leaf(&mut self, id: G::Id) -> String {
        if self.graph.node(id, 0).is_some_and(|node| self.graph.op(node) == Op::Const) {
            return self.graph.ty(id).show(self.graph.bits(id));
        }
        if !self.names.iter().any(|entry| self.graph.same(entry.0, id)) {
            let number = self.names.iter().filter(|entry| entry.1.starts_with('_')).count();
            self.names.push((id, format!("_{}", number + 1)));
        }
        self.names.iter().find(|entry| self.graph.same(entry.0, id)).expect("named above").1.clone()
    }

    /// The first type that says something about the width.
    fn suffix(&self, values: &[G::Id]) -> String {
        let telling = values.iter().map(|&id| self.graph.ty(id)).find(|&ty| ty > Type::I1 && ty.carrier() == ty);
        telling.map_or(String::new(), |ty| format!(" at {ty}"))
    }
}

/// The definition that the head asks for, or else the first.
pub(super) fn definition<G: Graph>(graph: &G, id: G::Id, head: Head) -> Option<G::Node> {
    let mut nodes = (0..).map_while(|index| graph.node(id, index));
    nodes.find(|&node| graph.op(node) == op_of(head)).or_else(|| graph.node(id, 0))
}

pub(super) fn call(op: Op, operands: impl Iterator<Item = String>) -> String {
    format!("{op}({})", operands.collect::<Vec<_>>().join(", "))
}
