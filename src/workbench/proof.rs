//! Proves many rules side by side, and counts the verdicts.

use std::time::Instant;

use rayon::prelude::*;

use super::{Report, Selection, counted};
use crate::driver::load;
use crate::dsl::rule::Rule;
use crate::prove::Verdict;
use crate::{Error, ErrorKind, Proving};

/// A step of [`Selection::prove`]. It is reported on the thread that takes it.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// This many rules are to be proved.
    Planned(usize),
    /// The proof of the rule with this name starts.
    Started(&'a str),
    /// One rule has its verdict.
    Finished,
}

impl Selection {
    /// Proves the rules with an SMT solver, at every width. With `times`, the summary says how long each took.
    pub fn prove(&self, settings: &Proving, times: bool, progress: impl Fn(Progress) + Sync) -> Result<Report, Error> {
        let (program, prover) = (load::program(&self.sources)?, load::prover(settings)?);
        if !prover.has_solver() {
            let message = "no solver is installed; install the package z3, or name another with --solver";
            return Err(Error::new(ErrorKind::System, message));
        }
        let rules = self.rules(&program)?;
        progress(Progress::Planned(rules.len()));
        let prove = |rule: &Rule| {
            progress(Progress::Started(&rule.name));
            let start = Instant::now();
            let verdict = prover.rule(&program, rule);
            progress(Progress::Finished);
            (verdict, start.elapsed())
        };
        let verdicts: Vec<_> = rules.par_iter().with_max_len(1).map(|&rule| (rule, prove(rule))).collect();

        let (mut report, mut faults) = (String::new(), Vec::new());
        for (rule, (verdict, time)) in &verdicts {
            faults.extend(verdict.fault(rule));
            report.extend(verdict.caveat(rule).map(|caveat| caveat + "\n"));
            report.extend(times.then(|| format!("{:8.3} s  {}\n", time.as_secs_f64(), rule.name)));
        }
        let mut errors = Vec::from_iter((!faults.is_empty()).then(|| program.render(&faults)));
        let is_all = self.sources.is_empty() && self.only.is_empty();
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

        let kinds = verdicts.iter().map(|(_, (verdict, _))| match verdict {
            Verdict::Proved => "proved",
            Verdict::Excepted(_) | Verdict::Tested(_) => "marked as exceptions",
            Verdict::Refuted { .. } => "refuted by a counterexample",
            Verdict::NeverApplies => "with a guard that can never hold",
            Verdict::NotProved(_) => "not proved",
        });
        let mut counts = indexmap::IndexMap::from([("proved", 0)]);
        kinds.for_each(|kind| *counts.entry(kind).or_default() += 1);
        let counts: Vec<_> = counts.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let summary = format!("{report}{}: {}\n", counted(rules.len(), "rule"), counts.join(", "));
        Ok(Report { has_passed: errors.is_empty(), findings: errors.join("\n\n"), summary })
    }
}
