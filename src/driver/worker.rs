//! One thread's share of a module.
//!
//! Functions go through the pipeline in batches, each pass over the whole batch before the next. The code of all
//! passes is too much for a processor's caches and branch predictors, and that of one is not.

use std::sync::Mutex;
use std::time::Duration;

use super::module::Failure;
use super::pipeline::{Context, Fault, Pass, Work, passes_of};
use super::{Clock, Level, Module as Input, Observer, Options, Snapshot, Stage, Statistics, target_for};
use crate::ErrorKind;
use crate::allocate::Allocator;
use crate::analysis::uses::check_counts;
use crate::analysis::verify::verify;
use crate::emit::{Assembled, Settings};
use crate::ir::{Function, Properties};
use crate::rewrite::{self, RuleLog};

/// A batch closes once it has about this many instructions. With more, its own data would leave the caches.
const BATCH_SIZE: usize = 10_000;

pub(super) enum Compiled {
    Function(Box<Function>),
    Code(Box<Assembled>),
}

/// What outlives a worker, so that the next module need not allocate it again.
pub(super) struct Buffers {
    pub allocator: Allocator,
    pub rules: RuleLog,
}

impl Buffers {
    pub fn new(level: Level, rules: RuleLog) -> Buffers {
        let allocator = if level == Level::None { Allocator::quick() } else { Allocator::default() };
        Buffers { allocator, rules }
    }
}

pub(super) struct Worker<'a> {
    input: &'a Input<'a>,
    options: &'a Options,
    last: Stage,
    observer: Option<&'a dyn Observer>,
    context: Context<'a>,
    /// The numbers of the functions in the batch, and the sum of their sizes.
    numbers: Vec<usize>,
    size: usize,
    batch: Vec<Work>,
    compiled: Vec<Compiled>,
    /// That of the first function with a fault. The later ones are not compiled.
    failure: Option<Failure>,
    clock: Clock,
    times: [Duration; Stage::COUNT],
}

impl<'a> Worker<'a> {
    pub fn new(
        input: &'a Input<'a>,
        options: &'a Options,
        last: Stage,
        keep_instructions: bool,
        buffers: Buffers,
        observer: Option<&'a dyn Observer>,
    ) -> Self {
        let context = Context {
            module: input.globals(),
            anchors: &input.anchors,
            target: target_for(input.target()),
            settings: Settings { optimise: options.level != Level::None, keep_instructions },
            verifies: options.verify,
            after: input.after(),
            buffers,
        };
        let (numbers, size, batch, compiled, failure, times) = Default::default();
        let clock = Clock::new(options.statistics);
        Worker { input, options, last, observer, context, numbers, size, batch, compiled, failure, clock, times }
    }

    /// Takes on the function with this number. The numbers must rise.
    pub fn add(mut self, number: usize) -> Self {
        if self.failure.is_some() || self.observer.is_some_and(|observer| !observer.wants(number)) {
            return self;
        }
        self.numbers.push(number);
        self.size += self.input.size_of(number);
        // An observer follows one function at a time.
        if self.size >= BATCH_SIZE || self.observer.is_some() {
            self.run_batch();
        }
        self
    }

    /// Compiles what is left, and moves the times and the firings to the statistics, if there are any.
    pub fn finish(mut self, statistics: Option<&Mutex<Statistics>>) -> (Result<Vec<Compiled>, Failure>, Buffers) {
        self.run_batch();
        if let Some(Statistics { times, rules }) = statistics.map(super::locked).as_deref_mut() {
            times.iter_mut().zip(self.times).for_each(|(total, time)| *total += time);
            let firings = self.context.buffers.rules.firings.iter_mut().map(std::mem::take);
            rules.firings.iter_mut().zip(firings).for_each(|(total, count)| *total += count);
        }
        (self.failure.map_or(Ok(self.compiled), Err), self.context.buffers)
    }

    fn run_batch(&mut self) {
        let read = self.input.read(&self.numbers, |mut function| {
            if self.options.level == Level::Size {
                function.properties |= Properties::FOR_SIZE;
            }
            self.batch.push(Work::new(function));
        });
        if let Err(failure) = read {
            self.failure = Some(failure);
        }
        let (after, optimise, last) = (self.context.after, self.context.settings.optimise, self.last);
        let is_due = |&stage: &Stage| stage == Stage::Import || stage > after && (optimise || !stage.is_optional());
        for stage in Stage::all().take_while(|&stage| stage <= last).filter(is_due) {
            let loaded_firings = self.loaded_firings();
            passes_of(stage).iter().for_each(|&pass| self.each_function(stage, pass));
            self.times[stage as usize] += self.clock.lap();
            self.show(stage);
            // A proof is about values. Whether a new instruction overwrites live flags depends on its place.
            let may_clobber = stage >= Stage::Select && self.loaded_firings() > loaded_firings;
            if (self.options.verify || may_clobber) && stage < Stage::Allocate {
                self.each_function(stage, |context, work| {
                    verify(&work.function, context.module.arch)
                        .and_then(|()| check_counts(&work.function))
                        .map_err(Fault::Internal)
                });
            }
            self.clock.lap();
        }
        self.numbers.clear();
        self.size = 0;
        self.compiled.extend(self.batch.drain(..).map(|work| match work.assembled {
            Some(code) => Compiled::Code(code),
            None => Compiled::Function(Box::new(work.function)),
        }));
        self.times[last as usize] += self.clock.lap();
    }

    fn each_function(&mut self, stage: Stage, pass: Pass) {
        let mut outcomes = self.batch.iter_mut().map(|work| pass(&mut self.context, work)).enumerate();
        let Some((index, fault)) = outcomes.find_map(|(index, outcome)| Some((index, outcome.err()?))) else { return };
        let (kind, message) = match fault {
            Fault::Input(message) => (ErrorKind::Input, message),
            Fault::Internal(fault) => {
                let before = Stage::all().filter(|&it| it < stage.min(Stage::Allocate)).last().unwrap_or(stage).name();
                let advice = format!("`--stop-after {before}` writes its input");
                (ErrorKind::Internal, format!("internal error in the stage `{}`: {fault}; {advice}", stage.name()))
            }
        };
        self.failure = Some(self.input.fault_in(self.numbers[index], kind, message));
        self.batch.truncate(index);
    }

    fn show(&self, stage: Stage) {
        let Some(observer) = self.observer else { return };
        let (module, rules) = (self.context.module, &self.context.buffers.rules);
        for (&number, Work { function, code, assembled, cells, .. }) in self.numbers.iter().zip(&self.batch) {
            let (code, assembled) = (code.as_ref(), assembled.as_deref());
            observer.after(stage, Snapshot { number, module, function, code, assembled, cells, rules });
        }
    }

    fn loaded_firings(&self) -> u64 {
        self.context.buffers.rules.firings[rewrite::RULE_NAMES.len()..].iter().sum()
    }
}
