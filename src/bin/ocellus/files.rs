//! Reads inputs and writes outputs. `-` stands for standard input or output.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fmt, fs};

use ocellus::{Compiler, Module, Source};

use crate::{Failure, Outcome};

/// How each starts, and what to do with it.
const OTHER_FORMATS: [(&[u8], &str); 5] = [
    (b"BC\xc0\xde", "LLVM bitcode; turn it into text with `llvm-dis`"),
    (b"\xde\xc0\x17\x0b", "LLVM bitcode; turn it into text with `llvm-dis`"),
    (b"\x7fELF", "machine code already; make IR with `clang -S -emit-llvm`"),
    (b"\xff\xfe", "UTF-16; convert it with `iconv -f utf-16 -t utf-8`"),
    (b"\xfe\xff", "UTF-16; convert it with `iconv -f utf-16 -t utf-8`"),
];

pub fn fault_in<E: fmt::Display>(path: &(impl AsRef<Path> + ?Sized)) -> impl Fn(E) -> Failure {
    move |fault| Failure(format!("error: {}: {fault}", path.as_ref().display()))
}

/// A file of IR.
pub struct Input {
    path: String,
    text: String,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Input> {
        Ok(Input { path: path.to_string_lossy().into_owned(), text: read_ir(path)? })
    }

    pub fn parse(&self, compiler: &Compiler) -> Outcome<Module<'_>> {
        Ok(compiler.parse(Source { path: &self.path, text: &self.text })?)
    }
}

fn read_ir(path: &Path) -> Outcome<String> {
    let bytes = read(path).map_err(fault_in(path))?;
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|format| bytes.starts_with(format.0)) {
        return Err(fault_in(path)(format!("this is {what}")));
    }
    // Any byte may stand in a comment, a string or a quoted name, and in each its escape means the same.
    let escape = |chunk: std::str::Utf8Chunk| {
        chunk.invalid().iter().fold(chunk.valid().to_owned(), |text, byte| text + &format!("\\{byte:02X}"))
    };
    Ok(String::from_utf8(bytes).unwrap_or_else(|fault| fault.as_bytes().utf8_chunks().map(escape).collect()))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) }
}

/// A regular file is replaced whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        let mut out = io::stdout().lock();
        return out
            .write_all(bytes)
            .and_then(|()| out.flush())
            .or_else(|fault| if fault.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(fault) });
    }
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path).map(drop).map_err(|fault| fault.error)
}

pub fn print(text: &str) -> Outcome<()> {
    write(Path::new("-"), text.as_bytes()).map_err(fault_in("standard output"))
}

/// Prints a report as text or as JSON.
pub fn print_report(report: &(impl fmt::Display + serde::Serialize), as_json: bool) -> Outcome<()> {
    print(&if as_json { json(report)? } else { report.to_string() })
}

pub fn json(value: &impl serde::Serialize) -> Outcome<String> {
    serde_json::to_string_pretty(value).map(|text| text + "\n").map_err(fault_in("JSON"))
}
