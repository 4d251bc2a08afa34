//! `ocellus rules why`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::dsl::rule::Origin;
use ocellus::workbench::why::explain;
use ocellus::{Options, Source, load};

use crate::compile::load_rules;
use crate::files::{print, read_ir};
use crate::{Outcome, failure};

#[derive(clap::Args)]
pub struct Arguments {
    /// The name of a rule, or a pattern with * and ?
    #[arg(value_name = "RULE")]
    rule: String,
    /// The file to compile, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Show every place, and not only the first few of each kind
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let rules = load_rules(&self.options)?;
        let (mut named, program) = (load::named(&rules, &[self.rule]).map_err(failure)?, rules.program());
        named.retain(|rule| program.rules[rule.0].origin != Origin::Replaced);
        let source = Source { path: &self.input.to_string_lossy(), text: &read_ir(&self.input)? };
        for (index, rule) in named.into_iter().enumerate() {
            let mut explanation = explain(source, &self.options, &rules, rule).map_err(failure)?;
            if self.all {
                explanation.shown = usize::MAX;
            }
            print(&format!("{}{explanation}", if index == 0 { "" } else { "\n" }))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
