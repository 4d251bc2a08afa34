//! Moves members in and out of aggregates, which are only lists of values.

use std::ops::Range;

use super::function::{Shape, Translator, Values};
use super::syntax::{Atom, Operand};
use super::types::{Composite, Ty};
use crate::dsl::diagnostic::{Result, fail};

impl Translator<'_> {
    /// The type of the member at the end of a path of indices, and which of the aggregate's scalars are its.
    fn member(&mut self, mut ty: Ty, path: &[Operand]) -> Result<(Ty, Range<usize>)> {
        let (types, at) = (self.types(), self.at);
        let count = |ty| at.locate(types.parts(ty, false)).map(|parts| parts.len());
        let mut start = 0;
        for &step in path {
            let index = self.tree.literal(step)? as u64;
            let is_vector = matches!(self.types().composite(ty), Some(Composite::Vector(..)));
            if is_vector || self.types().length(ty).is_none_or(|length| index >= length) {
                fail!(step.at.span(), "the aggregate has no such member");
            }
            let (_, member) = self.check(self.types().member(ty, index))?;
            start += match types.composite(ty) {
                Some(Composite::Struct { fields, .. }) => {
                    let starts = self.field_starts.entry(ty).or_insert_with(|| vec![0]);
                    for &field in fields[..index as usize].iter().skip(starts.len() - 1) {
                        starts.push(starts[starts.len() - 1] + count(field)?);
                    }
                    starts[index as usize]
                }
                _ => count(member)? * index as usize,
            };
            ty = member;
        }
        Ok((ty, start..start + count(ty)?))
    }

    pub fn extract_value(&mut self, operands: &[Operand]) -> Result<(Shape, Values)> {
        let (ty, range) = self.member(operands[0].ty, &operands[1..])?;
        let values = match operands[0].value {
            Atom::Local(name) => self.local_values(name, operands[0])?[range].into(),
            _ => self.values(operands[0])?[range].into(),
        };
        Ok((Shape::Exactly(ty), values))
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
}
