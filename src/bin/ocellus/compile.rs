//! `ocellus compile`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::{Compiler, Format, Options, Statistics};

use crate::Outcome;
use crate::files::{Input, fault_in, json, write};
use crate::messages::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to write, or - for standard output
    #[arg(short = 'o', value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    job: Job,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        write(&self.output, &self.job.emit(self.format)?).map_err(fault_in(&self.output))?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(clap::Args)]
pub struct Job {
    /// The file to read, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    #[command(flatten)]
    options: Options,
    /// Print the time of each stage and how often each rule fired, on standard error
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    stats: Option<Notation>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Notation {
    Text,
    Json,
}

impl Job {
    pub fn compiler(&self) -> Outcome<Compiler> {
        compiler(Options { statistics: self.stats.is_some(), ..self.options.clone() })
    }

    pub fn emit(&self, format: Format) -> Outcome<Vec<u8>> {
        let (input, compiler) = (Input::read(&self.input)?, self.compiler()?);
        let output = compiler.emit(&input.parse(&compiler)?, format)?;
        self.report(output.statistics)?;
        Ok(output.bytes)
    }

    pub fn report(&self, statistics: Option<Statistics>) -> Outcome<()> {
        match self.stats.zip(statistics) {
            Some((Notation::Text, statistics)) => report(&statistics.to_string()),
            Some((Notation::Json, statistics)) => report(&json(&statistics)?),
            None => {}
        }
        Ok(())
    }
}

/// Tells the user of the rules that are not wholly proved.
pub fn compiler(options: Options) -> Outcome<Compiler> {
    let compiler = Compiler::new(options)?;
    report(compiler.notes());
    Ok(compiler)
}
