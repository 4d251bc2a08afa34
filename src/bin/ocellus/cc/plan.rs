//! Asks clang's driver what it would run. It alone reads the command line, so options mean what they do there.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Outcome;
use crate::programs::cannot_start;

pub struct Plan {
    pub steps: Vec<Step>,
    /// What the driver said besides: its version, and its warnings and errors.
    pub lines: Vec<String>,
    pub is_valid: bool,
}

/// A program and its arguments.
pub struct Step(pub Vec<OsString>);

impl Plan {
    /// The files between the steps go in `folder`.
    pub fn of(mut clang: Command, folder: &Path) -> Outcome<Plan> {
        let output =
            clang.env("TMPDIR", folder).stdin(Stdio::null()).output().map_err(cannot_start(&clang, "clang"))?;
        let mut plan = Plan { steps: Vec::new(), lines: Vec::new(), is_valid: output.status.success() };
        let mut pending = Vec::new();
        for line in output.stderr.split_inclusive(|&byte| byte == b'\n') {
            if pending.is_empty() && !line.starts_with(b" \"") {
                plan.lines.push(String::from_utf8_lossy(line).into_owned());
                continue;
            }
            // An argument may hold a newline, and then its step goes on in the next line.
            pending.extend(line);
            if let Some(words) = shlex::bytes::split(&pending) {
                plan.steps.push(Step(words.into_iter().map(OsString::from_vec).collect()));
                pending.clear();
            }
        }
        plan.is_valid &= !plan.lines.iter().any(|line| line.contains(" error: "));
        Ok(plan)
    }
}

impl Step {
    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|word| word == option)
    }

    /// The last word that starts like this.
    pub fn starting(&self, prefix: &str) -> Option<&OsStr> {
        self.0.iter().rfind(|word| word.as_bytes().starts_with(prefix.as_bytes())).map(OsString::as_os_str)
    }

    pub fn value_of(&self, option: &str) -> Option<&OsStr> {
        self.0.windows(2).rfind(|pair| pair[0] == option).map(|pair| &*pair[1])
    }

    pub fn is_front_end(&self) -> bool {
        self.0.get(1).is_some_and(|word| word == "-cc1")
    }

    /// Whether LLVM would make machine code here.
    pub fn makes_code(&self) -> bool {
        self.is_front_end() && (self.has("-emit-obj") || self.has("-S") && !self.has("-emit-llvm"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    /// The same step, stopped where it has the IR.
    pub fn until_ir(&self, path: &Path) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(self.0[1..].iter().filter(|&word| word != "-emit-obj" && word != "-S"));
        command.args(["-emit-llvm", "-o"]).arg(path);
        command
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let quoter = shlex::bytes::Quoter::new().allow_nul(true);
        let line = quoter.join(self.0.iter().map(|word| word.as_bytes())).map_err(|_| std::fmt::Error)?;
        write!(out, " {}", String::from_utf8_lossy(&line))
    }
}
