//! Conversions between all formats of floats, and between those and integers.

use super::function::{Translator, Values};
use super::types::{Float, Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    pub fn change_format(&mut self, value: Value, from: Float, to: Float) -> Result<Value> {
        use Float::*;
        let (source, target) = (Ty::Float(from), Ty::Float(to));
        let scalar = self.check(target.scalar())?;
        Ok(match (from, to) {
            _ if from == to => value,
            (Single, Double) => self.emit(Op::Fpext, Type::F64, &[value]),
            (Double, Single) => self.emit(Op::Fptrunc, Type::F32, &[value]),
            (Half, Single) if let Some(op) = self.variant("fpext", "f16") => self.emit_declared(op, &[value]),
            (Single, Half) if let Some(op) = self.variant("fptrunc", "f16") => self.emit_declared(op, &[value]),
            (Brain, Single) => self.emit(Op::FpextBf16, Type::F32, &[value]),
            (Single, Brain) => self.emit(Op::FptruncBf16, Type::I16, &[value]),
            (Half, Single) | (Single | Double, Quad) => {
                self.call_helper(&format!("__extend{}{}2", from.mode(), to.mode()), &[(value, source)], target)?
            }
            (Single, Half) | (Quad, Single | Double | Extended) => {
                self.call_helper(&format!("__trunc{}{}2", from.mode(), to.mode()), &[(value, source)], target)?
            }
            (Half | Brain, _) => {
                let single = self.change_format(value, from, Single)?;
                self.change_format(single, Single, to)?
            }
            (_, Half | Brain) => {
                let single = self.round_to_odd(value, from)?;
                self.change_format(single, Single, to)?
            }
            // The exponents are alike, and only the leading one goes.
            (Extended, Quad) => {
                let (top, fraction) = (self.shift(Op::Lshr, value, 64), self.emit_with(Op::And, value, (1 << 63) - 1));
                let fields = [self.shift(Op::Shl, top, 112), self.shift(Op::Shl, fraction, 49)];
                let bits = self.emit(Op::Or, Type::I128, &fields);
                self.reinterpret(bits, Type::V128)
            }
            (Extended, _) => self.on_x87(&format!("{}.from", scalar.ty), &[value], scalar)?,
            _ => self.on_x87(&format!("{}.to", self.function[value].ty), &[value], scalar)?,
        })
    }

    /// To `float`, towards zero, with the last bit set if that loses any. Rounding further is then as if done once.
    fn round_to_odd(&mut self, value: Value, from: Float) -> Result<Value> {
        let (ty, nearest) = (Ty::Float(from), self.change_format(value, from, Float::Single)?);
        let back = self.change_format(nearest, Float::Single, from)?;
        let sizes = [self.operate(Op::Fabs, ty, &[back])?, self.operate(Op::Fabs, ty, &[value])?];
        let tests = [self.operate(Op::Fogt, ty, &sizes)?, self.operate(Op::Fone, ty, &sizes)?];
        let [too_far, inexact] = tests.map(|test| self.emit(Op::Zext, Type::I32, &[test]));
        let bits = self.reinterpret(nearest, Type::I32);
        let truncated = self.emit(Op::Sub, Type::I32, &[bits, too_far]);
        let odd = self.emit(Op::Or, Type::I32, &[truncated, inexact]);
        Ok(self.reinterpret(odd, Type::F32))
    }

    pub fn integer_to_float(&mut self, value: Value, from: Scalar, signed: bool, to: Float) -> Result<Value> {
        let scalar = self.check(Ty::Float(to).scalar())?;
        let through = match to {
            Float::Single | Float::Double => {
                let value = if signed { self.sign_fill(value, from) } else { value };
                return Ok(self.emit(if signed { Op::Sitofp } else { Op::Uitofp }, scalar.ty, &[value]));
            }
            Float::Extended if from.bits < 64 + u32::from(signed) => {
                let word = self.resize(value, from, Scalar::WORD, signed);
                return self.on_x87("i64.to", &[word], scalar);
            }
            Float::Extended | Float::Quad => {
                let bits = if from.bits <= 64 && to == Float::Quad { 64 } else { 128 };
                let whole = self.resize(value, from, Scalar::integer(bits), signed);
                let name = format!("__float{}{}{}", if signed { "" } else { "un" }, integer_mode(bits), to.mode());
                return self.call_helper(&name, &[(whole, Ty::Integer(bits))], Ty::Float(to));
            }
            // An integer that a float cannot hold is too large for a half anyway.
            Float::Half => Float::Single,
            Float::Brain if from.bits <= 53 => Float::Double,
            Float::Brain => Float::Quad,
        };
        let exact = self.integer_to_float(value, from, signed, through)?;
        self.change_format(exact, through, to)
    }

    pub fn float_to_integer(&mut self, value: Value, from: Float, signed: bool, to: Scalar) -> Result<Value> {
        if from.working().is_native() {
            let value = self.change_format(value, from, from.working())?;
            let integer = self.emit(if signed { Op::Fptosi } else { Op::Fptoui }, to.ty, &[value]);
            return Ok(self.clear_padding(integer, to));
        }
        let (quad, bits) = (self.change_format(value, from, Float::Quad)?, to.bits.next_multiple_of(64));
        let name = format!("__fix{}tf{}", if signed { "" } else { "uns" }, integer_mode(bits));
        let whole = self.call_helper(&name, &[(quad, Ty::Float(Float::Quad))], Ty::Integer(bits))?;
        Ok(self.resize(whole, Scalar::integer(bits), to, false))
    }

    /// A number beyond the integers of type `to` gives the nearest of them, and a NaN gives zero.
    pub fn saturating_conversion(&mut self, value: Value, from: Float, signed: bool, to: Ty) -> Result<Values> {
        let (ty, parts) = (Ty::Float(from), self.check(self.types().parts(to, false))?);
        let mut words = match to {
            Ty::Integer(bits) if to.is_wide() => self.float_to_wide(value, from, bits)?,
            _ => smallvec::from_elem(self.float_to_integer(value, from, signed, parts[0].1)?, 1),
        };
        let limit = from.power_of_two(self.total_bits(to)? - u32::from(signed));
        let least = if signed { limit | 1 << (from.bits() - 1) } else { 0 };
        let [limit, least] = [limit, least].map(|bits| self.constant(self.function[value].ty, bits));
        let above = self.operate(Op::Foge, ty, &[value, limit])?;
        let below = self.operate(if signed { Op::Fole } else { Op::Fule }, ty, &[value, least])?;
        let unordered = self.operate(Op::Funo, ty, &[value, value])?;
        for (index, (word, (_, scalar))) in words.iter_mut().zip(&parts).enumerate() {
            let ones = scalar.ty.mask() >> scalar.padding();
            let largest = ones >> u32::from(signed && index + 1 == parts.len());
            for (test, bits) in
                [(above, largest), (below, ones - largest), (unordered, 0)].into_iter().take(2 + usize::from(signed))
            {
                let bound = self.constant(scalar.ty, bits);
                *word = self.emit(Op::Select, scalar.ty, &[test, bound, *word]);
            }
        }
        Ok(words)
    }
}

fn integer_mode(bits: u32) -> &'static str {
    if bits == 64 { "di" } else { "ti" }
}
