//! Where each section and symbol of an object goes in memory, and what its relocations then refer to.

use object::elf::{self, RelocationType};
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolIndex, SymbolSection,
};
use rustc_hash::FxHashMap;

use crate::machine::{Route, Target};
use crate::{Error, ErrorKind};

const WORD: usize = 8;
/// What a linker gathers into code or tables for the start-up files, which are not here.
const LINKERS_OWN: [&str; 4] = [".init", ".fini", ".ctors", ".dtors"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Segment {
    /// With the bridges and the unwind table, so that a small module takes one page.
    Code,
    Constants,
    Variables,
}

pub type PerSegment<T> = [T; 3];

#[derive(Clone, Copy)]
pub enum Place {
    Inside(Segment, usize),
    Outside(usize),
}

impl Place {
    pub fn address(self, starts: PerSegment<usize>) -> usize {
        match self {
            Place::Inside(segment, offset) => starts[segment as usize].wrapping_add(offset),
            Place::Outside(address) => address,
        }
    }

    fn plus(self, distance: u64) -> Place {
        match self {
            Place::Inside(segment, offset) => Place::Inside(segment, offset.wrapping_add(distance as usize)),
            Place::Outside(address) => Place::Outside(address.wrapping_add(distance as usize)),
        }
    }
}

pub type File<'object> = ElfFile64<'object, LittleEndian>;

pub struct Plan<'object> {
    pub sizes: PerSegment<usize>,
    pub alignment: usize,
    pub unwind_table: Option<Place>,
    file: &'object File<'object>,
    target: &'static dyn Target,
    /// By their indices in the object.
    sections: Vec<Option<(Segment, usize)>>,
    symbols: Vec<Option<Place>>,
    /// For a symbol that may be out of reach: the offset in the code of a jump to it, which its address follows.
    bridges: FxHashMap<usize, usize>,
    fixups: Vec<Fixup>,
}

pub struct Definition {
    pub address: usize,
    pub size: usize,
    pub segment: Segment,
    pub is_exported: bool,
}

struct Fixup {
    at: (Segment, usize),
    kind: RelocationType,
    target: Place,
    symbol: SymbolIndex,
}

impl<'object> Plan<'object> {
    pub fn of(
        file: &'object File,
        target: &'static dyn Target,
        mut resolve: impl FnMut(&str) -> Option<*const u8>,
    ) -> Result<Self, Error> {
        let (sizes, sections, symbols, bridges, fixups) = Default::default();
        let mut plan =
            Plan { sizes, alignment: 1, unwind_table: None, file, target, sections, symbols, bridges, fixups };
        // The first of each table is null.
        plan.sections.push(None);
        plan.symbols.push(None);
        for section in file.sections() {
            let place = plan.place_section(&section)?;
            plan.sections.push(place);
        }
        for symbol in file.symbols() {
            let place = plan.place_symbol(&symbol, &mut resolve)?;
            plan.symbols.push(place);
        }
        file.sections().try_for_each(|section| plan.route_relocations(&section))?;
        Ok(plan)
    }

    fn reserve(&mut self, segment: Segment, size: u64, alignment: u64) -> usize {
        let alignment = (alignment as usize).max(1);
        let start = self.sizes[segment as usize].next_multiple_of(alignment);
        (self.sizes[segment as usize], self.alignment) = (start + size as usize, self.alignment.max(alignment));
        start
    }

    fn place_section(&mut self, section: &ElfSection64<LittleEndian>) -> Result<Option<(Segment, usize)>, Error> {
        let (flags, name) = (section.elf_section_header().sh_flags(LittleEndian), section.name().unwrap_or_default());
        let has = |flag| flags.contains(flag);
        let segment = match () {
            () if !has(elf::SHF_ALLOC) => return Ok(None),
            // Its symbols say which variable it is.
            () if has(elf::SHF_TLS) => return Ok(None),
            () if has(elf::SHF_EXECINSTR) && has(elf::SHF_WRITE) => {
                return Err(not_loadable(format!("the section `{name}`, which holds both code and variables,")));
            }
            () if LINKERS_OWN.iter().any(|own| is_of_family(name, own)) => {
                return Err(not_loadable(format!("the section `{name}`")));
            }
            () if name == ".eh_frame" => {
                let start = self.reserve(Segment::Code, section.size() + 4, section.align());
                self.unwind_table = (section.size() > 0).then_some(Place::Inside(Segment::Code, start));
                return Ok(Some((Segment::Code, start)));
            }
            () if has(elf::SHF_EXECINSTR) => Segment::Code,
            () if has(elf::SHF_WRITE) && !is_of_family(name, ".data.rel.ro") => Segment::Variables,
            () => Segment::Constants,
        };
        Ok(Some((segment, self.reserve(segment, section.size(), section.align()))))
    }

    fn place_symbol(
        &mut self,
        symbol: &ElfSymbol64<LittleEndian>,
        resolve: &mut impl FnMut(&str) -> Option<*const u8>,
    ) -> Result<Option<Place>, Error> {
        let name = || name_of(symbol);
        Ok(match (symbol.elf_symbol().st_type(), symbol.section()) {
            (elf::STT_TLS, _) => return Err(not_loadable(format!("the thread-local variable `{}`", name()))),
            (elf::STT_GNU_IFUNC, _) => return Err(not_loadable(format!("the indirect function `{}`", name()))),
            (_, SymbolSection::Undefined) => match symbol.name().ok().and_then(resolve) {
                Some(address) => Some(Place::Outside(address.expose_provenance())),
                None if symbol.is_weak() => Some(Place::Outside(0)),
                None => return Err(Error::new(ErrorKind::Unresolved, format!("`{}` is not defined", name()))),
            },
            (_, SymbolSection::Common) => {
                let alignment = symbol.elf_symbol().st_value.get(LittleEndian);
                Some(Place::Inside(Segment::Variables, self.reserve(Segment::Variables, symbol.size(), alignment)))
            }
            (_, SymbolSection::Section(section)) => (self.sections.get(section.0).copied().flatten())
                .map(|(segment, start)| Place::Inside(segment, start).plus(symbol.address())),
            _ => None,
        })
    }

    fn route_relocations(&mut self, section: &ElfSection64<LittleEndian>) -> Result<(), Error> {
        let Some((segment, start)) = self.sections[section.index().0] else { return Ok(()) };
        for (offset, relocation) in section.relocations() {
            let (RelocationFlags::Elf { r_type: kind }, RelocationTarget::Symbol(symbol)) =
                (relocation.flags(), relocation.target())
            else {
                return Err(malformed("a relocation has no symbol"));
            };
            let is_data = self.target.description().data_relocations.contains(&kind);
            let route = if is_data { Some(Route::Direct) } else { (self.target.loader().route)(kind) };
            let addend = relocation.addend() as u64;
            let target = match (route, self.symbols.get(symbol.0).copied().flatten()) {
                (None, _) | (_, None) => return Err(self.cannot_reach(symbol)),
                (Some(Route::Table), _) => self.bridge(symbol).plus(WORD as u64),
                (Some(Route::Call), Some(Place::Outside(_))) => self.bridge(symbol),
                (_, Some(place)) => place,
            };
            self.fixups.push(Fixup {
                at: (segment, start + offset as usize),
                kind,
                target: target.plus(addend),
                symbol,
            });
        }
        Ok(())
    }

    fn bridge(&mut self, symbol: SymbolIndex) -> Place {
        let known = self.bridges.get(&symbol.0).copied();
        let offset = known.unwrap_or_else(|| self.reserve(Segment::Code, 2 * WORD as u64, 2 * WORD as u64));
        self.bridges.insert(symbol.0, offset);
        Place::Inside(Segment::Code, offset)
    }

    fn cannot_reach(&self, symbol: SymbolIndex) -> Error {
        let name = self.file.symbol_by_index(symbol).map(|symbol| name_of(&symbol)).unwrap_or_default();
        not_loadable(format!("the way in which the code reaches `{name}`"))
    }

    /// Copies the sections into the segments, and relocates them for these addresses.
    pub fn fill(&self, segments: PerSegment<&mut [u8]>, starts: PerSegment<usize>) -> Result<(), Error> {
        for section in self.file.sections() {
            if let Some((segment, start)) = self.sections[section.index().0] {
                let bytes = section.data().map_err(malformed)?;
                segments[segment as usize][start..][..bytes.len()].copy_from_slice(bytes);
            }
        }
        let loader = self.target.loader();
        for (&symbol, &offset) in &self.bridges {
            let address = self.symbols[symbol].map_or(0, |place| place.address(starts)) as u64;
            let words = [loader.jump_through_next_word, address.to_le_bytes()];
            segments[Segment::Code as usize][offset..][..2 * WORD].copy_from_slice(words.as_flattened());
        }
        let [absolute, near, far] = self.target.description().data_relocations;
        for &Fixup { at: (segment, offset), kind, target, symbol } in &self.fixups {
            let (at, target) = ((starts[segment as usize] + offset) as u64, target.address(starts) as u64);
            let (field, distance) = (&mut segments[segment as usize][offset..], target.wrapping_sub(at) as i64);
            let mut write = |bytes: &[u8]| field.get_mut(..bytes.len()).map(|it| it.copy_from_slice(bytes)).is_some();
            let is_in_reach = match () {
                () if kind == absolute => write(&target.to_le_bytes()),
                () if kind == near => i32::try_from(distance).is_ok_and(|distance| write(&distance.to_le_bytes())),
                () if kind == far => write(&distance.to_le_bytes()),
                () => (loader.relocate)(kind, field, at, target),
            };
            if !is_in_reach {
                return Err(self.cannot_reach(symbol));
            }
        }
        Ok(())
    }

    /// The arrays of constructors and of destructors, each sorted by priority as a linker sorts them.
    pub fn hooks(&self, segments: PerSegment<&mut [u8]>) -> [Vec<usize>; 2] {
        let mut arrays = Vec::new();
        for section in self.file.sections() {
            let kinds = [elf::SHT_PREINIT_ARRAY, elf::SHT_INIT_ARRAY, elf::SHT_FINI_ARRAY];
            let kind = kinds.iter().position(|&kind| kind == section.elf_section_header().sh_type(LittleEndian));
            if let Some((kind, (segment, start))) = kind.zip(self.sections[section.index().0]) {
                let priority = section.name().ok().and_then(|name| name.rsplit('.').next()?.parse().ok());
                arrays.push((
                    (kind, priority.unwrap_or(u32::MAX)),
                    &segments[segment as usize][start..][..section.size() as usize],
                ));
            }
        }
        arrays.sort_by_key(|array| array.0);
        let mut hooks = [Vec::new(), Vec::new()];
        for ((kind, _), bytes) in arrays {
            hooks[kind / 2].extend(bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word) as usize));
        }
        hooks
    }

    pub fn definitions(&self, starts: PerSegment<usize>) -> FxHashMap<Box<str>, Definition> {
        let definition = |symbol: ElfSymbol64<LittleEndian>| {
            let place @ Place::Inside(segment, _) = self.symbols[symbol.index().0]? else { return None };
            let name = symbol.name().ok().filter(|_| symbol.elf_symbol().st_type() != elf::STT_SECTION)?;
            let (address, size) = (place.address(starts), symbol.size() as usize);
            Some((name.into(), Definition { address, size, segment, is_exported: symbol.is_global() }))
        };
        self.file.symbols().filter_map(definition).collect()
    }
}

/// The family `.ctors` has that section, and those such as `.ctors.100`.
fn is_of_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn name_of(symbol: &ElfSymbol64<LittleEndian>) -> String {
    String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into_owned()
}

pub fn not_loadable(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::NotLoadable, format!("{what} is not supported in process"))
}

pub fn malformed(fault: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Input, format!("this is not an object that Ocellus made: {fault}"))
}
