//! Under a trace, records the forms among which extraction chooses.

use egg::{Id, Language};

use super::Extractor;
use crate::ir::{Op, Traits, Value};
use crate::rewrite::Graph;
use crate::rewrite::trace::{Choice, Event, Form};

/// How deep a form is spelt out.
const SHOWN_DEPTH: usize = 5;

impl Extractor<'_> {
    /// What takes the place of the instruction, if anything is cheaper.
    #[inline]
    pub(super) fn choose(&mut self, instruction: Value, class: Id) -> Option<Value> {
        let Some(trace) = self.graph.trace() else { return self.better(instruction, class) };
        let forms = self.forms(instruction, class);
        let better = self.better(instruction, class);
        if forms.len() > 1 {
            let cheapest = (1..forms.len()).min_by_key(|&index| forms[index].cost.unwrap_or(i32::MAX));
            let chosen = cheapest.filter(|&index| better.is_some() && forms[index].cost.is_some()).unwrap_or(0);
            trace.record().events.push(Event::Chose(Choice { forms, chosen }));
        }
        better
    }

    #[cold]
    fn forms(&mut self, instruction: Value, class: Id) -> Vec<Form> {
        let (graph, mut names) = (self.graph, Vec::new());
        self.owned.clear();
        let own_cost = self.own_cost(instruction, 0);
        let present = self.available(class).and_then(|value| Some(graph.forms_of(value).first()?.1));
        let form = |(rule, id): (Option<_>, Id)| {
            let node = graph.node_of(id);
            let is_free = rule.is_some() && (node.op == Op::Const || Some(id) == present);
            (self.visits, self.path) = (0, vec![class]);
            let cost = match rule {
                None => Some(own_cost),
                _ if is_free => Some(0),
                _ if node.op == Op::Param || node.op.has(Traits::TRAPS | Traits::READS) => None,
                _ => {
                    let term = &mut Vec::new();
                    let operands = node.children().iter().map(|&child| self.cheapest(graph.find(child), term));
                    operands.chain([Some(graph.arch.cost(node.op))]).sum()
                }
            };
            let text = if is_free { self.operand_text(id, 0, &mut names) } else { self.text(id, 0, &mut names) };
            Form { text, cost, rule }
        };
        let forms = graph.forms_of(instruction).into_iter().map(form).collect();
        self.path.clear();
        forms
    }

    fn text(&self, id: Id, depth: usize, names: &mut Vec<Id>) -> String {
        let node = self.graph.node_of(id);
        let operands: Vec<_> =
            node.children().iter().map(|&child| self.operand_text(child, depth + 1, names)).collect();
        format!("{}({})", node.op, operands.join(", "))
    }

    /// A value that is there anyway gets a letter.
    fn operand_text(&self, id: Id, depth: usize, names: &mut Vec<Id>) -> String {
        let (class, node) = (self.graph.find(id), self.graph.node_of(id));
        if node.op == Op::Const {
            return node.ty.show(self.graph.bits(id));
        }
        let is_kept = self.available(class).is_some_and(|value| self.owned.iter().all(|owned| owned.0 != value));
        if !is_kept && !node.is_leaf() && !node.op.has(Traits::READS) && depth < SHOWN_DEPTH {
            return self.text(id, depth, names);
        }
        let number = names.iter().position(|&named| named == class).unwrap_or(names.len());
        names.extend((number == names.len()).then_some(class));
        char::from(b'a' + (number % 26) as u8).to_string()
    }
}
