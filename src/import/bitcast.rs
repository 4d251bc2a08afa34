//! Reads the bits of a number or a vector at another type.

use super::function::{Translator, Values};
use super::syntax::Operand;
use super::types::{Float, Packing, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    pub fn bitcast(&mut self, operand: Operand, ty: Ty) -> Result<Values> {
        let values = self.values(operand)?;
        self.recast(values, operand.ty, ty)
    }

    pub fn total_bits(&self, ty: Ty) -> Result<u32> {
        match self.types().lanes(ty) {
            (1, Ty::Integer(bits)) if ty.is_wide() => self.check(self.types().parts(ty, false)).map(|_| bits),
            (count, _) => Ok(count as u32 * self.lane(ty)?.bits),
        }
    }

    pub fn recast(&mut self, values: Values, from: Ty, to: Ty) -> Result<Values> {
        let bits = self.total_bits(from)?;
        if bits != self.total_bits(to)? {
            fail!(self.at.span(), "a bitcast keeps the number of bits");
        }
        let is_packed = |ty| self.packing(ty).is_some_and(|it| !it.is_mask) || ty == Ty::Float(Float::Quad);
        let [from_registers, to_registers] = [from, to].map(is_packed);
        if from_registers && to_registers {
            return Ok(values);
        }
        // The bits of a register go in and out as the other side's one float, or in the largest pieces that fit.
        let piece =
            [from, to].into_iter().find_map(|ty| ty.scalar().ok().filter(|it| matches!(it.ty, Type::F32 | Type::F64)));
        let piece = piece.unwrap_or(Scalar::integer(1 << bits.trailing_zeros().min(6)));
        let pieces = Packing::plain(piece.ty, (bits / piece.bits) as usize);
        let (lanes, source) = match self.packing(from) {
            _ if from_registers => (self.unpack(values, Some(pieces)), piece),
            Some(mask) => self.mask_bits(&values, mask),
            None if from.is_wide() => (values, Scalar::WORD),
            None => (values, self.lane(from)?),
        };
        if to.is_wide() {
            let words = self.regroup(&lanes, source, Scalar::WORD, bits.div_ceil(64) as usize);
            return Ok(self.integer_of(words, bits));
        }
        let (target, packing) = if to_registers { (piece, Some(pieces)) } else { (self.lane(to)?, self.packing(to)) };
        let lanes = self.regroup(&lanes, source, target, (bits / target.bits) as usize);
        Ok(self.pack(lanes, packing))
    }

    /// Cuts the bits of some lanes into `count` lanes of another type, lowest first.
    pub fn regroup(&mut self, lanes: &[Value], from: Scalar, to: Scalar, count: usize) -> Values {
        if from == to {
            return lanes.into();
        }
        let (source, target) = (Scalar::integer(from.bits), Scalar::integer(to.bits));
        let (from_bits, to_bits) = (from.bits as usize, to.bits as usize);
        let lanes: Values = lanes.iter().map(|&lane| self.reinterpret(lane, source.ty)).collect();
        let mut gather = |start: usize| {
            let mut whole = None;
            for (index, &lane) in
                lanes.iter().enumerate().take((start + to_bits).div_ceil(from_bits)).skip(start / from_bits)
            {
                let mut piece = self.shift(Op::Lshr, lane, start.saturating_sub(index * from_bits));
                piece = self.resize(piece, source, target, false);
                piece = self.shift(Op::Shl, piece, (index * from_bits).saturating_sub(start));
                whole = Some(whole.map_or(piece, |low| self.emit(Op::Or, target.ty, &[low, piece])));
            }
            let whole = self.clear_padding(whole.expect("a lane has bits"), target);
            self.reinterpret(whole, to.ty)
        };
        (0..count).map(|index| gather(index * to_bits)).collect()
    }

    pub fn shift(&mut self, op: Op, value: Value, distance: usize) -> Value {
        if distance == 0 { value } else { self.emit_with(op, value, distance as u128) }
    }

    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        match (self.function[value].ty, ty) {
            (from, to) if from == to => value,
            (Type::V128, _) => {
                let halves = [0, 1].map(|index| self.extract(value, Type::I64, index));
                self.emit(Op::Pair, ty, &halves)
            }
            (_, Type::V128) => {
                let halves = self.split_words(value);
                self.pack(halves, Some(Packing::plain(Type::I64, 2)))[0]
            }
            _ => self.emit(Op::Bitcast, ty, &[value]),
        }
    }
}
