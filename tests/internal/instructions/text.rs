//! What we print for an instruction and what we encode must be the same instruction to LLVM.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::driver::target_for;
use crate::ir::Arch;
use crate::machine::{Address, Base, Bytes, Operand};
use crate::tests::support::disassembly::{canonical_operand, hexadecimal};
use crate::tests::support::tools::{output_of, tool};

use super::cases::{Case, Generator};
use super::declarations::{encoding_form, instructions};
use super::report;

#[test]
fn x86_64_disassembles_to_what_we_print() {
    let (cases, folder) = (cases(Arch::X8664), tempfile::tempdir().unwrap());
    let bytes: Vec<_> = cases.iter().map(Case::bytes).collect();
    // The disassembler starts afresh at each label, so that a wrong length spoils only its own instruction's cases.
    let line = |(index, bytes): (usize, &Vec<u8>)| {
        let is_first = index == 0 || cases[index - 1].instruction.op != cases[index].instruction.op;
        format!("{}{}\n", if is_first { format!("at{index}: ") } else { String::new() }, directive(bytes))
    };
    let object = assemble(folder.path(), "x86_64", &bytes.iter().enumerate().map(line).collect::<String>());
    let dump = output_of(tool("llvm-objdump").args(["-d", "--no-show-raw-insn"]).arg(object));
    let lines = dump.lines().filter_map(|line| line.split_once(':'));
    let dumped: HashMap<_, _> =
        lines.filter_map(|(offset, text)| Some((u64::from_str_radix(offset.trim(), 16).ok()?, text))).collect();
    let mut end = 0;
    report(cases.iter().zip(&bytes).filter_map(|(case, bytes)| {
        let start = end;
        end += bytes.len() as u64;
        // The disassembler gives the prefix a line of its own.
        let ours = case.text().replace("lock ", "lock; ");
        let theirs: Vec<_> = (start..end).filter_map(|at| Some(canonical(dumped.get(&at)?, at))).collect();
        let agrees =
            dumped.contains_key(&start) && ours.split("; ").map(|it| canonical(it, 0)).eq(theirs.iter().cloned());
        (!agrees).then(|| (case.instruction.op, format!("{bytes:02x?} is {theirs:?}, not `{ours}`")))
    }));
}

/// The disassembler prefers aliases, so this goes the other way.
#[test]
fn aarch64_assembles_from_what_we_print() {
    let (cases, folder) = (cases(Arch::Aarch64), tempfile::tempdir().unwrap());
    let object = assemble(folder.path(), "aarch64", &cases.iter().map(source).collect::<String>());
    let relocations = output_of(tool("llvm-readelf").arg("-r").arg(&object));
    output_of(tool("llvm-objcopy").args(["-O", "binary", "-j", ".text"]).arg(&object));
    let assembled = fs::read(object).unwrap();
    let mut rest = &assembled[..];
    report(cases.iter().filter_map(|case| {
        let ours = case.bytes();
        let theirs = rest.split_off(..ours.len()).unwrap_or_default();
        (ours != theirs).then(|| (case.instruction.op, format!("`{}` is {theirs:02x?}, not {ours:02x?}", case.text())))
    }));
    assert!(rest.is_empty());

    let mut all = Bytes::default();
    cases.iter().for_each(|case| target_for(Arch::Aarch64).encode(&case.instruction, &mut all));
    let theirs: Vec<_> = relocations.lines().filter(|line| line.contains("R_AARCH64")).collect();
    assert_eq!(all.relocations.len(), theirs.len());
    for (ours, line) in all.relocations.iter().zip(theirs) {
        let numbers: Vec<_> = line.split_whitespace().filter_map(|it| i64::from_str_radix(it, 16).ok()).collect();
        let [offset, info, _, addend] = numbers[..] else { panic!("{line}") };
        let addend = if line.contains(" - ") { -addend } else { addend };
        assert_eq!((ours.offset, ours.kind.0, ours.addend), (offset as u32, info as u32, addend), "{line}");
    }
}

/// The disassembler sees only zeros there.
#[test]
fn x86_64_relocations_count_from_the_end_of_the_instruction() {
    // The first holds no distance, and the second is two instructions. The tests of linking run both.
    let is_distance = |case: &&Case| !["local_exec", "descriptor"].contains(&encoding_form(case.instruction.op));
    report(cases(Arch::X8664).iter().filter(is_distance).filter_map(|case| {
        let Bytes { bytes, relocations, .. } = case.encoded();
        let wanted = case.instruction.operands.iter().find_map(|operand| match operand {
            Operand::Memory(Address { base: Base::Symbol(_), offset, .. }) => Some(i64::from(*offset)),
            _ => None,
        });
        let reached = relocations.first().map(|it| it.addend + bytes.len() as i64 - i64::from(it.offset));
        (reached != wanted).then(|| (case.instruction.op, format!("`{}` reaches {reached:?}", case.text())))
    }));
}

fn cases(arch: Arch) -> Vec<Case> {
    let mut generator = Generator::for_text(arch);
    let cases = instructions(arch).flat_map(|(op, ty)| generator.sweep(op, ty));
    cases.filter(|case| !case.bytes().is_empty() || !case.text().is_empty()).collect()
}

pub fn directive(bytes: &[u8]) -> String {
    format!(".byte {}", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","))
}

fn assemble(folder: &Path, triple: &str, text: &str) -> PathBuf {
    let (source, object) = (folder.join("cases.s"), folder.join("cases.o"));
    fs::write(&source, text).unwrap();
    output_of(tool("llvm-mc").args(["-filetype=obj", "-triple", triple, "-o"]).args([&object, &source]));
    object
}

/// The listing gives a jump's destination, but the assembler takes its distance.
fn source(case: &Case) -> String {
    let statement = |(index, text): (usize, &str)| match text.rsplit_once(" 0x") {
        Some((jump, to)) if matches!(case.instruction.operands[0], Operand::Jump { .. }) => {
            format!("{jump} #{}\n", u64::from_str_radix(to, 16).unwrap() as i64 - 4 * index as i64)
        }
        _ => format!("{text}\n"),
    };
    case.text().split("; ").enumerate().map(statement).collect()
}

/// Makes destinations relative to `start`.
fn canonical(text: &str, start: u64) -> String {
    let mut words = text.split_whitespace().take_while(|word| !word.starts_with(['#', '<']));
    let mnemonic = words.next().unwrap_or_default();
    let operand = |word: &str| match word.trim_end_matches(',') {
        word if let Some(destination) = hexadecimal(word) => (destination as u64).wrapping_sub(start).to_string(),
        // Until it is relocated, a call or a jump goes to its own end.
        "place" => "5".to_owned(),
        word => canonical_operand(mnemonic, word.trim_start_matches(".+"))
            .replace("place@TPOFF", "0")
            .replace("place@TLSCALL", ""),
    };
    format!("{mnemonic} {}", words.map(operand).collect::<Vec<_>>().join(", "))
}
