//! `ocellus rules fmt`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ocellus::dsl::format;
use ocellus::load;
use ocellus::rewrite::built_in;
use ocellus::workbench::diff;

use crate::files::{fault_in, print, write};
use crate::{Outcome, failure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of rules, or folders of them [default: the built-in rules, which can only be checked]
    #[arg(value_name = "FILE_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Change nothing: show what would change, and fail if anything would
    #[arg(long)]
    check: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let files = if self.paths.is_empty() { built_in().files } else { load::files(&self.paths).map_err(failure)? };
        let mut code = ExitCode::SUCCESS;
        for file in files {
            match format(&file.text) {
                Ok(text) if text == file.text => continue,
                Ok(text) if self.check || self.paths.is_empty() => {
                    print(&diff(&file.text, &text, [&file.path, "formatted"]))?
                }
                Ok(text) => {
                    write(Path::new(&file.path), text.as_bytes()).map_err(fault_in(&file.path))?;
                    continue;
                }
                Err(faults) => faults.iter().for_each(|fault| eprintln!("{}\n", fault.render(&file.path, &file.text))),
            }
            code = ExitCode::FAILURE;
        }
        Ok(code)
    }
}
