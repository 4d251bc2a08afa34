//! `ocellus rules check`.

use std::process::ExitCode;

use ocellus::load;
use ocellus::prove::Verdict;
use ocellus::workbench::check::{Checked, check};
use ocellus::workbench::counted;

use super::Selection;
use crate::files::print;
use crate::{Outcome, failure};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let files = load::files(&self.selection.paths).map_err(failure)?;
        let Checked { program, findings, verdicts } = check(files, |rule| self.selection.includes(rule));
        if !findings.is_empty() {
            eprintln!("{}\n", program.render(&findings));
        }
        let errors = findings.iter().filter(|finding| finding.is_error).count();
        if errors > 0 {
            return Err(format!("{} found", counted(errors, "error")));
        }
        let mut report = String::new();
        for (rule, verdict) in verdicts.iter().filter(|_| !self.selection.paths.is_empty()) {
            if let Verdict::Tested(tested) = verdict {
                report += &format!("{}: {tested}\n", program.rules[rule.0].name);
            }
        }
        print(&format!("{report}{} checked\n", counted(self.selection.rules(&program).len(), "rule")))?;
        Ok(ExitCode::SUCCESS)
    }
}
