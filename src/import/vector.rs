//! The legaliser: LLVM's operations on packed vectors, as ops on whole registers.
//!
//! Each function gives `None` where the target has no op for the lanes, and its caller then goes lane by lane.

use super::function::{Translator, Values};
use super::lanes::repeat;
use super::syntax::Operand;
use super::types::{Packing, Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    /// Applies `compute` to the first registers of the operands, then to the second ones, and so on.
    pub fn each_part(&mut self, operands: &[Values], mut compute: impl FnMut(&mut Self, &[Value]) -> Value) -> Values {
        let one = |index: usize| compute(self, &operands.iter().map(|parts| parts[index]).collect::<Values>());
        (0..operands[0].len()).map(one).collect()
    }

    fn map_parts(&mut self, name: &str, lane: Type, operands: &[Values]) -> Option<Values> {
        let op = self.lanewise(name, lane)?;
        Some(self.each_part(operands, |this, parts| this.emit_declared(op, parts)))
    }

    /// The operands have one type, which the op takes.
    pub fn vector_arithmetic(&mut self, op: Op, operands: &[Operand]) -> Result<Option<Values>> {
        let Some(packing) = self.packing(operands[0].ty) else { return Ok(None) };
        let all = operands.iter().map(|&operand| self.values(operand)).collect::<Result<Vec<_>>>()?;
        if packing.is_mask {
            return Ok(matches!(op, Op::And | Op::Or | Op::Xor).then(|| {
                let lane = all.iter().map(|parts| self.natural_mask(parts, packing).0).find(|&it| it != packing.lane);
                let lane = lane.unwrap_or(packing.lane);
                let masks: Vec<_> = all.iter().map(|parts| self.mask_at(parts, packing, lane)).collect();
                let parts = self.each_part(&masks, |this, parts| this.emit_lanewise(op.info().name, lane, parts));
                self.mask_from(parts, lane, packing.count)
            }));
        }
        // Halves are packed as their bits.
        if op.info().ports[0].types.contains(Type::F32) != packing.lane.is_float() {
            return Ok(None);
        }
        let test = |this: &mut Self, op: Op, x, y| Ok(this.emit_lanewise(op.info().name, packing.lane, &[x, y]));
        let pairs = all[0].iter().zip(&all[all.len() - 1]);
        let masks = pairs.map(|(&x, &y)| self.compare_by(op, x, y, test)).collect::<Result<Option<Values>>>()?;
        Ok(match masks {
            Some(masks) => Some(self.mask_from(masks, packing.bits(), packing.count)),
            None => self.map_parts(op.info().name, packing.lane, &all),
        })
    }

    /// A comparison by means of `test`, which need only know `eq`, `ugt`, `sgt`, `foeq`, `folt`, `fole` and `funo`.
    /// `None` if the op is no comparison.
    pub fn compare_by(
        &mut self,
        op: Op,
        x: Value,
        y: Value,
        test: impl Fn(&mut Self, Op, Value, Value) -> Result<Value>,
    ) -> Result<Option<Value>> {
        use Op::*;
        let opposites = [
            (Ne, Eq),
            (Ule, Ugt),
            (Uge, Ult),
            (Sle, Sgt),
            (Sge, Slt),
            (Fune, Foeq),
            (Fuge, Folt),
            (Fule, Fogt),
            (Fugt, Fole),
            (Fult, Foge),
            (Ford, Funo),
            (Fueq, Fone),
        ];
        let opposite = opposites.into_iter().find(|pair| pair.0 == op).map(|pair| pair.1);
        let result = match opposite.unwrap_or(op) {
            op @ (Eq | Ugt | Sgt | Foeq | Folt | Fole | Funo) => test(self, op, x, y)?,
            Ult => test(self, Ugt, y, x)?,
            Slt => test(self, Sgt, y, x)?,
            Fogt => test(self, Folt, y, x)?,
            Foge => test(self, Fole, y, x)?,
            Fone => {
                let both = [test(self, Folt, x, y)?, test(self, Folt, y, x)?];
                self.bitwise(Or, both[0], both[1])
            }
            _ => return Ok(None),
        };
        let ones = self.constant(self.function[result].ty, u128::MAX);
        Ok(Some(if opposite.is_some() { self.bitwise(Xor, result, ones) } else { result }))
    }

    /// `and`, `or` or `xor`, of integers or of whole registers.
    pub fn bitwise(&mut self, op: Op, x: Value, y: Value) -> Value {
        match self.function[x].ty {
            Type::V128 => self.emit_lanewise(op.info().name, Type::I64, &[x, y]),
            ty => self.emit(op, ty, &[x, y]),
        }
    }

    /// Doubles or halves the width of the lanes until it is that of `to`. `names` are the ops for those two steps.
    pub fn resize_lanes(&mut self, mut parts: Values, mut from: Packing, to: Type, names: [&str; 2]) -> Values {
        let of_bits = |bits| if to.is_float() { to } else { Type::holding(bits) };
        while from.lane != to {
            let (lane, widens) = (from.lane, from.lane < to);
            from.lane = of_bits(if widens { 2 * lane.bits() } else { lane.bits() / 2 });
            parts = if !widens {
                let join = |pair: &[Value]| self.emit_lanewise(names[1], lane, &[pair[0], pair[pair.len() - 1]]);
                parts.chunks(2).map(join).collect()
            } else if from.is_mask {
                self.gather(&parts, lane, &(0..2 * from.count).map(|index| Some(index / 2)).collect::<Vec<_>>())
            } else {
                let name = |index: usize| format!("{}.{}", names[0], ["low", "high"][index % 2]);
                (0..from.parts()).map(|index| self.emit_lanewise(&name(index), lane, &[parts[index / 2]])).collect()
            };
        }
        parts
    }

    /// Extends or truncates integers. An `i1` that is true becomes -1 if `signed`, else 1.
    pub fn integers_at(&mut self, parts: Values, from: Packing, lane: Type, signed: bool) -> Values {
        if !from.is_mask {
            return self.resize_lanes(parts, from, lane, [if signed { "sext" } else { "zext" }, "trunc"]);
        }
        let (masks, zero) = (self.mask_at(&parts, from, lane), self.constant(Type::V128, 0));
        if signed { masks } else { masks.iter().map(|&mask| self.emit_lanewise("sub", lane, &[zero, mask])).collect() }
    }

    /// The lowest bit of each lane, as a mask.
    pub fn low_bits_as_mask(&mut self, parts: Values, from: Packing) -> Values {
        let top = self.constant(Type::V128, repeat(from.lane, (from.lane.bits() - 1).into()));
        let masks = self.each_part(&[parts], |this, part| {
            let (sign, zero) = (this.emit_lanewise("shl", from.lane, &[part[0], top]), this.constant(Type::V128, 0));
            this.emit_lanewise("sgt", from.lane, &[zero, sign])
        });
        self.mask_from(masks, from.lane, from.count)
    }

    pub fn vector_cast(&mut self, op: Op, operand: Operand, ty: Ty) -> Result<Option<Values>> {
        let (Some(from), Some(to)) = (self.packing(operand.ty), self.packing(ty)) else { return Ok(None) };
        let parts = self.values(operand)?;
        let is_narrower = |integers: Packing, floats: Packing| integers.is_mask || integers.lane < floats.bits();
        Ok(match op {
            Op::Trunc | Op::Anyext if to.is_mask => Some(self.low_bits_as_mask(parts, from)),
            Op::Trunc | Op::Anyext | Op::Zext | Op::Sext => {
                Some(self.integers_at(parts, from, to.lane, op == Op::Sext))
            }
            Op::Fpext | Op::Fptrunc if from.lane.is_float() && to.lane.is_float() => {
                Some(self.resize_lanes(parts, from, to.lane, ["fpext", "fptrunc"]))
            }
            // Every narrower integer is a signed one of the float's width.
            Op::Sitofp | Op::Uitofp if to.lane.is_float() && is_narrower(from, to) => {
                let integers = self.integers_at(parts, from, to.bits(), op == Op::Sitofp);
                self.map_parts("sitofp", to.bits(), &[integers])
            }
            Op::Fptosi | Op::Fptoui if from.lane.is_float() && is_narrower(to, from) && !to.is_mask => self
                .map_parts("fptosi", from.lane, &[parts])
                .map(|integers| self.integers_at(integers, Packing::plain(from.bits(), from.count), to.lane, true)),
            _ if from.bits() == to.bits() && from.lane != to.lane && !from.is_mask && !to.is_mask => {
                self.map_parts(op.info().name, from.lane, &[parts])
            }
            _ => None,
        })
    }

    pub fn vector_select(&mut self, operands: &[Operand]) -> Result<Option<Values>> {
        let (Some(mask), Some(data)) = (self.packing(operands[0].ty), self.packing(operands[1].ty)) else {
            return Ok(None);
        };
        let mut all = operands.iter().map(|&operand| self.values(operand)).collect::<Result<Vec<_>>>()?;
        let lane = if data.is_mask { self.natural_mask(&all[0], mask).0 } else { data.bits() };
        for parts in &mut all[..if data.is_mask { 3 } else { 1 }] {
            *parts = self.mask_at(parts, mask, lane);
        }
        let chosen = self.each_part(&all, |this, parts| this.emit(Op::Blend, Type::V128, parts));
        Ok(Some(if data.is_mask { self.mask_from(chosen, lane, mask.count) } else { chosen }))
    }

    /// Combines the lanes of an integer vector, in any order.
    pub fn vector_reduce(&mut self, op: Op, operand: Operand) -> Result<Option<Value>> {
        let Some(packing) = self.packing(operand.ty) else { return Ok(None) };
        let (mut parts, lane) = (self.values(operand)?, packing.lane);
        if packing.is_mask {
            return Ok((packing.count <= 64).then(|| self.reduce_mask(op, &parts, packing)));
        }
        let Some(combine) = self.lanewise(op.info().name, lane) else { return Ok(None) };
        let whole = self.lanewise(&format!("reduce.{op}"), lane).filter(|_| packing.count > 2 || lane == Type::I64);
        let mut count = if whole.is_some() { 16 } else { packing.count.next_power_of_two() }.min(packing.per_part());
        let (last, filled) = (parts.len() - 1, packing.lanes_in(parts.len() - 1));
        if filled < count {
            let neutral = match op {
                Op::Mul => 1,
                Op::And | Op::Umin => u128::MAX,
                Op::Smin => lane.mask() >> 1,
                Op::Smax => !(lane.mask() >> 1),
                _ => 0,
            };
            let [own, neutral] = [(1 << (filled as u32 * lane.bits())) - 1, repeat(lane, neutral)]
                .map(|bits| self.constant(Type::V128, bits));
            parts[last] = self.emit(Op::Blend, Type::V128, &[own, parts[last], neutral]);
        }
        while parts.len() > 1 {
            let join = |pair: &[Value]| if pair.len() == 2 { self.emit_declared(combine, pair) } else { pair[0] };
            parts = parts.chunks(2).map(join).collect();
        }
        if let Some(whole) = whole {
            return Ok(Some(self.emit_declared(whole, &parts)));
        }
        while count > 1 {
            count /= 2;
            let upper = self.gather(&parts, lane, &(count..2 * count).map(Some).collect::<Vec<_>>());
            parts = [self.emit_declared(combine, &[parts[0], upper[0]])].into();
        }
        Ok(Some(self.extract(parts[0], lane, 0)))
    }

    /// The lanes of a mask as a comparison gave them, and their type. Most masks are used at that width again.
    pub fn natural_mask(&self, parts: &[Value], mask: Packing) -> (Type, Values) {
        let key = (Values::from(parts), mask.count);
        self.natural_masks.get(&key).cloned().unwrap_or((mask.lane, key.0))
    }

    pub fn mask_at(&mut self, parts: &[Value], mask: Packing, lane: Type) -> Values {
        let (natural, parts) = self.natural_mask(parts, mask);
        self.resize_lanes(parts, Packing { lane: natural, ..mask }, lane, ["", "trunc.mask"])
    }

    /// Gives lanes of any width the form that their type asks for. Unless that crosses an edge, it is seldom used.
    pub fn mask_from(&mut self, natural: Values, lane: Type, count: usize) -> Values {
        let mask = Packing::of((count, Ty::Integer(1))).expect("a mask has several lanes");
        let parts = self.resize_lanes(natural.clone(), Packing { lane, ..mask }, mask.lane, ["", "trunc.mask"]);
        if lane != mask.lane && parts.iter().any(|&part| self.function[part].op != Op::Const) {
            self.natural_masks.insert((parts.clone(), count), (lane, natural));
        }
        parts
    }

    /// A mask's lanes as bits, in integers of the type that comes with them.
    pub fn mask_bits(&mut self, parts: &[Value], mask: Packing) -> (Values, Scalar) {
        let (lane, parts) = Some(self.natural_mask(parts, mask))
            .filter(|(_, natural)| natural.len() == 1)
            .unwrap_or_else(|| (mask.lane, parts.into()));
        let piece = Scalar::integer(mask.count.min(16) as u32);
        let bits = self.each_part(&[parts], |this, part| {
            let signs = this.emit_lanewise("signs", lane, part);
            this.resize(signs, Scalar::integer(32), piece, false)
        });
        (bits, piece)
    }

    fn reduce_mask(&mut self, op: Op, parts: &[Value], mask: Packing) -> Value {
        let ((pieces, piece), whole) = (self.mask_bits(parts, mask), Scalar::integer(mask.count as u32));
        let bits = self.regroup(&pieces, piece, whole, 1)[0];
        match op {
            Op::And | Op::Mul | Op::Umin | Op::Smax => self.emit_with(Op::Eq, bits, (1 << mask.count) - 1),
            Op::Or | Op::Umax | Op::Smin => self.emit_with(Op::Ne, bits, 0),
            _ => {
                let count = self.emit(Op::Ctpop, whole.ty, &[bits]);
                self.emit(Op::Trunc, Type::I1, &[count])
            }
        }
    }
}
