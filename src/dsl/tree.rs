//! Orders the rules of one stage and target, and merges their patterns into a decision tree.
//!
//! The tree backtracks instead of copying rules into several branches, so its size is linear in the rules. A rule
//! stands once for each distinct order of its commutative operands.

use std::cmp::Reverse;

use super::Program;
use super::declaration::Traits;
use super::rule::{Condition, Head, Pattern, Rule, Step};
use super::stage::Stage;

/// Operand indices that lead to a value. The first is 0 for the root and 1 for the sibling.
pub type Path = Vec<usize>;

/// Decisions are tried in order until a rule ends the search.
pub enum Decision {
    /// Looks at what defines the value at `path`.
    Switch { path: Path, cases: Vec<(Head, Vec<Decision>)> },
    /// Tests a rule's conditions and guard on the values at these paths, and applies it.
    Try { rule: usize, values: Vec<Path> },
}

/// One rule with one order of operands.
#[derive(Clone)]
struct Variant {
    rule: usize,
    /// The heads still to be tested, parents first.
    tests: Vec<(Path, Head)>,
    values: Vec<Path>,
}

/// The tree of those rules of a stage and target for which `keep` holds.
pub fn build(program: &Program, target: usize, stage: Stage, keep: impl Fn(&Rule) -> bool) -> Vec<Decision> {
    decide(variants(program, target, stage, keep), stage != Stage::Saturate)
}

/// Each rule that never applies, with the rule that always comes first.
pub fn find_shadowed(
    program: &Program,
    target: usize,
    stage: Stage,
    keep: impl Fn(&Rule) -> bool,
) -> Vec<(usize, usize)> {
    let variants = variants(program, target, stage, keep);
    let winner = |index: usize| variants[..index].iter().find(|earlier| covers(program, earlier, &variants[index]));
    let mut start = 0;
    let shadowed = variants.chunk_by(|left, right| left.rule == right.rule).filter_map(|orders| {
        let winners: Option<Vec<_>> = (start..start + orders.len()).map(winner).collect();
        start += orders.len();
        let (loser, winner) = (orders[0].rule, winners?[0].rule);
        // A target may do better than a shared rule, which other targets still need.
        (program.rules[loser].target.is_some() || program.rules[winner].target.is_none()).then_some((loser, winner))
    });
    shadowed.collect()
}

/// The cheaper rule comes first, then the more specific, then a loaded one.
fn variants(program: &Program, target: usize, stage: Stage, keep: impl Fn(&Rule) -> bool) -> Vec<Variant> {
    let applies = |rule: &Rule| rule.stage == stage && rule.applies_to(target) && keep(rule);
    let mut rules: Vec<_> = program.rules.iter().enumerate().filter(|(_, rule)| applies(rule)).collect();
    rules.sort_by_cached_key(|(_, rule)| {
        let heads = || rule.nodes().into_iter().map(|node| node.head);
        let cost = |op| program.cost(target, op);
        let removed: i32 = heads().map(|head| if let Head::Op(op) = head { cost(op) } else { 0 }).sum();
        let added: i32 =
            rule.steps.iter().map(|step| if let Step::Build { op, .. } = step { cost(*op) } else { 0 }).sum();
        let exact = rule.conditions.iter().filter(|it| matches!(it, Condition::Same(..) | Condition::Equals(..)));
        let tests = heads().filter(|&head| head != Head::Any).count() + exact.count();
        let types: u32 = rule.types.iter().map(|types| types.0.count_ones()).sum();
        (added - removed, Reverse(tests), rule.guard.is_none(), types, !rule.is_loaded())
    });
    let mut variants: Vec<Variant> = Vec::new();
    for (index, rule) in rules {
        let siblings =
            rule.sibling.as_ref().map_or(vec![None], |it| orders(program, it).into_iter().map(Some).collect());
        for pattern in orders(program, &rule.pattern) {
            for sibling in &siblings {
                let mut variant =
                    Variant { rule: index, tests: Vec::new(), values: vec![Path::new(); rule.types.len()] };
                variant.add(&pattern, vec![0]);
                sibling.iter().for_each(|sibling| variant.add(sibling, vec![1]));
                // An order that can only match where an earlier one has won is dead weight.
                let mut earlier = variants.iter().rev().take_while(|earlier| earlier.rule == index);
                if stage == Stage::Saturate || !earlier.any(|earlier| covers(program, earlier, &variant)) {
                    variants.push(variant);
                }
            }
        }
    }
    variants
}

/// The pattern in each order of its commutative operands.
pub fn orders(program: &Program, pattern: &Pattern) -> Vec<Pattern> {
    let mut all = vec![Pattern { operands: Vec::new(), ..pattern.clone() }];
    for operand in &pattern.operands {
        let choices = orders(program, operand);
        let extend = |start: &Pattern, choice: &Pattern| Pattern {
            operands: start.operands.iter().chain([choice]).cloned().collect(),
            ..start.clone()
        };
        all = all.iter().flat_map(|start| choices.iter().map(move |choice| extend(start, choice))).collect();
    }
    if matches!(pattern.head, Head::Op(op) if program.ops[op].traits.contains(Traits::COMMUTATIVE)) {
        let mut swapped = all.clone();
        swapped.iter_mut().for_each(|pattern| pattern.operands.swap(0, 1));
        all.extend(swapped);
    }
    all
}

impl Variant {
    fn add(&mut self, pattern: &Pattern, path: Path) {
        if pattern.head != Head::Any {
            self.tests.push((path.clone(), pattern.head));
        }
        for (index, operand) in pattern.operands.iter().enumerate() {
            self.add(operand, [&path[..], &[index]].concat());
        }
        self.values[pattern.value] = path;
    }

    fn excludes(&self, other: &Variant) -> bool {
        let differs = |(path, head): &(Path, Head)| other.tests.iter().any(|test| test.0 == *path && test.1 != *head);
        self.tests.iter().filter(|test| test.0[0] == 0).any(differs)
    }
}

/// Whether `earlier` matches everything that `later` matches.
fn covers(program: &Program, earlier: &Variant, later: &Variant) -> bool {
    let (first, second) = (&program.rules[earlier.rule], &program.rules[later.rule]);
    let counterpart = |value: usize| later.values.iter().position(|path| *path == earlier.values[value]);
    let implied = |condition: &Condition| {
        let has = |wanted| second.conditions.contains(&wanted);
        Some(match *condition {
            Condition::TypeIn(value, types) => second.types[counterpart(value)?].0 & !types.0 == 0,
            Condition::Equals(value, number) => has(Condition::Equals(counterpart(value)?, number)),
            Condition::Same(left, right) => {
                let (left, right) = (counterpart(left)?, counterpart(right)?);
                has(Condition::Same(left, right)) || has(Condition::Same(right, left))
            }
            Condition::SingleUse(value) => has(Condition::SingleUse(counterpart(value)?)),
            Condition::MemoryUnchanged(value) => has(Condition::MemoryUnchanged(counterpart(value)?)),
            Condition::SameType(..)
            | Condition::Converts(..)
            | Condition::NotFolded(_)
            | Condition::SameBlock(_)
            | Condition::NoAccessSince(_) => false,
        })
    };
    first.guard.is_none()
        && earlier.tests.iter().all(|test| later.tests.contains(test))
        && first.conditions.iter().all(|condition| implied(condition) == Some(true))
}

fn decide(mut waiting: Vec<Variant>, ordered: bool) -> Vec<Decision> {
    let mut decisions = Vec::new();
    while let Some(first) = waiting.first() {
        let Some((path, _)) = first.tests.first().cloned() else {
            let Variant { rule, values, .. } = waiting.remove(0);
            decisions.push(Decision::Try { rule, values });
            continue;
        };
        let mut cases: Vec<(Head, Vec<Variant>)> = Vec::new();
        let mut later: Vec<Variant> = Vec::new();
        for mut variant in waiting {
            // A rule may overtake only rules that cannot match together with it.
            let may_overtake = !ordered || later.iter().all(|skipped| skipped.excludes(&variant));
            match variant.tests.iter().position(|test| test.0 == path).filter(|_| may_overtake) {
                Some(test) => {
                    let (_, head) = variant.tests.remove(test);
                    match cases.iter_mut().find(|case| case.0 == head) {
                        Some(case) => case.1.push(variant),
                        None => cases.push((head, vec![variant])),
                    }
                }
                None => later.push(variant),
            }
        }
        let cases = cases.into_iter().map(|(head, variants)| (head, decide(variants, ordered))).collect();
        decisions.push(Decision::Switch { path, cases });
        waiting = later;
    }
    decisions
}
