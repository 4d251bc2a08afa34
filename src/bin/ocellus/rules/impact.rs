//! `ocellus rules impact`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::Options;
use ocellus::workbench::Impact;

use crate::Outcome;
use crate::files::{Input, print_report};
use crate::messages::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or a folder of rules, or the name of built-in ones
    ///
    /// A rule that --disable-rule names stays on in the compilation without RULES, so that a changed copy is measured
    /// against its original.
    #[arg(value_name = "RULES")]
    subject: PathBuf,
    /// The files to compile
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let mut impact = Impact::new(&self.subject, self.options)?;
        report(impact.compiler().notes());
        for path in &self.inputs {
            impact.add(&Input::read(path)?.parse(impact.compiler())?)?;
        }
        print_report(&impact, self.json).map(|()| ExitCode::SUCCESS)
    }
}
