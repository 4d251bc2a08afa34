//! Shuffles of any length, as shuffles of the bytes of one or two registers.

use super::function::{Translator, Values};
use super::lanes::Packing;
use super::syntax::{Atom, Operand};
use super::types::Ty;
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
        let index = |operand| Ok(Some(self.tree.literal(operand)? as usize).filter(|_| !self.is_undefined(operand)));
        if mask.value == Atom::Zero {
            return Ok(vec![index(mask)?; count]);
        }
        self.tree.members(mask, 0)?.into_iter().map(|(_, member)| index(member)).collect()
    }

    /// The wanted lanes, which are numbered through all of `sources`.
    pub fn gather(&mut self, sources: &[Value], lane: Type, wanted: &[Option<usize>]) -> Values {
        let size = lane.bytes() as usize;
        let bytes = |&index: &Option<usize>| (0..size).map(move |byte| Some(index? * size + byte));
        let bytes: Vec<_> = wanted.iter().flat_map(bytes).map(|byte| Some((sources[byte? / 16], byte? % 16))).collect();
        bytes.chunks(16).map(|bytes| self.gather_bytes(bytes)).collect()
    }

    /// Takes in one source after another, in the order in which they are first needed.
    fn gather_bytes(&mut self, wanted: &[Option<(Value, usize)>]) -> Value {
        let Some(&(first, _)) = wanted.iter().flatten().next() else { return self.constant(Type::V128, 0) };
        let mut mask = [u8::MAX; 16];
        let take = |mask: &mut [u8; 16], source: Value, start: u8| {
            let own = mask
                .iter_mut()
                .zip(wanted)
                .filter_map(|(place, byte)| Some((place, byte.filter(|it| it.0 == source)?)));
            own.for_each(|(place, (_, byte))| *place = start + byte as u8);
        };
        take(&mut mask, first, 0);
        let mut gathered = None;
        while let Some((next, _)) = wanted.iter().zip(mask).find_map(|(byte, place)| byte.filter(|_| place == u8::MAX))
        {
            take(&mut mask, next, 16);
            let bytes = self.constant(Type::V128, u128::from_le_bytes(mask));
            gathered = Some(self.emit(Op::Shuffle, Type::V128, &[gathered.unwrap_or(first), next, bytes]));
            (0..).zip(&mut mask).filter(|(_, place)| **place != u8::MAX).for_each(|(index, place)| *place = index);
        }
        gathered.unwrap_or_else(|| {
            let bytes = self.constant(Type::V128, u128::from_le_bytes(mask));
            self.emit(Op::Permute, Type::V128, &[first, bytes])
        })
    }
}
