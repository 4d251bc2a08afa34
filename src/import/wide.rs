//! Integers of more than 128 bits, for `_BitInt` and long runs of bit-fields. Each is a list of words, lowest first.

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

/// The op that a test for overflow or a saturating op is about, and whether its operands are signed.
fn unchecked(op: Op) -> Option<(Op, bool)> {
    use Op::*;
    let plain = match op {
        UaddOverflows | SaddOverflows | UaddSat | SaddSat => Add,
        UsubOverflows | SsubOverflows | UsubSat | SsubSat => Sub,
        UmulOverflows | SmulOverflows => Mul,
        UshlSat | SshlSat => Shl,
        _ => return None,
    };
    Some((plain, op.info().name.starts_with('s')))
}

impl Translator<'_> {
    /// An integer of any width as `count` whole words.
    fn words(&mut self, operand: Operand, count: usize, signed: bool) -> Result<Values> {
        let Ty::Integer(bits) = operand.ty else { fail!(operand.at.span(), "expected an integer") };
        let words = self.values(operand)?;
        Ok(self.extend(words, bits, count, signed))
    }

    fn extend(&mut self, mut words: Values, bits: u32, count: usize, signed: bool) -> Values {
        if Ty::Integer(bits).is_wide() {
            let top = words.len() - 1;
            words[top] = self.resize(words[top], Scalar::top_word(bits), Scalar::WORD, signed);
        } else {
            let whole =
                self.resize(words[0], Scalar::integer(bits), Scalar::integer(bits.next_multiple_of(64)), signed);
            words = self.split_words(whole);
        }
        let fill = self.fill(&words, signed);
        words.resize(count, fill);
        words
    }

    /// The word that would come above these.
    pub(super) fn fill(&mut self, words: &[Value], signed: bool) -> Value {
        if signed { self.emit_with(Op::Ashr, words[words.len() - 1], 63) } else { self.constant(Type::I64, 0) }
    }

    /// The inverse of [`Self::words`].
    pub(super) fn integer_of(&mut self, mut words: Values, bits: u32) -> Values {
        let top = words.len() - 1;
        if Ty::Integer(bits).is_wide() {
            words[top] = self.clear_padding(words[top], Scalar::top_word(bits));
            return words;
        }
        let whole = if top == 0 { words[0] } else { self.emit(Op::Pair, Type::I128, &words) };
        [self.resize(whole, Scalar::integer(bits.next_multiple_of(64)), Scalar::integer(bits), false)].into()
    }

    pub fn wide_cast(&mut self, op: Op, operand: Operand, ty: Ty) -> Result<Values> {
        self.check(self.types().parts(ty, false))?;
        let as_integer = |ty| if ty == Ty::Pointer && op == Op::Anyext { Ty::Integer(64) } else { ty };
        let (from, to) = match (op, as_integer(operand.ty), as_integer(ty)) {
            (Op::Sitofp | Op::Uitofp, Ty::Integer(bits), Ty::Float(format)) => {
                let words = self.words(operand, bits.div_ceil(64) as usize, op == Op::Sitofp)?;
                return Ok([self.wide_to_float(words, op == Op::Sitofp, format)?].into());
            }
            (Op::Fptosi | Op::Fptoui, Ty::Float(format), Ty::Integer(bits)) => {
                let value = self.scalar(operand)?;
                return self.float_to_wide(value, format, bits);
            }
            (Op::Trunc | Op::Zext | Op::Sext | Op::Anyext, Ty::Integer(from), Ty::Integer(to)) => (from, to),
            _ => fail!(self.at.span(), "this cast cannot convert between these types"),
        };
        let words = self.values(operand)?;
        let words = self.extend(words, from, to.div_ceil(64) as usize, op == Op::Sext);
        Ok(self.integer_of(words, to))
    }

    /// The operands are integers of this many bits, which the op takes.
    pub fn wide_arithmetic(&mut self, op: Op, operands: &[Operand], bits: u32) -> Result<Values> {
        use Op::{
            Abs, Add, And, Ashr, Bitreverse, Bswap, Ctlz, CtlzNonzero, Ctpop, Cttz, CttzNonzero, Fshl, Fshr, Lshr, Mul,
        };
        use Op::{Or, Sdiv, Sge, Sgt, Shl, Sle, Slt, Smax, Smin, Srem, Sub, Udiv, Ult, Umax, Umin, Urem, Xor};
        let count = bits.div_ceil(64) as usize;
        if let Some((plain, signed)) = unchecked(op) {
            return self.checked_arithmetic(op, plain, signed, operands, bits);
        }
        let signed = matches!(op, Ashr | Slt | Sle | Sgt | Sge | Smin | Smax | Abs | Sdiv | Srem);
        let all = operands.iter().map(|&it| self.words(it, count, signed)).collect::<Result<Vec<_>>>()?;
        let (x, y) = (&all[0], &all[all.len() - 1]);
        let (padding, zero) =
            (self.constant(Type::I64, (64 * count as u32 - bits).into()), self.constant(Type::I64, 0));
        let number = |word| [word].into_iter().chain(std::iter::repeat(zero)).take(count).collect();
        let words = match op {
            And | Or | Xor => x.iter().zip(y).map(|(&x, &y)| self.emit(op, Type::I64, &[x, y])).collect(),
            Add | Sub => self.carry_chain(op, x, y),
            Mul => self.product(x, y),
            Udiv | Urem | Sdiv | Srem => self.wide_division(op, x, y),
            Shl | Lshr | Ashr => self.wide_shift(op, x.clone(), y[0]),
            Fshl | Fshr => self.wide_funnel(op, &all, bits),
            Abs => self.magnitude(x, true).0,
            Umin | Umax | Smin | Smax => {
                let less = self.wide_compare(if signed { Slt } else { Ult }, x, y);
                if matches!(op, Umin | Smin) { self.wide_select(less, x, y) } else { self.wide_select(less, y, x) }
            }
            Ctpop => number(x.iter().fold(zero, |sum, &word| {
                let ones = self.emit(Ctpop, Type::I64, &[word]);
                self.emit(Add, Type::I64, &[sum, ones])
            })),
            Ctlz | CtlzNonzero => {
                let zeros = self.count_zeros(Ctlz, x);
                number(self.emit(Sub, Type::I64, &[zeros, padding]))
            }
            Cttz | CttzNonzero => {
                let zeros = self.count_zeros(Cttz, x);
                number(self.emit_with(Umin, zeros, bits.into()))
            }
            Bswap | Bitreverse => {
                let reversed = x.iter().rev().map(|&word| self.emit(op, Type::I64, &[word])).collect();
                self.wide_shift(Lshr, reversed, padding)
            }
            _ => return Ok([self.wide_compare(op, x, y)].into()),
        };
        Ok(self.integer_of(words, bits))
    }

    /// A test for overflow or a saturating op: `plain` is done with room to spare, and its result must fit.
    fn checked_arithmetic(
        &mut self,
        op: Op,
        plain: Op,
        signed: bool,
        operands: &[Operand],
        bits: u32,
    ) -> Result<Values> {
        let count = bits.div_ceil(64) as usize;
        let room = if matches!(plain, Op::Mul | Op::Shl) { 2 * count } else { count + 1 };
        let (x, y) = (self.words(operands[0], room, signed)?, self.words(operands[1], room, signed)?);
        let exact = match plain {
            Op::Mul => self.product(&x, &y),
            Op::Shl => self.wide_shift(plain, x, y[0]),
            _ => self.carry_chain(plain, &x, &y),
        };
        let wrapped = self.integer_of(exact[..count].into(), bits);
        let extended = self.extend(wrapped.clone(), bits, room, signed);
        let overflows = self.wide_compare(Op::Ne, &exact, &extended);
        if op.info().results()[0].types.single() == Some(Type::I1) {
            return Ok([overflows].into());
        }
        let below = self.fill(&exact, signed || plain == Op::Sub);
        let mut limit = smallvec::from_elem(self.emit_with(Op::Xor, below, u128::MAX), count);
        limit[count - 1] = self.emit_with(Op::Xor, limit[count - 1], u128::from(signed) << ((bits - 1) % 64));
        let limit = self.integer_of(limit, bits);
        Ok(self.wide_select(overflows, &limit, &wrapped))
    }

    fn wide_select(&mut self, test: Value, x: &[Value], y: &[Value]) -> Values {
        x.iter().zip(y).map(|(&x, &y)| self.emit(Op::Select, Type::I64, &[test, x, y])).collect()
    }

    /// `sign` is all ones or zero.
    pub(super) fn negate_if(&mut self, words: &[Value], sign: Value) -> Values {
        let flipped: Values = words.iter().map(|&word| self.emit(Op::Xor, Type::I64, &[word, sign])).collect();
        self.carry_chain(Op::Sub, &flipped, &vec![sign; words.len()])
    }

    /// The absolute value, and the sign in every bit of a word.
    pub(super) fn magnitude(&mut self, words: &[Value], signed: bool) -> (Values, Value) {
        let sign = self.fill(words, signed);
        (if signed { self.negate_if(words, sign) } else { words.into() }, sign)
    }

    pub(super) fn count_zeros(&mut self, op: Op, words: &[Value]) -> Value {
        let mut farthest_first = Values::from(words);
        if op == Op::Cttz {
            farthest_first.reverse();
        }
        let none = self.constant(Type::I64, 0);
        farthest_first.into_iter().fold(none, |beyond, word| {
            let (own, more) = (self.emit(op, Type::I64, &[word]), self.emit_with(Op::Add, beyond, 64));
            self.choose(word, 0, more, own)
        })
    }

    fn wide_funnel(&mut self, op: Op, operands: &[Values], bits: u32) -> Values {
        let (width, none) = (u128::from(bits), self.constant(Type::I64, 0));
        let count = operands[2].iter().rev().fold(none, |so_far, &word| {
            let terms = [self.emit_with(Op::Mul, so_far, (1 << 64) % width), self.emit_with(Op::Urem, word, width)];
            let sum = self.emit(Op::Add, Type::I64, &terms);
            self.emit_with(Op::Urem, sum, width)
        });
        let whole = self.constant(Type::I64, width);
        let rest = self.emit(Op::Sub, Type::I64, &[whole, count]);
        let (up, down) = if op == Op::Fshl { (count, rest) } else { (rest, count) };
        let halves =
            [self.wide_shift(Op::Shl, operands[0].clone(), up), self.wide_shift(Op::Lshr, operands[1].clone(), down)];
        self.each_part(&halves, |this, words| this.emit(Op::Or, Type::I64, words))
    }

    pub(super) fn carry_chain(&mut self, op: Op, x: &[Value], y: &[Value]) -> Values {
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

    pub(super) fn product(&mut self, x: &[Value], y: &[Value]) -> Values {
        let mut total = smallvec::from_elem(self.constant(Type::I64, 0), x.len());
        for (index, &factor) in y.iter().enumerate() {
            for (op, start) in [(Op::Mul, index), (Op::Umulh, index + 1)] {
                let row: Values =
                    x[..x.len() - start].iter().map(|&word| self.emit(op, Type::I64, &[word, factor])).collect();
                let sum = self.carry_chain(Op::Add, &total[start..], &row);
                total[start..].copy_from_slice(&sum);
            }
        }
        total
    }

    /// Moves whole words for each high bit of the count, and then bits between neighbours.
    pub(super) fn wide_shift(&mut self, op: Op, mut words: Values, count: Value) -> Values {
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
            let [same, own] = [Op::Eq, if index + 1 == x.len() { op } else { unsigned }]
                .map(|op| self.emit(op, Type::I1, &[x[index], y[index]]));
            result = self.emit(Op::Select, Type::I1, &[same, result, own]);
        }
        result
    }
}
