//! What integers of more than 128 bits must be normalised for: division, and conversion to and from floats.

use super::function::{Translator, Values};
use super::types::{Float, Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    /// Long division, a word at a time and without branches. With the divisor's top bit set, the top words give a
    /// digit that is at most two too large (Knuth, volume 2, section 4.3.1).
    pub(super) fn wide_division(&mut self, op: Op, x: &[Value], y: &[Value]) -> Values {
        let (count, signed, zero) = (x.len(), matches!(op, Op::Sdiv | Op::Srem), self.constant(Type::I64, 0));
        let ((mut rest, x_sign), (divisor, y_sign)) = (self.magnitude(x, signed), self.magnitude(y, signed));
        let shift = self.count_zeros(Op::Ctlz, &divisor);
        let mut divisor = self.wide_shift(Op::Shl, divisor, shift);
        let top = divisor[count - 1];
        divisor.push(zero);
        rest.resize(2 * count, zero);
        let (mut rest, mut quotient) = (self.wide_shift(Op::Shl, rest, shift), smallvec::from_elem(zero, count));
        for index in (0..count).rev() {
            let window = &mut rest[index..=index + count];
            let pairs = [&window[count - 1..], &[top, zero]].map(|halves| self.emit(Op::Pair, Type::I128, halves));
            let estimate = self.emit(Op::Udiv, Type::I128, &pairs);
            let estimate = self.emit_with(Op::Umin, estimate, u64::MAX.into());
            let mut digit = self.emit(Op::Low, Type::I64, &[estimate]);
            let product = self.product(&divisor, &[digit]);
            let mut left = self.carry_chain(Op::Sub, window, &product);
            for _ in 0..2 {
                let too_large = self.fill(&left, true);
                let back: Values =
                    divisor.iter().map(|&word| self.emit(Op::And, Type::I64, &[word, too_large])).collect();
                (left, digit) =
                    (self.carry_chain(Op::Add, &left, &back), self.emit(Op::Add, Type::I64, &[digit, too_large]));
            }
            window.copy_from_slice(&left);
            quotient[index] = digit;
        }
        let (result, sign) = match op {
            Op::Udiv | Op::Sdiv => (quotient, self.emit(Op::Xor, Type::I64, &[x_sign, y_sign])),
            _ => (self.wide_shift(Op::Lshr, rest[..count].into(), shift), x_sign),
        };
        if signed { self.negate_if(&result, sign) } else { result }
    }

    /// The top 127 bits are converted, with the last of them set if any below is, and then scaled.
    pub(super) fn wide_to_float(&mut self, words: Values, signed: bool, to: Float) -> Result<Value> {
        let (count, (words, sign)) = (words.len(), self.magnitude(&words, signed));
        let shift = self.count_zeros(Op::Ctlz, &words);
        let words = self.wide_shift(Op::Shl, words, shift);
        let dropped = self.emit_with(Op::And, words[count - 2], 1);
        let below = words[..count - 2].iter().fold(dropped, |all, &word| self.emit(Op::Or, Type::I64, &[all, word]));
        let (top, inexact) = (self.emit(Op::Pair, Type::I128, &words[count - 2..]), self.emit_with(Op::Ne, below, 0));
        let fields = [self.shift(Op::Lshr, top, 1), self.emit(Op::Zext, Type::I128, &[inexact])];
        let size = self.emit(Op::Or, Type::I128, &fields);
        let halves = self.split_words(size);
        let halves = self.negate_if(&halves, sign);
        let significand = self.emit(Op::Pair, Type::I128, &halves);

        let working = if to == Float::Brain { Float::Quad } else { to.working() };
        let float = self.integer_to_float(significand, Scalar::integer(128), true, working)?;
        let most = self.constant(Type::I64, 64 * count as u128 - 127);
        let exponent = self.emit(Op::Sub, Type::I64, &[most, shift]);
        let arguments = [(float, Ty::Float(working)), (self.emit(Op::Trunc, Type::I32, &[exponent]), Ty::Integer(32))];
        let name = format!("ldexp{}", working.library_suffix(self.unit.module.arch));
        let scaled = self.call_helper(&name, &arguments, Ty::Float(working))?;
        self.change_format(scaled, working, to)
    }

    /// Every float is an `fp128`, whose significand is shifted into place.
    pub fn float_to_wide(&mut self, value: Value, from: Float, bits: u32) -> Result<Values> {
        const FRACTION: u32 = 112;
        const BIAS: u128 = 0x3fff;
        let quad = self.change_format(value, from, Float::Quad)?;
        let fields = self.reinterpret(quad, Type::I128);
        let (high, fraction) =
            (self.emit(Op::High, Type::I64, &[fields]), self.emit_with(Op::And, fields, (1 << FRACTION) - 1));
        let significand = self.emit_with(Op::Or, fraction, 1 << FRACTION);
        let exponent = self.shift(Op::Lshr, high, FRACTION as usize - 64);
        let exponent = self.emit_with(Op::And, exponent, 2 * BIAS + 1);
        // Two spare words at the bottom take what stands after the point.
        let lowest = BIAS + u128::from(FRACTION) - 128;
        let distance = self.emit_with(Op::UsubSat, exponent, lowest);
        let mut words = self.split_words(significand);
        words.resize(bits.div_ceil(64) as usize + 2, self.constant(Type::I64, 0));
        let (size, sign) = (self.wide_shift(Op::Shl, words, distance), self.fill(&[high], true));
        let words = self.negate_if(&size[2..], sign);
        Ok(self.integer_of(words, bits))
    }
}
