//! Arithmetic, comparisons and casts, and the care that integers of odd widths need.

use smallvec::{SmallVec, smallvec};

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Marks, Op, Type, Value};

impl Translator<'_> {
    /// An op whose operands all have one type.
    #[inline]
    pub fn arithmetic(&mut self, op: Op, operands: &[Operand], flags: Flags) -> Result<Values> {
        if operands[0].ty.is_wide() {
            return self.wide_arithmetic(op, operands);
        }
        let scalar = self.lane(operands[0].ty)?;
        let fitting = operands.len() == op.info().arity && operands.iter().all(|operand| operand.ty == operands[0].ty);
        if !fitting || !op.info().ports[0].types.contains(scalar.ty) {
            fail!(self.at.span(), "`{op}` does not take operands of these types");
        }
        self.each_lane(operands, |this, lane| {
            let value = this.compute(op, scalar, lane);
            Ok(if scalar.padding() == 0 { this.mark(value, flags) } else { value })
        })
    }

    fn mark(&mut self, value: Value, flags: Flags) -> Value {
        if self.function[value].op != Op::Const {
            self.function[value].marks = Marks::from_bits_retain(flags.bits() as u8) & Marks::PROMISES;
        }
        value
    }

    #[inline]
    pub fn compute(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Value {
        let ty = if op.info().results()[0].like == 0 { scalar.ty } else { Type::I1 };
        if scalar.padding() == 0 { self.emit(op, ty, operands) } else { self.compute_odd(op, scalar, ty, operands) }
    }

    fn compute_odd(&mut self, op: Op, scalar: Scalar, ty: Type, operands: &[Value]) -> Value {
        use Op::*;
        let (padding, width) = (u128::from(scalar.padding()), u128::from(scalar.bits));
        let mut operands: SmallVec<[Value; 3]> = operands.into();
        let result = match op {
            Sdiv | Srem | Slt | Sle | Sgt | Sge | Smin | Smax | Abs | Ashr => {
                let signed = if op == Ashr { 1 } else { operands.len() };
                operands[..signed].iter_mut().for_each(|operand| *operand = self.sign_fill(*operand, scalar));
                self.emit(op, ty, &operands)
            }
            // At the top of the type, a value overflows just when it does at its own width.
            UaddOverflows | UsubOverflows | SaddOverflows | SsubOverflows | UaddSat | UsubSat | SaddSat | SsubSat => {
                operands.iter_mut().for_each(|operand| *operand = self.emit_with(Shl, *operand, padding));
                let result = self.emit(op, ty, &operands);
                return if ty == Type::I1 { result } else { self.emit_with(Lshr, result, padding) };
            }
            UmulOverflows | SmulOverflows => {
                let other = if op == SmulOverflows { self.sign_fill(operands[1], scalar) } else { operands[1] };
                let top = self.emit_with(Shl, operands[0], padding);
                self.emit(op, ty, &[top, other])
            }
            Bswap | Bitreverse | Ctlz | CtlzNonzero => {
                let result = self.emit(op, ty, &operands);
                self.emit_with(if matches!(op, Bswap | Bitreverse) { Lshr } else { Sub }, result, padding)
            }
            Cttz => {
                let bounded = self.emit_with(Or, operands[0], 1 << width);
                self.emit(op, ty, &[bounded])
            }
            Fshl | Fshr => {
                let (count, whole) = (self.emit_with(Urem, operands[2], width), self.constant(ty, width));
                let rest = self.emit(Sub, ty, &[whole, count]);
                let (up, down) = if op == Fshl { (count, rest) } else { (rest, count) };
                let halves = [self.emit(Shl, ty, &[operands[0], up]), self.emit(Lshr, ty, &[operands[1], down])];
                self.emit(Or, ty, &halves)
            }
            _ => self.emit(op, ty, &operands),
        };
        if ty == Type::I1 { result } else { self.clear_padding(result, scalar) }
    }

    pub fn clear_padding(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.padding() == 0 { value } else { self.emit_with(Op::And, value, (1 << scalar.bits) - 1) }
    }

    /// Copies the sign into the padding.
    fn sign_fill(&mut self, value: Value, scalar: Scalar) -> Value {
        if scalar.padding() == 0 {
            return value;
        }
        let top = self.emit_with(Op::Shl, value, scalar.padding().into());
        self.emit_with(Op::Ashr, top, scalar.padding().into())
    }

    /// Truncates or extends an integer.
    pub fn resize(&mut self, mut value: Value, from: Scalar, to: Scalar, signed: bool) -> Value {
        let signed = signed && to.bits > from.bits;
        if signed {
            value = self.sign_fill(value, from);
        }
        if to.ty != from.ty {
            let op = if to.ty < from.ty { Op::Trunc } else if signed { Op::Sext } else { Op::Zext };
            value = self.emit(op, to.ty, &[value]);
        }
        if signed || to.bits < from.bits { self.clear_padding(value, to) } else { value }
    }

    pub fn cast(&mut self, op: Op, operand: Operand, ty: Ty, flags: Flags) -> Result<Values> {
        if operand.ty.is_wide() || ty.is_wide() {
            return self.wide_cast(op, operand, ty);
        }
        let (from, to) = (self.lane(operand.ty)?, self.lane(ty)?);
        let valid = match op {
            Op::Anyext => !from.ty.is_float() && !to.ty.is_float(),
            Op::Trunc if from.bits <= to.bits => false,
            Op::Zext | Op::Sext if from.bits >= to.bits => false,
            _ => op.info().ports[0].types.contains(from.ty) && op.info().ports[1].types.contains(to.ty),
        };
        if !valid || self.types().lanes(operand.ty).0 != self.types().lanes(ty).0 {
            fail!(self.at.span(), "this cast cannot convert between these types");
        }
        self.each_lane(&[operand], |this, lane| {
            Ok(match op {
                Op::Zext if from.ty != to.ty => {
                    let wide = this.emit(op, to.ty, lane);
                    this.mark(wide, if from.padding() == 0 { flags } else { Flags::empty() })
                }
                Op::Anyext | Op::Trunc | Op::Zext | Op::Sext => this.resize(lane[0], from, to, op == Op::Sext),
                _ => {
                    let value = if op == Op::Sitofp { this.sign_fill(lane[0], from) } else { lane[0] };
                    let converted = this.emit(op, to.ty, &[value]);
                    this.clear_padding(converted, to)
                }
            })
        })
    }

    pub fn select(&mut self, operands: &[Operand]) -> Result<Values> {
        if self.types().lanes(operands[0].ty).1 != Ty::Integer(1) || operands[1].ty != operands[2].ty {
            fail!(self.at.span(), "`select` takes an i1 and two operands of one type");
        }
        if self.check(self.types().size(operands[1].ty))? == 0 {
            return Ok(Values::new());
        }
        self.each_lane(operands, |this, lane| Ok(this.emit(Op::Select, this.function[lane[1]].ty, lane)))
    }

    /// The words in which a value crosses an edge or a call.
    #[inline]
    pub fn split_words(&mut self, value: Value) -> Values {
        match self.function[value].ty {
            Type::I128 => smallvec![self.emit(Op::Low, Type::I64, &[value]), self.emit(Op::High, Type::I64, &[value])],
            _ => smallvec![value],
        }
    }

    /// The inverse of [`Self::split_words`]; `word` makes each word of a given type.
    #[inline]
    pub fn join_words(&mut self, ty: Type, mut word: impl FnMut(&mut Self, Type) -> Value) -> Value {
        if ty != Type::I128 {
            return word(self, ty);
        }
        let halves = [word(self, Type::I64), word(self, Type::I64)];
        self.emit(Op::Pair, ty, &halves)
    }
}
