//! Which section each thing goes in, and the groups of sections that comdats become.

use object::write::{self, Comdat, SectionId, SymbolSection};
use object::{ComdatKind, FileFlags, SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf};

use super::{Linked, Place};
use crate::ir::Symbol;

/// Sections of one name stay apart if anything else here differs.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub name: Vec<u8>,
    pub comdat: Option<Symbol>,
    pub retained: bool,
    pub is_empty: bool,
}

const SPECIAL: [(&str, elf::SectionType); 4] = [
    (".init_array", elf::SHT_INIT_ARRAY),
    (".fini_array", elf::SHT_FINI_ARRAY),
    (".preinit_array", elf::SHT_PREINIT_ARRAY),
    (".note", elf::SHT_NOTE),
];

impl Linked<'_> {
    pub(super) fn section(&mut self, key: Key, kind: SectionKind) -> SectionId {
        let key = Key { is_empty: kind.is_bss(), ..key };
        let section = self.sections.get(&key).copied().unwrap_or_else(|| self.add_section(key, kind));
        // A section that users name may hold constants, variables and code together.
        if let SectionFlags::Elf { sh_flags, .. } = self.object.section_flags_mut(section) {
            match kind {
                SectionKind::Data => *sh_flags |= elf::SHF_WRITE,
                SectionKind::Text => *sh_flags |= elf::SHF_EXECINSTR,
                _ => {}
            }
        }
        section
    }

    fn add_section(&mut self, key: Key, kind: SectionKind) -> SectionId {
        let section = self.object.add_section(Vec::new(), key.name.clone(), kind);
        if let SectionFlags::Elf { sh_type, sh_flags } = self.object.section_flags_mut(section) {
            let special = SPECIAL.iter().find(|entry| key.name.starts_with(entry.0.as_bytes()));
            if let Some(&(_, special)) = special.filter(|_| !key.is_empty && kind != SectionKind::Other) {
                *sh_type = special;
            }
            let flags = [(key.comdat.is_some(), elf::SHF_GROUP), (key.retained, elf::SHF_GNU_RETAIN)];
            flags.into_iter().filter(|flag| flag.0).for_each(|flag| sh_flags.insert(flag.1));
        }
        if key.retained {
            self.use_gnu_extension();
        }
        key.comdat.inspect(|&comdat| self.comdats.entry(comdat).or_default().push(section));
        self.sections.insert(key, section);
        section
    }

    /// GNU ld heeds one only in an object that says that it has any.
    pub(super) fn use_gnu_extension(&mut self) {
        self.object.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: Default::default() };
    }

    /// The section of this name that belongs to no symbol.
    pub(super) fn shared(&mut self, name: &[u8], kind: SectionKind) -> SectionId {
        self.section(Key { name: name.to_vec(), ..Key::default() }, kind)
    }

    /// Where a symbol is defined: in the section that it names, in one of its own, or in the `usual` one.
    pub(super) fn home(&mut self, symbol: Symbol, usual: &[u8], kind: SectionKind, apart: bool) -> SectionId {
        let data = &self.module[symbol];
        let name =
            data.section.as_deref().map_or_else(|| self.name_for(symbol, usual, apart || data.retained), Vec::from);
        self.section(Key { name, comdat: data.comdat, retained: data.retained, is_empty: false }, kind)
    }

    /// Where a table goes that the linker should drop together with its function.
    pub(super) fn beside(&mut self, function: Symbol, usual: &[u8]) -> SectionId {
        let name = self.name_for(function, usual, self.separation.function_sections);
        self.section(Key { name, comdat: self.module[function].comdat, ..Key::default() }, SectionKind::ReadOnlyData)
    }

    fn name_for(&self, symbol: Symbol, usual: &[u8], apart: bool) -> Vec<u8> {
        let is_own = apart || self.module[symbol].comdat.is_some();
        if is_own { [usual, b".", self.name(symbol)].concat() } else { usual.to_vec() }
    }

    pub(super) fn append(&mut self, section: SectionId, bytes: &[u8], alignment: u64) -> Place {
        Place { section, offset: self.object.append_section_data(section, bytes, alignment) }
    }

    pub(super) fn add_comdats(&mut self) {
        for (signature, sections) in std::mem::take(&mut self.comdats) {
            // Only the name of the symbol counts, so one that the module does not define can be local.
            let symbol = self.symbols[signature].filter(|_| self.places[signature].is_some()).unwrap_or_else(|| {
                self.object.add_symbol(write::Symbol {
                    name: self.name(signature).to_vec(),
                    value: 0,
                    size: 0,
                    kind: SymbolKind::Label,
                    scope: SymbolScope::Compilation,
                    weak: false,
                    section: SymbolSection::Section(sections[0]),
                    flags: SymbolFlags::None,
                })
            });
            self.object.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections });
        }
    }
}
