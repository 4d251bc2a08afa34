//! `ocellus test`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::workbench::Golden;
use ocellus::{Options, Proving, Rules};

use crate::files::print;
use crate::{Outcome, verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of IR, or folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Save the outputs, in place of comparing them
    #[arg(long)]
    bless: bool,
    /// Load these rules for every file, besides those that it names
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<Rules>,
    #[command(flatten)]
    proving: Proving,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let files = Golden::find(&self.paths)?;
        let more = Options { rules: self.rules, proving: self.proving, ..Options::default() };
        let (mut failed, mut blessed) = (0, 0);
        for file in &files {
            match file.check(&more, self.bless) {
                Ok(has_written) => blessed += usize::from(has_written),
                Err(fault) => {
                    failed += 1;
                    print(&format!("FAILED {}\n{}\n\n", file.path().display(), fault.to_string().trim_end()))?;
                }
            }
        }
        let (passed, saved) =
            (files.len() - failed - blessed, if self.bless { format!(", {blessed} blessed") } else { String::new() });
        let noun = if files.len() == 1 { "file" } else { "files" };
        print(&format!("{} {noun}: {passed} passed, {failed} failed{saved}\n", files.len()))?;
        Ok(verdict(failed == 0))
    }
}
