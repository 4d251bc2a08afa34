//! Finds and runs other programs. The benchmarks use this too.

use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Fails if there are none, since a test of each would then pass without checking anything.
pub fn files_in(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.filter(|path| extensions.iter().any(|it| path.extension() == Some(it.as_ref()))).collect();
    assert!(!files.is_empty(), "{} has no {extensions:?} files", folder.display());
    files.sort();
    files
}

/// Prefers the tool of LLVM 22.
pub fn tool_path(name: &str) -> PathBuf {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let find = |name: &str| std::env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| path.is_file());
    let found = find(&format!("{name}-22")).or_else(|| find(name));
    found.unwrap_or_else(|| panic!("`{name}` is not installed; `scripts/test` installs it"))
}

pub fn tool(name: &str) -> Command {
    Command::new(tool_path(name))
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|fault| panic!("{command:?}: {fault}"));
    let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    let last = printed.lines().last().unwrap_or_default();
    assert!(output.status.success(), "{command:?}: {}\nits last line: {last}\n{errors}", output.status);
    printed.into_owned()
}

/// The scalar LLVM IR of a C file.
pub fn clang_ir(path: &Path, flags: &[&str]) -> String {
    let scalar = ["-fno-vectorize", "-fno-slp-vectorize", "-fno-stack-protector"];
    output_of(tool("clang").args(["-S", "-emit-llvm", "-w", "-o", "-"]).args(scalar).args(flags).arg(path))
}
