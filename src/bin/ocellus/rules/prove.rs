//! `ocellus rules prove`.

use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressStyle};
use ocellus::Proving;
use ocellus::workbench::{Progress, Selection};

use crate::Outcome;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    settings: Proving,
    /// Print how long each rule took
    #[arg(long)]
    times: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let style = ProgressStyle::with_template("proving {bar:40} {pos}/{len} {wide_msg}").expect("a fixed template");
        let bar = ProgressBar::no_length().with_style(style);
        let report = self.selection.prove(&self.settings, self.times, |progress| match progress {
            Progress::Planned(count) => bar.set_length(count as u64),
            Progress::Started(name) => bar.set_message(name.to_owned()),
            Progress::Finished => bar.inc(1),
        });
        bar.finish_and_clear();
        super::conclude(report?)
    }
}
