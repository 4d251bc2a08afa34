//! What each name of a body stands for, and the checks that a use of one must pass.

use super::function::{Shape, Translator, Values};
use super::names::{ByName, Name, Names};
use super::syntax::{Atom, Operand, Slice};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Value};

pub struct Locals {
    by_name: ByName<Local>,
    lists: Vec<Values>,
}

impl Locals {
    pub fn new(names: &Names) -> Locals {
        Locals { by_name: names.table(Local::Undefined), lists: Vec::new() }
    }

    /// The values of an aggregate at its last use.
    pub fn take_list(&mut self, name: Name) -> Values {
        let Local::Value(.., Parts::Listed(index)) = self.by_name[name] else { unreachable!("it has several values") };
        std::mem::take(&mut self.lists[index as usize])
    }
}

#[derive(Clone, Copy)]
pub enum Local {
    Undefined,
    Block(Block),
    /// A value of a block that is never translated.
    Unreachable,
    Value(Shape, Block, Parts),
}

#[derive(Clone, Copy)]
pub enum Parts {
    One(Value),
    Listed(u32),
}

impl Translator<'_> {
    #[inline]
    pub fn define(&mut self, name: Name, local: Local) -> Result<()> {
        if !matches!(std::mem::replace(&mut self.locals.by_name[name], local), Local::Undefined) {
            fail!(self.at.span(), "this name is defined twice");
        }
        Ok(())
    }

    #[inline]
    pub fn define_value(&mut self, name: Name, shape: Shape, block: Block, values: Values) -> Result<()> {
        let parts = if let [only] = values[..] {
            Parts::One(only)
        } else {
            self.locals.lists.push(values);
            Parts::Listed(self.locals.lists.len() as u32 - 1)
        };
        self.define(name, Local::Value(shape, block, parts))
    }

    #[inline(always)]
    pub fn local(&self, name: Name) -> Local {
        self.locals.by_name[name]
    }

    #[inline]
    pub fn block_named(&self, label: Operand) -> Result<Block> {
        self.block_at(if let Atom::Local(name) = label.value { Some(name) } else { None }, label.at)
    }

    /// The block that a `blockaddress` names, which may stand outside the body.
    pub fn block_with_address(&self, name: Slice) -> Result<Block> {
        self.block_at(self.tree.names.find(self.tree.bare(name)), name)
    }

    #[inline]
    fn block_at(&self, name: Option<Name>, at: Slice) -> Result<Block> {
        match name.map(|name| self.local(name)) {
            Some(Local::Block(block)) => Ok(block),
            _ => fail!(at.span(), "`{}` is not a block of this function", self.tree.slice(at)),
        }
    }

    /// `name` is that of the operand.
    #[inline(always)]
    pub fn local_values(&self, name: Name, operand: Operand) -> Result<&[Value]> {
        let text = || self.tree.slice(operand.at);
        let Local::Value(shape, block, parts) = &self.locals.by_name[name] else {
            fail!(operand.at.span(), "`{}` is not a value that is defined before this use", text());
        };
        if *shape != Shape::Exactly(operand.ty) {
            self.check_shape(*shape, operand)?;
        }
        if *block != self.block && !self.cfg.as_ref().is_some_and(|cfg| cfg.dominates(*block, self.block)) {
            fail!(operand.at.span(), "the definition of `{}` does not dominate this use", text());
        }
        Ok(match parts {
            Parts::One(value) => std::slice::from_ref(value),
            Parts::Listed(index) => &self.locals.lists[*index as usize],
        })
    }
}
