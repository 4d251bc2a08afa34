//! Puts functions and data into a position-independent ELF object.

use std::error::Error;

use cranelift_entity::SecondaryMap;
use gimli::write::RelocationTarget;
use object::write::{self, Object, SectionId, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, RelocationFlags, SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use super::{Assembled, unwind};
use crate::ir::text::SymbolName;
use crate::ir::{Data, Linkage, Module, Reference, Symbol, Type, Visibility};
use crate::machine::{Base, Target};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// An object that is complete but not yet written out.
pub struct Linked<'a> {
    pub object: Object<'static>,
    pub places: SecondaryMap<Symbol, Option<Place>>,
    module: &'a Module,
    target: &'a dyn Target,
    sections: FxHashMap<Vec<u8>, SectionId>,
    symbols: SecondaryMap<Symbol, Option<SymbolId>>,
    literals: FxHashMap<(Type, u128), Place>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

impl Place {
    fn plus(self, offset: u64) -> Place {
        Place { offset: self.offset.wrapping_add(offset), ..self }
    }
}

pub fn link<'a>(module: &'a Module, functions: &[Assembled], target: &'a dyn Target) -> Outcome<Linked<'a>> {
    let object = Object::new(BinaryFormat::Elf, target.description().machine, Endianness::Little);
    let (places, sections, symbols, literals) = Default::default();
    let mut linked = Linked { object, places, module, target, sections, symbols, literals };
    functions.iter().for_each(|function| linked.add_function(function));
    module.data.iter().for_each(|data| linked.add_data(data));
    for alias in &module.aliases {
        let Some(place) = linked.places[alias.target] else {
            return Err(
                format!("the alias `@{}` does not stand for a definition", SymbolName(module, alias.symbol)).into()
            );
        };
        let kind = if functions.iter().any(|function| function.symbol == alias.target) {
            elf::STT_FUNC
        } else {
            elf::STT_OBJECT
        };
        linked.define(alias.symbol, place.plus(alias.offset as u64), alias.size, kind);
    }
    functions.iter().try_for_each(|function| linked.relocate_function(function))?;
    for data in &module.data {
        data.references.iter().try_for_each(|reference| linked.relocate_data(data, reference))?;
    }
    linked.add_hooks()?;
    linked.add_unwind_table(functions)?;
    linked.section(b".note.GNU-stack", SectionKind::Other);
    Ok(linked)
}

impl Linked<'_> {
    fn section(&mut self, name: &[u8], kind: SectionKind) -> SectionId {
        if let Some(&section) = self.sections.get(name) {
            return section;
        }
        let section = self.object.add_section(Vec::new(), name.to_vec(), kind);
        let special = [
            (".init_array", elf::SHT_INIT_ARRAY),
            (".fini_array", elf::SHT_FINI_ARRAY),
            (".preinit_array", elf::SHT_PREINIT_ARRAY),
        ];
        if let Some(&(_, sh_type)) = special.iter().find(|entry| name.starts_with(entry.0.as_bytes())) {
            *self.object.section_flags_mut(section) =
                SectionFlags::Elf { sh_type, sh_flags: elf::SHF_ALLOC | elf::SHF_WRITE };
        }
        self.sections.insert(name.to_vec(), section);
        section
    }

    fn append(&mut self, name: &[u8], kind: SectionKind, bytes: &[u8], alignment: u64) -> Place {
        let section = self.section(name, kind);
        Place { section, offset: self.object.append_section_data(section, bytes, alignment) }
    }

    fn add_function(&mut self, function: &Assembled) {
        let data = &self.module[function.symbol];
        let (name, alignment) = (data.section.as_deref().unwrap_or(b".text"), function.alignment.max(data.alignment));
        let section = self.section(name, SectionKind::Text);
        let (end, mut padding) = (self.object.section(section).data().len(), Vec::new());
        self.target.pad(end.next_multiple_of(alignment as usize) - end, &mut padding);
        self.object.append_section_data(section, &padding, 1);
        let place = self.append(name, SectionKind::Text, &function.code.bytes, alignment);
        self.define(function.symbol, place, function.code.bytes.len() as u64, elf::STT_FUNC);
        for &(symbol, offset) in &function.labels {
            symbol.inspect(|&symbol| self.places[symbol] = Some(place.plus(offset.into())));
        }
    }

    fn add_data(&mut self, data: &Data) {
        let symbol = &self.module[data.symbol];
        // Variables have distinct addresses, but a named section may be walked as an array.
        let (alignment, size) = (symbol.alignment.max(1), data.size.max(symbol.section.is_none().into()));
        if symbol.linkage == Linkage::Common {
            self.add_symbol(data.symbol, SymbolSection::Common, alignment, size, elf::STT_OBJECT);
            return;
        }
        let is_zero = data.bytes.is_empty() && data.references.is_empty();
        let needs_loader = data.references.iter().any(|reference| reference.relative_to.is_none());
        let (name, kind): (&[u8], _) = match symbol.section.as_deref() {
            Some(name) if is_zero && name.starts_with(b".bss") => (name, SectionKind::UninitializedData),
            Some(name) => {
                (name, if data.constant && !needs_loader { SectionKind::ReadOnlyData } else { SectionKind::Data })
            }
            None if data.constant && needs_loader => (b".data.rel.ro", SectionKind::ReadOnlyDataWithRel),
            None if data.constant => (b".rodata", SectionKind::ReadOnlyData),
            None if is_zero => (b".bss", SectionKind::UninitializedData),
            None => (b".data", SectionKind::Data),
        };
        let section = self.section(name, kind);
        // A section that users name may hold constants and variables together.
        if let (SectionKind::Data, SectionFlags::Elf { sh_flags, .. }) = (kind, self.object.section_flags_mut(section))
        {
            *sh_flags |= elf::SHF_WRITE;
        }
        let offset = if self.object.section(section).is_bss() && is_zero {
            self.object.append_section_bss(section, size, alignment)
        } else {
            let offset = self.object.append_section_data(section, &data.bytes, alignment);
            self.object.append_section_data(section, &vec![0; size as usize - data.bytes.len()], 1);
            offset
        };
        self.define(data.symbol, Place { section, offset }, data.size, elf::STT_OBJECT);
    }

    fn define(&mut self, symbol: Symbol, place: Place, size: u64, kind: elf::SymbolType) {
        self.places[symbol] = Some(place);
        if self.module[symbol].linkage != Linkage::Private {
            self.add_symbol(symbol, SymbolSection::Section(place.section), place.offset, size, kind);
        }
    }

    fn add_symbol(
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
        // LLVM marks a name that must not be decorated with a leading 1.
        let name = self.module.name(symbol);
        let name = name.strip_prefix(&[1]).unwrap_or(name).to_vec();
        let flags = SymbolFlags::Elf { st_info: binding | kind, st_other: visibility.into() };
        let entry = write::Symbol {
            name,
            value,
            size,
            kind: SymbolKind::Unknown,
            scope,
            weak: binding == elf::STB_WEAK,
            section,
            flags,
        };
        *self.symbols[symbol].insert(self.object.add_symbol(entry))
    }

    /// The place of a symbol that the linker cannot replace.
    fn local_place(&self, symbol: Symbol) -> Option<Place> {
        self.places[symbol].filter(|_| matches!(self.module[symbol].linkage, Linkage::Internal | Linkage::Private))
    }

    fn relocate_to_place(&mut self, at: Place, r_type: elf::RelocationType, target: Place, addend: i64) -> Outcome {
        let addend = addend.wrapping_add_unsigned(target.offset);
        if at.section == target.section {
            let field = &mut self.object.section_mut(at.section).data_mut()[at.offset as usize..];
            if self.target.resolve(r_type, field, addend - at.offset as i64) {
                return Ok(());
            }
        }
        let symbol = self.object.section_symbol(target.section);
        Ok(self.object.add_relocation(
            at.section,
            write::Relocation { offset: at.offset, symbol, addend, flags: RelocationFlags::Elf { r_type } },
        )?)
    }

    fn relocate_to_symbol(&mut self, at: Place, r_type: elf::RelocationType, target: Symbol, addend: i64) -> Outcome {
        if let Some(place) = self.local_place(target) {
            return self.relocate_to_place(at, r_type, place, addend);
        }
        let symbol = self.symbols[target]
            .unwrap_or_else(|| self.add_symbol(target, SymbolSection::Undefined, 0, 0, elf::STT_NOTYPE));
        Ok(self.object.add_relocation(
            at.section,
            write::Relocation { offset: at.offset, symbol, addend, flags: RelocationFlags::Elf { r_type } },
        )?)
    }

    fn relocate_function(&mut self, function: &Assembled) -> Outcome {
        let start = self.places[function.symbol].expect("every function has been added");
        let mut tables = Vec::new();
        for entries in &function.tables {
            let table = self.append(b".rodata", SectionKind::ReadOnlyData, &vec![0; 4 * entries.len()], 4);
            for (position, &offset) in (0..).step_by(4).zip(entries) {
                self.relocate_to_place(
                    table.plus(position),
                    self.target.description().data_relocations[1],
                    start.plus(offset.into()),
                    position as i64,
                )?;
            }
            tables.push(table);
        }
        for relocation in &function.code.relocations {
            let at = start.plus(relocation.offset.into());
            let place = match relocation.target {
                Base::Symbol(symbol) => {
                    self.relocate_to_symbol(at, relocation.kind, symbol, relocation.addend)?;
                    continue;
                }
                Base::Table(table) => tables[table as usize],
                Base::Label(label) => start.plus(function.labels[label as usize].1.into()),
                Base::Literal(literal) => self.literal(function.literals[literal as usize]),
                other => unreachable!("{other:?} needs no relocation"),
            };
            self.relocate_to_place(at, relocation.kind, place, relocation.addend)?;
        }
        Ok(())
    }

    fn literal(&mut self, (ty, bits): (Type, u128)) -> Place {
        self.literals.get(&(ty, bits)).copied().unwrap_or_else(|| {
            let place = self.append(
                b".rodata",
                SectionKind::ReadOnlyData,
                &bits.to_le_bytes()[..ty.bytes() as usize],
                ty.bytes().into(),
            );
            self.literals.insert((ty, bits), place);
            place
        })
    }

    fn relocate_data(&mut self, data: &Data, reference: &Reference) -> Outcome {
        let unsupported = || {
            format!(
                "in `@{}`: the linker cannot compute this address or difference",
                SymbolName(self.module, data.symbol)
            )
        };
        let at = self.places[data.symbol].ok_or_else(unsupported)?.plus(reference.offset);
        let [absolute, near, far] = self.target.description().data_relocations;
        let Some(origin) = reference.relative_to else {
            return if reference.ty == Type::I64 {
                self.relocate_to_symbol(at, absolute, reference.target, reference.addend)
            } else {
                Err(unsupported().into())
            };
        };
        let origin = self.places[origin].ok_or_else(unsupported)?;
        match self.local_place(reference.target) {
            Some(target) if target.section == origin.section => {
                let distance = target.offset.wrapping_sub(origin.offset).wrapping_add_signed(reference.addend);
                let size = reference.ty.bytes().min(8) as usize;
                self.object.section_mut(at.section).data_mut()[at.offset as usize..][..size]
                    .copy_from_slice(&distance.to_le_bytes()[..size]);
                Ok(())
            }
            _ if origin.section == at.section && reference.ty >= Type::I32 => {
                let addend = reference.addend.wrapping_add_unsigned(at.offset.wrapping_sub(origin.offset));
                self.relocate_to_symbol(
                    at,
                    if reference.ty == Type::I32 { near } else { far },
                    reference.target,
                    addend,
                )
            }
            _ => Err(unsupported().into()),
        }
    }

    fn add_hooks(&mut self) -> Outcome {
        for hook in &self.module.hooks {
            let array = if hook.at_exit { ".fini_array" } else { ".init_array" };
            let name = if hook.priority == u16::MAX { array.to_owned() } else { format!("{array}.{}", hook.priority) };
            let entry = self.append(name.as_bytes(), SectionKind::Data, &[0; 8], 8);
            self.relocate_to_symbol(entry, self.target.description().data_relocations[0], hook.function, 0)?;
        }
        Ok(())
    }

    fn add_unwind_table(&mut self, functions: &[Assembled]) -> Outcome {
        let table = unwind::table(functions, self.target)?;
        let start = self.append(b".eh_frame", SectionKind::ReadOnlyData, table.bytes.slice(), 8);
        for relocation in table.relocations {
            let RelocationTarget::Symbol(index) = relocation.target else {
                unreachable!("the table refers to functions only")
            };
            let function = self.places[functions[index].symbol].expect("every function has been added");
            self.relocate_to_place(
                start.plus(relocation.offset as u64),
                self.target.description().data_relocations[1],
                function,
                relocation.addend,
            )?;
        }
        Ok(())
    }
}
