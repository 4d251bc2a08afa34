//! All that can be found wrong with rules without a solver.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Report, Selection, counted, witness};
use crate::Error;
use crate::driver::load;
use crate::dsl::rule::{Head, Rule, Step};
use crate::dsl::stage::Stage;
use crate::dsl::{Finding, Program};
use crate::ir::{Arch, Op, Traits};
use crate::prove::{Prover, Verdict, examples};
use crate::rewrite::{RuleId, RuleLog, RuleSet, built_in};

/// How many examples a rule is run on to see whether rewriting ends.
const RUNS: usize = 4;
/// The e-graph of an example stops growing long before it has used this much fuel, if it ever does.
const AMPLE_FUEL: u32 = 300;
/// A rule that fires less often than this on an example is not what keeps it going.
const OFTEN: u64 = 8;

impl Selection {
    /// Finds the faults that need no solver, and tests the rules on values.
    pub fn check(&self) -> Result<Report, Error> {
        let mut program = built_in();
        let mut findings = program.load(load::files(&self.sources)?);
        findings.extend(program.overlaps());
        let program = Arc::new(program);
        let log = RuleLog::of(RuleSet::new(program.clone(), None));
        let wanted: Vec<_> = program.rules.iter().enumerate().filter(|(_, rule)| self.includes(rule)).collect();
        let check = |(index, rule): (usize, &Rule)| {
            let (verdict, endless) = rayon::join(
                || Prover::default().rule(&program, rule),
                || contains_pattern(rule).or_else(|| endless(&program, RuleId(index), &log)),
            );
            let line = match &verdict {
                Verdict::Tested(tested) if !self.sources.is_empty() => format!("{}: {tested}\n", rule.name),
                _ => String::new(),
            };
            ([verdict.fault(rule), endless], line)
        };
        let (faults, lines): (Vec<_>, String) = wanted.into_par_iter().map(check).unzip();
        findings.extend(faults.into_iter().flatten().flatten());
        let errors = findings.iter().filter(|finding| finding.is_error).count();
        let findings = program.render(&findings);
        if errors > 0 {
            let findings = format!("{findings}\n\n{} found", counted(errors, "error"));
            return Ok(Report { has_passed: false, findings, summary: String::new() });
        }
        let summary = format!("{lines}{} checked\n", counted(self.rules(&program)?.len(), "rule"));
        Ok(Report { has_passed: true, findings, summary })
    }
}

/// The targets that a rule applies to.
pub fn targets(program: &Program, rule: &Rule) -> Vec<Arch> {
    let names = program.targets.keys().enumerate().filter(|(target, _)| rule.applies_to(*target));
    names.filter_map(|(_, name)| Arch::named(name)).collect()
}

/// The e-graph survives a rule that builds its own pattern again, but can never gain by it.
fn contains_pattern(rule: &Rule) -> Option<Finding> {
    let built = rule.types.len()..rule.types.len() + rule.steps.len();
    let again = built.into_iter().find(|&value| rule.stage == Stage::Saturate && is_like(rule, 0, value))?;
    Some(if again == rule.replacement {
        let message = format!("`{}` loops: it rewrites a term to itself", rule.name);
        Finding::at(rule, message, "remove it; every pattern matches commutative operands in both orders")
    } else {
        let message = format!("`{}` grows without end: its replacement contains its pattern", rule.name);
        Finding::at(rule, message, "such a form is never the cheapest; exchange the two sides")
    })
}

/// Whether a value of the replacement is the same term as a matched one.
fn is_like(rule: &Rule, matched: usize, value: usize) -> bool {
    let node = rule.nodes()[matched];
    let Some(step) = value.checked_sub(rule.types.len()) else { return rule.first_of(matched) == rule.first_of(value) };
    match &rule.steps[step] {
        Step::Constant(bits) => bits.number().is_some_and(|number| rule.literal(matched) == Some(number)),
        Step::Build { op, operands, ty } if node.head == Head::Op(*op) && rule.has_type(matched, *ty) => {
            let matches =
                |order: &[usize]| node.operands.iter().zip(order).all(|(it, &other)| is_like(rule, it.value, other));
            matches(operands)
                || Op::numbered(*op).has(Traits::COMMUTATIVE)
                    && matches(&[&[operands[1], operands[0]], &operands[2..]].concat())
        }
        _ => false,
    }
}

/// Runs the rule's stage on examples of its pattern.
fn endless(program: &Program, id: RuleId, rules: &RuleLog) -> Option<Finding> {
    let rule = &program.rules[id.0];
    let mut runs = examples(program, rule, 1).take(RUNS).flat_map(|example| {
        let run = |arch, fuel| {
            let mut log = RuleLog { fuel, overfills: true, ..rules.clone() };
            (witness::run(rule, &example, arch, &mut log).is_ok(), log)
        };
        targets(program, rule).into_iter().find_map(|arch| {
            let (has_ended, log) = run(arch, AMPLE_FUEL);
            let count = log.firings[id.0];
            (count >= OFTEN && (!has_ended || run(arch, 4 * AMPLE_FUEL).1.firings[id.0] > count)).then_some(log)
        })
    });
    let log = runs.next()?;
    let others = program
        .rules
        .iter()
        .zip(&log.firings)
        .filter(|(other, count)| **count >= OFTEN.max(log.firings[id.0] / 4) && other.name != rule.name);
    let others: Vec<_> = others.map(|(other, _)| format!("`{}`", other.name)).collect();
    let company = if others.is_empty() { String::new() } else { format!(", together with {}", others.join(", ")) };
    let fault = if rule.stage == Stage::Saturate { "grows the e-graph" } else { "loops: it rewrites" };
    let help = "what it builds matches again; add a guard that its own result fails";
    Some(Finding::at(rule, format!("`{}` {fault} without end{company}", rule.name), help))
}
