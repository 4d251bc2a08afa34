//! `ocellus compile`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::rewrite::RuleLog;
use ocellus::{Emit, Options, Output, Source};

use crate::files::{fault_in, read_ir, write};
use crate::{Outcome, failure, usage_error};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Job,
    /// The file to write, or - for standard output
    #[arg(short = 'o', value_name = "OUT")]
    output: PathBuf,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let options = &self.job.options;
        if options.stop_after.is_some() && options.emit.is_some_and(|emit| emit != Emit::Ir) {
            usage_error("--stop-after writes IR, so it goes only with --emit ir");
        }
        write(&self.output, &self.job.compile()?.bytes).map_err(fault_in(&self.output))?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Job {
    /// The file to read, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    pub options: Options,
    /// Print the time of each stage and how often each rule fired, on standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    stats: Option<Format>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Job {
    pub fn compile(&self) -> Outcome<Output> {
        let source = Source { path: &self.input.to_string_lossy(), text: &read_ir(&self.input)? };
        let output =
            ocellus::compile_with(source, &self.options, &load_rules(&self.options)?, None).map_err(failure)?;
        match self.stats {
            Some(Format::Text) => eprint!("{}", output.statistics.report()),
            Some(Format::Json) => {
                eprintln!("{}", serde_json::to_string_pretty(&output.statistics.report()).map_err(fault_in("--stats"))?)
            }
            None => {}
        }
        Ok(output)
    }
}

pub fn load_rules(options: &Options) -> Outcome<RuleLog> {
    let (rules, notes) = ocellus::load::rules(options).map_err(failure)?;
    eprint!("{notes}");
    Ok(rules)
}
