//! The intrinsics that work on those lanes of a vector for which a mask is set.

use super::function::{Translator, Values};
use super::syntax::Operand;
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Op, Type, Value};

#[derive(Clone, Copy)]
pub enum Masked {
    /// The number of the first such lane.
    First,
    /// The value of the last.
    Last,
    /// The lanes are at consecutive addresses, or at a vector of them.
    Load,
    Store,
    Divide(Op),
}

impl Masked {
    /// `base` is without `llvm.` and without types.
    pub fn named(base: &str) -> Option<Masked> {
        Some(match base {
            "experimental.cttz.elts" => Masked::First,
            "experimental.vector.extract.last.active" => Masked::Last,
            "masked.load" | "masked.gather" => Masked::Load,
            "masked.store" | "masked.scatter" => Masked::Store,
            "masked.udiv" => Masked::Divide(Op::Udiv),
            "masked.sdiv" => Masked::Divide(Op::Sdiv),
            "masked.urem" => Masked::Divide(Op::Urem),
            "masked.srem" => Masked::Divide(Op::Srem),
            _ => return None,
        })
    }
}

impl Translator<'_> {
    /// `None` if the arguments or the result's type do not fit.
    pub fn masked(&mut self, which: Masked, ty: Ty, arguments: &[Operand]) -> Result<Option<Values>> {
        let lanes = |operand: Operand| self.types().lanes(operand.ty);
        match (which, arguments) {
            (Masked::First, &[mask, _]) if let (Ty::Integer(bits), Ty::Integer(1)) = (ty, lanes(mask).1) => {
                Ok(Some([self.first_active(mask, bits)?].into()))
            }
            (Masked::Last, &[data, mask, rest]) if lanes(mask) == (lanes(data).0, Ty::Integer(1)) => {
                Ok(Some([self.last_active(data, mask, rest)?].into()))
            }
            // Before LLVM 22, the alignment stands before the mask.
            (Masked::Load, &[addresses, .., mask, rest]) if rest.ty == ty => {
                self.masked_access(Op::Load, addresses, mask, rest)
            }
            (Masked::Store, &[data, addresses, .., mask]) => self.masked_access(Op::Store, addresses, mask, data),
            (Masked::Divide(op), &[left, right, mask])
                if let (count, lane @ Ty::Integer(_)) = lanes(left)
                    && (right.ty, lanes(mask)) == (left.ty, (count, Ty::Integer(1))) =>
            {
                let scalar = self.lane(left.ty)?;
                let one = self.constant(scalar.ty, 1);
                let divide = |this: &mut Self, values: &[Value]| {
                    let divisor = this.emit(Op::Select, scalar.ty, &[values[2], values[1], one]);
                    this.operate(op, lane, &[values[0], divisor])
                };
                self.each_lane(arguments, lane, divide).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn first_active(&mut self, mask: Operand, bits: u32) -> Result<Value> {
        let whole = Scalar::integer(self.total_bits(mask.ty)?);
        self.check(Ty::Integer(whole.bits.max(bits)).scalar())?;
        let lanes = self.bitcast(mask, Ty::Integer(whole.bits))?;
        let count = self.compute(Op::Cttz, whole, &lanes);
        Ok(self.resize(count, whole, Scalar::integer(bits), false))
    }

    fn last_active(&mut self, data: Operand, mask: Operand, otherwise: Operand) -> Result<Value> {
        let lanes = self.lanes(data)?.into_iter().zip(self.lanes(mask)?);
        let otherwise = self.scalar_of(otherwise, self.types().lanes(data.ty).1)?;
        let ty = self.function[otherwise].ty;
        Ok(lanes.fold(otherwise, |earlier, (lane, test)| self.emit(Op::Select, ty, &[test, lane, earlier])))
    }

    /// A lane that the mask leaves out goes to a slot instead, so no branch is needed.
    fn masked_access(&mut self, op: Op, addresses: Operand, mask: Operand, data: Operand) -> Result<Option<Values>> {
        let ((count, lane), scalar) = (self.types().lanes(data.ty), self.lane(data.ty)?);
        if self.types().lanes(mask.ty) != (count, Ty::Integer(1)) || self.types().lanes(addresses.ty).1 != Ty::Pointer {
            return Ok(None);
        }
        self.check(self.types().check_addressable(data.ty))?;
        let (spare, mut offset) = (self.slot(16, 16), 0);
        let result = if op == Op::Load { lane } else { Ty::Void };
        let lanes = self.each_lane(&[addresses, mask, data], result, |this, values| {
            let own = this.function.offset(this.block, values[0], offset);
            let address = this.emit(Op::Select, Type::I64, &[values[1], own, spare]);
            offset += if addresses.ty == Ty::Pointer { i64::from(scalar.bits / 8) } else { 0 };
            if op == Op::Store {
                this.store_scalar(op, scalar, values[2], address, 0);
                return Ok(address);
            }
            let loaded = this.load_scalar(op, scalar, address, 0);
            Ok(this.emit(Op::Select, scalar.ty, &[values[1], loaded, values[2]]))
        })?;
        Ok(Some(if op == Op::Load { lanes } else { Values::new() }))
    }
}
