//! `ocellus rules impact`.

use std::path::PathBuf;
use std::process::ExitCode;

use ocellus::dsl::rule::Origin;
use ocellus::rewrite::RuleId;
use ocellus::workbench::impact::{Comparison, Impact};
use ocellus::{Options, Source, load};

use crate::compile::load_rules;
use crate::files::{fault_in, print, read_ir};
use crate::{Outcome, failure, usage_error};

#[derive(clap::Args)]
#[command(
    after_help = "A rule that --disable-rule names stays on in the compilation without RULES, so that a changed \
    copy is measured against its original."
)]
pub struct Arguments {
    /// A file or a folder of rules, or the name of built-in ones
    #[arg(value_name = "RULES")]
    subject: PathBuf,
    /// The files to compile
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: Options,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        if self.options.stop_after.is_some() || self.options.emit.is_some() {
            usage_error("`impact` measures finished code, so it takes neither --emit nor --stop-after");
        }
        let rules = self.comparison()?;
        let mut impact = Impact::new(&rules);
        for input in &self.inputs {
            let source = Source { path: &input.to_string_lossy(), text: &read_ir(input)? };
            impact.measure(source, &self.options, &rules).map_err(failure)?;
        }
        let json = || serde_json::to_string_pretty(&impact).map_err(fault_in("--json"));
        print(&if self.json { json()? + "\n" } else { impact.to_string() }).map(|()| ExitCode::SUCCESS)
    }

    fn comparison(&self) -> Outcome<Comparison> {
        let mut options = Options { disable_rule: Vec::new(), ..self.options.clone() };
        options.rules.retain(|path| *path != self.subject);
        let mut without = load::rules(&options).map_err(failure)?.0;
        let mut subjects =
            if self.subject.exists() { Vec::new() } else { without.matching(&self.subject.to_string_lossy()) };
        let mut with = without.clone();
        if subjects.is_empty() {
            options.rules.push(self.subject.clone());
            with = load_rules(&options)?;
            let (program, new) = (with.program(), without.enabled.len()..with.enabled.len());
            // In a copy of the built-in folder, only what differs is of interest.
            let differs = |&index: &usize| {
                let rule = &program.rules[index];
                rule.origin == Origin::Loaded || !program.files[rule.file].is_library
            };
            subjects = new.filter(differs).map(RuleId).collect();
        } else {
            subjects.iter().for_each(|rule| without.enabled[rule.0] = false);
        }
        let originals = load::named(&with, &self.options.disable_rule).map_err(failure)?;
        originals.iter().for_each(|rule| with.enabled[rule.0] = false);
        Ok(Comparison { with, without, subjects, originals })
    }
}
