//! `ocellus run`.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::{fs, io};

use ocellus::Output;

use crate::compile::Job;
use crate::files::fault_in;
use crate::{Outcome, usage_error};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    job: Job,
    /// The program's arguments
    #[arg(last = true, value_name = "ARGS")]
    arguments: Vec<OsString>,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        if self.job.options.stop_after.is_some() || self.job.options.emit.is_some() {
            usage_error("`run` needs an object, so it takes neither --emit nor --stop-after");
        }
        link_and_run(&self.job.compile()?, &self.arguments)
    }
}

/// Ends as the program does; a signal gives 128 plus its number, as in a shell.
fn link_and_run(object: &Output, arguments: &[OsString]) -> Outcome<ExitCode> {
    let folder = tempfile::tempdir().map_err(fault_in(&std::env::temp_dir()))?;
    let (object_path, program) = (folder.path().join("program.o"), folder.path().join("program"));
    fs::write(&object_path, &object.bytes).map_err(fault_in(&object_path))?;
    let (is_native, arch) = (Some(object.arch) == ocellus::host(), object.arch.name());
    let mut linker = Command::new(if is_native { "cc".to_owned() } else { format!("{arch}-linux-gnu-gcc") });
    let package = if is_native { "gcc".to_owned() } else { format!("gcc-{}-linux-gnu", arch.replace('_', "-")) };
    let linked = status(linker.arg(&object_path).arg("-o").arg(&program).arg("-lm"), &package)?;
    if !linked.success() {
        return Err("error: the program does not link".into());
    }
    let mut emulator = Command::new(format!("qemu-{arch}"));
    emulator.arg("-L").arg(format!("/usr/{arch}-linux-gnu")).arg(&program);
    let status = status(if is_native { Command::new(&program) } else { emulator }.args(arguments), "qemu-user")?;
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// `package` is the one that has the command on Debian and Ubuntu.
pub fn status(command: &mut Command, package: &str) -> Outcome<ExitStatus> {
    command.status().map_err(cannot_start(command, package))
}

pub fn cannot_start(command: &Command, package: &str) -> impl Fn(io::Error) -> String {
    move |fault| match fault.kind() {
        io::ErrorKind::NotFound => fault_in(command.get_program())(format!("not found; install the package {package}")),
        _ => fault_in(command.get_program())(fault),
    }
}
