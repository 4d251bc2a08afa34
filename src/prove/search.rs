//! Asks the solver for a counterexample, in the way that it is likely to answer soonest.

use std::collections::BTreeSet;
use std::time::Duration;

use super::claim::Claim;
use super::formula::{FALSE, Term};
use super::solver::{Answer, Solver};
use super::trial::Trials;
use super::{Outcome, Verdict, products, smt};
use crate::dsl::Program;
use crate::dsl::primitive::Primitive::NotEqual;
use crate::dsl::rule::{Head, Rule};
use crate::dsl::types::Type;

/// How long a claim that could be split is tried as a whole. That decides only how fast the verdict comes.
const PATIENCE: Duration = Duration::from_millis(400);
/// A constant that the guard allows at most this many values may take each in a claim of its own.
const MOST_VALUES: usize = 70;
const SAMPLES: usize = 1500;

/// `fixed` has the constants that have been given a value already.
pub fn prove(
    solver: &Solver,
    claim: &mut Claim,
    subject: Option<(&Program, &Rule)>,
    fixed: &[(usize, u128)],
) -> Outcome<()> {
    if claim.fails == FALSE {
        return Ok(());
    }
    let hard = products::hard_terms(&claim.formula, claim.fails);
    let constants =
        subject.iter().flat_map(|(_, rule)| rule.nodes().into_iter().filter(|node| node.head == Head::Constant));
    let constants: Vec<_> =
        constants.map(|node| node.value).filter(|&it| claim.formula.bits(claim.values[it]).is_none()).collect();
    let may_split = fixed.is_empty() && !constants.is_empty() && claim.widest() > 8;
    // Vectors shift by the numbers of their lanes all the time, and what the shifts give matters there.
    let is_vector = claim.types.contains(&Type::V128);
    let hard: Vec<_> = hard.into_iter().filter(|&it| !is_vector || claim.formula[it].ty != Type::I128).collect();
    if may_split || !hard.is_empty() {
        let lemmas = products::lemmas(&mut claim.formula, &hard);
        let test = claim.formula.and(claim.fails, lemmas);
        let patience = hard.is_empty().then_some(PATIENCE);
        match solver.ask(&smt::query(&claim.formula, test, &hard), patience) {
            Answer::Never => return Ok(()),
            Answer::Model(values) => claim.counterexample(&values).map_or(Ok(()), Err)?,
            Answer::Unknown(_) => {}
        }
    }
    if let Some((program, rule)) = subject.filter(|_| may_split) {
        for constant in constants {
            let Some(values) = few_values(solver, claim, claim.values[constant])? else { continue };
            return values.into_iter().try_for_each(|bits| {
                let fixed = [(rule.first_of(constant), bits)];
                prove(solver, &mut Claim::of(program, rule, &claim.types, &fixed), subject, &fixed)
            });
        }
    }
    let Some(values) = satisfy(solver, claim, claim.fails)? else { return Ok(()) };
    let unconfirmed = || Verdict::NotProved(format!("the solver's model{} does not check", claim.width()));
    Err(claim.counterexample(&values).map_or_else(unconfirmed, Verdict::from))
}

/// Values for which the test holds, if there are any.
pub fn satisfy(solver: &Solver, claim: &Claim, test: Term) -> Outcome<Option<Vec<(Term, u128)>>> {
    if test == FALSE {
        return Ok(None);
    }
    match solver.ask(&smt::query(&claim.formula, test, &[]), None) {
        Answer::Never => Ok(None),
        Answer::Model(values) => Ok(Some(values)),
        Answer::Unknown(reason) => Err(Verdict::NotProved(format!("{reason}{}", claim.width()))),
    }
}

/// All values that the guard allows a constant, if they are few. Trials find most, and the solver the rest.
fn few_values(solver: &Solver, claim: &mut Claim, constant: Term) -> Outcome<Option<BTreeSet<u128>>> {
    let value_in = |inputs: Vec<(Term, u128)>| inputs.iter().find(|it| it.0 == constant).map_or(0, |it| it.1);
    let mut values: BTreeSet<_> = Trials::new(claim).examples(SAMPLES).into_iter().map(value_in).collect();
    while values.len() <= MOST_VALUES {
        let others = values.iter().fold(claim.given, |all, &bits| {
            let differs = claim.formula.with(NotEqual, constant, bits);
            claim.formula.and(all, differs)
        });
        let Some(inputs) = satisfy(solver, claim, others)? else { return Ok(Some(values)) };
        if !values.insert(value_in(inputs)) {
            break;
        }
    }
    Ok(None)
}
