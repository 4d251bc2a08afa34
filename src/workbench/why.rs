//! Says where a rule fired, and what stopped it elsewhere.

use std::cmp::Reverse;
use std::fmt;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::counted;
use crate::driver::{Observer, Snapshot, load};
use crate::dsl::Program;
use crate::dsl::rule::{Head, Origin, Rule};
use crate::dsl::stage::Stage as RuleStage;
use crate::ir::{Arch, Op};
use crate::rewrite::RuleId;
use crate::rewrite::trace::{Choice, Event, Miss, Trace};
use crate::{Compiler, Error, Level, Module, Stage};

struct Explanation {
    program: Arc<Program>,
    rule: RuleId,
    /// How many places are shown of each kind.
    shown: usize,
    firings: Vec<String>,
    /// Those where another form was chosen.
    losses: Vec<String>,
    /// By reason: how near they came, and their places.
    misses: IndexMap<String, (usize, Vec<String>)>,
    /// How often other rules took the root's op before this one saw it.
    forestalled: IndexMap<usize, usize>,
    obstacle: Option<String>,
    /// The rule that built each instruction of the function at hand, by its number.
    builders: FxHashMap<usize, RuleId>,
    arch: Option<Arch>,
}

struct Collector(Mutex<Explanation>);

/// Says for each rule that matches the pattern where it fired, and what stopped it elsewhere. At most `shown` places
/// are given for each reason.
pub fn explain(compiler: &Compiler, module: &Module, pattern: &str, shown: usize) -> Result<String, Error> {
    let (named, program) = (load::named(compiler.rules(), &[pattern.to_owned()])?, compiler.rules().program());
    let in_force = named.into_iter().filter(|rule| program.rules[rule.0].origin != Origin::Replaced);
    let text = |rule| Ok(Explanation { shown, ..follow(compiler, module, &program, rule)? }.to_string());
    Ok(in_force.map(text).collect::<Result<Vec<_>, Error>>()?.join("\n"))
}

fn follow(compiler: &Compiler, module: &Module, program: &Arc<Program>, id: RuleId) -> Result<Explanation, Error> {
    let (rules, rule) = (compiler.rules(), &program.rules[id.0]);
    let asks_for_flags = rule.guard.as_ref().is_some_and(|guard| guard.asks(|fact| fact.is_flag()));
    let is_followed = |other: &Rule| forestalls(other, rule) || asks_for_flags && other.stage <= rule.stage;
    let mut followed: Vec<_> = program.rules.iter().map(is_followed).collect();
    followed[id.0] = true;
    let traced = rules.traced(program, Trace { followed, explained: Some(id), ..Trace::default() });
    let (firings, losses, misses, forestalled, obstacle, builders, arch) = Default::default();
    let program = program.clone();
    let empty =
        Explanation { program, rule: id, shown: 0, firings, losses, misses, forestalled, obstacle, builders, arch };
    let collector = Collector(Mutex::new(empty));
    compiler.with_rules(traced).observe(module, Stage::Allocate, &collector)?;

    let mut explanation = collector.0.into_inner().expect("one thread records");
    explanation.misses.sort_by_cached_key(|_, (nearness, places)| Reverse((*nearness, places.len())));
    let other_target = explanation.arch.filter(|&arch| !rule.applies_to(arch as usize));
    explanation.obstacle = match other_target {
        Some(arch) => Some(format!("it is not a rule for {}", arch.name())),
        _ if !rules.enabled[id.0] => Some("--disable-rule switches it off".into()),
        _ if compiler.options().level == Level::None && rule.stage.is_optional() => {
            Some(format!("-O0 runs no {} rules", rule.stage.name()))
        }
        _ => None,
    };
    Ok(explanation)
}

/// Whether `other` may take an instruction away before `rule` is tried on it.
fn forestalls(other: &Rule, rule: &Rule) -> bool {
    let takes_operands = other.stage == rule.stage && matches!(rule.stage, RuleStage::Select | RuleStage::Peephole);
    let is_inside = || other.pattern.nodes()[1..].iter().any(|node| node.head == Head::Op(rule.root()));
    other.stage < rule.stage && other.stage != RuleStage::Saturate && other.root() == rule.root()
        || takes_operands && is_inside()
}

impl Observer for Collector {
    fn after(&self, stage: Stage, snapshot: Snapshot) {
        let this = &mut *self.0.lock().expect("one thread records");
        if stage == Stage::Import {
            this.builders.clear();
            this.arch = Some(snapshot.module.arch);
        }
        let (name, rules) = (snapshot.name(), &this.program.clone().rules);
        for event in snapshot.rules.take_events() {
            match event {
                Event::Fired(firing) => {
                    this.builders.extend(firing.built.iter().chain(&firing.root).map(|&number| (number, firing.rule)));
                    if firing.rule == this.rule {
                        this.firings.push(format!("@{name}: {} => {}", firing.before, firing.after));
                    } else if forestalls(&rules[firing.rule.0], &rules[this.rule.0]) {
                        *this.forestalled.entry(firing.rule.0).or_default() += 1;
                    }
                }
                Event::Missed(miss) => this.note_miss(&name, miss),
                Event::Chose(choice) => this.note_choice(&name, &choice),
            }
        }
    }
}

impl Explanation {
    fn note_miss(&mut self, function: &str, miss: Miss) {
        let mut reason = miss.reason;
        if let Some((flag, number)) = miss.missing_flag {
            reason += &match self.builders.get(&number).map(|rule| &self.program.rules[rule.0].name) {
                Some(builder) => {
                    format!("; any `{}` was gone by then, since `{builder}` built the instruction", flag.name())
                }
                None => format!("; the input has no `{}` there, or a `freeze` took it off", flag.name()),
            };
        }
        let details = if miss.details.is_empty() { String::new() } else { format!(" ({})", miss.details) };
        let (nearness, places) = self.misses.entry(reason).or_default();
        *nearness = miss.nearness.max(*nearness);
        places.push(format!("@{function}: {}{details}", miss.found));
    }

    fn note_choice(&mut self, function: &str, choice: &Choice) {
        let chosen = &choice.forms[choice.chosen];
        let Some(own) =
            choice.forms.iter().find(|form| form.rule == Some(self.rule)).filter(|_| chosen.rule != Some(self.rule))
        else {
            return;
        };
        let cost = |cost: Option<i32>| cost.map_or("is not available there".into(), |cost| format!("costs {cost}"));
        let source = chosen.rule.map_or("the input".into(), |rule| format!("`{}`", self.program.rules[rule.0].name));
        let (own, chosen) = (
            format!("{} {}", own.text, cost(own.cost)),
            format!("{} from {source} {}", chosen.text, cost(chosen.cost)),
        );
        self.losses.push(format!("@{function}: {own}; {chosen}"));
    }

    fn places(&self, out: &mut fmt::Formatter, places: &[String], shown: usize) -> fmt::Result {
        places.iter().take(shown).try_for_each(|place| writeln!(out, "    {place}"))?;
        if places.len() > shown { writeln!(out, "    and {} more", places.len() - shown) } else { Ok(()) }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, times) = (&self.program.rules[self.rule.0], |count| counted(count, "time"));
        writeln!(out, "{}\n    at {}\n", rule.text, self.program.place_of(rule))?;
        if let Some(obstacle) = &self.obstacle {
            return writeln!(out, "`{}` never fired: {obstacle}", rule.name);
        }
        match self.firings.len() {
            0 => writeln!(out, "`{}` never fired", rule.name)?,
            count => writeln!(out, "`{}` fired {}", rule.name, times(count))?,
        }
        self.places(out, &self.firings, self.shown.saturating_mul(3))?;
        if !self.losses.is_empty() {
            writeln!(out, "\n{}, another form won, which is cheaper or no dearer", times(self.losses.len()))?;
            self.places(out, &self.losses, self.shown)?;
        }
        if !self.misses.is_empty() {
            writeln!(out, "\nMisses, the nearest first:")?;
        }
        for (reason, (_, places)) in &self.misses {
            writeln!(out, "{}, {reason}", times(places.len()))?;
            self.places(out, places, self.shown)?;
        }
        let root = Op::numbered(rule.root());
        if self.firings.is_empty() && self.misses.is_empty() {
            writeln!(out, "\nNo `{root}` reached the {} rules.", rule.stage.name())?;
        }
        if !self.forestalled.is_empty() {
            writeln!(out, "\nOther rules took the `{root}` before this one was tried:")?;
        }
        let mut takers: Vec<_> = self.forestalled.iter().collect();
        takers.sort_by_key(|&(_, &count)| Reverse(count));
        let takers: Vec<_> = takers
            .iter()
            .map(|&(&other, &count)| format!("`{}`, {}", self.program.rules[other].name, times(count)))
            .collect();
        self.places(out, &takers, self.shown.saturating_mul(3))
    }
}
