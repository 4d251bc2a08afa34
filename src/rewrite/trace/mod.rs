//! Records what the rules do, for the commands that explain them. A traced compilation runs on one thread.

mod describe;
mod miss;

use std::sync::{Mutex, MutexGuard};

use describe::Describer;
pub use miss::Miss;

use super::interpret::Match;
use super::{Graph, RuleId};
use crate::dsl::Program;
use crate::dsl::rule::Step;
use crate::dsl::stage::Stage;

#[derive(Default)]
pub struct Trace {
    /// For each rule, whether its firings are counted and recorded.
    pub followed: Vec<bool>,
    /// The followed rule whose misses are recorded too.
    pub explained: Option<RuleId>,
    /// How many firings are allowed. With a limit only the last of them is recorded.
    pub limit: Option<usize>,
    pub record: Mutex<Record>,
}

#[derive(Default)]
pub struct Record {
    pub firings: usize,
    pub events: Vec<Event>,
}

pub enum Event {
    Fired(Firing),
    Missed(Miss),
    Chose(Choice),
}

pub struct Firing {
    pub rule: RuleId,
    pub before: String,
    pub after: String,
    /// The numbers of the matched root, and those of the new instructions.
    pub root: Option<usize>,
    pub built: Vec<usize>,
}

/// An e-class with several forms, at one instruction.
pub struct Choice {
    /// The first is the instruction as it stood.
    pub forms: Vec<Form>,
    pub chosen: usize,
}

pub struct Form {
    pub text: String,
    /// Nothing if it cannot be computed at this place.
    pub cost: Option<i32>,
    /// The rule that gave the class this form.
    pub rule: Option<RuleId>,
}

/// The rules' try at one node.
pub(super) struct Attempt<'a, G: Graph> {
    trace: &'a Trace,
    program: &'a Program,
    /// What to record unless the explained rule fires.
    miss: Option<Miss>,
    /// The e-graph finds a form once for each order of operands, and unites it with the root only later.
    replacements: Vec<G::Id>,
}

impl Trace {
    pub fn follows(&self, rule: RuleId) -> bool {
        self.followed[rule.0]
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().expect("one thread records")
    }

    pub(super) fn attempt<'a, G: Graph>(
        &'a self,
        program: &'a Program,
        (target, stage, op): (usize, Stage, usize),
        graph: &G,
        id: G::Id,
        node: G::Node,
    ) -> Attempt<'a, G> {
        let starts_here = |rule: &RuleId| {
            let rule = &program.rules[rule.0];
            rule.applies_to(target) && (rule.stage, rule.root()) == (stage, op)
        };
        let miss = self.explained.filter(starts_here).map(|rule| miss::nearest(program, rule, graph, id, node));
        Attempt { trace: self, program, miss, replacements: vec![id] }
    }
}

impl<G: Graph> Attempt<'_, G> {
    /// Fires a rule that holds, if it may, and says whether the search is over.
    pub fn fire(&mut self, found: &Match<G>, graph: &mut G) -> bool {
        let (trace, rule) = (self.trace, found.rule);
        let is_followed = trace.follows(found.id);
        if is_followed && trace.limit == Some(trace.record().firings) || !graph.begin(found.id) {
            return false;
        }
        let all = found.build(graph);
        let is_new = !self.replacements.iter().any(|&known| graph.same(known, all[rule.replacement]));
        self.replacements.push(all[rule.replacement]);
        if is_followed && is_new {
            let mut record = trace.record();
            record.firings += 1;
            if trace.limit.is_none_or(|limit| limit == record.firings) {
                let mut describer = Describer::new(graph, rule, found.values);
                let steps = all[found.values.len()..].iter().zip(&rule.steps);
                let built = steps.filter(|(_, step)| matches!(step, Step::Build { .. }));
                record.events.push(Event::Fired(Firing {
                    rule: found.id,
                    before: describer.matched(found.values),
                    after: describer.built(found),
                    root: graph.number(all[0]),
                    built: built.filter_map(|(&id, _)| graph.number(id)).collect(),
                }));
            }
        }
        let is_over = found.replace(graph, &all);
        if trace.explained == Some(found.id) && is_new {
            self.miss = None;
        } else if let Some(miss) = self.miss.as_mut().filter(|miss| miss.holds) {
            if trace.explained == Some(found.id) {
                miss.reason = "it matches, but both sides are known to be equal already".into();
            } else if is_over {
                miss.reason = format!("it matches, but `{}` comes first", self.program.rules[found.id.0].name);
            }
        }
        is_over
    }

    pub fn end(self) {
        self.trace.record().events.extend(self.miss.map(Event::Missed));
    }
}
