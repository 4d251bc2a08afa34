//! A fault in a text file, and its rendering with the source line.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A range of bytes in one file.
pub type Span = Range<usize>;

/// What is wrong, where, and what would help. A blank line in the message starts its details. Boxed,
/// so that results stay small on the paths that succeed.
#[derive(Debug)]
pub struct Diagnostic(Box<(String, Span, Option<String>)>);

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Returns a [`Diagnostic`] from the enclosing function.
macro_rules! fail {
    ($span:expr, $message:literal $(, $argument:expr)*; $($help:tt)*) => {
        return Err($crate::dsl::diagnostic::Diagnostic::new($span.clone(), format!($message $(, $argument)*))
            .with_help(format!($($help)*)))
    };
    ($span:expr, $($message:tt)*) => {
        return Err($crate::dsl::diagnostic::Diagnostic::new($span.clone(), format!($($message)*)))
    };
}
pub(crate) use fail;

impl Diagnostic {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), span, None)))
    }

    /// Adds what the author could do about it.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.2 = Some(help.into());
        self
    }

    /// For a name that is unknown. The help is the known name that is most like it, or else `otherwise`.
    pub fn suggesting<'a>(self, name: &str, known: impl Iterator<Item = &'a str>, otherwise: &str) -> Self {
        let distances = known.map(|known| (strsim::osa_distance(name, known), known));
        match distances.min().filter(|&(distance, _)| distance <= (name.len() + 1) / 3) {
            Some((_, known)) => self.with_help(format!("did you mean `{known}`?")),
            None => self.with_help(otherwise),
        }
    }

    pub fn start(&self) -> usize {
        self.0.1.start
    }

    /// Without its details.
    pub fn message(&self) -> &str {
        self.0.0.split("\n\n").next().unwrap_or_default()
    }

    /// Both count from 1.
    pub fn line_and_column(&self, text: &str) -> (usize, usize) {
        let before = &text[..text.floor_char_boundary(self.start())];
        let line = before.matches(['\n', '\r']).count() - before.matches("\r\n").count() + 1;
        (line, before.chars().rev().take_while(|it| !matches!(it, '\n' | '\r')).count() + 1)
    }

    /// The same fault, shown at another place.
    pub fn moved_to(self, span: Span, context: &str) -> Self {
        Self(Box::new((format!("{context}: {}", self.0.0), span, self.0.2)))
    }

    /// The position and the message on the first line, then the source line. An empty span marks the word it starts.
    pub fn render(&self, path: &str, text: &str) -> String {
        self.render_as(Level::ERROR, path, text)
    }

    pub fn render_as(&self, level: Level, path: &str, text: &str) -> String {
        let (message, span, help) = &*self.0;
        let (message, details) = message.split_once("\n\n").unwrap_or((message, ""));
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind(['\n', '\r']).map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\n', '\r']).map_or(text.len(), |length| start + length);
        let word_end = text[start..line_end].find([' ', ',', '(']).map_or(line_end, |length| start + length);
        let end = if span.is_empty() { word_end } else { text.ceil_char_boundary(span.end).min(line_end) };
        let (line, column) = self.line_and_column(text);
        let snippet = Snippet::source(&text[line_start..line_end]).line_start(line);
        let mark = AnnotationKind::Primary.span(start - line_start..end - line_start);
        let title = level.primary_title(format!("{path}:{line}:{column}: {message}"));
        let details = Some(details).filter(|it| !it.is_empty()).map(|it| Level::NOTE.no_name().message(it));
        let help = help.as_ref().map(|help| Level::HELP.message(help));
        Renderer::plain().render(&[title.element(snippet.annotation(mark)).elements(details).elements(help)])
    }
}
