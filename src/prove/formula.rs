//! Terms over bit patterns, shared and simplified as they are built. Trials evaluate them, and solvers read them.
//!
//! Only integer types occur: a float primitive takes `i32` for `f32` and `i64` for `f64`, and gives one fixed NaN.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use crate::dsl::primitive::{Primitive, fused_multiply_add};
use crate::dsl::types::Type;

/// Operands have lower numbers than their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Term(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Kind {
    Number(u128),
    /// With a number that makes it unlike all others.
    Variable(usize),
    Choose,
    Primitive(Primitive),
    FusedMultiplyAdd,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
pub struct Node {
    pub kind: Kind,
    pub ty: Type,
    /// Those that the kind does not use are [`FALSE`].
    pub operands: [Term; 3],
}

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

#[derive(Serialize)]
pub struct Formula {
    nodes: IndexSet<Node, FxBuildHasher>,
}

impl Default for Formula {
    fn default() -> Self {
        let mut formula = Formula { nodes: IndexSet::default() };
        assert_eq!([0, 1].map(|bit| formula.number(Type::I1, bit)), [FALSE, TRUE]);
        formula
    }
}

impl std::ops::Index<Term> for Formula {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term.0]
    }
}

impl Formula {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn intern(&mut self, kind: Kind, ty: Type, operands: [Term; 3]) -> Term {
        Term(self.nodes.insert_full(Node { kind, ty: Type::holding(ty.bits()), operands }).0)
    }

    pub fn number(&mut self, ty: Type, bits: u128) -> Term {
        self.intern(Kind::Number(bits & ty.mask()), ty, [FALSE; 3])
    }

    pub fn variable(&mut self, ty: Type) -> Term {
        self.intern(Kind::Variable(self.size()), ty, [FALSE; 3])
    }

    pub fn bits(&self, term: Term) -> Option<u128> {
        if let Kind::Number(bits) = self[term].kind { Some(bits) } else { None }
    }

    /// The operands, if the term applies this primitive.
    pub fn operands_of(&self, term: Term, primitive: Primitive) -> Option<(Term, Term)> {
        let Node { kind, operands: [x, y, _], .. } = self[term];
        (kind == Kind::Primitive(primitive)).then_some((x, y))
    }

    /// The tests that must all hold for this one to.
    pub fn conjuncts(&self, test: Term) -> Vec<Term> {
        let mut all = IndexSet::from([test]);
        let mut leaves = Vec::new();
        for index in 0.. {
            let Some(&term) = all.get_index(index) else { break };
            match self.operands_of(term, Primitive::And) {
                Some((x, y)) => all.extend([x, y]),
                None => leaves.push(term),
            }
        }
        leaves
    }

    /// All that the terms depend on, operands first.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut is_needed = vec![false; self.size()];
        roots.into_iter().for_each(|root| is_needed[root.0] = true);
        for index in (0..self.size()).rev() {
            if is_needed[index] {
                self.nodes[index].operands.iter().for_each(|operand| is_needed[operand.0] = true);
            }
        }
        (0..self.size()).filter(|&index| is_needed[index]).map(Term).collect()
    }

    /// Computes the terms, operands first. `bits` has a place for every term, and those of the variables are given.
    pub fn evaluate(&self, terms: impl IntoIterator<Item = Term>, bits: &mut [u128]) {
        for term in terms {
            let Node { kind, ty, operands } = self[term];
            let [x, y, z] = operands.map(|operand| bits[operand.0]);
            bits[term.0] = match kind {
                Kind::Number(number) => number,
                Kind::Variable(_) => continue,
                Kind::Choose => [z, y][x as usize],
                Kind::Primitive(primitive) => apply(primitive, self[operands[0]].ty, ty, x, y),
                Kind::FusedMultiplyAdd => with_one_nan(ty, fused_multiply_add(as_float(ty), x, y, z)),
            };
        }
    }
}

/// Whether the primitive takes floats, and whether it gives one.
pub fn float_sides(primitive: Primitive) -> (bool, bool) {
    use Primitive::*;
    match primitive {
        FloatSqrt | FloatFloor | FloatCeil | FloatTruncate | FloatRound | FloatRoundEven | FloatAdd | FloatSubtract
        | FloatMultiply | FloatDivide | FloatRemainder | FloatToFloat => (true, true),
        FloatLess | FloatEqual | FloatToSigned | FloatToUnsigned => (true, false),
        SignedToFloat | UnsignedToFloat => (false, true),
        Not | Negate | LeadingZeros | TrailingZeros | CountOnes | ReverseBytes | ReverseBits | Add | Subtract
        | Multiply | Divide | Remainder | And | Or | Xor | ShiftLeft | ShiftRight | SignedShift | SignedDivide
        | SignedRemainder | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | SignedLess
        | Unsigned | Signed | Lane => (false, false),
    }
}

pub fn apply(primitive: Primitive, from: Type, to: Type, x: u128, y: u128) -> u128 {
    match float_sides(primitive) {
        (false, false) => primitive.apply(from, to, x, y),
        (true, false) => primitive.apply(as_float(from), to, x, y),
        (false, true) => primitive.apply(from, as_float(to), x, y),
        (true, true) => with_one_nan(to, primitive.apply(as_float(from), as_float(to), x, y)),
    }
}

fn as_float(ty: Type) -> Type {
    if ty == Type::I32 { Type::F32 } else { Type::F64 }
}

pub fn quiet_nan(ty: Type) -> u128 {
    if ty == Type::I32 { 0x7fc0_0000 } else { 0x7ff8 << 48 }
}

pub fn infinity(ty: Type) -> u128 {
    quiet_nan(ty) & (quiet_nan(ty) - 1)
}

fn with_one_nan(ty: Type, bits: u128) -> u128 {
    if bits & ty.mask() >> 1 > infinity(ty) { quiet_nan(ty) } else { bits }
}
