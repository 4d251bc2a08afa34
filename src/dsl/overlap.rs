//! Finds the rules that repeat or hide each other.

use indexmap::{IndexMap, IndexSet};

use super::expression::{Expression, Operation, TypeOf};
use super::rule::{Head, Origin, Pattern, Rule, Step};
use super::stage::Stage;
use super::{Finding, Program, tree};

impl Program {
    /// Loaded rules that repeat or hide another rule, or that a built-in one hides. Only a repeat among the loaded
    /// rules themselves is an error.
    pub fn overlaps(&self) -> Vec<Finding> {
        let loaded = self.rules.iter().filter(|rule| rule.is_loaded());
        let roots: IndexSet<_> = loaded.map(|rule| (rule.stage, rule.root())).collect();
        let is_near = |rule: &Rule| rule.origin != Origin::Replaced && roots.contains(&(rule.stage, rule.root()));
        let (mut findings, mut repeats) = (Vec::new(), IndexSet::new());
        let mut seen: IndexMap<_, Vec<&Rule>> = IndexMap::new();
        for (index, rule) in self.rules.iter().enumerate().filter(|(_, rule)| is_near(rule)) {
            let alike = seen.entry((rule.stage, self.canonical_text(rule))).or_default();
            let meets = |first: &&&Rule| first.target.is_none() || rule.target.is_none_or(|it| first.applies_to(it));
            if let Some(first) = alike.iter().rfind(meets).filter(|_| rule.is_loaded()) {
                let message =
                    format!("`{}` is a duplicate of `{}`, at {}", rule.name, first.name, self.place_of(first));
                let finding = Finding::at(rule, message, "one of them is enough");
                findings.push(if first.is_loaded() { finding } else { finding.into_note() });
                repeats.insert(index);
            }
            alike.push(rule);
        }
        for (loser, winner) in self.find_shadowed(is_near) {
            let (hidden, hiding) = (&self.rules[loser], &self.rules[winner]);
            match (hidden.is_loaded(), hiding.is_loaded()) {
                (true, false) if !repeats.contains(&loser) => {
                    findings.push(self.never_wins((loser, winner)).into_note())
                }
                (false, true) if !repeats.contains(&winner) => {
                    let message = format!("`{}` always applies before the built-in `{}`", hiding.name, hidden.name);
                    findings.push(
                        Finding::at(hiding, message, "`ocellus rules impact` shows whether that pays").into_note(),
                    );
                }
                _ => {}
            }
        }
        findings
    }

    /// Among the rules for which `keep` holds: each that never applies, with the one that comes first.
    pub(super) fn find_shadowed(&self, keep: impl Fn(&Rule) -> bool) -> IndexSet<(usize, usize)> {
        let stages = Stage::ALL.into_iter().filter(|&stage| stage != Stage::Saturate);
        let sets = stages.flat_map(|stage| (0..self.targets.len()).map(move |target| (target, stage)));
        sets.flat_map(|(target, stage)| tree::find_shadowed(self, target, stage, &keep)).collect()
    }

    pub(super) fn never_wins(&self, (loser, winner): (usize, usize)) -> Finding {
        let (loser, winner) = (&self.rules[loser], &self.rules[winner]);
        let message = format!("`{}` can never win: `{}` always applies first", loser.name, winner.name);
        let help =
            format!("the cheaper rule wins, then the more specific; `{}` is at {}", winner.name, self.place_of(winner));
        Finding::at(loser, message, help)
    }

    /// Equal for rules that differ only in their names and in the order of commutative operands.
    fn canonical_text(&self, rule: &Rule) -> String {
        let text = |pattern: &Pattern| {
            let mut names = Names { rule, order: IndexSet::new() };
            let mut text = String::new();
            for node in pattern.nodes().into_iter().chain(rule.sibling.iter().flat_map(Pattern::nodes)) {
                let literal = rule.literal(node.value);
                let head = if node.head == Head::Any { String::new() } else { format!("{:?}", node.head) };
                text += &format!("{}{head}{literal:?}{} ", names.value(node.value), rule.types[node.value].0);
            }
            for step in &rule.steps {
                text += &match step {
                    Step::Constant(bits) => names.expression(bits),
                    Step::Result { of, index, .. } => format!("{}[{index}]", names.value(*of)),
                    Step::Build { op, ty, operands } => {
                        format!(
                            "{op}{}{:?}",
                            names.ty(*ty),
                            operands.iter().map(|&it| names.value(it)).collect::<Vec<_>>()
                        )
                    }
                };
            }
            let guard = rule.guard.as_ref().map(|guard| names.expression(guard));
            let results =
                [Some(rule.replacement), rule.sibling_replacement].map(|value| value.map(|it| names.value(it)));
            format!("{text}{guard:?}{results:?}{}", rule.at_sibling)
        };
        tree::orders(self, &rule.pattern).iter().map(text).min().unwrap_or_default()
    }
}

/// Numbers a rule's values in the order in which they are met. A name that stands twice has one number.
struct Names<'rule> {
    rule: &'rule Rule,
    order: IndexSet<usize>,
}

impl Names<'_> {
    fn value(&mut self, value: usize) -> usize {
        self.order.insert_full(self.rule.first_of(value)).0
    }

    /// Which of several values of one type stands for that type depends on the order, so only its set counts.
    fn ty(&self, ty: TypeOf) -> String {
        match ty {
            TypeOf::Fixed(ty) => ty.to_string(),
            TypeOf::Value(value) => self.rule.types[value].to_string(),
        }
    }

    fn expression(&mut self, expression: &Expression) -> String {
        let operation = match &expression.operation {
            Operation::Value(value) => format!("value{}", self.value(*value)),
            Operation::Fact(fact, about) => {
                format!("{fact:?}{:?}", about.iter().map(|&it| self.value(it)).collect::<Vec<_>>())
            }
            other => format!("{other:?}"),
        };
        let operands: Vec<_> = expression.operands.iter().map(|operand| self.expression(operand)).collect();
        format!("{operation}{}({})", self.ty(expression.ty), operands.join(","))
    }
}
