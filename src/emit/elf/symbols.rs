//! The symbol table: definitions, aliases, references and versions.

use cranelift_entity::SecondaryMap;
use object::write::{self, SymbolId, SymbolSection};
use object::{SymbolFlags, SymbolKind, SymbolScope, elf};

use super::{Linked, Outcome, Place};
use crate::emit::Assembled;
use crate::ir::text::SymbolName;
use crate::ir::{Linkage, Symbol, Visibility};

impl<'a> Linked<'a> {
    /// LLVM marks a name that must not be decorated with a leading 1.
    pub(super) fn name(&self, symbol: Symbol) -> &'a [u8] {
        let name = self.module.name(symbol);
        name.strip_prefix(&[1]).unwrap_or(name)
    }

    /// The place of a symbol that the linker cannot replace, and that means nothing but its address.
    pub(super) fn local_place(&self, symbol: Symbol) -> Option<Place> {
        let data = &self.module[symbol];
        let is_plain = data.thread_local.is_none() && !data.ifunc;
        self.places[symbol].filter(|_| is_plain && matches!(data.linkage, Linkage::Internal | Linkage::Private))
    }

    pub(super) fn define(&mut self, symbol: Symbol, place: Place, size: u64, kind: elf::SymbolType) {
        self.places[symbol] = Some(place);
        if self.module[symbol].linkage != Linkage::Private || self.local_place(symbol).is_none() {
            self.add_symbol(symbol, SymbolSection::Section(place.section), place.offset, size, kind);
        }
    }

    pub(super) fn reference(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols[symbol].unwrap_or_else(|| self.add_symbol(symbol, SymbolSection::Undefined, 0, 0, elf::STT_NOTYPE))
    }

    pub(super) fn add_retained_references(&mut self) {
        for symbol in self.module.symbols() {
            if self.module[symbol].retained && self.places[symbol].is_none() {
                self.reference(symbol);
            }
        }
    }

    pub(super) fn add_aliases(&mut self, functions: &[Assembled]) -> Outcome {
        let lengths: SecondaryMap<_, _> = functions.iter().map(|it| (it.symbol, it.code.bytes.len() as u64)).collect();
        for alias in &self.module.aliases {
            let Some(place) = self.places[alias.target] else {
                let name = SymbolName(self.module, alias.symbol);
                return Err(format!("the alias `@{name}` does not stand for a definition").into());
            };
            let (size, kind) = match lengths[alias.target] {
                _ if self.module[alias.symbol].ifunc => {
                    self.use_gnu_extension();
                    (0, elf::STT_GNU_IFUNC)
                }
                0 => (alias.size, elf::STT_OBJECT),
                length => (length, elf::STT_FUNC),
            };
            self.define(alias.symbol, place.plus(alias.offset as u64), size, kind);
        }
        Ok(())
    }

    pub(super) fn add_symbol(
        &mut self,
        symbol: Symbol,
        section: SymbolSection,
        value: u64,
        size: u64,
        kind: elf::SymbolType,
    ) -> SymbolId {
        let data = &self.module[symbol];
        let (binding, scope) = match data.linkage {
            Linkage::Internal | Linkage::Private if section != SymbolSection::Undefined => {
                (elf::STB_LOCAL, SymbolScope::Compilation)
            }
            Linkage::Weak => (elf::STB_WEAK, SymbolScope::Dynamic),
            _ => (elf::STB_GLOBAL, SymbolScope::Dynamic),
        };
        let visibility = match data.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        let kind = if data.thread_local.is_some() { elf::STT_TLS } else { kind };
        let flags = SymbolFlags::Elf { st_info: binding | kind, st_other: visibility.into() };
        let (weak, is_defined) = (binding == elf::STB_WEAK, section != SymbolSection::Undefined);
        let mut names = vec![self.name(symbol).to_vec()];
        for version in self.versions.get(&symbol).into_iter().flatten() {
            // `@@@` renames the symbol: to the default version if it is defined, and to a plain one if not.
            let (mut name, three) = (version.name.to_vec(), version.name.windows(3).position(|it| it == b"@@@"));
            three.inspect(|&start| _ = name.drain(start..start + if is_defined { 1 } else { 2 }));
            if version.replaces || three.is_some() || !is_defined { names[0] = name } else { names.push(name) }
        }
        for name in names {
            let entry = write::Symbol { name, value, size, kind: SymbolKind::Unknown, scope, weak, section, flags };
            self.symbols[symbol].get_or_insert(self.object.add_symbol(entry));
        }
        self.symbols[symbol].expect("a symbol has a name")
    }
}
