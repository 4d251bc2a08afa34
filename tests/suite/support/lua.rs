//! Finds Lua's sources, which the crate `lua-src` brings. The benchmarks use this too.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::tools::{files_in, output_of, repository};

pub fn folder() -> PathBuf {
    // Without a platform, cargo would fetch the dependencies of all the others.
    let arguments = ["metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu"];
    let metadata = output_of(Command::new(env!("CARGO")).args(arguments).current_dir(repository("")));
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "lua-src").unwrap();
    let root = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
    let mut versions = root.read_dir().unwrap().map(|entry| entry.unwrap());
    versions.find(|entry| entry.file_name().to_string_lossy().starts_with("lua-5.4")).unwrap().path()
}

/// The C files of the library.
pub fn sources(folder: &Path) -> Vec<PathBuf> {
    files_in(folder, &["c"])
}
