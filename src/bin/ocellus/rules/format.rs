//! `ocellus rules fmt`.

use std::path::Path;
use std::process::ExitCode;

use ocellus::Rules;
use ocellus::workbench::reformat;

use crate::files::{fault_in, print, write};
use crate::messages::report;
use crate::{Outcome, verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of rules, or folders of them [default: the built-in rules, which can only be checked]
    #[arg(value_name = "FILE_OR_DIR")]
    sources: Vec<Rules>,
    /// Change nothing: show what would change, and fail if anything would
    #[arg(long)]
    check: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let mut is_in_order = true;
        for outcome in reformat(&self.sources)? {
            match outcome {
                Ok(file) if self.check || self.sources.is_empty() => print(&file.difference)?,
                Ok(file) => {
                    write(Path::new(&file.path), file.text.as_bytes()).map_err(fault_in(&file.path))?;
                    continue;
                }
                Err(fault) => report(&format!("{fault}\n\n")),
            }
            is_in_order = false;
        }
        Ok(verdict(is_in_order))
    }
}
