//! Prints each function's instructions with their offsets and bytes.

use std::fmt;

use super::Assembled;
use super::elf::Linked;
use super::spelling::lines;
use crate::ir::Module;
use crate::ir::text::SymbolName;
use crate::machine::Target;

pub fn print(module: &Module, functions: &[Assembled], linked: &Linked, target: &dyn Target) -> String {
    let write = |out: &mut fmt::Formatter| {
        for (index, function) in functions.iter().enumerate() {
            let place = linked.start_of(function);
            writeln!(out, "{}{}:", if index == 0 { "" } else { "\n" }, SymbolName(module, function.symbol))?;
            let mut listed = place.offset as usize;
            for (range, text) in lines(module, function, place.offset, target) {
                if range.start > listed {
                    writeln!(out, "{listed:6x}:  ({} bytes of padding)", range.start - listed)?;
                }
                let bytes = &linked.object.section(place.section).data()[range.clone()];
                let encoded: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                writeln!(out, "{:6x}:  {:<32}  {text}", range.start, encoded.join(" "))?;
                listed = range.end;
            }
        }
        Ok(())
    };
    fmt::from_fn(write).to_string()
}

/// The lines of one function in a listing, each as its offset and its text.
pub fn lines_of<'a>(listing: &'a str, function: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lines = listing.lines().skip_while(move |line| line.strip_suffix(':') != Some(function)).skip(1);
    let lines = lines.take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(":  "));
    lines.map(|(offset, rest)| (offset.trim(), rest.split_once("  ").map_or(rest, |(_, text)| text.trim())))
}
