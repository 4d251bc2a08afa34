//! `ocellus cells`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::Options;
use ocellus::workbench::CellReport;

use crate::Outcome;
use crate::compile::compiler;
use crate::files::{Input, print_report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The files to read, or - for standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let (compiler, mut report) = (compiler(self.options)?, CellReport::default());
        for path in &self.inputs {
            report.add(&compiler, &Input::read(path)?.parse(&compiler)?)?;
        }
        print_report(&report, self.json).map(|()| ExitCode::SUCCESS)
    }
}
