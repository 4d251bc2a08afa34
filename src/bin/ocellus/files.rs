//! Reads inputs and writes outputs. `-` stands for standard input or output.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::{fmt, fs};

use crate::Outcome;

pub fn fault_in<E: fmt::Display>(path: &(impl AsRef<Path> + ?Sized)) -> impl Fn(E) -> String {
    move |fault| format!("error: {}: {fault}", path.as_ref().display())
}

/// The text of a file of IR.
pub fn read_ir(path: &Path) -> Outcome<String> {
    let bytes = read(path).map_err(fault_in(path))?;
    if bytes.starts_with(b"BC\xc0\xde") {
        return Err(fault_in(path)("this is LLVM bitcode; turn it into text with `llvm-dis`"));
    }
    String::from_utf8(bytes).map_err(|fault| fault_in(path)(format!("this is not UTF-8 text: {fault}")))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) }
}

/// A regular file is replaced whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if path == Path::new("-") {
        return io::stdout()
            .write_all(bytes)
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
