//! Faults in a program's files, and notes on them.

use annotate_snippets::Level;
use indexmap::IndexSet;

use super::Program;
use super::diagnostic::Diagnostic;
use super::rule::Rule;

pub struct Finding {
    pub file: usize,
    pub diagnostic: Diagnostic,
    pub is_error: bool,
}

impl Finding {
    pub fn error(file: usize, diagnostic: Diagnostic) -> Finding {
        Finding { file, diagnostic, is_error: true }
    }

    pub fn at(rule: &Rule, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding::error(rule.file, Diagnostic::new(rule.span.clone(), message).with_help(help))
    }

    pub fn into_note(self) -> Finding {
        Finding { is_error: false, ..self }
    }
}

impl Program {
    /// In the order of the files, with a blank line between two. A family's rows may all give the same one.
    pub fn render(&self, findings: &[Finding]) -> String {
        let mut findings: Vec<_> = findings.iter().collect();
        findings.sort_by_key(|finding| (finding.file, finding.diagnostic.start()));
        let render = |finding: &Finding| {
            let (file, level) = (&self.files[finding.file], if finding.is_error { Level::ERROR } else { Level::NOTE });
            finding.diagnostic.render_as(level, &file.path, &file.text)
        };
        Vec::from_iter(findings.into_iter().map(render).collect::<IndexSet<_>>()).join("\n\n")
    }

    /// `path:line`.
    pub fn place_of(&self, rule: &Rule) -> String {
        let file = &self.files[rule.file];
        format!("{}:{}", file.path, file.text[..rule.span.start].matches('\n').count() + 1)
    }
}
