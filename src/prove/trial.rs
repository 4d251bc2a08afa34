//! Tries a claim on values: on all if they are few, and otherwise on edge and seeded random ones.
//!
//! Few random inputs satisfy a guard like `b == a + 8`. So a walk changes one input at a time, often to a value that
//! some term has just had, and keeps the change unless fewer of the guard's tests hold.

use rustc_hash::FxHashSet;

use super::claim::{Claim, Counterexample};
use super::formula::{Kind, Term};
use crate::dsl::types::Type;

/// With this many bits of input, all values are tried.
const FEW_BITS: u32 = 16;
const ATTEMPTS_PER_TRIAL: usize = 10;
/// The plainest of this many counterexamples is shown.
const CANDIDATES: usize = 64;
/// How many terms are looked at for one of a variable's own type.
const LOOKS: usize = 24;
/// The walk starts afresh this often.
const STRIDE: usize = 200;

/// Goes through the inputs that satisfy a claim's guard.
pub struct Trials<'claim> {
    claim: &'claim Claim,
    /// What the guard needs, and what else the faults need.
    for_guard: Vec<Term>,
    for_faults: Vec<Term>,
    tests: Vec<Term>,
    variables: Vec<Term>,
    bits: Vec<u128>,
    random: fastrand::Rng,
}

pub struct Tally {
    /// How many different inputs satisfied the guard.
    pub count: usize,
    pub is_exhaustive: bool,
}

impl<'claim> Trials<'claim> {
    pub fn new(claim: &'claim Claim) -> Self {
        let formula = &claim.formula;
        let (for_guard, all) = (formula.reachable([claim.given]), formula.reachable([claim.given, claim.fails]));
        let needed = formula.reachable(claim.values.iter().copied().chain([claim.given, claim.fails]));
        let variables = needed.into_iter().filter(|&term| matches!(formula[term].kind, Kind::Variable(_))).collect();
        let for_faults = all.into_iter().filter(|term| for_guard.binary_search(term).is_err()).collect();
        let (tests, bits) = (formula.conjuncts(claim.given), claim.evaluate(&[]));
        Trials { claim, for_guard, for_faults, tests, variables, bits, random: fastrand::Rng::with_seed(0x0ce1_1005) }
    }

    /// Tries about `wanted` inputs, or all if `may_exhaust` and they are few.
    pub fn run(mut self, wanted: usize, may_exhaust: bool) -> Result<Tally, Counterexample> {
        let claim = self.claim;
        let mut counterexamples = Vec::new();
        let mut test = |this: &mut Self| {
            claim.formula.evaluate(this.for_faults.iter().copied(), &mut this.bits);
            if this.bits[claim.fails.0] == 1 {
                counterexamples.extend(claim.counterexample(&this.inputs()));
            }
            counterexamples.len() < CANDIDATES
        };
        let width: u32 = self.variables.iter().map(|&term| claim.formula[term].ty.bits()).sum();
        let is_exhaustive = may_exhaust && width <= FEW_BITS;
        let count = if is_exhaustive { self.exhaust(width, &mut test) } else { self.walk(wanted, &mut test) };
        let plainest = counterexamples.into_iter().min_by_key(|it| (it.text.contains("NaN"), it.text.len()));
        plainest.map_or(Ok(Tally { count, is_exhaustive }), Err)
    }

    /// Up to `wanted` inputs that satisfy the guard.
    pub fn examples(mut self, wanted: usize) -> Vec<Vec<(Term, u128)>> {
        let mut examples = Vec::new();
        self.walk(wanted, &mut |this| {
            examples.push(this.inputs());
            true
        });
        examples
    }

    fn inputs(&self) -> Vec<(Term, u128)> {
        self.variables.iter().map(|&term| (term, self.bits[term.0])).collect()
    }

    /// How many of the guard's tests fail.
    fn misses(&mut self) -> usize {
        self.claim.formula.evaluate(self.for_guard.iter().copied(), &mut self.bits);
        self.tests.iter().filter(|test| self.bits[test.0] == 0).count()
    }

    fn exhaust(&mut self, width: u32, visit: &mut impl FnMut(&mut Self) -> bool) -> usize {
        let mut count = 0;
        for mut all in 0..1u128 << width {
            for &term in &self.variables {
                let ty = self.claim.formula[term].ty;
                (self.bits[term.0], all) = (all & ty.mask(), all >> ty.bits());
            }
            if self.misses() == 0 {
                count += 1;
                if !visit(self) {
                    break;
                }
            }
        }
        count
    }

    fn walk(&mut self, wanted: usize, visit: &mut impl FnMut(&mut Self) -> bool) -> usize {
        let (mut seen, mut kept, mut least) = (FxHashSet::default(), Vec::new(), usize::MAX);
        let mut guarded = self.variables.clone();
        guarded.retain(|variable| self.for_guard.binary_search(variable).is_ok());
        for attempt in 0..wanted.max(STRIDE) * ATTEMPTS_PER_TRIAL {
            let changes_all = attempt % STRIDE == 0 || self.random.u8(..4) == 0;
            let pool = if self.random.bool() { &guarded } else { &self.variables };
            let one = self.random.choice(pool).copied();
            for variable in self.variables.clone().into_iter().filter(|&it| changes_all || Some(it) == one) {
                self.bits[variable.0] = self.value_for(variable);
            }
            let misses = self.misses();
            if misses > least && attempt % STRIDE != 0 {
                kept.iter().for_each(|&(term, bits): &(Term, u128)| self.bits[term.0] = bits);
                continue;
            }
            (kept, least) = (self.inputs(), misses);
            if misses == 0 && seen.insert(kept.clone()) && (!visit(self) || seen.len() == wanted) {
                break;
            }
        }
        seen.len()
    }

    fn value_for(&mut self, variable: Term) -> u128 {
        let (ty, random) = (self.claim.formula[variable].ty, &mut self.random);
        let (any, top) = (random.u128(..), 1 << (ty.bits() - 1));
        let [bit, other] = [(); 2].map(|()| 1u128 << random.u32(..ty.bits()));
        let terms = if random.bool() || self.for_faults.is_empty() { &self.for_guard } else { &self.for_faults };
        let [met, also_met] = [(); 2].map(|()| {
            let mut candidates = std::iter::repeat_with(|| terms[random.usize(..terms.len())]);
            let alike = candidates.by_ref().take(LOOKS).find(|&term| self.claim.formula[term].ty == ty);
            self.bits[alike.or_else(|| candidates.next()).unwrap_or(variable).0]
        });
        let lane = [Type::I8, Type::I16, Type::I32, Type::I64][random.usize(..4)];
        let in_each_lane = |bits: u128| (bits & lane.mask()) * (u128::MAX / lane.mask());
        let choices = [
            0,
            1,
            any % 4,
            any % 10,
            any % 70,
            any % 300,
            u128::MAX,
            top,
            top - 1,
            bit,
            bit,
            bit - 1,
            bit + 1,
            bit | other,
            (bit - 1) ^ (other - 1),
            (any % 16) << bit.ilog2(),
            any & (bit - 1),
            any,
            any,
            met,
            met,
            met ^ bit,
            met.wrapping_add(1),
            met.wrapping_sub(1),
            met.wrapping_add(also_met),
            met & any,
            met,
            in_each_lane(any % 16),
            in_each_lane(any % 256),
            in_each_lane(u128::from(any as u8 & 1) * 255),
            any & (u128::MAX / 255 * 31),
        ];
        let plain = choices[random.usize(..choices.len())];
        let plain = [plain, plain, plain, plain, plain.wrapping_neg(), !plain][random.usize(..6)] & ty.mask();
        let floats = [0.0, f64::NAN, f64::INFINITY, 0.5, 1.0, plain as f64, plain as f64 + 0.5, 1.0 / plain as f64];
        let float = floats[random.usize(..floats.len())] * if random.bool() { 1.0 } else { -1.0 };
        let declared = self.claim.values.iter().position(|&term| term == variable).map(|value| self.claim.types[value]);
        match declared.filter(|_| random.u8(..4) > 0) {
            Some(Type::F32) => (float as f32).to_bits().into(),
            Some(Type::F64) => float.to_bits().into(),
            _ => plain,
        }
    }
}
