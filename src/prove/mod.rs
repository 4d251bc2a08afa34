//! Tests and proves rules, by the declared meanings of their ops. It uses only [`crate::dsl`].
//!
//! At each choice of types a rule becomes a claim: one formula over bit patterns that holds exactly for the rule's
//! counterexamples. Trials evaluate that formula, and an SMT solver shows that nothing satisfies it. A solver's model
//! counts only after it has been evaluated too. docs/proofs.md says what a proof covers and what it trusts.

mod cache;
mod claim;
mod formula;
mod machine;
mod products;
mod search;
mod simplify;
mod smt;
mod solver;
#[cfg(test)]
mod tests;
mod trial;
mod verdict;

use std::path::PathBuf;
use std::time::Duration;

use cache::Receipt;
use claim::{Claim, Counterexample, attribute_claims, type_choices};
use formula::FALSE;
use search::{prove, satisfy};
use solver::Solver;
use trial::Trials;
pub use verdict::{Tested, Verdict};

use crate::dsl::Program;
use crate::dsl::declaration::{Declaration, Traits};
use crate::dsl::fact::Fact;
use crate::dsl::rule::{Rule, Step};
use crate::dsl::types::Type;

/// How many inputs are tried for each choice of types: before a proof, and in place of one.
const QUICK_TRIALS: usize = 50;
const FULL_TRIALS: usize = 500;

/// How rules are proved.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Proving {
    /// The SMT solver that proves rules [default: the first of z3, bitwuzla and cvc5 that is installed]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Proving", value_name = "PROGRAM", env = "OCELLUS_SOLVER"))]
    pub solver: Option<PathBuf>,
    /// How long the solver may take for one query
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Proving", value_name = "SECONDS"))]
    #[cfg_attr(feature = "cli", arg(default_value = "30", value_parser = parse_seconds))]
    pub timeout: Duration,
    /// Where proofs are remembered [default: ~/.cache/ocellus]
    #[cfg_attr(feature = "cli", arg(long, help_heading = "Proving", value_name = "DIR", env = "OCELLUS_CACHE"))]
    pub cache: Option<PathBuf>,
}

impl Default for Proving {
    fn default() -> Self {
        Proving { solver: None, timeout: Duration::from_secs(30), cache: None }
    }
}

#[cfg(feature = "cli")]
fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds from 0.001 to 1000000")
}

/// Without a solver, which is the default, it only tests.
#[derive(Default)]
pub struct Prover {
    solver: Option<Solver>,
    cache: Option<PathBuf>,
}

/// Values that a rule applies to.
pub struct Example {
    pub types: Vec<Type>,
    pub bits: Vec<u128>,
    /// The facts that the guard has asked for, with their answers.
    pub facts: Vec<(Fact, Vec<usize>, u128)>,
}

/// The error is the verdict on the whole rule.
type Outcome<T> = Result<T, Verdict>;

impl From<Counterexample> for Verdict {
    fn from(Counterexample { text, help }: Counterexample) -> Verdict {
        Verdict::Refuted { counterexample: text, help }
    }
}

impl Prover {
    /// Fails only if a solver is named and not found.
    pub fn new(settings: &Proving) -> Result<Prover, String> {
        let cache = settings.cache.clone().or_else(|| Some(dirs::cache_dir()?.join("ocellus")));
        Ok(Prover { solver: Solver::find(settings.solver.as_deref(), settings.timeout)?, cache })
    }

    pub fn has_solver(&self) -> bool {
        self.solver.is_some()
    }

    pub fn rule(&self, program: &Program, rule: &Rule) -> Verdict {
        if let Some(op) = without_meaning(program, rule) {
            return match &rule.exception {
                Some(exception) if exception.above.is_none() => Verdict::Excepted(Tested::default()),
                _ => Verdict::NotProved(format!("`{}` has no declared meaning", op.name)),
            };
        }
        let Some(choices) = type_choices(program, rule) else {
            return Verdict::NotProved("it applies at too many combinations of types".into());
        };
        let claims = choices.iter().map(|types| Claim::of(program, rule, types, &[])).collect();
        self.judge(claims, Some((program, rule))).unwrap_or_else(|verdict| verdict)
    }

    /// The verdict on `commutative`, `zeros` and `spans`, if the op has any.
    pub fn attributes(&self, op: &Declaration) -> Option<Verdict> {
        let claims = attribute_claims(op);
        (!claims.is_empty()).then(|| self.judge(claims, None).unwrap_or_else(|verdict| verdict))
    }

    fn judge(&self, mut claims: Vec<Claim>, subject: Option<(&Program, &Rule)>) -> Outcome<Verdict> {
        let exception = subject.and_then(|(_, rule)| rule.exception.as_ref());
        let is_excepted =
            |claim: &Claim| exception.is_some_and(|it| claim.widest() > it.above.unwrap_or(0) || it.above.is_none());
        let receipt = self.solver.as_ref().zip(self.cache.as_ref()).map(|(solver, folder)| {
            Receipt::of(folder, &solver.path, claims.iter().filter(|claim| !is_excepted(claim)))
        });
        let is_cached = receipt.as_ref().is_some_and(Receipt::exists);
        if is_cached && exception.is_none() {
            return Ok(Verdict::Proved);
        }
        let (mut tested, mut can_hold) = (Tested::default(), false);
        for claim in &claims {
            let is_all = self.solver.is_none() || is_excepted(claim);
            let tally = Trials::new(claim).run(if is_all { FULL_TRIALS } else { QUICK_TRIALS }, is_all)?;
            can_hold |= tally.count > 0;
            if is_all {
                tested.add(claim, &tally);
            }
        }
        let Some(solver) = &self.solver else {
            let is_void = claims.iter().all(|claim| claim.given == FALSE) || !can_hold && tested.is_exhaustive();
            return Ok(if is_void { Verdict::NeverApplies } else { Verdict::Tested(tested) });
        };
        for claim in claims.iter_mut().filter(|claim| !is_cached && !is_excepted(claim)) {
            prove(solver, claim, subject, &[])?;
        }
        for claim in &claims {
            can_hold = can_hold || satisfy(solver, claim, claim.given)?.is_some();
        }
        if !can_hold {
            return Ok(Verdict::NeverApplies);
        }
        receipt.iter().for_each(Receipt::keep);
        Ok(if claims.iter().any(is_excepted) { Verdict::Excepted(tested) } else { Verdict::Proved })
    }
}

/// Up to `count` examples for each choice of types.
pub fn examples(program: &Program, rule: &Rule, count: usize) -> impl Iterator<Item = Example> {
    type_choices(program, rule).into_iter().flatten().flat_map(move |types| {
        let mut claim = Claim::of(program, rule, &types, &[]);
        claim.given = claim.matches;
        Trials::new(&claim).examples(count).into_iter().map(move |inputs| {
            let bits = claim.evaluate(&inputs);
            let facts = claim.facts.iter().map(|(fact, about, term)| (*fact, about.clone(), bits[term.0])).collect();
            Example { types: types.clone(), bits: claim.values.iter().map(|term| bits[term.0]).collect(), facts }
        })
    })
}

/// An op that the rule removes or builds, and of which nothing is known.
fn without_meaning<'a>(program: &'a Program, rule: &Rule) -> Option<&'a Declaration> {
    let built = rule.steps.iter().filter_map(|step| if let Step::Build { op, .. } = step { Some(*op) } else { None });
    let has_effect = |op: &Declaration| {
        op.traits.intersects(Traits::WRITES | Traits::TERMINATOR) && !op.traits.contains(Traits::HINT)
    };
    let ops = [rule.root()].into_iter().chain(built).map(|op| &program.ops[op]);
    ops.into_iter().find(|op| op.meaning.is_empty() && (has_effect(op) || !op.results().is_empty()))
}
