//! The one error type of the library.

use std::fmt;
use std::path::Path;

use crate::dsl::diagnostic::Diagnostic;
use crate::dsl::{Finding, Program};

/// Why something failed. `Display` gives the whole report, with the source line where there is one.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
    report: String,
}

/// What is at fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The module is malformed, or uses something that is not supported.
    Input,
    /// A builder was used wrongly.
    Builder,
    /// A rule is malformed, wrong or not proved, or a check of rules has failed.
    Rule,
    /// The options make no sense.
    Options,
    /// A file could not be read or written, or the system refused a thread, a process or memory.
    System,
    /// The code needs a symbol that the resolver does not know.
    Unresolved,
    /// The code cannot run in this process, although it may once it is linked.
    NotLoadable,
    /// A check of the compiler's own work has failed: a bug in Ocellus, or in a loaded rule.
    Internal,
}

/// A place in a file of IR or of rules, or the call that misused a builder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Position {
    /// The file, as it was named.
    pub path: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Error {
    /// An error without a position.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        let message = message.into();
        Error(Box::new(Details { kind, report: format!("error: {message}"), message, position: None }))
    }

    /// What is at fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The first fault in words, without its position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the first fault is.
    pub fn position(&self) -> Option<&Position> {
        self.0.position.as_ref()
    }

    pub(crate) fn in_file(path: &Path, fault: impl fmt::Display) -> Error {
        Error::new(ErrorKind::System, format!("{}: {fault}", path.display()))
    }

    pub(crate) fn in_text(kind: ErrorKind, fault: &Diagnostic, path: &str, text: &str) -> Error {
        let (line, column) = fault.line_and_column(text);
        let position = Some(Position { path: path.to_owned(), line, column });
        Error(Box::new(Details {
            kind,
            message: fault.message().to_owned(),
            position,
            report: fault.render(path, text),
        }))
    }

    /// Fails with all the findings, if any of them is an error.
    pub(crate) fn unless_sound(program: &Program, findings: &[Finding]) -> Result<(), Error> {
        let errors = findings.iter().filter(|finding| finding.is_error);
        let Some(first) = errors.min_by_key(|it| (it.file, it.diagnostic.start())) else { return Ok(()) };
        let file = &program.files[first.file];
        let mut error = Error::in_text(ErrorKind::Rule, &first.diagnostic, &file.path, &file.text);
        error.0.report = program.render(findings);
        Err(error)
    }

    /// A misuse of a builder, at the call from outside the library.
    #[cold]
    #[track_caller]
    pub(crate) fn misuse(message: impl Into<String>) -> Error {
        Error::misuse_at(std::panic::Location::caller(), message.into())
    }

    pub(crate) fn misuse_at(call: &std::panic::Location, message: String) -> Error {
        let position =
            Position { path: call.file().into(), line: call.line() as usize, column: call.column() as usize };
        let report = format!("error: {call}: {message}");
        Error(Box::new(Details { kind: ErrorKind::Builder, message, position: Some(position), report }))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.report)
    }
}

impl std::error::Error for Error {}
