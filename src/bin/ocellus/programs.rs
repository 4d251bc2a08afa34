//! Starts other programs, and says which package has one that is missing.

use std::io;
use std::process::{Command, ExitStatus};

use crate::files::fault_in;
use crate::{Failure, Outcome};

/// `package` is the one that has the command on Debian and Ubuntu.
pub fn status(command: &mut Command, package: &str) -> Outcome<ExitStatus> {
    command.status().map_err(cannot_start(command, package))
}

pub fn cannot_start(command: &Command, package: &str) -> impl Fn(io::Error) -> Failure {
    move |fault| match fault.kind() {
        io::ErrorKind::NotFound => fault_in(command.get_program())(format!("not found; install the package {package}")),
        _ => fault_in(command.get_program())(fault),
    }
}
