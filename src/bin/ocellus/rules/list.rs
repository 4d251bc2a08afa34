//! `ocellus rules list`.

use std::process::ExitCode;

use ocellus::dsl::declaration::{Declaration, Port, Role, Traits};
use ocellus::dsl::rule::Rule;
use ocellus::dsl::{Program, format};
use ocellus::load;

use super::Selection;
use crate::files::print;
use crate::{Outcome, failure};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Show the text of each rule, and where it stands
    #[arg(long)]
    source: bool,
    /// List the ops and instructions that rules can use, in place of the rules
    #[arg(long, conflicts_with_all = ["source", "only", "paths"])]
    ops: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let program = load::program(&self.selection.paths).map_err(failure)?;
        let text: String = if self.ops {
            program.ops.values().filter(|op| !op.traits.contains(Traits::VARIADIC)).map(signature).collect()
        } else {
            self.selection.rules(&program).into_iter().map(|rule| self.entry(&program, rule)).collect()
        };
        print(&text).map(|()| ExitCode::SUCCESS)
    }

    fn entry(&self, program: &Program, rule: &Rule) -> String {
        let line = format!("{:<48} {:<9} {}", rule.name, rule.stage.keyword(), rule.doc);
        let mut entry = format!("{}\n", line.trim_end());
        if self.source {
            let text = format(&rule.text).unwrap_or_else(|_| rule.text.clone());
            entry += &format!("    // {}\n", program.place_of(rule));
            entry.extend(text.lines().map(|line| format!("    {line}\n")).chain(["\n".into()]));
        }
        entry
    }
}

fn signature(op: &Declaration) -> String {
    let operand = |port: &Port| {
        let sigil = match port.role {
            Role::Value => "",
            Role::Immediate => "#",
            Role::Place => "&",
        };
        format!("{sigil}{}: {}", port.name, port.types)
    };
    let operands: Vec<_> = op.operands().iter().map(operand).collect();
    let results: Vec<_> = op.results().iter().map(|port| port.types.to_string()).collect();
    format!(
        "{}({}){}{}\n",
        op.name,
        operands.join(", "),
        if results.is_empty() { "" } else { ": " },
        results.join(", ")
    )
}
