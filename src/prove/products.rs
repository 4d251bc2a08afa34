//! Solvers are slow at products and quotients, but most rules only move them about. So they are first taken for
//! unknown functions, of which the solver is told only how they behave across widths.

use super::formula::{FALSE, Formula, Kind, TRUE, Term};
use crate::dsl::primitive::Primitive::{self, *};
use crate::dsl::types::Type;

/// The products and quotients that a test depends on, and its widest shifts by an unknown count.
pub fn hard_terms(formula: &Formula, test: Term) -> Vec<Term> {
    let is_hard = |&term: &Term| match formula[term].kind {
        Kind::Primitive(Multiply | Divide | SignedDivide) => true,
        Kind::Primitive(ShiftLeft | ShiftRight | SignedShift) => {
            formula[term].ty == Type::I128 && formula.bits(formula[term].operands[1]).is_none()
        }
        _ => false,
    };
    formula.reachable([test]).into_iter().filter(is_hard).collect()
}

/// A test that is always true, and relates each two of the terms.
pub fn lemmas(formula: &mut Formula, terms: &[Term]) -> Term {
    let mut all = TRUE;
    for (&narrow, &wide) in terms.iter().flat_map(|narrow| terms.iter().map(move |wide| (narrow, wide))) {
        if let Kind::Primitive(primitive) = formula[narrow].kind
            && formula[wide].kind == formula[narrow].kind
            && (formula[narrow].ty, narrow) < (formula[wide].ty, wide)
        {
            let lemma = if primitive == Multiply {
                products(formula, narrow, wide)
            } else {
                quotients(formula, primitive, narrow, wide)
            };
            all = formula.and(all, lemma);
        }
    }
    all
}

/// The low bits of a product depend only on the low bits of its factors.
fn products(formula: &mut Formula, narrow: Term, wide: Term) -> Term {
    let ([x, y, _], [a, b, _], ty) = (formula[narrow].operands, formula[wide].operands, formula[narrow].ty);
    let [a, b, low] = [a, b, wide].map(|term| formula.resize(term, ty));
    let [straight, crossed] = [[a, b], [b, a]].map(|factors| formula.all_equal(&[x, y], &factors));
    let (is_alike, agrees) = (formula.or(straight, crossed), formula.binary(Equal, narrow, low));
    formula.implies(is_alike, agrees)
}

/// Equal operands give equal results. Extending them extends a quotient, unless the narrow division is by zero or
/// overflows.
fn quotients(formula: &mut Formula, primitive: Primitive, narrow: Term, wide: Term) -> Term {
    let ([x, y, _], [a, b, _], ty) = (formula[narrow].operands, formula[wide].operands, formula[narrow].ty);
    let mut is_odd = FALSE;
    if formula[wide].ty != ty {
        let edges = [1 << (ty.bits() - 1), u128::MAX].map(|bits| formula.number(ty, bits));
        let overflows = if primitive == Divide { FALSE } else { formula.all_equal(&[x, y], &edges) };
        let by_zero = formula.with(Equal, y, 0);
        is_odd = formula.or(by_zero, overflows);
    }
    let (extension, wide_type) = (if primitive == Divide { Unsigned } else { Signed }, formula[wide].ty);
    let [x, y, extended] = [x, y, narrow].map(|term| formula.apply(extension, wide_type, term, FALSE));
    let (is_alike, agrees) = (formula.all_equal(&[x, y], &[a, b]), formula.binary(Equal, extended, wide));
    let applies = formula.and_not(is_alike, is_odd);
    formula.implies(applies, agrees)
}
