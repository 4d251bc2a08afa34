//! What `--stats` reports.

use std::fmt;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;

use super::Stage;
use crate::rewrite::{RuleId, RuleLog};

#[derive(Default)]
pub struct Statistics {
    /// By stage, summed over the threads.
    pub times: [Duration; Stage::COUNT],
    pub rules: RuleLog,
}

#[derive(Serialize)]
pub struct Report<'a> {
    pub milliseconds: IndexMap<&'static str, f64>,
    /// The rules that fired, most often first.
    pub firings: IndexMap<&'a str, u64>,
}

impl Statistics {
    pub fn add(&mut self, other: &Statistics) {
        self.times.iter_mut().zip(other.times).for_each(|(total, time)| *total += time);
        self.rules.firings.iter_mut().zip(&other.rules.firings).for_each(|(total, count)| *total += count);
    }

    pub fn report(&self) -> Report<'_> {
        let milliseconds =
            Stage::all().map(|stage| (stage.name(), self.times[stage as usize].as_micros() as f64 / 1000.0)).collect();
        let fired = self.rules.firings.iter().enumerate().filter(|entry| *entry.1 > 0);
        let mut firings: IndexMap<_, _> = fired.map(|(rule, &count)| (self.rules.name(RuleId(rule)), count)).collect();
        firings.sort_by(|_, left, _, right| right.cmp(left));
        Report { milliseconds, firings }
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:>10}  stage", "ms")?;
        let total = ("total", self.milliseconds.values().sum());
        for (stage, time) in self.milliseconds.iter().map(|(stage, time)| (*stage, *time)).chain([total]) {
            writeln!(out, "{time:>10.2}  {stage}")?;
        }
        writeln!(out, "\n{:>10}  rule", "firings")?;
        self.firings.iter().try_for_each(|(rule, count)| writeln!(out, "{count:>10}  {rule}"))
    }
}
