//! Writes an object as text from which an assembler makes the same object again.
//!
//! The bytes stand as numbers, with each instruction in a comment, so that the assembler chooses no encoding.

use std::collections::BTreeMap;
use std::fmt::Write;

use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, SectionHeader, Sym};
use object::{
    Endianness, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, elf,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Linked, Outcome};
use crate::emit::{Assembled, spelling};

const BYTES_PER_LINE: usize = 16;

/// What stands at one offset of a section: directives and labels, and then perhaps an instruction.
#[derive(Default)]
struct Stop {
    directives: String,
    instruction: Option<String>,
}

type Stops = BTreeMap<usize, Stop>;

fn quoted(name: &[u8]) -> Outcome<String> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    match str::from_utf8(name) {
        Ok(name)
            if name.as_bytes().iter().all(is_plain) && name.starts_with(|it: char| it == '_' || it.is_alphabetic()) =>
        {
            Ok(name.to_owned())
        }
        Ok(name) if !name.contains(|it: char| it.is_control() || it == '"' || it == '\\') => Ok(format!("\"{name}\"")),
        _ => Err(format!("assemblers do not agree on how to write the name `{}`", name.escape_ascii()).into()),
    }
}

fn start_label(section: SectionIndex) -> String {
    format!(".Lsection{}", section.0)
}

impl Linked<'_> {
    pub fn assembler_text(&self, functions: &[Assembled]) -> Outcome<String> {
        let (bytes, mut out) = (self.object.write()?, String::new());
        let file = ElfFile64::<Endianness>::parse(&*bytes)?;
        let is_content = |section: &ElfSection64| {
            let kind = section.elf_section_header().sh_type(file.endian());
            ![elf::SHT_GROUP, elf::SHT_RELA, elf::SHT_SYMTAB, elf::SHT_SYMTAB_SHNDX, elf::SHT_STRTAB].contains(&kind)
        };
        let sections: Vec<_> = file.sections().filter(is_content).collect();
        // The sections are written in the order in which they were made.
        let mut made: Vec<_> = self.sections.values().copied().collect();
        made.sort_unstable();
        let mut stops: FxHashMap<SectionIndex, Stops> = FxHashMap::default();
        for function in functions {
            let place = self.start_of(function);
            let stops = stops.entry(sections[made.partition_point(|&it| it < place.section)].index()).or_default();
            for (range, text) in spelling::lines(self.module, function, place.offset, self.target) {
                stops.entry(range.start).or_default().instruction = Some(text.replace("*/", "* /"));
                stops.entry(range.end).or_default();
            }
        }
        for symbol in file.symbols().filter(|symbol| symbol.elf_symbol().st_type() != elf::STT_SECTION) {
            let directives = declaration(&symbol)?;
            match symbol.section_index().map(|index| file.section_by_index(index)).transpose()? {
                Some(section) if symbol.address() <= section.size() => {
                    let stop = stops.entry(section.index()).or_default().entry(symbol.address() as usize).or_default();
                    writeln!(stop.directives, "{directives}{}:", quoted(symbol.name_bytes()?)?)?;
                }
                Some(section) => {
                    let (name, start) = (quoted(symbol.name_bytes()?)?, start_label(section.index()));
                    writeln!(out, "{directives}\t.set {name}, {start}{:+}", symbol.address() as i64)?;
                }
                None => out += &directives,
            }
        }
        let mut groups = FxHashMap::default();
        for comdat in file.comdats() {
            let name = quoted(comdat.name_bytes()?)?;
            groups.extend(comdat.sections().map(|section| (section, name.clone())));
        }
        let mut seen = FxHashSet::default();
        for section in &sections {
            let (index, group) = (section.index(), groups.get(&section.index()));
            out += &heading(section, group, file.endian())?;
            if !seen.insert((section.name_bytes()?, group)) {
                write!(out, ",unique,{}", index.0)?;
            }
            writeln!(out, "\n\t.balign {}\n{}:", section.align().max(1), start_label(index))?;
            let mut stops = stops.remove(&index).unwrap_or_default();
            add_relocations(&file, section, &mut stops)?;
            self.write_content(section, stops, &mut out)?;
        }
        Ok(out)
    }

    fn write_content(&self, section: &ElfSection64, mut stops: Stops, out: &mut String) -> Outcome {
        let (bytes, size) = (section.data()?, section.size() as usize);
        let is_code = section.kind() == object::SectionKind::Text;
        stops.entry(0).or_default();
        let ends = stops.keys().skip(1).copied().chain([size]);
        for ((&start, stop), end) in stops.iter().zip(ends) {
            *out += &stop.directives;
            let piece = bytes.get(start..end).unwrap_or_default();
            if piece.iter().all(|&byte| byte == 0) && stop.instruction.is_none() {
                if start < end {
                    writeln!(out, "\t.zero {}", end - start)?;
                }
                continue;
            }
            let (directive, width) = Some(self.target.description().code_directive)
                .filter(|&(_, width)| is_code && (start | end) % width == 0)
                .unwrap_or((".byte", 1));
            let number = |unit: &[u8]| format!("{:#x}", unit.iter().rfold(0u32, |all, &it| all << 8 | u32::from(it)));
            for line in piece.chunks(if stop.instruction.is_some() { piece.len() } else { BYTES_PER_LINE }) {
                let numbers = line.chunks(width).map(number).collect::<Vec<_>>().join(",");
                match &stop.instruction {
                    Some(text) => writeln!(out, "\t{directive} {numbers:<40} /* {text} */")?,
                    None => writeln!(out, "\t{directive} {numbers}")?,
                }
            }
        }
        Ok(())
    }
}

fn heading(section: &ElfSection64, group: Option<&String>, endian: Endianness) -> Outcome<String> {
    let header = section.elf_section_header();
    let letters = [
        (elf::SHF_ALLOC, 'a'),
        (elf::SHF_WRITE, 'w'),
        (elf::SHF_EXECINSTR, 'x'),
        (elf::SHF_TLS, 'T'),
        (elf::SHF_GROUP, 'G'),
        (elf::SHF_GNU_RETAIN, 'R'),
    ];
    let flags: String = letters.iter().filter(|it| header.sh_flags(endian).contains(it.0)).map(|it| it.1).collect();
    let kind = match header.sh_type(endian) {
        elf::SHT_NOBITS => "nobits",
        elf::SHT_NOTE => "note",
        elf::SHT_INIT_ARRAY => "init_array",
        elf::SHT_FINI_ARRAY => "fini_array",
        elf::SHT_PREINIT_ARRAY => "preinit_array",
        _ => "progbits",
    };
    let group = group.map(|name| format!(",{name},comdat")).unwrap_or_default();
    Ok(format!("\n\t.section {},\"{flags}\",%{kind}{group}", quoted(section.name_bytes()?)?))
}

fn declaration(symbol: &ElfSymbol64) -> Outcome<String> {
    let (name, entry, mut out) = (quoted(symbol.name_bytes()?)?, symbol.elf_symbol(), String::new());
    let binding =
        [(elf::STB_GLOBAL, ".globl"), (elf::STB_WEAK, ".weak")].into_iter().find(|it| it.0 == entry.st_bind());
    let visibility = [(elf::STV_HIDDEN, ".hidden"), (elf::STV_PROTECTED, ".protected")];
    let visibility = visibility.into_iter().find(|it| it.0 == entry.st_visibility());
    for directive in binding.map(|it| it.1).into_iter().chain(visibility.map(|it| it.1)) {
        writeln!(out, "\t{directive} {name}")?;
    }
    let kind = match entry.st_type() {
        elf::STT_FUNC => "function",
        elf::STT_OBJECT => "object",
        elf::STT_TLS => "tls_object",
        elf::STT_GNU_IFUNC => "gnu_indirect_function",
        _ => return Ok(out),
    };
    writeln!(out, "\t.type {name},%{kind}")?;
    if symbol.is_common() {
        writeln!(out, "\t.comm {name},{},{}", symbol.size(), entry.st_value(Endianness::Little))?;
    } else if !symbol.is_undefined() {
        writeln!(out, "\t.size {name},{}", symbol.size())?;
    }
    Ok(out)
}

fn add_relocations(file: &ElfFile64, section: &ElfSection64, stops: &mut Stops) -> Outcome {
    let names = elf::machine_names(file.elf_header().e_machine.get(file.endian())).r;
    for (offset, relocation) in section.relocations() {
        let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            unreachable!("every relocation names a symbol")
        };
        let (symbol, kind) = (file.symbol_by_index(index)?, names.name(r_type).expect("a relocation of the target"));
        let target = match symbol.section_index() {
            Some(section) if symbol.elf_symbol().st_type() == elf::STT_SECTION => start_label(section),
            _ => quoted(symbol.name_bytes()?)?,
        };
        // It stands before the instruction that it is part of.
        let offset = offset as usize;
        let start =
            stops.range(..=offset).next_back().filter(|stop| stop.1.instruction.is_some()).map_or(offset, |it| *it.0);
        let stop = stops.entry(start).or_default();
        writeln!(stop.directives, "\t.reloc .+{}, {kind}, {target}{:+}", offset - start, relocation.addend())?;
    }
    Ok(())
}
