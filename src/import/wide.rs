//! Integers of more than 128 bits, which clang uses for long runs of bit-fields. Each is a list of words, lowest first.

use smallvec::smallvec;

use super::function::{Translator, Values};
use super::syntax::{Atom, Operand, Tree};
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Type, Value};

impl Tree<'_> {
    pub fn wide_literal(&self, operand: Operand) -> Result<Vec<u64>> {
        let parts = operand.at.locate(self.types.parts(operand.ty, false))?;
        let text = match operand.value {
            Atom::Integer => self.slice(operand.at),
            Atom::Zero => "0",
            _ => fail!(operand.at.span(), "a constant of more than 128 bits must be a number"),
        };
        let mut words = vec![0u64; parts.len()];
        let mut multiply_add = |factor: u128, mut carry: u128, invert: u64| {
            for word in &mut words {
                carry += u128::from(*word ^ invert) * factor;
                (*word, carry) = (carry as u64, carry >> 64);
            }
        };
        text.bytes().filter(u8::is_ascii_digit).for_each(|digit| multiply_add(10, (digit - b'0').into(), 0));
        if text.starts_with('-') {
            multiply_add(1, 1, u64::MAX);
        }
        Ok(words.into_iter().zip(parts).map(|(word, (_, scalar))| word & u64::MAX >> scalar.padding()).collect())
    }
}

impl Translator<'_> {
    /// An integer of any width as `count` whole words.
    fn words(&mut self, operand: Operand, count: usize, signed: bool) -> Result<Values> {
        let Ty::Integer(bits) = operand.ty else { fail!(operand.at.span(), "expected an integer") };
        let mut words = self.values(operand)?;
        if operand.ty.is_wide() {
            let top = words.len() - 1;
            words[top] = self.resize(words[top], Scalar::top_word(bits), Scalar::WORD, signed);
        } else {
            let whole = self.resize(words[0], Scalar::integer(bits), Scalar::integer(bits.next_multiple_of(64)), signed);
            words = self.split_words(whole);
        }
        let fill = self.fill(&words, signed);
        words.resize(count, fill);
        Ok(words)
    }

    /// The word that would come above these.
    fn fill(&mut self, words: &[Value], signed: bool) -> Value {
        if signed { self.emit_with(Op::Ashr, words[words.len() - 1], 63) } else { self.constant(Type::I64, 0) }
    }

    /// The inverse of [`Self::words`].
    fn integer_of(&mut self, mut words: Values, bits: u32) -> Values {
        let top = words.len() - 1;
        if Ty::Integer(bits).is_wide() {
            words[top] = self.clear_padding(words[top], Scalar::top_word(bits));
            return words;
        }
        let whole = if top == 0 { words[0] } else { self.emit(Op::Pair, Type::I128, &words) };
        smallvec![self.resize(whole, Scalar::integer(bits.next_multiple_of(64)), Scalar::integer(bits), false)]
    }

    pub fn wide_cast(&mut self, op: Op, operand: Operand, ty: Ty) -> Result<Values> {
        let (Op::Trunc | Op::Zext | Op::Sext, Ty::Integer(bits)) = (op, ty) else {
            fail!(self.at.span(), "this cast of an integer of more than 128 bits is not supported");
        };
        self.check(self.types().parts(ty, false))?;
        let words = self.words(operand, bits.div_ceil(64) as usize, op == Op::Sext)?;
        Ok(self.integer_of(words, bits))
    }

    pub fn wide_arithmetic(&mut self, op: Op, operands: &[Operand]) -> Result<Values> {
        use Op::*;
        let unsupported = format!("`{op}` on an integer of more than 128 bits is not supported");
        let &[left @ Operand { ty: Ty::Integer(bits), .. }, right] = operands else { fail!(self.at.span(), "{unsupported}") };
        let (count, signed) = (bits.div_ceil(64) as usize, matches!(op, Ashr | Slt | Sle | Sgt | Sge));
        let (x, y) = (self.words(left, count, signed)?, self.words(right, count, signed)?);
        let words = match op {
            And | Or | Xor => x.iter().zip(&y).map(|(&x, &y)| self.emit(op, Type::I64, &[x, y])).collect(),
            Add | Sub => self.carry_chain(op, &x, &y),
            Mul => self.product(&x, &y),
            Shl | Lshr | Ashr => self.wide_shift(op, x, y[0]),
            Eq | Ne | Ult | Ule | Ugt | Uge | Slt | Sle | Sgt | Sge => return Ok(smallvec![self.wide_compare(op, &x, &y)]),
            _ => fail!(self.at.span(), "{unsupported}"),
        };
        Ok(self.integer_of(words, bits))
    }

    fn carry_chain(&mut self, op: Op, x: &[Value], y: &[Value]) -> Values {
        let overflows = if op == Op::Add { Op::UaddOverflows } else { Op::UsubOverflows };
        let mut carry = self.constant(Type::I64, 0);
        let step = |(&x, &y): (&Value, &Value)| {
            let partial = self.emit(op, Type::I64, &[x, y]);
            let carries = [[x, y], [partial, carry]].map(|pair| self.emit(overflows, Type::I1, &pair));
            let (word, either) = (self.emit(op, Type::I64, &[partial, carry]), self.emit(Op::Or, Type::I1, &carries));
            carry = self.emit(Op::Zext, Type::I64, &[either]);
            word
        };
        x.iter().zip(y).map(step).collect()
    }

    fn product(&mut self, x: &[Value], y: &[Value]) -> Values {
        let mut total = Values::from_elem(self.constant(Type::I64, 0), x.len());
        for (index, &factor) in y.iter().enumerate() {
            for (op, start) in [(Op::Mul, index), (Op::Umulh, index + 1)] {
                let row: Values = x[..x.len() - start].iter().map(|&word| self.emit(op, Type::I64, &[word, factor])).collect();
                let sum = self.carry_chain(Op::Add, &total[start..], &row);
                total[start..].copy_from_slice(&sum);
            }
        }
        total
    }

    /// Moves whole words for each high bit of the count, and then bits between neighbours.
    fn wide_shift(&mut self, op: Op, mut words: Values, count: Value) -> Values {
        let fill = self.fill(&words, op == Op::Ashr);
        if op == Op::Shl {
            words.reverse();
        }
        for distance in (0..=words.len().ilog2()).map(|bit| 1 << bit) {
            let bit = self.emit_with(Op::And, count, 64 * distance as u128);
            for index in 0..words.len() {
                words[index] = self.choose(bit, 0, words[index], words.get(index + distance).copied().unwrap_or(fill));
            }
        }
        for index in 0..words.len() {
            let (own, next) = (words[index], words.get(index + 1).copied().unwrap_or(fill));
            let (funnel, high, low) = if op == Op::Shl { (Op::Fshl, own, next) } else { (Op::Fshr, next, own) };
            words[index] = self.emit(funnel, Type::I64, &[high, low, count]);
        }
        if op == Op::Shl {
            words.reverse();
        }
        words
    }

    /// The highest pair of words that differ decides. Only the top word has a sign.
    fn wide_compare(&mut self, op: Op, x: &[Value], y: &[Value]) -> Value {
        let signs = [(Op::Slt, Op::Ult), (Op::Sle, Op::Ule), (Op::Sgt, Op::Ugt), (Op::Sge, Op::Uge)];
        let unsigned = signs.into_iter().find(|pair| pair.0 == op).map_or(op, |pair| pair.1);
        let mut result = self.emit(unsigned, Type::I1, &[x[0], y[0]]);
        for index in 1..x.len() {
            let [same, own] = [Op::Eq, if index + 1 == x.len() { op } else { unsigned }].map(|op| self.emit(op, Type::I1, &[x[index], y[index]]));
            result = self.emit(Op::Select, Type::I1, &[same, result, own]);
        }
        result
    }
}
