//! `ocellus rules list`.

use std::process::ExitCode;

use ocellus::workbench::{Selection, list_ops};

use crate::Outcome;
use crate::files::print;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Show the text of each rule, and where it stands
    #[arg(long)]
    source: bool,
    /// List the ops and instructions that rules can use, in place of the rules
    #[arg(long, conflicts_with_all = ["source", "only", "sources"])]
    ops: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        print(&if self.ops { list_ops() } else { self.selection.list(self.source)? }).map(|()| ExitCode::SUCCESS)
    }
}
