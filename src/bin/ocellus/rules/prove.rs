//! `ocellus rules prove`.

use std::process::ExitCode;
use std::time::Instant;

use indicatif::{ProgressBar, ProgressStyle};
use ocellus::load;
use ocellus::prove::{Settings, Verdict};
use ocellus::workbench::counted;
use rayon::prelude::*;

use super::Selection;
use crate::files::print;
use crate::{Outcome, failure};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    settings: Settings,
    /// Print how long each rule took
    #[arg(long)]
    times: bool,
}

impl Arguments {
    pub fn run(self) -> Outcome<ExitCode> {
        let program = load::program(&self.selection.paths).map_err(failure)?;
        let prover = load::prover(&self.settings).map_err(failure)?;
        if !prover.has_solver() {
            return Err("error: no solver is installed; install the package z3, or name another with --solver".into());
        }
        let rules = self.selection.rules(&program);
        let style = ProgressStyle::with_template("proving {bar:40} {pos}/{len} {wide_msg}").expect("a fixed template");
        let bar = ProgressBar::new(rules.len() as u64).with_style(style);
        let prove = |rule| {
            let start = Instant::now();
            let verdict = prover.rule(&program, rule);
            bar.inc(1);
            (rule, verdict, start.elapsed())
        };
        let started = rules.par_iter().with_max_len(1).copied().inspect(|rule| bar.set_message(rule.name.clone()));
        let verdicts: Vec<_> = started.map(prove).collect();
        bar.finish_and_clear();

        let (mut report, mut faults) = (String::new(), Vec::new());
        for (rule, verdict, time) in &verdicts {
            faults.extend(verdict.fault(rule));
            report.extend(verdict.caveat(rule).map(|caveat| caveat + "\n"));
            report.extend(self.times.then(|| format!("{:8.3} s  {}\n", time.as_secs_f64(), rule.name)));
        }
        let mut errors = Vec::from_iter((!faults.is_empty()).then(|| program.render(&faults)));
        let is_all = self.selection.paths.is_empty() && self.selection.only.is_empty();
        let ops: Vec<_> = program.ops.values().filter(|_| is_all).collect();
        errors.par_extend(ops.into_par_iter().filter_map(|op| match prover.attributes(op)? {
            Verdict::Refuted { counterexample, .. } => {
                Some(format!("error: `{}` is declared wrongly\n{counterexample}", op.name))
            }
            Verdict::NotProved(reason) => {
                Some(format!("error: the attributes of `{}` are not proved: {reason}", op.name))
            }
            _ => None,
        }));
        errors.iter().for_each(|error| eprintln!("{error}\n"));

        let kinds = verdicts.iter().map(|(_, verdict, _)| match verdict {
            Verdict::Proved => "proved",
            Verdict::Excepted(_) | Verdict::Tested(_) => "marked as exceptions",
            Verdict::Refuted { .. } => "refuted by a counterexample",
            Verdict::NeverApplies => "with a guard that can never hold",
            Verdict::NotProved(_) => "not proved",
        });
        let mut counts = indexmap::IndexMap::from([("proved", 0)]);
        kinds.for_each(|kind| *counts.entry(kind).or_default() += 1);
        let counts: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        print(&format!("{report}{}: {}\n", counted(rules.len(), "rule"), counts.join(", ")))?;
        Ok(if errors.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
