//! Shuffles of any length, as shuffles of the bytes of one or two registers.

use indexmap::IndexSet;

use super::function::{Translator, Values};
use super::syntax::{Atom, Operand};
use super::types::{Packing, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Type, Value};

impl Translator<'_> {
    pub fn shuffle(&mut self, operands: &[Operand]) -> Result<Values> {
        let (ty, sources) = (operands[0].ty, [self.vector(operands[0])?, self.vector(operands[1])?]);
        let (count, lane) = self.types().lanes(ty);
        let wanted = self.shuffle_indices(operands[2])?;
        if ty != operands[1].ty || wanted.iter().flatten().any(|&index| index >= 2 * count) {
            fail!(self.at.span(), "a shuffle takes two vectors of one type and constant indices into them");
        }
        let is_defined = |&index: &usize| !self.is_undefined(operands[index / count]);
        let wanted: Vec<_> = wanted.into_iter().map(|index| index.filter(is_defined)).collect();
        let (from, to) = (self.packing(ty), Packing::of((wanted.len(), lane)));
        let (Some(from), Some(to)) = (from, to) else {
            let lanes = sources.map(|values| self.unpack(values, from)).concat();
            return Ok(self.pack(wanted.iter().map(|index| lanes[index.unwrap_or(0)]).collect(), to));
        };
        let lane = if from.is_mask { self.natural_mask(&sources[0], from).0.min(to.lane) } else { from.lane };
        let sources = sources.map(|parts| if from.is_mask { self.mask_at(&parts, from, lane) } else { parts });
        let second = sources[0].len() * 16 / lane.bytes() as usize;
        let place = |index: usize| if index < count { index } else { second + index - count };
        let parts = self.gather(&sources.concat(), lane, &wanted.iter().map(|it| it.map(place)).collect::<Vec<_>>());
        Ok(if from.is_mask { self.mask_from(parts, lane, to.count) } else { parts })
    }

    /// `None` for a lane that may be anything.
    fn shuffle_indices(&self, mask: Operand) -> Result<Vec<Option<usize>>> {
        let (count, Ty::Integer(32)) = self.types().lanes(mask.ty) else {
            fail!(mask.at.span(), "the indices of a shuffle are a vector of i32");
        };
        let index = |operand| Ok((!self.is_undefined(operand)).then_some(self.tree.literal(operand)? as usize));
        if mask.value == Atom::Zero {
            return Ok(vec![index(mask)?; count]);
        }
        self.tree.members(mask, 0)?.map(|member| index(member?.1)).collect()
    }

    /// The wanted lanes, which are numbered through all of `sources`.
    pub fn gather(&mut self, sources: &[Value], lane: Type, wanted: &[Option<usize>]) -> Values {
        let size = lane.bytes() as usize;
        let bytes = |&index: &Option<usize>| (0..size).map(move |byte| Some(index? * size + byte));
        let bytes: Vec<_> = wanted.iter().flat_map(bytes).map(|byte| Some((sources[byte? / 16], byte? % 16))).collect();
        bytes.chunks(16).map(|bytes| self.gather_bytes(bytes)).collect()
    }

    fn gather_bytes(&mut self, wanted: &[Option<(Value, usize)>]) -> Value {
        let sources: IndexSet<Value> = wanted.iter().flatten().map(|byte| byte.0).collect();
        if sources.len() > 2 {
            return self.gather_from_many(wanted, &sources);
        }
        let number = |(source, byte): (Value, usize)| (byte + if source == sources[0] { 0 } else { 16 }) as u8;
        let mask = std::array::from_fn(|place| wanted.get(place).copied().flatten().map_or(u8::MAX, number));
        let mask = self.constant(Type::V128, u128::from_le_bytes(mask));
        match sources.len() {
            0 => self.constant(Type::V128, 0),
            1 => self.emit(Op::Permute, Type::V128, &[sources[0], mask]),
            _ => self.emit(Op::Shuffle, Type::V128, &[sources[0], sources[1], mask]),
        }
    }

    /// Each half of the sources gives its bytes in a row. For an interleaving, each step is then one instruction, if
    /// the row starts where an interleaving of two whole registers would have it.
    fn gather_from_many(&mut self, wanted: &[Option<(Value, usize)>], sources: &IndexSet<Value>) -> Value {
        let mut joined = wanted.to_vec();
        let (first, second) = sources.as_slice().split_at(sources.len().div_ceil(2));
        for half in [first, second].into_iter().filter(|half| half.len() > 1) {
            let own = wanted
                .iter()
                .enumerate()
                .filter(|(_, byte)| byte.is_some_and(|it| half.iter().any(|&one| one == it.0)));
            let (places, bytes): (Vec<usize>, Vec<Option<(Value, usize)>>) = own.unzip();
            let start = bytes[0].map_or(0, |(_, byte)| 2 * byte % 16).min(16 - bytes.len());
            let row = self.gather_bytes(&[vec![None; start], bytes].concat());
            (start..).zip(places).for_each(|(byte, place)| joined[place] = Some((row, byte)));
        }
        self.gather_bytes(&joined)
    }
}
