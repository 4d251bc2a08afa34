//! Checks the operands that translation has no use for, such as those in blocks that cannot be reached.

use super::function::Translator;
use super::locals::Local;
use super::names::Name;
use super::syntax::{Atom, Operand, Statement};
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};

impl Translator<'_> {
    /// Each statement comes with the name of its result. Such code may use any value, even its own.
    pub fn check_unreachable<'s>(
        &mut self,
        all: impl Iterator<Item = (&'s Statement, Option<Name>)> + Clone,
    ) -> Result<()> {
        for (statement, name) in all.clone() {
            self.at = statement.at;
            name.map_or(Ok(()), |name| self.define(name, Local::Unreachable))?;
        }
        let tree = self.tree;
        all.flat_map(|(statement, _)| tree.operands_of(&statement.instruction))
            .try_for_each(|&it| self.check_unused(it))
    }

    /// The operand must name something, and something of its type.
    pub fn check_unused(&self, operand: Operand) -> Result<()> {
        let name = || self.tree.slice(operand.at);
        match operand.value {
            Atom::Global => self.symbol(operand.at).map(drop),
            Atom::Local(_) if operand.ty == Ty::Label => self.block_named(operand).map(drop),
            Atom::Local(local) => match self.local(local) {
                Local::Undefined | Local::Block(_) => fail!(operand.at.span(), "`{}` is not a defined value", name()),
                Local::Value(shape, ..) => self.check_shape(shape, operand),
                Local::Unreachable => Ok(()),
            },
            _ => Ok(()),
        }
    }
}
