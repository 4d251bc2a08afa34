//! `ocellus rules`.

mod bisect;
mod check;
mod format;
mod impact;
mod list;
mod prove;
mod why;

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::dsl::Program;
use ocellus::dsl::rule::Rule;
use wildmatch::WildMatch;

use crate::{Outcome, usage_error};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the faults in rules that need no solver, and test the rules on values
    Check(check::Arguments),
    /// Prove rules with an SMT solver, at every width
    Prove(prove::Arguments),
    /// List rules with their documentation
    List(list::Arguments),
    /// Lay out files of rules
    Fmt(format::Arguments),
    /// Say where a rule fired, and what stopped it elsewhere
    Why(why::Arguments),
    /// Measure what rules save, by compiling with and without them
    Impact(impact::Arguments),
    /// Find the one firing of a rule that makes a command fail
    Bisect(bisect::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome<ExitCode> {
        match self {
            Command::Check(arguments) => arguments.run(),
            Command::Prove(arguments) => arguments.run(),
            Command::List(arguments) => arguments.run(),
            Command::Fmt(arguments) => arguments.run(),
            Command::Why(arguments) => arguments.run(),
            Command::Impact(arguments) => arguments.run(),
            Command::Bisect(arguments) => arguments.run(),
        }
    }
}

/// The rules that a command is about.
#[derive(clap::Args)]
struct Selection {
    /// Files of rules, or folders of them [default: the built-in rules]
    #[arg(value_name = "FILE_OR_DIR")]
    paths: Vec<PathBuf>,
    /// Only the rules that match a name, or a pattern with * and ?
    #[arg(long, value_name = "NAME_OR_GLOB")]
    only: Vec<String>,
}

impl Selection {
    fn includes(&self, rule: &Rule) -> bool {
        let is_named = self.only.is_empty() || self.only.iter().any(|glob| WildMatch::new(glob).matches(&rule.name));
        is_named && (self.paths.is_empty() || rule.is_loaded())
    }

    fn rules<'a>(&self, program: &'a Program) -> Vec<&'a Rule> {
        let rules: Vec<_> = program.rules.iter().filter(|rule| self.includes(rule)).collect();
        if rules.is_empty() && !self.only.is_empty() {
            usage_error("--only: no rule has such a name");
        }
        rules
    }
}
