//! Moves scalars in and out of aggregates and vectors. Both are only lists of values.

use std::ops::Range;

use super::function::{Shape, Translator, Values};
use super::syntax::Operand;
use super::types::{Composite, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    /// The type of the member at the end of a path of indices, and which of the aggregate's scalars are its.
    fn member(&self, mut ty: Ty, path: &[Operand]) -> Result<(Ty, Range<usize>)> {
        let count = |ty| self.check(self.types().parts(ty, false)).map(|parts| parts.len());
        let mut start = 0;
        for &step in path {
            let index = self.tree.literal(step)? as u64;
            if self.types().length(ty).is_none_or(|length| index >= length) {
                fail!(step.at.span(), "the aggregate has no such member");
            }
            let (_, member) = self.check(self.types().member(ty, index))?;
            start += match self.types().composite(ty) {
                Some(Composite::Struct { fields, .. }) => fields[..index as usize].iter().map(|&it| count(it)).sum::<Result<_>>()?,
                _ => count(member)? * index as usize,
            };
            ty = member;
        }
        Ok((ty, start..start + count(ty)?))
    }

    pub fn extract_value(&mut self, operands: &[Operand]) -> Result<(Shape, Values)> {
        let values = self.values(operands[0])?;
        let (ty, range) = self.member(operands[0].ty, &operands[1..])?;
        Ok((Shape::Exactly(ty), values[range].into()))
    }

    pub fn insert_value(&mut self, operands: &[Operand]) -> Result<Values> {
        let mut values = self.values(operands[0])?;
        let (ty, range) = self.member(operands[0].ty, &operands[2..])?;
        if ty != operands[1].ty {
            fail!(operands[1].at.span(), "the member has another type");
        }
        values[range].copy_from_slice(&self.values(operands[1])?);
        Ok(values)
    }

    pub fn vector(&mut self, operand: Operand) -> Result<Values> {
        if !matches!(self.types().composite(operand.ty), Some(Composite::Vector(..))) {
            fail!(operand.at.span(), "expected a vector");
        }
        self.values(operand)
    }

    fn lane_index(&mut self, operand: Operand) -> Result<Value> {
        let Ty::Integer(bits) = operand.ty else { fail!(operand.at.span(), "the index of a lane is an integer") };
        let index = self.scalar(operand)?;
        Ok(self.resize(index, Scalar::integer(bits), Scalar::WORD, false))
    }

    /// `chosen` if `index` is `number`, else `other`.
    pub fn choose(&mut self, index: Value, number: u128, chosen: Value, other: Value) -> Value {
        let test = self.emit_with(Op::Eq, index, number);
        match self.function.bits(test) {
            Some(0) => other,
            Some(_) => chosen,
            None => self.emit(Op::Select, self.function[other].ty, &[test, chosen, other]),
        }
    }

    pub fn extract_element(&mut self, operands: &[Operand]) -> Result<Value> {
        let (lanes, index) = (self.vector(operands[0])?, self.lane_index(operands[1])?);
        Ok((1..).zip(&lanes[1..]).fold(lanes[0], |other, (number, &lane)| self.choose(index, number, lane, other)))
    }

    pub fn insert_element(&mut self, operands: &[Operand]) -> Result<Values> {
        let (lanes, index) = (self.vector(operands[0])?, self.lane_index(operands[2])?);
        let new = self.scalar_of(operands[1], self.types().lanes(operands[0].ty).1)?;
        Ok((0..).zip(lanes).map(|(number, lane)| self.choose(index, number, new, lane)).collect())
    }

    pub fn shuffle(&mut self, operands: &[Operand]) -> Result<Values> {
        let mut lanes = self.vector(operands[0])?;
        lanes.extend(self.vector(operands[1])?);
        let mask = self.vector(operands[2])?;
        let lane = |&index: &Value| lanes.get(self.function.bits(index)? as usize).copied();
        match mask.iter().map(lane).collect() {
            Some(values) if operands[0].ty == operands[1].ty => Ok(values),
            _ => fail!(self.at.span(), "a shuffle takes two vectors of one type and constant indices into them"),
        }
    }

    pub fn bitcast(&mut self, operand: Operand, ty: Ty) -> Result<Values> {
        let (from, to, values) = (self.lane(operand.ty)?, self.lane(ty)?, self.values(operand)?);
        if values.len() * from.bits as usize != self.types().lanes(ty).0 * to.bits as usize {
            fail!(self.at.span(), "a bitcast keeps the number of bits");
        }
        Ok(self.regroup(&values, from, to))
    }

    /// Cuts the bits of some lanes into lanes of another type, lowest first.
    pub fn regroup(&mut self, lanes: &[Value], from: Scalar, to: Scalar) -> Values {
        if from == to {
            return lanes.into();
        }
        let (source, target) = (Scalar::integer(from.bits), Scalar::integer(to.bits));
        let (from_bits, to_bits) = (from.bits as usize, to.bits as usize);
        let lanes: Values = lanes.iter().map(|&lane| self.reinterpret(lane, source.ty)).collect();
        let mut gather = |start: usize| {
            let mut whole = None;
            for (index, &lane) in lanes.iter().enumerate().take((start + to_bits).div_ceil(from_bits)).skip(start / from_bits) {
                let mut piece = self.shift(Op::Lshr, lane, start.saturating_sub(index * from_bits));
                piece = self.resize(piece, source, target, false);
                piece = self.shift(Op::Shl, piece, (index * from_bits).saturating_sub(start));
                whole = Some(whole.map_or(piece, |low| self.emit(Op::Or, target.ty, &[low, piece])));
            }
            let whole = self.clear_padding(whole.expect("a lane has bits"), target);
            self.reinterpret(whole, to.ty)
        };
        (0..lanes.len() * from_bits).step_by(to_bits).map(&mut gather).collect()
    }

    pub fn shift(&mut self, op: Op, value: Value, distance: usize) -> Value {
        if distance == 0 { value } else { self.emit_with(op, value, distance as u128) }
    }

    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        if self.function[value].ty == ty { value } else { self.emit(Op::Bitcast, ty, &[value]) }
    }
}
