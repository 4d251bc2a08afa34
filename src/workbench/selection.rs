//! The rules that a tool is asked about, and what it answers.

use wildmatch::WildMatch;

use crate::dsl::Program;
use crate::dsl::rule::Rule;
use crate::{Error, ErrorKind, Rules};

/// Some rules to check, prove or list. The default is all the built-in ones.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(about = None, long_about = None))]
pub struct Selection {
    /// Files of rules, or folders of them [default: the built-in rules]
    #[cfg_attr(feature = "cli", arg(value_name = "FILE_OR_DIR"))]
    pub sources: Vec<Rules>,
    /// Only the rules that match a name, or a pattern with * and ?
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME_OR_GLOB"))]
    pub only: Vec<String>,
}

/// What a check or a proof has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// Whether none of the findings is an error.
    pub has_passed: bool,
    /// The errors and notes, each with its source line. Empty if there are none.
    pub findings: String,
    /// What holds of the rules, ending in a line of counts. Empty after a failed check.
    pub summary: String,
}

impl Selection {
    pub(super) fn includes(&self, rule: &Rule) -> bool {
        let is_named = self.only.is_empty() || self.only.iter().any(|glob| WildMatch::new(glob).matches(&rule.name));
        is_named && (self.sources.is_empty() || rule.is_loaded())
    }

    pub(super) fn rules<'a>(&self, program: &'a Program) -> Result<Vec<&'a Rule>, Error> {
        let rules: Vec<_> = program.rules.iter().filter(|rule| self.includes(rule)).collect();
        if rules.is_empty() && !self.only.is_empty() {
            return Err(Error::new(ErrorKind::Options, "--only: no rule has such a name"));
        }
        Ok(rules)
    }
}
