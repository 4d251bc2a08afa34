//! Compiles with and without some rules, and compares the code. Only functions where one fires are compiled again.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Sub};
use std::path::Path;
use std::sync::Mutex;

use serde::Serialize;

use super::counted;
use crate::driver::{Observer, Snapshot, load};
use crate::dsl::rule::Origin;
use crate::ir::Arch;
use crate::machine::{Address, Base, Code, Instruction, Operand};
use crate::rewrite::RuleId;
use crate::{Compiler, Error, Module, Options, Rules, Stage};

/// How many of the functions that gained most, and of those that lost most, are named.
const NAMED: usize = 3;

/// The two compilations.
struct Comparison {
    with: Compiler,
    without: Compiler,
    /// The rules that are measured, by their numbers in `with`.
    subjects: Vec<RuleId>,
    /// The rules that only `with` has switched off.
    originals: Vec<RuleId>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
struct Measure {
    bytes: i64,
    /// The instructions that touch a spill slot.
    spills: i64,
    /// The cost of each instruction times how often it is estimated to run for one call of its function.
    cost: f64,
}

/// What some rules save, measured by compiling with and without them. It displays and serialises as
/// `ocellus rules impact` prints it.
#[derive(Serialize)]
pub struct Impact {
    #[serde(skip)]
    comparison: Comparison,
    functions: usize,
    before: Measure,
    after: Measure,
    total: Effect,
    rules: Vec<Effect>,
    /// The rules that were on only for `before`.
    against: Vec<String>,
}

/// What one rule does beside the others, or what all do together.
#[derive(Default, Serialize)]
struct Effect {
    rule: String,
    firings: u64,
    #[serde(flatten)]
    change: Measure,
    gained: Vec<Change>,
    lost: Vec<Change>,
}

#[derive(Clone, Serialize)]
struct Change {
    input: String,
    function: String,
    #[serde(flatten)]
    change: Measure,
}

#[derive(Default)]
struct Row {
    name: String,
    /// How many slots there were before allocation.
    slots: usize,
    measure: Measure,
    firings: Vec<u64>,
}

struct Meter<'a> {
    wants: &'a (dyn Fn(usize) -> bool + Sync),
    subjects: &'a [RuleId],
    rows: Mutex<BTreeMap<usize, Row>>,
}

impl Comparison {
    fn new(subject: &Path, mut options: Options) -> Result<Comparison, Error> {
        let (disabled, file) = (std::mem::take(&mut options.disabled_rules), Rules::Path(subject.to_owned()));
        options.rules.retain(|rules| *rules != file);
        let mut base = Compiler::new(options.clone())?;
        let mut without = base.rules().clone();
        let mut subjects = if subject.exists() { Vec::new() } else { without.matching(&subject.to_string_lossy()) };
        subjects.iter().for_each(|rule| without.enabled[rule.0] = false);
        if subjects.is_empty() {
            options.rules.push(file);
            base = Compiler::new(options)?;
            let program = base.rules().program();
            // In a copy of the built-in folder, only what differs is of interest.
            let differs = |&index: &usize| {
                let rule = &program.rules[index];
                rule.origin == Origin::Loaded || !program.files[rule.file].is_library
            };
            subjects = (without.enabled.len()..program.rules.len()).filter(differs).map(RuleId).collect();
        }
        let (mut with, originals) = (base.rules().clone(), load::named(base.rules(), &disabled)?);
        originals.iter().for_each(|rule| with.enabled[rule.0] = false);
        Ok(Comparison { with: base.with_rules(with), without: base.with_rules(without), subjects, originals })
    }
}

impl Impact {
    /// `subject` is a file or a folder of rules, or else the name of built-in ones. A rule that the options switch off
    /// stays on in the compilation without the subject, so that a changed copy is measured against its original.
    pub fn new(subject: &Path, options: Options) -> Result<Impact, Error> {
        let comparison = Comparison::new(subject, options)?;
        let name = |&rule: &RuleId| comparison.with.rules().name(rule).to_owned();
        let effect = |rule| Effect { rule, ..Effect::default() };
        let (total, against) = (effect("all together".into()), comparison.originals.iter().map(name).collect());
        let rules = comparison.subjects.iter().map(name).map(effect).collect();
        let (functions, before, after) = Default::default();
        Ok(Impact { comparison, functions, before, after, total, rules, against })
    }

    /// The compiler that has the subject's rules.
    pub fn compiler(&self) -> &Compiler {
        &self.comparison.with
    }

    /// Adds one module.
    pub fn add(&mut self, module: &Module) -> Result<(), Error> {
        let rules = &self.comparison;
        let measure = |compiler: &Compiler, subjects: &[RuleId], wants: &(dyn Fn(usize) -> bool + Sync)| {
            let meter = Meter { wants, subjects, rows: Mutex::default() };
            compiler.observe(module, Stage::Emit, &meter)?;
            Ok::<_, Error>(meter.rows.into_inner().expect("nothing panics with the lock"))
        };
        let with = measure(&rules.with, &rules.subjects, &|_| true)?;
        let is_touched =
            |function| !rules.originals.is_empty() || with[&function].firings.iter().any(|&count| count > 0);
        let without = measure(&rules.without, &[], &is_touched)?;
        self.functions += with.len();
        self.after = with.values().fold(self.after, |sum, row| sum + row.measure);
        self.total.add(module.path(), &with, &without);
        self.before = self.after - self.total.change;
        for (index, (effect, subject)) in self.rules.iter_mut().zip(&rules.subjects).enumerate() {
            let firings: u64 = with.values().map(|row| row.firings[index]).sum();
            (effect.firings, self.total.firings) = (effect.firings + firings, self.total.firings + firings);
            if rules.subjects.len() == 1 {
                effect.add(module.path(), &with, &without);
            } else if firings > 0 {
                let mut others = rules.with.rules().clone();
                rules.originals.iter().for_each(|original| others.enabled[original.0] = true);
                others.enabled[subject.0] = false;
                effect.add(
                    module.path(),
                    &with,
                    &measure(&rules.with.with_rules(others), &[], &|function| with[&function].firings[index] > 0)?,
                );
            }
        }
        Ok(())
    }
}

impl Effect {
    fn add(&mut self, input: &str, with: &BTreeMap<usize, Row>, without: &BTreeMap<usize, Row>) {
        for (function, before) in without {
            let change = with[function].measure - before.measure;
            self.change = self.change + change;
            if change != Measure::default() {
                let list = if change.rank() < (0, 0) { &mut self.gained } else { &mut self.lost };
                list.push(Change { input: input.to_owned(), function: before.name.clone(), change });
            }
        }
        self.gained.sort_by_key(|it| it.change.rank());
        self.lost.sort_by_key(|it| std::cmp::Reverse(it.change.rank()));
        self.gained.truncate(NAMED);
        self.lost.truncate(NAMED);
    }
}

impl Observer for Meter<'_> {
    fn wants(&self, function: usize) -> bool {
        (self.wants)(function)
    }

    fn after(&self, stage: Stage, snapshot: Snapshot) {
        let mut rows = self.rows.lock().expect("nothing panics with the lock");
        let row = rows.entry(snapshot.number).or_default();
        let firings = self.subjects.iter().map(|rule| snapshot.rules.firings[rule.0]);
        match (stage, snapshot.code, snapshot.assembled) {
            (_, _, Some(assembled)) => {
                row.measure.bytes = assembled.code.bytes.len() as i64;
                row.firings.iter_mut().zip(firings).for_each(|(at_start, now)| *at_start = now - *at_start);
            }
            (_, Some(code), _) => row.measure = weigh(code, snapshot.module.arch, row.slots),
            (Stage::Import, ..) => {
                *row = Row {
                    name: snapshot.name(),
                    firings: firings.collect(),
                    slots: snapshot.function.slots.len(),
                    ..Row::default()
                }
            }
            _ => row.slots = snapshot.function.slots.len(),
        }
    }
}

/// A spill costs one more than its instruction.
fn weigh(code: &Code, arch: Arch, slots: usize) -> Measure {
    let is_spill_slot = |operand: &Operand| match operand {
        Operand::Memory(Address { base: Base::Slot(slot), .. }) => slot.as_u32() as usize >= slots,
        _ => false,
    };
    let mut measure = Measure::default();
    for block in code.order.iter().map(|&block| &code.blocks[block]) {
        for Instruction { op, operands, .. } in &block.instructions {
            let spills = i32::from(operands.iter().any(is_spill_slot));
            measure.spills += i64::from(spills);
            measure.cost += f64::from(block.frequency) * f64::from(arch.cost(*op) + spills);
        }
    }
    measure
}

impl Measure {
    /// By bytes, then by cost.
    fn rank(self) -> (i64, i64) {
        (self.bytes, (self.cost * 1000.0) as i64)
    }

    fn columns(self) -> String {
        format!("{:>+9} {:>+8} {:>+12.1}", self.bytes, self.spills, self.cost)
    }
}

impl Add for Measure {
    type Output = Measure;

    fn add(self, other: Measure) -> Measure {
        Measure { bytes: self.bytes + other.bytes, spills: self.spills + other.spills, cost: self.cost + other.cost }
    }
}

impl Sub for Measure {
    type Output = Measure;

    fn sub(self, other: Measure) -> Measure {
        self + Measure { bytes: -other.bytes, spills: -other.spills, cost: -other.cost }
    }
}

impl fmt::Display for Impact {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{:>8} {:>9} {:>8} {:>12}  rule", "firings", "bytes", "spills", "cost")?;
        for effect in self.rules.iter().chain((self.rules.len() != 1).then_some(&self.total)) {
            writeln!(out, "{:>8} {}  {}", effect.firings, effect.change.columns(), effect.rule)?;
            for (verb, changes) in [("gained", &effect.gained), ("lost", &effect.lost)] {
                for Change { input, function, change } in changes {
                    writeln!(out, "{:8} {}      {verb}: @{function} in {input}", "", change.columns())?;
                }
            }
        }
        let percent = |change: f64, whole: f64| if whole == 0.0 { 0.0 } else { 100.0 * change / whole };
        let (Measure { bytes, spills, cost }, change) = (self.before, self.total.change);
        writeln!(
            out,
            "\nBefore, {} had {bytes} bytes, {spills} spills and a cost of {cost:.1}.",
            counted(self.functions, "function")
        )?;
        writeln!(
            out,
            "The change is {:+.3}% in bytes and {:+.3}% in cost.",
            percent(change.bytes as f64, bytes as f64),
            percent(change.cost, cost)
        )?;
        if self.against.is_empty() {
            Ok(())
        } else {
            writeln!(out, "It is measured against {}.", self.against.join(", "))
        }
    }
}
