//! What a proof may assume of the answers to a guard's questions.

use super::{Machine, Operand};
use crate::dsl::fact::Fact;
use crate::dsl::primitive::Primitive::{self, *};
use crate::dsl::types::Type;
use crate::prove::formula::{FALSE, Formula, TRUE, Term};

impl Machine {
    /// Any answer that the fact's stated meaning allows.
    pub fn fact(&mut self, fact: Fact, about: &[Operand], ty: Type) -> Term {
        let key = (fact, about.iter().map(|operand| operand.number).collect());
        let free = |this: &mut Self| *this.facts.entry(key).or_insert_with(|| this.formula.variable(ty));
        match fact {
            Fact::IsConstant if about[0].is_constant => TRUE,
            // All bits of a constant are known, and any of another value's may be.
            Fact::KnownZero | Fact::KnownOne => {
                let bits = if fact == Fact::KnownZero { self.formula.not(about[0].term) } else { about[0].term };
                let (is_constant, known) = (self.fact(Fact::IsConstant, about, Type::I1), free(self));
                let some = self.formula.and(bits, known);
                self.formula.choose(is_constant, bits, some)
            }
            // What a flag promises depends on its op, so `promise` has that.
            Fact::Nsw | Fact::Nuw | Fact::Exact | Fact::Disjoint | Fact::Nneg => free(self),
            // These are about places, and say nothing of values.
            Fact::IsConstant
            | Fact::SingleUse
            | Fact::SameBlock
            | Fact::SameLoop
            | Fact::IsNear
            | Fact::OnlyAddresses
            | Fact::OnlyAccessed
            | Fact::ConvertsFreely
            | Fact::IsReceived
            | Fact::IsPassed
            | Fact::UpperHalfIsZero
            | Fact::FlagsSurvive
            | Fact::ForSize
            | Fact::InRegister
            | Fact::SamePlace
            | Fact::FlagsAreDead => free(self),
        }
    }

    /// What LLVM's flag promises of an op with these operands and this result.
    pub fn promise(&mut self, flag: Fact, op: &str, operands: &[Term], result: Term) -> Term {
        let formula = &mut self.formula;
        let (x, y) = (operands.first().copied().unwrap_or(FALSE), operands.get(1).copied().unwrap_or(FALSE));
        let (ty, is_signed) = (formula[x].ty, flag == Fact::Nsw);
        let extension = if is_signed { Signed } else { Unsigned };
        let undoes = |formula: &mut Formula, shift: Primitive| {
            let (back, is_small) = (formula.binary(shift, result, y), formula.with(Less, y, ty.bits().into()));
            let is_same = formula.binary(Equal, back, x);
            formula.and(is_small, is_same)
        };
        match (flag, op) {
            (Fact::Nsw | Fact::Nuw, "add" | "sub" | "mul") if ty != Type::I128 => {
                let primitive = [Add, Subtract, Multiply][["add", "sub"].iter().take_while(|&&it| it != op).count()];
                let wide = Type::holding(2 * ty.bits());
                let [x, y, result] = [x, y, result].map(|term| formula.apply(extension, wide, term, FALSE));
                let exact = formula.binary(primitive, x, y);
                formula.binary(Equal, exact, result)
            }
            (Fact::Nsw | Fact::Nuw, "shl") => undoes(formula, if is_signed { SignedShift } else { ShiftRight }),
            (Fact::Nsw | Fact::Nuw, "trunc") => {
                let back = formula.apply(extension, ty, result, FALSE);
                formula.binary(Equal, back, x)
            }
            (Fact::Exact, "lshr" | "ashr") => undoes(formula, ShiftLeft),
            (Fact::Exact, "udiv" | "sdiv") => {
                let back = formula.binary(Multiply, result, y);
                formula.binary(Equal, back, x)
            }
            (Fact::Disjoint, "or") => {
                let common = formula.and(x, y);
                formula.with(Equal, common, 0)
            }
            (Fact::Nneg, "zext" | "uitofp") => formula.with(LessOrEqual, x, ty.mask() >> 1),
            _ => TRUE,
        }
    }
}
