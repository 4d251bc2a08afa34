//! Arithmetic, comparisons and casts, and the care that integers of odd widths need.

use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Float, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Marks, Op, Type, Value};

impl Translator<'_> {
    /// An op whose operands all have one type.
    #[inline]
    pub fn arithmetic(&mut self, op: Op, operands: &[Operand], flags: Flags) -> Result<Values> {
        let (ty, lane) = (operands[0].ty, self.types().lanes(operands[0].ty).1);
        let fitting = operands.len() == op.info().arity && operands.iter().all(|operand| operand.ty == ty);
        if !fitting || !op.info().ports[0].types.contains(self.check(lane.stand_in())?) {
            fail!(self.at.span(), "`{op}` does not take operands of these types");
        }
        let result = if op.info().results()[0].like == 0 { lane } else { Ty::Integer(1) };
        match ty {
            Ty::Integer(bits) if ty.is_wide() => self.wide_arithmetic(op, operands, bits),
            Ty::Integer(1 | 8 | 16 | 32 | 64 | 128) | Ty::Pointer | Ty::Float(Float::Single | Float::Double) => {
                let ty = self.check(result.scalar())?.ty;
                self.each_lane(operands, result, |this, lane| {
                    let value = this.emit(op, ty, lane);
                    Ok(this.mark(value, flags))
                })
            }
            _ if let Some(parts) = self.vector_arithmetic(op, operands)? => Ok(parts),
            _ => self.each_lane(operands, result, |this, values| this.operate(op, lane, values)),
        }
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
        let mut operands: SmallVec<Value, 3> = operands.into();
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
            UshlSat | SshlSat => {
                let top = self.emit_with(Shl, operands[0], padding);
                let result = self.emit(op, ty, &[top, operands[1]]);
                self.emit_with(Lshr, result, padding)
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
        if scalar.padding() == 0 || scalar.ty == Type::V128 {
            return value;
        }
        self.emit_with(Op::And, value, (1 << scalar.bits) - 1)
    }

    /// Copies the sign into the padding.
    pub fn sign_fill(&mut self, value: Value, scalar: Scalar) -> Value {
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
            let op = if to.ty < from.ty {
                Op::Trunc
            } else if signed {
                Op::Sext
            } else {
                Op::Zext
            };
            value = self.emit(op, to.ty, &[value]);
        }
        if signed || to.bits < from.bits { self.clear_padding(value, to) } else { value }
    }

    pub fn cast(&mut self, op: Op, operand: Operand, ty: Ty, flags: Flags) -> Result<Values> {
        if operand.ty.is_wide() || ty.is_wide() {
            return self.wide_cast(op, operand, ty);
        }
        let (from, to) = (self.lane(operand.ty)?, self.lane(ty)?);
        let ((count, source), (result_count, target)) = (self.types().lanes(operand.ty), self.types().lanes(ty));
        let valid = match (op, source, target) {
            (Op::Fpext, Ty::Float(_), Ty::Float(_)) | (Op::Zext | Op::Sext, Ty::Integer(_), Ty::Integer(_)) => {
                from.bits < to.bits
            }
            (Op::Fptrunc, Ty::Float(_), Ty::Float(_)) | (Op::Trunc, Ty::Integer(_), Ty::Integer(_)) => {
                from.bits > to.bits
            }
            (Op::Anyext, Ty::Integer(_) | Ty::Pointer, Ty::Integer(_) | Ty::Pointer)
            | (Op::Sitofp | Op::Uitofp, Ty::Integer(_), Ty::Float(_))
            | (Op::Fptosi | Op::Fptoui, Ty::Float(_), Ty::Integer(_)) => true,
            _ => false,
        };
        if !valid || count != result_count {
            fail!(self.at.span(), "this cast cannot convert between these types");
        }
        if count > 1
            && let Some(parts) = self.vector_cast(op, operand, ty)?
        {
            return Ok(parts);
        }
        self.each_lane(&[operand], target, |this, lane| match (source, target) {
            (Ty::Float(from), Ty::Float(to)) => this.change_format(lane[0], from, to),
            (Ty::Float(from), _) => this.float_to_integer(lane[0], from, op == Op::Fptosi, to),
            (_, Ty::Float(to)) => this.integer_to_float(lane[0], from, op == Op::Sitofp, to),
            _ if op == Op::Zext && from.ty != to.ty && from.padding() == 0 => {
                let wide = this.emit(op, to.ty, lane);
                Ok(this.mark(wide, flags))
            }
            _ => Ok(this.resize(lane[0], from, to, op == Op::Sext)),
        })
    }

    pub fn select(&mut self, operands: &[Operand]) -> Result<Values> {
        let ((count, test), (data_count, lane)) =
            (self.types().lanes(operands[0].ty), self.types().lanes(operands[1].ty));
        if test != Ty::Integer(1) || operands[1].ty != operands[2].ty || count > 1 && count != data_count {
            fail!(self.at.span(), "`select` takes an i1, or one for each lane, and two operands of one type");
        }
        let select = |this: &mut Self, values: &[Value]| this.emit(Op::Select, this.function[values[1]].ty, values);
        if count == 1 {
            let (test, x, y) = (self.values(operands[0])?[0], self.values(operands[1])?, self.values(operands[2])?);
            return Ok(x.into_iter().zip(y).map(|(x, y)| select(self, &[test, x, y])).collect());
        }
        match self.vector_select(operands)? {
            Some(parts) => Ok(parts),
            None => self.each_lane(operands, lane, |this, values| Ok(select(this, values))),
        }
    }

    /// The words in which a value crosses an edge or a call.
    #[inline]
    pub fn split_words(&mut self, value: Value) -> Values {
        match self.function[value].ty {
            Type::I128 => [self.emit(Op::Low, Type::I64, &[value]), self.emit(Op::High, Type::I64, &[value])].into(),
            _ => [value].into(),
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
