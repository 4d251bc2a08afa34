//! The way between a vector's registers, as [`Packing`] lays them out, and its lanes.

use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::syntax::{Atom, Operand};
use super::types::{Composite, Packing, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Type, Value};

/// What ends the name of an op on lanes of this type.
pub fn shape(lane: Type) -> String {
    format!("{lane}x{}", 128 / lane.bits())
}

/// The bits of a vector with this value in every lane.
pub fn repeat(lane: Type, bits: u128) -> u128 {
    u128::MAX / lane.mask() * (bits & lane.mask())
}

impl Translator<'_> {
    #[inline]
    pub fn packing(&self, ty: Ty) -> Option<Packing> {
        Packing::of(self.types().lanes(ty))
    }

    /// The op `NAME.SUFFIX`, if the rules declare it for this target.
    pub fn variant(&self, name: &str, suffix: &str) -> Option<Op> {
        self.unit.module.arch.op_named(&format!("{name}.{suffix}"))
    }

    /// The op that does `name` to each lane of a register.
    pub fn lanewise(&self, name: &str, lane: Type) -> Option<Op> {
        self.variant(name, &shape(lane)).or_else(|| self.variant(name, "v128"))
    }

    /// Emits an op that every target has for these lanes.
    pub fn emit_lanewise(&mut self, name: &str, lane: Type, operands: &[Value]) -> Value {
        let op = self.lanewise(name, lane).expect("rules/lanes.rules declares it");
        self.emit_declared(op, operands)
    }

    /// Emits an op whose declaration fixes its result's type.
    pub fn emit_declared(&mut self, op: Op, operands: &[Value]) -> Value {
        let ty = op.info().results().first().and_then(|result| result.types.single());
        self.emit(op, ty.unwrap_or(Type::Void), operands)
    }

    pub fn extract(&mut self, part: Value, lane: Type, index: usize) -> Value {
        let known = self.known_lanes.get(&part).and_then(|lanes| lanes.get(index).copied());
        known.filter(|&value| self.function[value].ty == lane).unwrap_or_else(|| {
            let index = self.constant(Type::I8, index as u128);
            self.emit_lanewise("extract", lane, &[part, index])
        })
    }

    /// Without a `part`, the other lanes hold anything.
    pub fn insert(&mut self, part: Option<Value>, value: Value, index: usize) -> Value {
        let lane = self.function[value].ty;
        if part.is_none() && index == 0 && lane.is_float() {
            return self.emit(Op::Widen, Type::V128, &[value]);
        }
        let (part, index) =
            (part.unwrap_or_else(|| self.constant(Type::V128, 0)), self.constant(Type::I8, index as u128));
        self.emit_lanewise("insert", lane, &[part, value, index])
    }

    fn lane_at(&mut self, parts: &[Value], packing: Packing, index: usize) -> Value {
        if !packing.is_mask {
            return self.extract(parts[index / packing.per_part()], packing.lane, index % packing.per_part());
        }
        // Any piece of a mask's lane will do, and every machine is good at taking two bytes.
        let (lane, parts) = self.natural_mask(parts, packing);
        let (piece, byte) = (lane.min(Type::I16), index * lane.bytes() as usize);
        let bits = self.extract(parts[byte / 16], piece, byte % 16 / piece.bytes() as usize);
        self.emit(Op::Trunc, Type::I1, &[bits])
    }

    pub fn unpack(&mut self, parts: Values, packing: Option<Packing>) -> Values {
        let Some(packing) = packing else { return parts };
        (0..packing.count).map(|index| self.lane_at(&parts, packing, index)).collect()
    }

    pub fn pack(&mut self, mut lanes: Values, packing: Option<Packing>) -> Values {
        let Some(packing) = packing else { return lanes };
        if packing.is_mask {
            lanes.iter_mut().for_each(|lane| *lane = self.emit(Op::Sext, packing.lane, &[*lane]));
        }
        lanes.chunks(packing.per_part()).map(|lanes| self.pack_part(lanes, packing)).collect()
    }

    fn pack_part(&mut self, lanes: &[Value], packing: Packing) -> Value {
        // Spare lanes repeat the others, so that a uniform constant stays one.
        let known = lanes.iter().cycle().take(packing.per_part()).map(|&lane| self.function.bits(lane).unwrap_or(0));
        let bits = (0..).zip(known).map(|(index, bits)| u128::from(bits) << (index * packing.lane.bits())).sum();
        let is_variable = |this: &Self, lane: Value| this.function.bits(lane).is_none();
        let mut part = (!lanes.iter().all(|&lane| is_variable(self, lane))).then(|| self.constant(Type::V128, bits));
        for (index, &lane) in lanes.iter().enumerate() {
            if is_variable(self, lane) {
                part = Some(self.insert(part, lane, index));
            }
        }
        let part = part.expect("a part has lanes");
        if self.function[part].op != Op::Const {
            self.known_lanes.insert(part, lanes.into());
        }
        part
    }

    /// The lanes of a vector, or a scalar as its own one lane.
    pub fn lanes(&mut self, operand: Operand) -> Result<Values> {
        self.lane(operand.ty)?;
        let values = self.values(operand)?;
        Ok(self.unpack(values, self.packing(operand.ty)))
    }

    /// Applies `compute` to the first lanes of the operands, then to the second lanes, and so on. A scalar among
    /// vectors counts for every lane. The results are of type `result`.
    #[inline]
    pub fn each_lane(
        &mut self,
        operands: &[Operand],
        result: Ty,
        mut compute: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Values> {
        if operands.iter().any(|operand| operand.ty.is_compound()) {
            return self.each_of_several_lanes(operands, result, &mut compute);
        }
        let mut lane: SmallVec<Value, 4> = SmallVec::new();
        for &operand in operands {
            lane.push(self.scalar(operand)?);
        }
        Ok([compute(self, &lane)?].into())
    }

    fn each_of_several_lanes(
        &mut self,
        operands: &[Operand],
        result: Ty,
        compute: &mut dyn FnMut(&mut Self, &[Value]) -> Result<Value>,
    ) -> Result<Values> {
        let all = operands.iter().map(|&operand| self.lanes(operand)).collect::<Result<Vec<_>>>()?;
        let count = all.iter().map(Values::len).max().unwrap_or(0);
        if all.iter().zip(operands).any(|(lanes, operand)| lanes.len() != count && operand.ty.is_compound()) {
            fail!(self.at.span(), "the operands have different numbers of lanes");
        }
        let one = |index: usize| {
            let lane: Values = all.iter().map(|lanes| lanes[index.min(lanes.len() - 1)]).collect();
            compute(self, &lane)
        };
        let lanes = (0..count).map(one).collect::<Result<_>>()?;
        Ok(self.pack(lanes, Packing::of((count, result))))
    }

    pub fn vector(&mut self, operand: Operand) -> Result<Values> {
        if !matches!(self.types().composite(operand.ty), Some(Composite::Vector(..))) {
            fail!(operand.at.span(), "expected a vector");
        }
        self.lane(operand.ty)?;
        self.values(operand)
    }

    pub fn is_undefined(&self, operand: Operand) -> bool {
        operand.value == Atom::Zero && matches!(self.tree.slice(operand.at), "poison" | "undef")
    }

    /// An index past the end gives poison, so it may stand for the last lane.
    fn lane_index(&mut self, operand: Operand, vector: Ty) -> Result<Value> {
        let Ty::Integer(bits) = operand.ty else { fail!(operand.at.span(), "the index of a lane is an integer") };
        let index = self.scalar(operand)?;
        let index = self.resize(index, Scalar::integer(bits), Scalar::WORD, false);
        Ok(self.emit_with(Op::Umin, index, self.types().lanes(vector).0 as u128 - 1))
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

    /// Puts a vector into a slot, where a lane has an address. Gives the slot's and the lane's.
    fn spill(&mut self, parts: &[Value], lane: Type, index: Value) -> (Value, Value) {
        let slot = self.slot(16 * parts.len() as u64, 16);
        (0..)
            .zip(parts)
            .for_each(|(number, &part)| self.store_scalar(Op::Store, Scalar::VECTOR, part, slot, 16 * number));
        let offset = self.shift(Op::Shl, index, lane.bytes().ilog2() as usize);
        (slot, self.emit(Op::Add, Type::I64, &[slot, offset]))
    }

    pub fn extract_element(&mut self, operands: &[Operand]) -> Result<Value> {
        let (values, index) = (self.vector(operands[0])?, self.lane_index(operands[1], operands[0].ty)?);
        Ok(match (self.packing(operands[0].ty), self.function.bits(index)) {
            (Some(packing), Some(index)) => self.lane_at(&values, packing, index as usize),
            (Some(packing), None) => {
                let (_, address) = self.spill(&values, packing.lane, index);
                let lane = self.emit(Op::Load, packing.lane, &[address]);
                if packing.is_mask { self.emit(Op::Trunc, Type::I1, &[lane]) } else { lane }
            }
            (None, _) => (1..)
                .zip(&values[1..])
                .fold(values[0], |other, (number, &lane)| self.choose(index, number, lane, other)),
        })
    }

    pub fn insert_element(&mut self, operands: &[Operand]) -> Result<Values> {
        let (mut values, index) = (self.vector(operands[0])?, self.lane_index(operands[2], operands[0].ty)?);
        let mut new = self.scalar_of(operands[1], self.types().lanes(operands[0].ty).1)?;
        let Some(packing) = self.packing(operands[0].ty) else {
            return Ok((0..).zip(values).map(|(number, lane)| self.choose(index, number, new, lane)).collect());
        };
        if packing.is_mask {
            new = self.emit(Op::Sext, packing.lane, &[new]);
        }
        if let Some(index) = self.function.bits(index) {
            let part = &mut values[index as usize / packing.per_part()];
            let old = (!self.is_undefined(operands[0])).then_some(*part);
            *part = self.insert(old, new, index as usize % packing.per_part());
            return Ok(values);
        }
        let (slot, address) = self.spill(&values, packing.lane, index);
        self.emit(Op::Store, Type::Void, &[new, address]);
        Ok((0..values.len() as u64)
            .map(|number| self.load_scalar(Op::Load, Scalar::VECTOR, slot, 16 * number))
            .collect())
    }
}
