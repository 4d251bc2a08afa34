//! `ocellus rules why`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::Options;
use ocellus::workbench::explain;

use crate::Outcome;
use crate::compile::compiler;
use crate::files::{Input, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a rule, or a pattern with * and ?
    #[arg(value_name = "RULE")]
    rule: String,
    /// The file to compile, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Show every place, and not only the first few of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let (compiler, input) = (compiler(self.options)?, Input::read(&self.input)?);
        let shown = if self.all { usize::MAX } else { 3 };
        print(&explain(&compiler, &input.parse(&compiler)?, &self.rule, shown)?).map(|()| ExitCode::SUCCESS)
    }
}
