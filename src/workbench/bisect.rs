//! Finds the one firing of a rule that turns a good compilation into a bad one.
//!
//! Firings of the suspects are numbered in the order of one thread, and all after the nth are suppressed. What came
//! before does not depend on n, so a binary search finds a firing that is bad with those before it.

use std::fmt::Write;
use std::sync::{Arc, Mutex};

use super::{counted, diff};
use crate::driver::{Observer, Snapshot, load};
use crate::dsl::Program;
use crate::dsl::rule::{Origin, Rule};
use crate::dsl::stage::Stage as RuleStage;
use crate::emit::listing;
use crate::rewrite::RuleId;
use crate::rewrite::trace::{Event, Firing, Trace};
use crate::{Compiler, Emit, Error, ErrorKind, Format, Module, Stage};

struct Search<'a> {
    compiler: &'a Compiler,
    module: &'a Module<'a>,
    program: Arc<Program>,
    suspects: Vec<bool>,
}

/// The last firing that was recorded, with its function.
#[derive(Default)]
struct Last(Mutex<Option<(String, Firing)>>);

impl Observer for Last {
    fn after(&self, _: Stage, snapshot: Snapshot) {
        for event in snapshot.rules.take_events() {
            if let Event::Fired(firing) = event {
                *self.0.lock().expect("one thread records") = Some((snapshot.name(), firing));
            }
        }
    }
}

/// Finds the one firing of a rule that turns a good output into a bad one, and reports it.
///
/// `suspects` are names of rules, or patterns. Without any, they are first the loaded rules and then all that code can
/// be made without. `judge` says whether an output is good, and is told how many firings were allowed, if not all.
pub fn bisect(
    compiler: &Compiler,
    module: &Module,
    format: &Format,
    suspects: &[String],
    mut judge: impl FnMut(&[u8], Option<usize>) -> Result<bool, Error>,
) -> Result<String, Error> {
    if format.emit == Some(Emit::Html) {
        return Err(Error::new(ErrorKind::Options, "`bisect` cannot take --emit html"));
    }
    let fault = |message: &str| Err(Error::new(ErrorKind::Rule, message));
    let (program, suspects) = (compiler.rules().program(), &*load::named(compiler.rules(), suspects)?);
    let group = |is_member: &dyn Fn(usize, &Rule) -> bool| {
        Vec::from_iter(program.rules.iter().enumerate().map(|it| is_member(it.0, it.1)))
    };
    let groups = match suspects {
        [] => vec![group(&|_, rule| is_users_own(rule)), group(&|_, rule| is_users_own(rule) || is_dispensable(rule))],
        _ => vec![group(&|index, _| suspects.contains(&RuleId(index)))],
    };
    if judge(&compiler.emit(module, format.clone())?.bytes, None)? {
        return fault("the command succeeds with all rules on, so there is nothing to find");
    }
    for suspects in groups.into_iter().filter(|group| group.contains(&true)) {
        let search = Search { compiler, module, program: program.clone(), suspects };
        if !judge(&search.compile(0, format)?.0, Some(0))? {
            continue;
        }
        let total = search.compile(usize::MAX, format)?.1;
        let (mut good, mut bad) = (0, total);
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *if judge(&search.compile(middle, format)?.0, Some(middle))? { &mut good } else { &mut bad } = middle;
        }
        if total == 0 || judge(&search.compile(bad, format)?.0, Some(bad))? {
            return fault("the command gives different answers for the same output");
        }
        return search.report(bad, total, format.stop_after);
    }
    fault("the command fails even if no suspect fires; try --verify, or name selection rules with --suspect")
}

fn is_users_own(rule: &Rule) -> bool {
    rule.origin == Origin::Loaded
}

/// A `prepare` rule that takes every instruction of its op is how that op goes away.
fn is_dispensable(rule: &Rule) -> bool {
    let takes_all =
        rule.guard.is_none() && rule.conditions.is_empty() && rule.nodes()[1..].iter().all(|it| it.operands.is_empty());
    rule.stage.is_optional() && !(rule.stage == RuleStage::Prepare && takes_all)
}

impl Search<'_> {
    /// The output with this many firings at most, how many there were, and the last that was allowed.
    fn compile(&self, limit: usize, format: &Format) -> Result<(Vec<u8>, usize, Last), Error> {
        let trace = Trace { followed: self.suspects.clone(), limit: Some(limit), ..Trace::default() };
        let traced = self.compiler.with_rules(self.compiler.rules().traced(&self.program, trace));
        let last = Last::default();
        let output = traced.emit_observed(self.module, format, Some(&last))?;
        let count = traced.rules().trace().map_or(0, |trace| trace.record().firings);
        Ok((output.bytes, count, last))
    }

    fn report(&self, number: usize, total: usize, stop_after: Option<Stage>) -> Result<String, Error> {
        let text = &stop_after.map_or(Emit::Asm.into(), Format::from);
        let ((before, ..), (after, _, last)) = (self.compile(number - 1, text)?, self.compile(number, text)?);
        let (function, firing) = last.0.into_inner().expect("one thread records").expect("the limit was reached");
        let rule = &self.program.rules[firing.rule.0];
        let mut report = format!("Of {}, number {number} makes the command fail:\n", counted(total, "firing"));
        let _ = writeln!(report, "`{}` ({}) in @{function}", rule.name, self.program.place_of(rule));
        let _ = writeln!(report, "    {} => {}\n", firing.before, firing.after);
        let code = |bytes: &[u8]| {
            let text = String::from_utf8_lossy(bytes);
            listing::lines_of(&text, &function).map(|(_, text)| format!("{text}\n")).collect::<String>()
        };
        Ok(report + &diff(&code(&before), &code(&after), ["without it", "with it"]))
    }
}
