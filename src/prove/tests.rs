//! What the prover trusts: the simplifier, the lemmas, and the primitives' spelling in SMT-LIB.

use super::formula::{FALSE, Formula, Kind, TRUE, Term, apply, float_sides};
use super::solver::{Answer, Solver};
use super::{Proving, products, smt};
use crate::dsl::primitive::{Primitive, Shape};
use crate::dsl::types::Type;

const TYPES: [Type; 6] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::I128];

fn edges(ty: Type) -> Vec<u128> {
    let top = 1u128 << (ty.bits() - 1);
    let floats = [0.5, -2.5, 3e9, -1e30, 3e38, f64::INFINITY, f64::NAN];
    let floats = floats.map(|it| if ty == Type::I32 { (it as f32).to_bits().into() } else { u128::from(it.to_bits()) });
    let integers = [0, 1, 2, 3, 6, 8, 100, top, top - 1, u128::MAX, u128::MAX - 3];
    integers.into_iter().chain(floats).map(|bits| bits & ty.mask()).collect()
}

/// Each primitive with each pair of types that it can have in a formula.
fn signatures() -> Vec<(Primitive, Shape, Type, Type)> {
    let mut all = Vec::new();
    for (primitive, shape) in Primitive::NAMES.iter().filter_map(|name| Primitive::named(name)) {
        for (from, to) in TYPES.into_iter().flat_map(|from| TYPES.map(|to| (from, to))) {
            let ((takes, gives), is_word) = (float_sides(primitive), |ty| matches!(ty, Type::I32 | Type::I64));
            let is_shaped = match shape {
                Shape::Unary | Shape::Binary => from == to,
                Shape::Comparison => to == Type::I1,
                Shape::Conversion | Shape::Extraction => true,
            };
            if is_shaped && (!takes || is_word(from)) && (!gives || is_word(to)) {
                all.push((primitive, shape, from, to));
            }
        }
    }
    all
}

#[test]
fn simplified_terms_keep_their_values() {
    let (mut random, signatures) = (fastrand::Rng::with_seed(1), signatures());
    for _ in 0..3000 {
        let (mut formula, mut terms, mut inputs) = (Formula::default(), Vec::new(), Vec::new());
        // Few types and primitives in each round, so that they meet each other often.
        let types = random.choose_multiple(TYPES, 2);
        let fitting = signatures
            .iter()
            .filter(|it| types.contains(&it.2) && (types.contains(&it.3) || it.1 == Shape::Comparison));
        let chosen = random.choose_multiple(fitting, 12);
        for ty in TYPES.into_iter().flat_map(|ty| [ty; 2]) {
            let [bits, number] = [(); 2].map(|()| random.choice(edges(ty)).unwrap());
            inputs.push((formula.variable(ty), bits));
            terms.extend([inputs[inputs.len() - 1], (formula.number(ty, number), number)]);
        }
        for _ in 0..60 {
            let &(primitive, shape, from, to) = *random.choice(&chosen).unwrap();
            let mut pick = |ty| {
                random.choice(terms.iter().copied().filter(|it| formula[it.0].ty == ty).collect::<Vec<_>>()).unwrap()
            };
            let (test, x, y) = (pick(Type::I1), pick(from), pick(from));
            terms.push((formula.choose(test.0, x.0, y.0), if test.1 == 1 { x.1 } else { y.1 }));
            let y = if matches!(shape, Shape::Unary | Shape::Conversion) { (FALSE, 0) } else { y };
            terms.push((formula.apply(primitive, to, x.0, y.0), apply(primitive, from, to, x.1, y.1)));
        }
        let hard: Vec<_> = terms.iter().rev().take(10).flat_map(|it| products::hard_terms(&formula, it.0)).collect();
        terms.push((products::lemmas(&mut formula, &hard), 1));
        let mut bits = vec![0; formula.size()];
        inputs.iter().for_each(|&(term, value)| bits[term.0] = value);
        formula.evaluate((0..bits.len()).map(Term), &mut bits);
        terms.iter().for_each(|&(term, expected)| assert_eq!(bits[term.0], expected, "{:?}", formula[term].kind));
    }
}

#[test]
fn the_solver_computes_each_primitive_as_the_compiler_does() {
    let solver = Solver::find(None, Proving::default().timeout * 10).unwrap().expect("z3 is installed");
    for (primitive, shape, from, to) in signatures().into_iter().filter(|it| it.0 != Primitive::FloatRemainder) {
        let (mut formula, mut differs) = (Formula::default(), FALSE);
        let seconds = if matches!(shape, Shape::Unary | Shape::Conversion) { vec![0] } else { edges(from) };
        for (x, y) in edges(from).into_iter().flat_map(|x| seconds.iter().map(move |&y| (x, y))) {
            // A choice that the simplifier has not seen hides each number from it.
            let [left, right] = [x, y].map(|bits| {
                let number = formula.number(from, bits);
                formula.intern(Kind::Choose, from, [TRUE, number, number])
            });
            let result = formula.apply(primitive, to, left, if seconds.len() == 1 { FALSE } else { right });
            let is_wrong = formula.with(Primitive::NotEqual, result, apply(primitive, from, to, x, y));
            differs = formula.or(differs, is_wrong);
        }
        let agrees = formula.not(differs);
        let [never, always] = [differs, agrees].map(|test| solver.ask(&smt::query(&formula, test, &[]), None));
        assert!(matches!((never, always), (Answer::Never, Answer::Model(_))), "{primitive:?} from {from} to {to}");
    }
}
