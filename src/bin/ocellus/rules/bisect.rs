//! `ocellus rules bisect`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use ocellus::workbench::bisect::bisect;
use ocellus::{Emit, Error, Options, Source, load};

use crate::compile::load_rules;
use crate::files::{fault_in, print, read_ir, write};
use crate::{Outcome, failure, usage_error};

#[derive(clap::Args)]
#[command(after_help = "Example: ocellus rules bisect lib.ll -o lib.o -- sh -c 'cc main.c lib.o && ./a.out'")]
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
    options: Options,
    /// A program with its arguments, which exits with 0 if the output is good
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        if self.options.emit == Some(Emit::Html) {
            usage_error("`bisect` cannot take --emit html");
        }
        let rules = load_rules(&self.options)?;
        let suspects = load::named(&rules, &self.suspect).map_err(failure)?;
        let source = Source { path: &self.input.to_string_lossy(), text: &read_ir(&self.input)? };
        let mut judge = |bytes: &[u8], firings: Option<usize>| {
            write(&self.output, bytes).map_err(fault_in(&self.output)).map_err(Error::Fault)?;
            let mut command = Command::new(&self.command[0]);
            command.args(&self.command[1..]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let is_good = command.status().map_err(fault_in(&self.command[0])).map_err(Error::Fault)?.success();
            let firings = firings.map_or("all".into(), |count| count.to_string());
            eprintln!("with {firings} of the firings: {}", if is_good { "good" } else { "bad" });
            Ok(is_good)
        };
        print(&bisect(source, &self.options, &rules, &suspects, &mut judge).map_err(failure)?)
            .map(|()| ExitCode::SUCCESS)
    }
}
