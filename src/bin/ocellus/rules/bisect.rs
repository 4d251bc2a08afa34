//! `ocellus rules bisect`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use ocellus::workbench::bisect;
use ocellus::{Error, ErrorKind, Format, Options};

use crate::Outcome;
use crate::compile::compiler;
use crate::files::{Input, print, write};
use crate::messages::report;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to compile
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where the command finds each output. The first bad one is left there
    #[arg(short = 'o', value_name = "OUT")]
    output: PathBuf,
    /// Only these rules may be at fault [default: the loaded ones, then all that -O0 does without]
    #[arg(long, value_name = "NAME_OR_GLOB")]
    suspect: Vec<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    options: Options,
    /// A program with its arguments, which exits with 0 if the output is good
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let (compiler, input) = (compiler(self.options)?, Input::read(&self.input)?);
        let fault_in = |path: &Path, fault| Error::new(ErrorKind::System, format!("{}: {fault}", path.display()));
        let judge = |bytes: &[u8], firings: Option<usize>| {
            write(&self.output, bytes).map_err(|fault| fault_in(&self.output, fault))?;
            let mut command = Command::new(&self.command[0]);
            command.args(&self.command[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let is_good = command.status().map_err(|fault| fault_in(self.command[0].as_ref(), fault))?.success();
            let firings = firings.map_or("all".into(), |count| count.to_string());
            report(&format!("with {firings} of the firings: {}", if is_good { "good" } else { "bad" }));
            Ok(is_good)
        };
        let found = bisect(&compiler, &input.parse(&compiler)?, &self.format, &self.suspect, judge)?;
        print(&found).map(|()| ExitCode::SUCCESS)
    }
}
