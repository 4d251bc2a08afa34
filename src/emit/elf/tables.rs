//! The sections that the loader, the unwinder, the debugger and the linker itself read.

use gimli::write::RelocationTarget;
use object::{SectionKind, elf};
use rustc_hash::FxHashMap;

use super::sections::Key;
use super::{Linked, Outcome, Place};
use crate::emit::exceptions::ExceptionTable;
use crate::emit::{Assembled, dwarf, unwind};
use crate::ir::Symbol;

impl Linked<'_> {
    pub(super) fn add_hooks(&mut self) -> Outcome {
        for hook in &self.module.hooks {
            let array = if hook.at_exit { ".fini_array" } else { ".init_array" };
            let name = if hook.priority == u16::MAX { array.to_owned() } else { format!("{array}.{}", hook.priority) };
            self.add_address(Key { name: name.into(), comdat: hook.comdat, ..Key::default() }, hook.function)?;
        }
        Ok(())
    }

    fn add_address(&mut self, section: Key, symbol: Symbol) -> Outcome<Place> {
        let section = self.section(section, SectionKind::Data);
        let word = self.append(section, &[0; 8], 8);
        self.relocate_to_symbol(word, self.target.description().data_relocations[0], symbol, 0)?;
        Ok(word)
    }

    /// Each has a section of its own, since lld tells personalities apart by their symbols and not by their offsets.
    fn pointer_to(&mut self, symbol: Symbol) -> Outcome<Place> {
        if let Some(&word) = self.pointers.get(&symbol) {
            return Ok(word);
        }
        let name = [b".data.rel.ro.DW.ref.", self.name(symbol)].concat();
        let comdat = self.local_place(symbol).and(self.module[symbol].comdat);
        let word = self.add_address(Key { name, comdat, ..Key::default() }, symbol)?;
        self.pointers.insert(symbol, word);
        Ok(word)
    }

    fn add_exception_table(&mut self, function: Symbol, table: &ExceptionTable) -> Outcome<Place> {
        let section = self.beside(function, b".gcc_except_table");
        let start = self.append(section, &table.bytes, 1);
        for &(offset, symbol) in &table.types {
            let word = self.pointer_to(symbol)?;
            self.relocate_to_place(start.plus(offset.into()), self.target.description().data_relocations[1], word, 0)?;
        }
        Ok(start)
    }

    pub fn start_of(&self, function: &Assembled) -> Place {
        self.places[function.symbol].expect("every function has been added")
    }

    pub(super) fn add_unwind_table(&mut self, functions: &[Assembled]) -> Outcome {
        let table = unwind::table(functions, self.target)?;
        let section = self.shared(b".eh_frame", SectionKind::ReadOnlyData);
        let start = self.append(section, table.bytes.slice(), 8);
        for relocation in table.relocations {
            let RelocationTarget::Symbol(number) = relocation.target else { unreachable!("it refers to no section") };
            let function = &functions[number / 3];
            let place = match (number % 3, &function.exceptions) {
                (1, Some(table)) => self.add_exception_table(function.symbol, table)?,
                (2, Some(table)) => self.pointer_to(table.personality)?,
                _ => self.start_of(function),
            };
            let distance = self.target.description().data_relocations[1];
            self.relocate_to_place(start.plus(relocation.offset as u64), distance, place, relocation.addend)?;
        }
        Ok(())
    }

    pub(super) fn add_debug_sections(&mut self, functions: &[Assembled]) -> Outcome {
        if functions.iter().all(|function| function.lines.is_none()) {
            return Ok(());
        }
        let (sections, mut starts) = (dwarf::sections(self.module, functions)?, FxHashMap::default());
        sections.for_each(|id, content| -> Outcome {
            if !content.bytes.slice().is_empty() {
                let section = self.shared(id.name().as_bytes(), SectionKind::Debug);
                starts.insert(id, self.append(section, content.bytes.slice(), 1));
            }
            Ok(())
        })?;
        let description = self.target.description();
        sections.for_each(|id, content| {
            content.relocations.iter().try_for_each(|relocation| {
                let (kind, place) = match relocation.target {
                    RelocationTarget::Symbol(index) => {
                        (description.data_relocations[0], self.start_of(&functions[index]))
                    }
                    RelocationTarget::Section(other) => (description.offset_relocation, starts[&other]),
                };
                self.relocate_to_place(starts[&id].plus(relocation.offset as u64), kind, place, relocation.addend)
            })
        })
    }

    /// A program has a protection only if the note of each of its objects says so.
    pub(super) fn add_notes(&mut self) {
        self.shared(b".note.GNU-stack", SectionKind::Other);
        let (property, meanings) = self.target.description().protection_note;
        let bits = (0..).zip(meanings).map(|(bit, &it)| u32::from(self.module.protections.contains(it)) << bit).sum();
        if bits != 0 {
            let header = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0.0, u32::from_le_bytes(*b"GNU\0")];
            let note: Vec<_> = header.into_iter().chain([property, 4, bits, 0]).flat_map(u32::to_le_bytes).collect();
            let section = self.shared(b".note.gnu.property", SectionKind::ReadOnlyData);
            self.append(section, &note, 8);
        }
    }
}
