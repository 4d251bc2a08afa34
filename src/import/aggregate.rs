//! Moves members in and out of aggregates, which are only lists of values.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::function::{Shape, Translator, Values};
use super::names::{ByName, Name};
use super::syntax::{Atom, Constant, Operand, Tree};
use super::types::{Checked, Composite, Ty, Types};
use crate::dsl::diagnostic::{Result, fail};

/// A list of up to this many values is copied for each change.
const MOST_COPIED: usize = 16;

/// What keeps a chain of changes to a huge aggregate linear.
#[derive(Default)]
pub struct Aggregates {
    /// How many scalars each type has.
    counts: FxHashMap<Ty, usize>,
    /// For each structure: how many scalars come before each field, as far as that has been asked.
    field_starts: FxHashMap<Ty, Vec<usize>>,
    /// How many mentions of each name are not yet known to be past.
    mentions: Option<ByName<u32>>,
}

impl Aggregates {
    fn count(&mut self, types: &Types, ty: Ty) -> Checked<usize> {
        match self.counts.get(&ty) {
            Some(&count) => Ok(count),
            None if !ty.is_compound() => types.parts(ty, false).map(|parts| parts.len()),
            None => Ok(*self.counts.entry(ty).or_insert(types.parts(ty, false)?.len())),
        }
    }

    fn field_start(&mut self, types: &Types, ty: Ty, earlier: &[Ty]) -> Checked<usize> {
        let mut starts = self.field_starts.remove(&ty).unwrap_or_else(|| vec![0]);
        for &field in earlier.iter().skip(starts.len() - 1) {
            starts.push(starts[starts.len() - 1] + self.count(types, field)?);
        }
        Ok(self.field_starts.entry(ty).or_insert(starts)[earlier.len()])
    }

    /// Notes that one mention is past, and says whether it was the last.
    fn pass_mention(&mut self, tree: &Tree, name: Name) -> bool {
        let left = &mut self.mentions.get_or_insert_with(|| count_mentions(tree))[name];
        *left -= 1;
        *left == 0
    }
}

fn count_mentions(tree: &Tree) -> ByName<u32> {
    let in_constants = tree.constants.iter().flat_map(|constant| match constant {
        Constant::Aggregate(members) => &members[..],
        Constant::Splat(lane) => std::slice::from_ref(lane),
        _ => &[],
    });
    let mut mentions = tree.names.table(0);
    for operand in tree.operands.iter().chain(in_constants) {
        if let Atom::Local(name) = operand.value {
            mentions[name] += 1;
        }
    }
    mentions
}

impl Translator<'_> {
    /// The type of the member at the end of a path of indices, and which of the aggregate's scalars are its.
    fn member(&mut self, mut ty: Ty, path: &[Operand]) -> Result<(Ty, Range<usize>)> {
        let (types, at) = (self.types(), self.at);
        let mut start = 0;
        for &step in path {
            let index = self.tree.literal(step)? as u64;
            let is_vector = matches!(self.types().composite(ty), Some(Composite::Vector(..)));
            if is_vector || self.types().length(ty).is_none_or(|length| index >= length) {
                fail!(step.at.span(), "the aggregate has no such member");
            }
            let (_, member) = self.check(self.types().member(ty, index))?;
            start += at.locate(match types.composite(ty) {
                Some(Composite::Struct { fields, .. }) => {
                    self.aggregates.field_start(types, ty, &fields[..index as usize])
                }
                _ => self.aggregates.count(types, member).map(|count| count * index as usize),
            })?;
            ty = member;
        }
        Ok((ty, start..start + at.locate(self.aggregates.count(types, ty))?))
    }

    /// Counts this use, and says whether the operand is a long list that nothing else is going to read.
    fn use_up(&mut self, name: Name, operand: Operand) -> Result<bool> {
        Ok(self.local_values(name, operand)?.len() > MOST_COPIED && self.aggregates.pass_mention(self.tree, name))
    }

    pub fn extract_value(&mut self, operands: &[Operand]) -> Result<(Shape, Values)> {
        let (ty, range) = self.member(operands[0].ty, &operands[1..])?;
        let values = match operands[0].value {
            Atom::Local(name) => {
                self.use_up(name, operands[0])?;
                self.local_values(name, operands[0])?[range].into()
            }
            _ => self.values(operands[0])?[range].into(),
        };
        Ok((Shape::Exactly(ty), values))
    }

    pub fn insert_value(&mut self, operands: &[Operand]) -> Result<Values> {
        let (ty, range) = self.member(operands[0].ty, &operands[2..])?;
        if ty != operands[1].ty {
            fail!(operands[1].at.span(), "the member has another type");
        }
        let mut values = match operands[0].value {
            Atom::Local(name) if self.use_up(name, operands[0])? => self.locals.take_list(name),
            _ => self.values(operands[0])?,
        };
        values[range].copy_from_slice(&self.values(operands[1])?);
        Ok(values)
    }
}
