//! `--emit asm` must describe the object as two independent decoders do.

use std::collections::{HashMap, HashSet};

use iced_x86::{Decoder, DecoderOptions};

use crate::support::disassembly::canonical_operand;
use crate::support::tools::{output_of, tool};
use crate::support::{Scratch, Target, check_each_program};

struct Line {
    offset: u64,
    bytes: Vec<u8>,
    text: String,
}

/// Both listings have a line that ends in a colon for each function, and then lines of `offset: bytes text`.
fn functions(listing: &str) -> Vec<(&str, Vec<Line>)> {
    let mut functions: Vec<(_, Vec<Line>)> = Vec::new();
    for line in listing.lines().filter(|line| !line.contains("bytes of padding")) {
        if let Some(header) = line.strip_suffix(':') {
            functions.push((header.rsplit('<').next().unwrap().trim_matches(['>', '@']), Vec::new()));
        } else if let Some((offset, rest)) = line.split_once(':')
            && let Ok(offset) = u64::from_str_radix(offset.trim(), 16)
        {
            let byte = |word: &str| u8::from_str_radix(word, 16).ok().filter(|_| word.len() == 2);
            let bytes: Vec<_> = rest.split_whitespace().map_while(byte).collect();
            let words = rest.split_whitespace().skip(bytes.len()).take_while(|word| !word.starts_with(['#', '<']));
            let (lines, text) = (&mut functions.last_mut().unwrap().1, words.collect::<Vec<_>>().join(" "));
            // llvm-objdump gives the prefix a line of its own.
            match lines.last_mut().filter(|last| last.text == "lock") {
                Some(prefix) => {
                    (prefix.text, prefix.bytes) = (format!("lock {text}"), [&prefix.bytes, &bytes[..]].concat())
                }
                None => lines.push(Line { offset, text, bytes }),
            }
        }
    }
    functions
}

fn canonical(text: &str) -> String {
    if let Some(locked) = text.strip_prefix("lock ") {
        return format!("lock {}", canonical(locked));
    }
    let (mnemonic, operands) = text.split_once(' ').unwrap_or((text, ""));
    format!(
        "{mnemonic} {}",
        operands.split(", ").map(|it| canonical_operand(mnemonic, it)).collect::<Vec<_>>().join(", ")
    )
}

fn is_to_a_symbol(line: &Line) -> bool {
    matches!(line.bytes[..], [0xe8 | 0xe9, ..]) && !line.text.contains(" 0x")
}

#[test]
fn agrees_with_llvm_objdump() {
    check_each_program(Target::X8664, |program| {
        for level in ["-O0", "-O2", "-Os"] {
            let scratch = Scratch::new();
            let object = scratch.write("program.o", program.optimised.compile(level));
            let dump = output_of(tool("llvm-objdump").arg("-d").arg(object));
            let dumped = functions(&dump);
            // An alias may lend its name to a function, so instructions are found by their place and bytes.
            let dumped: HashMap<_, _> = dumped
                .iter()
                .flat_map(|(_, lines)| lines)
                .map(|line| ((line.offset, &line.bytes), &line.text))
                .collect();
            let listing = program.optimised.compile_to_text(&format!("{level} --emit asm"));
            let mut listed = HashSet::new();
            for (name, lines) in &functions(&listing) {
                for line in lines {
                    let context = format!("{level}, {name}, {:#x}: {}", line.offset, line.text);
                    let theirs =
                        dumped.get(&(line.offset, &line.bytes)).unwrap_or_else(|| panic!("{context}: other bytes"));
                    if is_to_a_symbol(line) {
                        assert_eq!(line.text.split(' ').next(), theirs.split(' ').next(), "{context}");
                    } else {
                        assert_eq!(canonical(&line.text), canonical(theirs), "{context}");
                    }
                    listed.insert(line.offset);
                }
            }
            for ((offset, _), text) in dumped {
                let is_padding = text.contains("nop") || text == "int3";
                assert!(is_padding || listed.contains(&offset), "{level}: `{text}` at {offset:#x} is not listed");
            }
        }
    });
}

#[test]
fn each_line_is_one_instruction_to_iced() {
    check_each_program(Target::X8664, |program| {
        let listing = program.optimised.compile_to_text("--emit asm");
        let functions = functions(&listing);
        assert!(functions.iter().any(|(name, lines)| *name == "main" && !lines.is_empty()));
        for line in functions.iter().flat_map(|(_, lines)| lines) {
            let decoded = Decoder::new(64, &line.bytes, DecoderOptions::NONE).decode();
            assert!(!decoded.is_invalid() && decoded.len() == line.bytes.len(), "{:02x?}: {}", line.bytes, line.text);
        }
    });
}
