//! Cuts a body into blocks, and numbers the blocks and the results that have no names.

use std::ops::Range;

use super::function::Translator;
use super::locals::Local;
use super::names::Name;
use super::syntax::Opcode;
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::Block;

/// The statements of each block of the text, and the name of each statement's result.
pub struct Outline {
    pub blocks: Vec<Range<usize>>,
    pub names: Vec<Option<Name>>,
}

impl Translator<'_> {
    /// What has no name takes the next number, and may stay without one if nothing mentions that.
    #[inline]
    pub fn number(&self, written: Option<Name>, next: &mut u64) -> Option<Name> {
        let number = written.map_or(Some(*next), |name| self.tree.names.number_of(name));
        *next = number.map_or(*next, |number| number.saturating_add(1));
        written.or_else(|| self.tree.names.find_number(number?))
    }

    pub fn outline(&mut self, mut next_number: u64) -> Result<Outline> {
        let tree = self.tree;
        let mut outline = Outline {
            blocks: Vec::with_capacity(tree.labels.len() + 1),
            names: Vec::with_capacity(tree.statements.len()),
        };
        let mut labels = tree.labels.iter().peekable();
        let mut start = 0;
        for (index, statement) in tree.statements.iter().enumerate() {
            if index == start {
                let label = labels.next_if(|label| label.statements as usize == index);
                let block = if index == 0 { Block::ENTRY } else { self.function.add_block() };
                self.at = label.map_or(statement.at, |label| label.at);
                if let Some(name) = self.number(label.map(|label| label.name), &mut next_number) {
                    self.define(name, Local::Block(block))?;
                }
            }
            if let Some(label) = labels.peek().filter(|label| label.statements as usize == index) {
                fail!(label.at.span(), "the block before this label has no terminator");
            }
            let opcode = statement.instruction.opcode;
            let has_result =
                !matches!(opcode, Opcode::Store | Opcode::Ret | Opcode::Switch) && statement.instruction.ty != Ty::Void;
            if statement.result.is_some() && !has_result {
                fail!(statement.at.span(), "this instruction has no result to name");
            }
            outline.names.push(has_result.then(|| self.number(statement.result, &mut next_number)).flatten());
            if opcode.is_terminator() {
                outline.blocks.push(start..index + 1);
                start = index + 1;
            }
        }
        if start == 0 || start < tree.statements.len() || labels.peek().is_some() {
            fail!(labels.next().map_or(self.at, |label| label.at).span(), "this block has no terminator");
        }
        Ok(outline)
    }
}
