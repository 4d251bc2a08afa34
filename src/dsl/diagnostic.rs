//! A fault in a text file, and its rendering with the source line.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A range of bytes in one file.
pub type Span = Range<usize>;

/// What is wrong, and where. Boxed, so that results stay small on the paths that succeed.
#[derive(Debug)]
pub struct Diagnostic(Box<(String, Span)>);

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// Returns a [`Diagnostic`] from the enclosing function.
macro_rules! fail {
    ($span:expr, $($message:tt)*) => {
        return Err($crate::dsl::diagnostic::Diagnostic::new($span.clone(), format!($($message)*)))
    };
}
pub(crate) use fail;

impl Diagnostic {
    #[cold]
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self(Box::new((message.into(), span)))
    }

    /// The same fault, shown at another place.
    pub fn moved_to(self, span: Span, context: &str) -> Self {
        Self::new(span, format!("{context}: {}", self.0.0))
    }

    /// The position and the message on the first line, then the source line. An empty span marks the word it starts.
    pub fn render(&self, path: &str, text: &str) -> String {
        let (message, span) = &*self.0;
        let start = text.floor_char_boundary(span.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find('\n').map_or(text.len(), |length| start + length);
        let word_end = text[start..line_end].find([' ', ',', '(', '\r']).map_or(line_end, |length| start + length);
        let end = if span.is_empty() { word_end } else { text.ceil_char_boundary(span.end).min(line_end) };
        let line = text[..line_start].matches('\n').count() + 1;
        let column = text[line_start..start].chars().count() + 1;
        let snippet = Snippet::source(text[line_start..line_end].trim_end_matches('\r')).line_start(line);
        let mark = AnnotationKind::Primary.span(start - line_start..end - line_start);
        let title = Level::ERROR.primary_title(format!("{path}:{line}:{column}: {message}"));
        Renderer::plain().render(&[title.element(snippet.annotation(mark))])
    }
}
