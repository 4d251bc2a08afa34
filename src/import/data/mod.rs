//! Turns the initialisers of globals into bytes and references, and resolves aliases and constructors.

mod sums;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use sums::Sum;

use super::module::Callee;
use super::syntax::{Atom, Constant, Global, GlobalKind, MAX_DEPTH, Operand, Slice, Tree};
use super::types::{Composite, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::unescape;
use crate::ir::{Alias, Data, Hook, MAX_DATA_SIZE, Module, Reference, Symbol, Type};

pub struct DataBuilder<'a, 'text> {
    pub tree: &'a Tree<'text>,
    pub module: &'a mut Module,
    pub callees: &'a SecondaryMap<Symbol, Callee>,
    pub labels: &'a mut FxHashMap<Symbol, Vec<(Slice, Symbol)>>,
}

pub fn find_symbol(
    tree: &Tree,
    module: &Module,
    callees: &SecondaryMap<Symbol, Callee>,
    name: Slice,
) -> Result<Symbol> {
    match module.find(&tree.name(name)).filter(|&symbol| callees[symbol].global.is_some()) {
        Some(symbol) => Ok(symbol),
        None => fail!(name.span(), "`{}` is not declared", tree.slice(name)),
    }
}

impl DataBuilder<'_, '_> {
    pub fn define_all(&mut self) -> Result<()> {
        let mut aliases = FxHashMap::default();
        self.check_total_size()?;
        for global in self.tree.globals.iter().filter(|global| global.is_definition()) {
            match global.kind {
                GlobalKind::Variable { constant, initialiser: Some(initialiser) } => {
                    self.variable(global, constant, initialiser)?
                }
                GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => {
                    let Sum { plus: Some(symbol), minus: None, number } = self.sum(target, 0)? else {
                        fail!(target.at.span(), "an alias stands for a global, with or without an offset");
                    };
                    let size = self.tree.types.size(global.ty).unwrap_or(0);
                    let alias =
                        Alias { symbol: self.symbol(global.name)?, target: symbol, offset: number as i64, size };
                    aliases.insert(alias.symbol, (alias.target, alias.offset, global.name));
                    self.module.aliases.push(alias);
                }
                _ => {}
            }
        }
        let mut resolved = std::mem::take(&mut self.module.aliases);
        for alias in &mut resolved {
            let mut is_ifunc = false;
            for depth in 0.. {
                let Some(&(target, offset, name)) = aliases.get(&alias.target) else { break };
                if depth == MAX_DEPTH {
                    fail!(name.span(), "aliases form a cycle, or a chain longer than {MAX_DEPTH}");
                }
                is_ifunc |= self.module[alias.target].ifunc;
                (alias.target, alias.offset) = (target, alias.offset.wrapping_add(offset));
            }
            if is_ifunc {
                (self.module[alias.symbol].ifunc, self.module[alias.symbol].near) = (true, false);
            }
        }
        self.module.aliases = resolved;
        Ok(())
    }

    /// Before any of it is made.
    fn check_total_size(&self) -> Result<()> {
        let mut total = 0;
        for global in self.tree.globals.iter().filter(|global| global.is_definition()) {
            total += u64::from(global.attributes.alignment);
            if let GlobalKind::Variable { .. } = global.kind {
                total += global.name.locate(self.tree.types.size(global.ty))?;
            }
            if total >= MAX_DATA_SIZE {
                fail!(global.name.span(), "variables of 2 GiB or more in all are not supported");
            }
        }
        Ok(())
    }

    fn symbol(&self, name: Slice) -> Result<Symbol> {
        find_symbol(self.tree, self.module, self.callees, name)
    }

    fn variable(&mut self, global: &Global, constant: bool, initialiser: Operand) -> Result<()> {
        match self.tree.bare(global.name) {
            "llvm.global_ctors" => return self.hooks(initialiser, false),
            "llvm.global_dtors" => return self.hooks(initialiser, true),
            "llvm.used" => return self.retain(initialiser),
            // Every definition is emitted, used or not.
            "llvm.compiler.used" | "llvm.global.annotations" => return Ok(()),
            name if name.starts_with("llvm.") => fail!(global.name.span(), "the variable `@{name}` is not supported"),
            _ => {}
        }
        let size = global.name.locate(self.tree.types.size(global.ty))?;
        let mut data =
            Data { symbol: self.symbol(global.name)?, constant, size, bytes: Vec::new(), references: Vec::new() };
        self.write(&mut data, 0, initialiser, 0)?;
        self.module.data.push(data);
        Ok(())
    }

    fn members(&self, operand: Operand) -> &[Operand] {
        match operand.value {
            Atom::Constant(index) if let Constant::Aggregate(members) = &self.tree.constants[index as usize] => members,
            _ => &[],
        }
    }

    fn retain(&mut self, list: Operand) -> Result<()> {
        for entry in self.members(list).to_vec().into_iter().filter(|entry| entry.value == Atom::Global) {
            let symbol = self.symbol(entry.at)?;
            self.module[symbol].retained = self.is_defined(symbol);
        }
        Ok(())
    }

    fn is_defined(&self, symbol: Symbol) -> bool {
        self.callees[symbol].global.is_some_and(|index| self.tree.globals[index].is_definition())
    }

    fn hooks(&mut self, list: Operand, at_exit: bool) -> Result<()> {
        for entry in self.members(list).to_vec() {
            let &[priority, function, ref rest @ ..] = self.members(entry) else { continue };
            let owner = rest.first().filter(|it| it.value == Atom::Global).map(|it| self.symbol(it.at)).transpose()?;
            // The hook sets up this variable, which is done wherever the variable is defined.
            if owner.is_some_and(|owner| !self.is_defined(owner)) {
                continue;
            }
            let comdat = owner.and_then(|owner| self.module[owner].comdat);
            let priority = u16::try_from(self.tree.literal(priority)?).unwrap_or(u16::MAX);
            let hook = self.sum(function, 0)?.plus.map(|function| Hook { at_exit, priority, function, comdat });
            self.module.hooks.extend(hook);
        }
        Ok(())
    }

    fn write(&mut self, data: &mut Data, offset: u64, operand: Operand, depth: u32) -> Result<()> {
        let (tree, span) = (self.tree, operand.at.span());
        let mut put = |bytes: &[u8]| {
            if bytes.iter().any(|&byte| byte != 0) {
                data.bytes.resize(offset as usize, 0);
                data.bytes.extend_from_slice(bytes);
            }
        };
        match (operand.value, operand.ty.bits()) {
            (Atom::Zero, _) => {}
            (Atom::Bytes, _) => put(&tree.string(operand)?),
            (_, Some(bits)) if operand.ty.is_wide() => {
                let bytes = tree.wide_literal(operand)?.into_iter().flat_map(u64::to_le_bytes);
                put(&bytes.take(bits.div_ceil(8) as usize).collect::<Vec<_>>());
            }
            (_, Some(bits)) => match self.sum(operand, depth)? {
                Sum { plus: None, minus: None, number } => put(&number.to_le_bytes()[..bits.div_ceil(8) as usize]),
                Sum { plus: Some(target), .. } if self.module[target].thread_local.is_some() => {
                    fail!(span, "data cannot hold the address of a thread-local variable")
                }
                Sum { plus: Some(target), minus, number } if bits == 64 || bits == 32 && minus.is_some() => {
                    let ty = Type::holding(bits);
                    data.references.push(Reference {
                        offset,
                        ty,
                        target,
                        addend: ty.signed(number) as i64,
                        relative_to: minus,
                    });
                }
                _ => fail!(span, "position-independent data cannot hold this address in {bits} bits"),
            },
            (_, None) => {
                operand.at.locate(tree.types.check_addressable(operand.ty))?;
                for member in tree.members(operand, depth)? {
                    let (start, member) = member?;
                    self.write(data, offset + start, member, depth + 1)?;
                }
            }
        }
        Ok(())
    }
}

impl Tree<'_> {
    pub fn string(&self, operand: Operand) -> Result<Vec<u8>> {
        let bytes = unescape(&self.slice(operand.at)[1..]);
        if self.types.composite(operand.ty) != Some(&Composite::Array(bytes.len() as u64, Ty::Integer(8))) {
            fail!(operand.at.span(), "this string is a `[{} x i8]`", bytes.len());
        }
        Ok(bytes.into())
    }

    /// The members of a constant aggregate or vector, each with its offset, once their number and types are checked.
    pub fn members(&self, operand: Operand, depth: u32) -> Result<impl Iterator<Item = Result<(u64, Operand)>>> {
        let constant =
            if let Atom::Constant(index) = operand.value { self.constants.get(index as usize) } else { None };
        let members = match (constant, self.types.length(operand.ty)) {
            _ if depth >= MAX_DEPTH => fail!(operand.at.span(), "constants nest deeper than {MAX_DEPTH}"),
            (Some(Constant::Aggregate(members)), Some(length)) if members.len() as u64 == length => {
                members.iter().cycle().take(members.len())
            }
            (Some(Constant::Splat(lane)), _) => {
                std::slice::from_ref(lane).iter().cycle().take(self.types.lanes(operand.ty).0)
            }
            _ => fail!(operand.at.span(), "this constant does not have the type before it"),
        };
        let place =
            move |(index, &member): (u64, &Operand)| match operand.at.locate(self.types.member(operand.ty, index))? {
                (offset, ty) if ty == member.ty => Ok((offset, member)),
                _ => fail!(member.at.span(), "this member does not have the type that its aggregate gives it"),
            };
        Ok((0..).zip(members).map(place))
    }
}
