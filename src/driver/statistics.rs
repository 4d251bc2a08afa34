//! What `--stats` reports.

use std::fmt;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Stage;
use crate::rewrite::{RuleId, RuleLog};

/// The time of each stage, and how often each rule fired. It displays as two tables, and serialises as two maps,
/// `milliseconds` and `firings`.
pub struct Statistics {
    pub(super) times: [Duration; Stage::COUNT],
    pub(crate) rules: RuleLog,
}

impl Statistics {
    /// Summed over the threads.
    pub fn time(&self, stage: Stage) -> Duration {
        self.times[stage as usize]
    }

    /// The names of the rules that fired, with their counts, most often first.
    pub fn firings(&self) -> Vec<(&str, u64)> {
        let fired = self.rules.firings.iter().enumerate().filter(|entry| *entry.1 > 0);
        let mut firings: Vec<_> = fired.map(|(rule, &count)| (self.rules.name(RuleId(rule)), count)).collect();
        firings.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        firings
    }

    pub(super) fn of(rules: RuleLog) -> Statistics {
        Statistics { times: Default::default(), rules }
    }

    fn milliseconds(&self) -> IndexMap<&'static str, f64> {
        Stage::all().map(|stage| (stage.name(), self.time(stage).as_micros() as f64 / 1000.0)).collect()
    }
}

impl Serialize for Statistics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut report = serializer.serialize_struct("Statistics", 2)?;
        report.serialize_field("milliseconds", &self.milliseconds())?;
        report.serialize_field("firings", &IndexMap::<_, _>::from_iter(self.firings()))?;
        report.end()
    }
}

impl fmt::Debug for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Statistics").field("times", &self.times).field("firings", &self.firings()).finish()
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:>10}  stage", "ms")?;
        let milliseconds = self.milliseconds();
        let total = ("total", milliseconds.values().sum());
        for (stage, time) in milliseconds.into_iter().chain([total]) {
            writeln!(out, "{time:>10.2}  {stage}")?;
        }
        writeln!(out, "\n{:>10}  rule", "firings")?;
        self.firings().iter().try_for_each(|(rule, count)| writeln!(out, "{count:>10}  {rule}"))
    }
}

/// A stopwatch that asks the system for the time only if someone wants statistics.
pub(super) struct Clock(Option<Instant>);

impl Clock {
    pub fn new(is_running: bool) -> Clock {
        Clock(is_running.then(Instant::now))
    }

    /// The time since the last lap.
    pub fn lap(&mut self) -> Duration {
        let Some(last) = &mut self.0 else { return Duration::ZERO };
        let start = std::mem::replace(last, Instant::now());
        *last - start
    }
}
