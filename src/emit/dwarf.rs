//! The debug sections, in DWARF 4: line tables, functions and inlined calls. There are no variables and no types.

use cranelift_entity::SecondaryMap;
use gimli::write::{
    Address, AttributeValue, Dwarf, FileId, LineProgram, LineString, Range, RangeList, Sections, Unit, UnitEntryId,
};
use gimli::{DwAt, Encoding, Format, LineEncoding, constants::*};
use rustc_hash::FxHashMap;

use super::Assembled;
use super::lines::Lines;
use super::unwind::Relocatable;
use crate::analysis::Groups;
use crate::ir::debug::{File, FileData, Inlined, Routine, Sources, UnitData};
use crate::ir::{Linkage, Module};

const ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };

struct UnitWriter<'a> {
    sources: &'a Sources,
    unit: Unit,
    files: FxHashMap<File, FileId>,
    /// The entries that the inlined calls of each routine refer to.
    abstracts: FxHashMap<Routine, UnitEntryId>,
}

/// The symbols of the relocations are the functions' indices.
pub fn sections(module: &Module, functions: &[Assembled]) -> gimli::write::Result<Sections<Relocatable>> {
    let (sources, mut dwarf) = (&module.sources, Dwarf::new());
    let described = functions.iter().enumerate().filter_map(|(index, function)| {
        Some((sources.routines[function.lines.as_ref()?.origins.routine].unit.as_u32() as usize, index))
    });
    let members = Groups::new(sources.units.len(), described);
    for (index, data) in sources.units.values().enumerate().filter(|&(index, _)| !members[index].is_empty()) {
        let mut writer = UnitWriter::new(sources, data);
        let mut ranges = Vec::new();
        for &symbol in &members[index] {
            let function = &functions[symbol];
            let (lines, length) = (function.lines.as_ref().expect("a member"), function.code.bytes.len() as u32);
            let is_external = !matches!(module[function.symbol].linkage, Linkage::Internal | Linkage::Private);
            writer.rows(symbol, lines, length);
            writer.function(symbol, lines, length, is_external);
            ranges.push(0..length);
        }
        writer.cover(writer.unit.root(), members[index].iter().copied().zip(ranges));
        dwarf.units.add(writer.unit);
    }
    let mut sections = Sections::new(Relocatable::default());
    dwarf.write(&mut sections)?;
    Ok(sections)
}

/// DWARF 4 ends its lists of names with an empty one.
fn path(name: &[u8]) -> LineString {
    LineString::String(if name.is_empty() { b".".to_vec() } else { name.to_vec() })
}

impl<'a> UnitWriter<'a> {
    fn new(sources: &'a Sources, data: &UnitData) -> Self {
        let FileData { directory, name } = &sources.files[data.file];
        let program = LineProgram::new(ENCODING, LineEncoding::default(), path(directory), None, path(name), None);
        let (files, abstracts) = Default::default();
        let mut writer = UnitWriter { sources, unit: Unit::new(ENCODING, program), files, abstracts };
        let root = writer.unit.root();
        writer.set_string(root, DW_AT_producer, &data.producer);
        writer.set_string(root, DW_AT_name, name);
        writer.set_string(root, DW_AT_comp_dir, directory);
        writer.set(root, DW_AT_language, AttributeValue::Language(data.language));
        writer.set(root, DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        writer
    }

    fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(name, value);
    }

    fn set_string(&mut self, entry: UnitEntryId, name: DwAt, text: &[u8]) {
        if !text.is_empty() {
            self.set(entry, name, AttributeValue::String(text.to_vec()));
        }
    }

    fn set_place(&mut self, entry: UnitEntryId, names: [DwAt; 2], file: File, line: u32) {
        let file = self.file(file);
        self.set(entry, names[0], AttributeValue::FileIndex(Some(file)));
        self.set(entry, names[1], AttributeValue::Udata(line.into()));
    }

    /// Each range counts from the start of the function with its index.
    fn cover(&mut self, entry: UnitEntryId, ranges: impl Iterator<Item = (usize, std::ops::Range<u32>)>) {
        let range = |(symbol, range): (usize, std::ops::Range<u32>)| Range::StartLength {
            begin: Address::Symbol { symbol, addend: range.start.into() },
            length: range.len() as u64,
        };
        match ranges.map(range).collect::<Vec<_>>() {
            ranges
                if let [Range::StartLength { begin, length }] = ranges[..]
                    && entry != self.unit.root() =>
            {
                self.set(entry, DW_AT_low_pc, AttributeValue::Address(begin));
                self.set(entry, DW_AT_high_pc, AttributeValue::Udata(length));
            }
            ranges => {
                let list = self.unit.ranges.add(RangeList(ranges));
                self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
            }
        }
    }

    fn file(&mut self, file: File) -> FileId {
        *self.files.entry(file).or_insert_with(|| {
            let (FileData { directory, name }, program) = (&self.sources.files[file], &mut self.unit.line_program);
            let directory = program.add_directory(path(directory));
            program.add_file(path(name), directory, None)
        })
    }

    fn rows(&mut self, symbol: usize, lines: &Lines, length: u32) {
        self.unit.line_program.begin_sequence(Some(Address::Symbol { symbol, addend: 0 }));
        let mut previous = None;
        for (index, &(offset, position)) in lines.rows.iter().enumerate() {
            let position = lines.origins.positions[position];
            let (file, program) = (self.file(position.file), &mut self.unit.line_program);
            let row = program.row();
            (row.address_offset, row.file) = (offset.into(), file);
            (row.line, row.column) = (position.line.into(), position.column.into());
            row.prologue_end = index == 1;
            row.is_statement = previous.replace((file, position.line)) != Some((file, position.line)) || index == 1;
            program.generate_row();
        }
        self.unit.line_program.end_sequence(length.into());
    }

    fn subprogram(&mut self, routine: Routine) -> UnitEntryId {
        let (data, entry) = (&self.sources.routines[routine], self.unit.add(self.unit.root(), DW_TAG_subprogram));
        self.set_string(entry, DW_AT_name, &data.name);
        self.set_string(entry, DW_AT_linkage_name, &data.linkage_name);
        self.set_place(entry, [DW_AT_decl_file, DW_AT_decl_line], data.file, data.line);
        entry
    }

    fn abstract_entry(&mut self, routine: Routine) -> UnitEntryId {
        self.abstracts.get(&routine).copied().unwrap_or_else(|| {
            let entry = self.subprogram(routine);
            self.set(entry, DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
            self.abstracts.insert(routine, entry);
            entry
        })
    }

    fn function(&mut self, symbol: usize, Lines { origins, rows }: &Lines, length: u32, is_external: bool) {
        let function = self.subprogram(origins.routine);
        self.cover(function, std::iter::once((symbol, 0..length)));
        if is_external {
            self.set(function, DW_AT_external, AttributeValue::FlagPresent);
        }
        let outer = |&inlined: &Inlined| origins.positions[origins.inlined[inlined].1].within;
        let mut ranges = SecondaryMap::<Inlined, Vec<std::ops::Range<u32>>>::new();
        let ends = rows.iter().skip(1).map(|row| row.0).chain([length]);
        for (&(start, position), end) in rows.iter().zip(ends).filter(|(row, end)| row.0 < *end) {
            for inlined in std::iter::successors(origins.positions[position].within, outer) {
                match ranges[inlined].last_mut() {
                    Some(last) if last.end == start => last.end = end,
                    _ => ranges[inlined].push(start..end),
                }
            }
        }
        let mut entries = SecondaryMap::with_default(function);
        for (inlined, &(routine, call)) in origins.inlined.iter().filter(|&(it, _)| !ranges[it].is_empty()) {
            let origin = self.abstract_entry(routine);
            let entry = self.unit.add(outer(&inlined).map_or(function, |it| entries[it]), DW_TAG_inlined_subroutine);
            let call = origins.positions[call];
            self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            self.set_place(entry, [DW_AT_call_file, DW_AT_call_line], call.file, call.line);
            self.cover(entry, ranges[inlined].iter().map(|range| (symbol, range.clone())));
            entries[inlined] = entry;
        }
    }
}
