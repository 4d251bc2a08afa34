//! What goes to standard error: in colour on a terminal, unless `NO_COLOR` is set.

use std::io::Write;

use clap::builder::styling::AnsiColor;
use ocellus::ErrorKind;

const LEVELS: [(&str, AnsiColor); 3] =
    [("error:", AnsiColor::Red), ("warning:", AnsiColor::Yellow), ("note:", AnsiColor::Cyan)];

pub type Outcome<T> = Result<T, Failure>;

/// The whole message.
pub struct Failure(pub String);

/// Wrong usage ends the process.
impl From<ocellus::Error> for Failure {
    fn from(error: ocellus::Error) -> Failure {
        if error.kind() == ErrorKind::Options {
            crate::usage_error(error.message());
        }
        Failure(error.to_string())
    }
}

/// Writes whole lines. If nobody reads them, the exit code still tells how things went.
pub fn report(text: &str) {
    if text.is_empty() {
        return;
    }
    let mut out = std::io::stderr().lock();
    let has_colour = anstream::AutoStream::choice(&out) != anstream::ColorChoice::Never;
    let styled = |line: &str| match LEVELS.iter().find(|level| has_colour && line.starts_with(level.0)) {
        Some((word, colour)) => format!("{0}{word}{0:#}{1}\n", colour.on_default().bold(), &line[word.len()..]),
        None => format!("{line}\n"),
    };
    let _ = out.write_all(String::from_iter(text.lines().map(styled)).as_bytes());
}
