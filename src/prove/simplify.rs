//! Builds terms. Most rules of selection have two sides that come out as the same term, and need no solver.
//!
//! These identities are trusted, so they are few and plain, and a test tries them on random terms.

use std::collections::BTreeMap;

use super::formula::{FALSE, Formula, Kind, TRUE, Term, apply, infinity};
use crate::dsl::primitive::Primitive::{self, *};
use crate::dsl::types::Type;

/// A longer sum is not taken apart, which keeps the cost of one step bounded.
const MOST_SUMMANDS: usize = 6;

impl Formula {
    /// `to` is the type of the result. A unary primitive ignores `y`.
    pub fn apply(&mut self, primitive: Primitive, to: Type, mut x: Term, mut y: Term) -> Term {
        let (from, to) = (self[x].ty, Type::holding(to.bits()));
        let commutes =
            matches!(primitive, Add | Multiply | And | Or | Xor | Equal | FloatAdd | FloatMultiply | FloatEqual);
        if commutes && (self.bits(x).is_some(), x) > (self.bits(y).is_some(), y) {
            (x, y) = (y, x);
        }
        if let (Some(x), Some(y)) = (self.bits(x), self.bits(y)) {
            return self.number(to, apply(primitive, from, to, x, y));
        }
        let simpler = self.reduce(primitive, to, x, y).or_else(|| self.with_number(primitive, to, x, self.bits(y)?));
        simpler.unwrap_or_else(|| self.intern(Kind::Primitive(primitive), to, [x, y, FALSE]))
    }

    fn reduce(&mut self, primitive: Primitive, to: Type, x: Term, y: Term) -> Option<Term> {
        let from = self[x].ty;
        Some(match primitive {
            Not => self.with(Xor, x, u128::MAX),
            Negate => {
                let zero = self.number(from, 0);
                self.binary(Subtract, zero, x)
            }
            NotEqual => self.negated(Equal, x, y),
            LessOrEqual => self.negated(Less, y, x),
            GreaterOrEqual => self.negated(Less, x, y),
            Greater => self.binary(Less, y, x),
            Remainder | SignedRemainder => {
                let quotient = self.binary(if primitive == Remainder { Divide } else { SignedDivide }, x, y);
                let product = self.binary(Multiply, quotient, y);
                self.binary(Subtract, x, product)
            }
            Lane => {
                let (x, index) = (self.resize(x, Type::I128), self.resize(y, Type::I128));
                let (is_inside, zero) = (self.with(Less, index, 128), self.number(to, 0));
                let distance = self.with(Multiply, index, to.bits().into());
                let shifted = self.binary(ShiftRight, x, distance);
                let lane = self.resize(shifted, to);
                self.choose(is_inside, lane, zero)
            }
            And | Or if x == y => x,
            Xor | Less | SignedLess if x == y => self.number(to, 0),
            Add => self.linear(from, &[(x, 1), (y, 1)]),
            Subtract => self.linear(from, &[(x, 1), (y, u128::MAX)]),
            Equal if x == y => TRUE,
            Equal if from == Type::I64 => {
                // Addresses with a common base are compared by their offsets.
                let (terms, number) = self.summands(from, &[(x, 1), (y, u128::MAX)]);
                (terms.len() < self.summands(from, &[(x, 1)]).0.len() + self.summands(from, &[(y, 1)]).0.len())
                    .then_some(())?;
                let (sum, number) = (self.sum(from, &terms, 0), self.number(from, number.wrapping_neg()));
                if terms.is_empty() {
                    self.binary(Equal, sum, number)
                } else {
                    self.intern(Kind::Primitive(Equal), to, [sum, number, FALSE])
                }
            }
            Unsigned | Signed if from == to => x,
            Signed if to < from => self.resize(x, to),
            Unsigned | Signed => match self[x].kind {
                Kind::Primitive(first @ (Unsigned | Signed)) => {
                    let inner = self[x].operands[0];
                    let widened = self[inner].ty < from;
                    (to < from || widened && (first == primitive || first == Unsigned)).then_some(())?;
                    self.apply(first, to, inner, FALSE)
                }
                Kind::Primitive(Or | Xor) if to < from => {
                    let [left, right] = [0, 1].map(|index| self[x].operands[index]);
                    let is_above = |term: Term| {
                        let count = self.operands_of(term, ShiftLeft).and_then(|(_, count)| self.bits(count));
                        count.is_some_and(|count| count >= to.bits().into())
                    };
                    let kept = if is_above(right) { left } else { is_above(left).then_some(right)? };
                    self.resize(kept, to)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn with_number(&mut self, primitive: Primitive, to: Type, x: Term, number: u128) -> Option<Term> {
        let (ty, ones) = (self[x].ty, number == self[x].ty.mask());
        let (lowest, inner) = (u128::from(number.trailing_zeros()), self.scaled(x, primitive));
        Some(match (primitive, inner) {
            (Or | Xor | ShiftLeft | ShiftRight | SignedShift, _) if number == 0 => x,
            (And | Multiply | Less, _) if number == 0 => self.number(to, 0),
            (And, _) if ones => x,
            (Or, _) if ones => self.number(to, number),
            (And | Or | Xor, Some((inner, first))) => {
                self.with(primitive, inner, primitive.apply(ty, ty, first, number))
            }
            (Equal, _) if ty == Type::I1 => self.with(Xor, x, number ^ 1),
            (Divide, _) if number.is_power_of_two() => self.with(ShiftRight, x, lowest),
            (SignedDivide, _) if number.is_power_of_two() && ty.signed(number) > 0 => {
                let (is_negative, opposite) = (self.with(SignedLess, x, 0), self.unary(Negate, x));
                let [plain, magnitude] = [x, opposite].map(|term| self.with(ShiftRight, term, lowest));
                let negative = self.unary(Negate, magnitude);
                self.choose(is_negative, negative, plain)
            }
            (Multiply, _) if number.is_power_of_two() => self.with(ShiftLeft, x, lowest),
            (Multiply, _) => self.linear(ty, &[(x, number)]),
            (ShiftLeft, _) if number < 128 && self.scaled(x, Multiply).is_some() => {
                self.linear(ty, &[(x, 1 << number)])
            }
            _ => return None,
        })
    }

    /// The other operand and the number, if the term applies this primitive with a number.
    fn scaled(&self, term: Term, primitive: Primitive) -> Option<(Term, u128)> {
        self.operands_of(term, primitive).and_then(|(inner, number)| Some((inner, self.bits(number)?)))
    }

    /// The sum of the terms times their factors.
    fn linear(&mut self, ty: Type, parts: &[(Term, u128)]) -> Term {
        let (terms, number) = self.summands(ty, parts);
        self.sum(ty, &terms, number)
    }

    /// Takes sums and multiples apart, into distinct terms with their factors, and a number.
    fn summands(&self, ty: Type, parts: &[(Term, u128)]) -> (BTreeMap<Term, u128>, u128) {
        let (mut waiting, mut terms, mut number) = (parts.to_vec(), BTreeMap::<_, u128>::new(), 0u128);
        while let Some((term, factor)) = waiting.pop() {
            let ([left, right, _], has_room) = (self[term].operands, terms.len() + waiting.len() < MOST_SUMMANDS);
            match (self[term].kind, self.bits(right)) {
                (Kind::Number(bits), _) => number = number.wrapping_add(bits.wrapping_mul(factor)),
                (Kind::Primitive(Add), _) if has_room => waiting.extend([(left, factor), (right, factor)]),
                (Kind::Primitive(Subtract), _) if has_room => {
                    waiting.extend([(left, factor), (right, factor.wrapping_neg())])
                }
                (Kind::Primitive(Multiply), Some(bits)) => waiting.push((left, factor.wrapping_mul(bits))),
                (Kind::Primitive(ShiftLeft), Some(count @ ..128)) => waiting.push((left, factor << count)),
                _ => {
                    let all = terms.entry(term).or_default();
                    *all = all.wrapping_add(factor) & ty.mask();
                }
            }
        }
        terms.retain(|_, factor| *factor != 0);
        (terms, number)
    }

    fn sum(&mut self, ty: Type, terms: &BTreeMap<Term, u128>, number: u128) -> Term {
        let (zero, number) = (self.number(ty, 0), self.number(ty, number));
        terms.iter().chain([(&number, &1)]).filter(|entry| *entry.0 != zero).fold(zero, |sum, (&term, &factor)| {
            let negated = factor.wrapping_neg() & ty.mask();
            let (join, factor) = if negated < factor { (Subtract, negated) } else { (Add, factor) };
            let (scale, amount) =
                if factor.is_power_of_two() { (ShiftLeft, factor.ilog2().into()) } else { (Multiply, factor) };
            let amount = self.number(ty, amount);
            let term = if factor == 1 { term } else { self.intern(Kind::Primitive(scale), ty, [term, amount, FALSE]) };
            if sum == zero && join == Add { term } else { self.intern(Kind::Primitive(join), ty, [sum, term, FALSE]) }
        })
    }

    pub fn choose(&mut self, test: Term, x: Term, y: Term) -> Term {
        match (test, x, y) {
            (TRUE, ..) => x,
            (FALSE, ..) => y,
            _ if x == y => x,
            (_, _, FALSE) => self.and(test, x),
            (_, TRUE, _) => self.or(test, y),
            _ => self.intern(Kind::Choose, self[x].ty, [test, x, y]),
        }
    }

    pub fn unary(&mut self, primitive: Primitive, x: Term) -> Term {
        self.apply(primitive, self[x].ty, x, FALSE)
    }

    pub fn binary(&mut self, primitive: Primitive, x: Term, y: Term) -> Term {
        let compares = matches!(primitive, Equal | NotEqual | Less | LessOrEqual | SignedLess);
        self.apply(primitive, if compares { Type::I1 } else { self[x].ty }, x, y)
    }

    pub fn with(&mut self, primitive: Primitive, x: Term, number: u128) -> Term {
        let number = self.number(self[x].ty, number);
        self.binary(primitive, x, number)
    }

    fn negated(&mut self, primitive: Primitive, x: Term, y: Term) -> Term {
        let test = self.binary(primitive, x, y);
        self.not(test)
    }

    /// Cuts, or extends with zeros.
    pub fn resize(&mut self, x: Term, to: Type) -> Term {
        self.apply(Unsigned, to, x, FALSE)
    }

    pub fn not(&mut self, x: Term) -> Term {
        self.unary(Not, x)
    }

    pub fn and(&mut self, x: Term, y: Term) -> Term {
        self.binary(And, x, y)
    }

    pub fn and_not(&mut self, x: Term, y: Term) -> Term {
        let y = self.not(y);
        self.and(x, y)
    }

    pub fn or(&mut self, x: Term, y: Term) -> Term {
        self.binary(Or, x, y)
    }

    pub fn implies(&mut self, x: Term, y: Term) -> Term {
        self.binary(LessOrEqual, x, y)
    }

    pub fn all_equal(&mut self, left: &[Term], right: &[Term]) -> Term {
        left.iter().zip(right).fold(TRUE, |all, (&x, &y)| {
            let equal = self.binary(Equal, x, y);
            self.and(all, equal)
        })
    }

    pub fn is_nan(&mut self, x: Term) -> Term {
        let ty = self[x].ty;
        let (magnitude, infinity) = (self.with(And, x, ty.mask() >> 1), self.number(ty, infinity(ty)));
        self.binary(Less, infinity, magnitude)
    }
}
