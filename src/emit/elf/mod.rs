//! Puts functions and data into a position-independent ELF object.

mod assembler;
mod relocations;
mod sections;
mod symbols;
mod tables;

use std::error::Error;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use object::write::{Object, SectionId, SymbolId, SymbolSection};
use object::{BinaryFormat, Endianness, SectionKind, elf};
use rustc_hash::FxHashMap;

use super::Assembled;
use crate::ir::{Data, Linkage, Module, Symbol, Type, Version};
use crate::machine::Target;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// What gets a section of its own, so that the linker can drop it.
#[derive(Clone, Copy)]
pub struct Separation {
    pub function_sections: bool,
    pub data_sections: bool,
}

/// An object that is complete but not yet written out.
pub struct Linked<'a> {
    pub object: Object<'static>,
    pub places: SecondaryMap<Symbol, Option<Place>>,
    module: &'a Module,
    target: &'a dyn Target,
    separation: Separation,
    sections: FxHashMap<sections::Key, SectionId>,
    comdats: IndexMap<Symbol, Vec<SectionId>>,
    symbols: SecondaryMap<Symbol, Option<SymbolId>>,
    versions: FxHashMap<Symbol, Vec<&'a Version>>,
    literals: FxHashMap<(Type, u128), Place>,
    /// The words that hold the addresses of personalities and of the types of exceptions.
    pointers: FxHashMap<Symbol, Place>,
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

pub fn link<'a>(
    module: &'a Module,
    functions: &[Assembled],
    target: &'a dyn Target,
    separation: Separation,
) -> Outcome<Linked<'a>> {
    let object = Object::new(BinaryFormat::Elf, target.description().machine, Endianness::Little);
    let (places, sections, comdats, symbols, versions, literals, pointers) = Default::default();
    let mut linked =
        Linked { object, places, module, target, separation, sections, comdats, symbols, versions, literals, pointers };
    module.versions.iter().for_each(|version| linked.versions.entry(version.symbol).or_default().push(version));
    functions.iter().for_each(|function| linked.add_function(function));
    module.data.iter().for_each(|data| linked.add_data(data));
    linked.add_aliases(functions)?;
    functions.iter().try_for_each(|function| linked.relocate_function(function))?;
    for data in &module.data {
        data.references.iter().try_for_each(|reference| linked.relocate_data(data, reference))?;
    }
    linked.add_hooks()?;
    linked.add_unwind_table(functions)?;
    linked.add_debug_sections(functions)?;
    linked.add_notes();
    linked.add_retained_references();
    linked.add_comdats();
    Ok(linked)
}

impl Linked<'_> {
    fn add_function(&mut self, function: &Assembled) {
        let section = self.home(function.symbol, b".text", SectionKind::Text, self.separation.function_sections);
        let alignment = function.alignment.max(self.module[function.symbol].alignment);
        let (end, mut padding) = (self.object.section(section).data().len(), Vec::new());
        self.target.pad(end.next_multiple_of(alignment as usize) - end, &mut padding);
        self.object.append_section_data(section, &padding, 1);
        let place = self.append(section, &function.code.bytes, alignment);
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
        let may_be_empty = |prefix: &[u8]| is_zero && symbol.section.as_ref().is_none_or(|it| it.starts_with(prefix));
        let (name, kind): (&[u8], _) = match () {
            () if symbol.thread_local.is_some() && may_be_empty(b".tbss") => (b".tbss", SectionKind::UninitializedTls),
            () if symbol.thread_local.is_some() => (b".tdata", SectionKind::Tls),
            () if data.constant && needs_loader => (b".data.rel.ro", SectionKind::Data),
            () if data.constant => (b".rodata", SectionKind::ReadOnlyData),
            () if may_be_empty(b".bss") => (b".bss", SectionKind::UninitializedData),
            () => (b".data", SectionKind::Data),
        };
        let section = self.home(data.symbol, name, kind, self.separation.data_sections);
        let offset = if kind.is_bss() {
            self.object.append_section_bss(section, size, alignment)
        } else {
            let offset = self.object.append_section_data(section, &data.bytes, alignment);
            self.object.append_section_data(section, &vec![0; size as usize - data.bytes.len()], 1);
            offset
        };
        self.define(data.symbol, Place { section, offset }, data.size, elf::STT_OBJECT);
    }
}
