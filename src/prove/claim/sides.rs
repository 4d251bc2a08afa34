//! Runs the pattern and the replacement, and compares their results.
//!
//! A `rule` must be an equality for every input, whatever the hardware does where that is unspecified. Any other rule
//! may refine: it may assume that its pattern does not trap and is not poison, and may settle what is unspecified.

use super::{Claim, Fault, Shown};
use crate::dsl::Program;
use crate::dsl::declaration::{Declaration, Traits};
use crate::dsl::expression::TypeOf;
use crate::dsl::fact::{FREEZE_DEPTH, Fact};
use crate::dsl::primitive::Primitive::*;
use crate::dsl::rule::{Condition, Head, Pattern, Rule, Step};
use crate::dsl::stage::Stage;
use crate::dsl::types::Type;
use crate::prove::formula::{FALSE, TRUE, Term};
use crate::prove::machine::{Machine, Operand, World, ports};

pub(super) struct Sides<'a> {
    pub program: &'a Program,
    pub rule: &'a Rule,
    pub nodes: Vec<&'a Pattern>,
    pub machine: Machine,
    /// The matched values, then those of the steps.
    pub values: Vec<Operand>,
    /// All results of each value.
    pub results: Vec<Vec<Term>>,
    pub faults: Vec<Fault>,
    given: Term,
}

/// The pattern as it runs.
struct Run {
    results: Vec<Vec<Term>>,
    is_started: Vec<bool>,
    world: World,
}

impl<'a> Sides<'a> {
    pub fn claim(program: &'a Program, rule: &'a Rule, types: &[Type], fixed: &[(usize, u128)]) -> Claim {
        let (machine, values, results, faults) = Default::default();
        let mut this = Sides { program, rule, nodes: rule.nodes(), machine, values, results, faults, given: TRUE };
        this.name_inputs(types, fixed);
        let mut run = this.start(&[], None);
        if let Some(sibling) = &rule.sibling {
            this.matched(sibling.value, &mut run);
        }
        let after_sibling = run.world.clone();
        this.matched(0, &mut run);
        this.values.iter_mut().zip(&run.results).for_each(|(value, results)| value.term = results[0]);
        this.results = run.results;
        this.assume_match();
        let matches = this.given;
        if rule.stage != Stage::Saturate {
            let traps = if rule.at_sibling { after_sibling.traps } else { run.world.traps };
            let poison = this.poison(0, 0);
            let excused = this.machine.formula.or(traps, poison);
            this.given = this.machine.formula.and_not(this.given, excused);
        }

        let mut world = if rule.sibling_replacement.is_some() { World::default() } else { after_sibling };
        (world.epoch, world.traps) = (this.epoch(if rule.at_sibling { types.len() } else { 0 }), FALSE);
        this.build(&mut world);
        this.compare(0, rule.replacement, &run.world);
        if let (Some(sibling), Some(replacement)) = (&rule.sibling, rule.sibling_replacement) {
            this.compare(sibling.value, replacement, &run.world);
        }
        if rule.stage != Stage::Saturate {
            this.compare_effects(&run.world, &world);
        }
        this.check_places();
        let (inputs, values) = (this.inputs(), this.values[..types.len()].iter().map(|value| value.term).collect());
        Claim { matches, ..Claim::new(this.machine, types, values, this.given, inputs, this.faults) }
    }

    fn name_inputs(&mut self, types: &[Type], fixed: &[(usize, u128)]) {
        for (value, &ty) in types.iter().enumerate() {
            let number = self.rule.first_of(value);
            let is_constant = self.alike(value).any(|other| self.nodes[other].head == Head::Constant);
            let literal = self.alike(value).find_map(|other| self.rule.literal(other)).map(|literal| literal as u128);
            let term = match literal.or(fixed.iter().find(|entry| entry.0 == number).map(|entry| entry.1)) {
                Some(bits) => self.machine.formula.number(ty, bits),
                None if number < value => self.values[number].term,
                None => self.machine.formula.variable(ty),
            };
            self.values.push(Operand { ty, term, number, is_constant });
        }
    }

    /// The places of the patterns that must match the same value as this one.
    fn alike(&self, value: usize) -> impl Iterator<Item = usize> + use<'a> {
        let rule = self.rule;
        (0..self.nodes.len()).filter(move |&other| rule.first_of(other) == rule.first_of(value))
    }

    pub fn op_of(&self, value: usize) -> Option<&'a Declaration> {
        match (self.nodes.get(value).map(|node| node.head), value.checked_sub(self.nodes.len())) {
            (Some(Head::Op(op)), _) => Some(&self.program.ops[op]),
            (_, Some(step)) if let Step::Build { op, .. } = self.rule.steps[step] => Some(&self.program.ops[op]),
            _ => None,
        }
    }

    /// The sibling sees other memory than the root, unless a condition rules that out.
    fn epoch(&self, value: usize) -> u8 {
        let is_apart = |sibling: &Pattern| {
            let joins = [Condition::NoAccessSince(sibling.value), Condition::MemoryUnchanged(sibling.value)];
            value >= sibling.value && !joins.iter().any(|join| self.rule.conditions.contains(join))
        };
        self.rule.sibling.as_ref().is_some_and(is_apart).into()
    }

    /// A run in which the `kept` values and their operands are as in the first.
    fn start(&self, kept: &[usize], choice: Option<Term>) -> Run {
        let mut results = vec![Vec::new(); self.nodes.len()];
        for node in kept.iter().flat_map(|&value| self.alike(value)).flat_map(|value| self.nodes[value].nodes()) {
            results[node.value] = self.results[node.value].clone();
        }
        Run { results, is_started: vec![false; self.nodes.len()], world: World { choice, ..World::default() } }
    }

    fn matched(&mut self, value: usize, run: &mut Run) -> Operand {
        if run.results[value].is_empty() {
            let has_meaning = |&other: &usize| self.op_of(other).is_some_and(|op| !op.traits.contains(Traits::LEAF));
            let source = [value].into_iter().chain(self.alike(value)).find(has_meaning);
            run.results[value] =
                match source.filter(|&source| !run.is_started[source] || !run.results[source].is_empty()) {
                    Some(source) if source != value => vec![self.matched(source, run).term],
                    Some(_) => {
                        run.is_started[value] = true;
                        let operands: Vec<_> =
                            self.nodes[value].operands.iter().map(|it| self.matched(it.value, run)).collect();
                        let op = self.op_of(value).expect("it has a meaning");
                        run.world.epoch = self.epoch(value);
                        [self.machine.run(op, &operands, self.values[value].ty, &mut run.world), vec![FALSE]].concat()
                    }
                    None => vec![self.values[value].term],
                };
        }
        Operand { term: run.results[value][0], ..self.values[value] }
    }

    fn assume_match(&mut self) {
        let mut tests = Vec::new();
        for node in &self.nodes {
            let (value, first) = (self.values[node.value], self.values[self.values[node.value].number]);
            tests.push(self.machine.formula.binary(Equal, value.term, first.term));
            if let Some(literal) = self.rule.literal(node.value) {
                tests.push(self.machine.formula.with(Equal, value.term, literal as u128));
            }
            if let Some(op) = self.op_of(node.value) {
                let operands: Vec<_> = node.operands.iter().map(|operand| self.values[operand.value]).collect();
                tests.extend(
                    op.requirement.iter().map(|test| self.machine.compute(test, &ports(op, &operands, value.ty))),
                );
            }
        }
        tests.extend(self.rule.guard.iter().map(|guard| self.machine.compute(guard, &self.values)));
        self.given = tests.into_iter().fold(self.given, |all, test| self.machine.formula.and(all, test));
    }

    /// Whether a flag's promise is broken at or under this value, which is `depth` operands below the root.
    fn poison(&mut self, value: usize, depth: usize) -> Term {
        let Some(op) = self.op_of(value).filter(|_| depth <= FREEZE_DEPTH + 1) else { return FALSE };
        let operands = &self.nodes[value].operands;
        let terms: Vec<_> = operands.iter().map(|operand| self.values[operand.value].term).collect();
        let poisons: Vec<_> = operands.iter().map(|operand| self.poison(operand.value, depth + 1)).collect();
        let formula = &mut self.machine.formula;
        let mut poison = match op.name.as_str() {
            "select" => {
                let chosen = formula.choose(terms[0], poisons[1], poisons[2]);
                formula.or(poisons[0], chosen)
            }
            // These may have been made of a `select`.
            "and" | "or" | "both" | "either" if self.values[value].ty == Type::I1 => {
                formula.and(poisons[0], poisons[1])
            }
            "opaque" => FALSE,
            _ => poisons.into_iter().fold(FALSE, |any, poison| formula.or(any, poison)),
        };
        let is_own = |key: &(Fact, Vec<usize>)| key.0.is_flag() && key.1 == [self.values[value].number];
        let flags: Vec<_> =
            self.machine.facts.iter().filter(|it| is_own(it.0)).map(|(key, &is_set)| (key.0, is_set)).collect();
        for (flag, is_set) in flags {
            let promise = self.machine.promise(flag, &op.name, &terms, self.values[value].term);
            let is_broken = self.machine.formula.and_not(is_set, promise);
            poison = self.machine.formula.or(poison, is_broken);
        }
        poison
    }

    fn build(&mut self, world: &mut World) {
        for step in &self.rule.steps {
            let type_of = |ty: TypeOf| ty.resolve(|value| self.values[value].ty);
            let (ty, results) = match step {
                Step::Constant(bits) => (type_of(bits.ty), vec![self.machine.compute(bits, &self.values)]),
                Step::Result { of, index, ty } => (type_of(*ty), vec![self.results[*of][*index]]),
                Step::Build { op, ty, operands } => {
                    let operands: Vec<_> = operands.iter().map(|&operand| self.values[operand]).collect();
                    let results = self.machine.run(&self.program.ops[*op], &operands, type_of(*ty), world);
                    (type_of(*ty), [results, vec![FALSE]].concat())
                }
            };
            let is_constant = matches!(step, Step::Constant(_));
            self.values.push(Operand { ty, term: results[0], number: self.values.len(), is_constant });
            self.results.push(results);
        }
    }

    /// The matched values that the replacement uses.
    pub fn reused(&self) -> Vec<usize> {
        let mut used: Vec<_> = self.rule.sibling_replacement.into_iter().chain([self.rule.replacement]).collect();
        for step in &self.rule.steps {
            match step {
                Step::Constant(_) => {}
                Step::Build { operands, .. } => used.extend(operands),
                Step::Result { of, .. } => used.push(*of),
            }
        }
        used.retain(|&value| value < self.nodes.len());
        used
    }

    fn compare(&mut self, matched: usize, built: usize, world: &World) {
        let (Operand { ty, term: expected, .. }, found) = (self.values[matched], self.values[built].term);
        if ty == Type::Void {
            return;
        }
        let mut differs = self.machine.formula.binary(NotEqual, expected, found);
        if world.is_unspecified && self.rule.stage != Stage::Saturate && differs != FALSE {
            // It is enough that one choice of the unspecified bits gives the replacement's result. Try those that do
            // where the bits go to the result as they are, or shifted.
            let [zeros, ones] = [0, u128::MAX].map(|bits| self.machine.formula.number(Type::I128, bits));
            let [with_zeros, with_ones] = [zeros, ones].map(|choice| self.result_with(matched, choice));
            let formula = &mut self.machine.formula;
            let [wanted, open] = [found, with_ones].map(|result| formula.binary(Xor, with_zeros, result));
            let lowest = formula.unary(TrailingZeros, open);
            for choice in [wanted, formula.binary(ShiftRight, wanted, lowest)] {
                let result = self.result_with(matched, choice);
                let still_differs = self.machine.formula.binary(NotEqual, result, found);
                differs = self.machine.formula.and(differs, still_differs);
            }
        }
        let (side, shown) = (if matched == 0 { "pattern" } else { "sibling" }, vec![(ty, expected), (ty, found)]);
        let text = format!("the {side} gives {{}}\nthe replacement gives {{}}");
        if self.rule.stage == Stage::Saturate {
            let when = self.machine.formula.and(differs, world.traps);
            let help = "the pattern traps here, but a `rule` must hold for all values; a `prepare` rule may assume \
                that there is no trap";
            self.faults.push(Fault { when, text: text.clone(), shown: shown.clone(), help: help.into() });
        }
        let help = if world.is_unspecified {
            "add a guard that rules these values out, or a `: type`; machines differ on NaNs and on long shifts"
        } else {
            "add a guard that rules these values out, or a `: type`"
        };
        self.faults.push(Fault { when: differs, text, shown, help: help.into() });
    }

    fn result_with(&mut self, value: usize, choice: Term) -> Term {
        let (tests, mut seen) = (self.machine.formula.conjuncts(self.given), self.reused());
        // The other users of a value see its bits as they are.
        seen.retain(|&it| {
            !self.machine.facts.get(&(Fact::SingleUse, vec![it])).is_some_and(|test| tests.contains(test))
        });
        let mut run = self.start(&seen, Some(choice));
        if let Some(sibling) = &self.rule.sibling {
            self.matched(sibling.value, &mut run);
        }
        self.matched(value, &mut run).term
    }

    /// The values that the rule names or does not look into, and the answers to its questions.
    fn inputs(&mut self) -> Vec<Shown> {
        let name = |value: usize| self.rule.name_of(value).unwrap_or("_");
        let mut inputs = Vec::new();
        for (node, &Operand { ty, term, number, .. }) in self.nodes.iter().zip(&self.values) {
            if number == node.value && ty != Type::Void && (name(number) != "_" || node.head == Head::Any) {
                inputs.push(Shown { name: name(number).into(), ty, term });
            }
        }
        let masks: Vec<_> =
            self.machine.facts.keys().filter(|key| key.0.is_mask()).map(|key| (key.0, key.1[0])).collect();
        for (fact, value) in masks {
            let Operand { ty, .. } = self.values[value];
            let term = self.machine.fact(fact, &[self.values[value]], ty);
            inputs.push(Shown { name: format!("{}({})", fact.name(), name(value)), ty, term });
        }
        inputs
    }

    pub fn fault(&mut self, when: Term, text: impl Into<String>, shown: &[(Type, Term)], help: impl Into<String>) {
        self.faults.push(Fault { when, text: text.into(), shown: shown.to_vec(), help: help.into() });
    }
}
