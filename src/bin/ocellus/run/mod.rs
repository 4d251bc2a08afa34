//! `ocellus run`.

mod in_memory;
mod linked;

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitCode;

use crate::Outcome;
use crate::compile::Job;
use crate::files::Input;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Job,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

impl Arguments {
    /// Ends as the program does; a signal gives 128 plus its number, as in a shell.
    pub fn run(self) -> Outcome<ExitCode> {
        let (input, compiler) = (Input::read(&self.job.input)?, self.job.compiler()?);
        let module = input.parse(&compiler)?;
        let output = compiler.compile(&module)?;
        self.job.report(output.statistics)?;
        let status = match in_memory::Program::load(&output.bytes, module.target()) {
            Some(program) => program.run(self.job.input.as_os_str(), &self.arguments)?,
            None => linked::run(&output.bytes, module.target(), &self.arguments)?,
        };
        Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
    }
}
