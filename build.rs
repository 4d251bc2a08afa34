//! Compiles `rules/` into Rust, and the LALRPOP grammars into parsers. It also says how the command is linked.

#[allow(dead_code, unused_imports, reason = "the crate uses the rest")]
#[path = "src/dsl/mod.rs"]
mod dsl;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    // At a fixed address, the command need not relocate its tables, which takes a fifth of a small module's time.
    if std::env::var("TARGET")?.ends_with("linux-gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let program = match dsl::Program::compile(&dsl::SourceFile::read_folder(Path::new("rules"))?) {
        Ok(program) => program,
        Err(faults) => {
            eprintln!("{faults}");
            return Ok(ExitCode::FAILURE);
        }
    };
    for (name, text) in dsl::generate::files(&program) {
        std::fs::write(out.join(name), text)?;
    }
    std::fs::write(out.join("program.bin"), postcard::to_vec(&program)?)?;
    lalrpop::Configuration::new().emit_rerun_directives(true).set_in_dir("grammar").set_out_dir(out).process()?;
    Ok(ExitCode::SUCCESS)
}
