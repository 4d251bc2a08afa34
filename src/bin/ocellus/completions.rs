//! `ocellus completions`.

use std::process::ExitCode;

use clap::CommandFactory;

use crate::files::print;
use crate::{Cli, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "ocellus", &mut script);
        print(&String::from_utf8_lossy(&script)).map(|()| ExitCode::SUCCESS)
    }
}
