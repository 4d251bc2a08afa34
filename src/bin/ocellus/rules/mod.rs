//! `ocellus rules`.

mod bisect;
mod format;
mod impact;
mod list;
mod prove;
mod why;

use std::process::ExitCode;

use ocellus::workbench::{Report, Selection};

use crate::files::print;
use crate::messages::report;
use crate::{Outcome, examples, verdict};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the faults in rules that need no solver, and test the rules on values
    #[command(after_help = examples!("ocellus rules check mine.rules"))]
    Check(Selection),
    /// Prove rules with an SMT solver, at every width
    #[command(after_help = examples!("ocellus rules prove mine.rules", "ocellus rules prove --only 'bits.*' --times"))]
    Prove(prove::Arguments),
    /// List rules with their documentation
    #[command(after_help = examples!("ocellus rules list --only 'division.*' --source", "ocellus rules list --ops"))]
    List(list::Arguments),
    /// Lay out files of rules
    #[command(after_help = examples!("ocellus rules fmt mine.rules", "ocellus rules fmt --check rules/"))]
    Fmt(format::Arguments),
    /// Say where a rule fired, and what stopped it elsewhere
    #[command(after_help = examples!(
        "ocellus rules why bits.absorb_or program.ll",
        "ocellus rules why merge program.ll --rules mine.rules"
    ))]
    Why(why::Arguments),
    /// Measure what rules save, by compiling with and without them
    #[command(after_help = examples!(
        "ocellus rules impact mine.rules *.ll",
        "ocellus rules impact 'cells.*' client.ll"
    ))]
    Impact(impact::Arguments),
    /// Find the one firing of a rule that makes a command fail
    #[command(after_help = examples!("ocellus rules bisect lib.ll -o lib.o -- sh -c 'cc main.c lib.o && ./a.out'"))]
    Bisect(bisect::Arguments),
}

impl Command {
    pub fn run(self) -> Outcome<ExitCode> {
        match self {
            Command::Check(selection) => conclude(selection.check()?),
            Command::Prove(arguments) => arguments.run(),
            Command::List(arguments) => arguments.run(),
            Command::Fmt(arguments) => arguments.run(),
            Command::Why(arguments) => arguments.run(),
            Command::Impact(arguments) => arguments.run(),
            Command::Bisect(arguments) => arguments.run(),
        }
    }
}

fn conclude(Report { has_passed, findings, summary, .. }: Report) -> Outcome<ExitCode> {
    if !findings.is_empty() {
        report(&(findings + "\n\n"));
    }
    print(&summary).map(|()| verdict(has_passed))
}
