//! `ocellus cells`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ocellus::{CellReport, Level, Options, Source};

use crate::compile::load_rules;
use crate::files::{fault_in, read_ir, write};
use crate::{Outcome, failure, usage_error};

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
        if self.options.stop_after.is_some() || self.options.emit.is_some() || self.options.level == Level::None {
            usage_error("`cells` measures optimised code, so it takes none of --emit, --stop-after and -O0");
        }
        let (rules, mut report) = (load_rules(&self.options)?, CellReport::default());
        for input in &self.inputs {
            let source = Source { path: &input.to_string_lossy(), text: &read_ir(input)? };
            report.add(source, &self.options, &rules).map_err(failure)?;
        }
        let json = || serde_json::to_string_pretty(&report).map(|text| text + "\n").map_err(fault_in("--json"));
        let text = if self.json { json()? } else { report.to_string() };
        write(Path::new("-"), text.as_bytes()).map_err(fault_in("-"))?;
        Ok(ExitCode::SUCCESS)
    }
}
