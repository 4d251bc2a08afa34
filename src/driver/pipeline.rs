//! The stages that one function goes through. One table drives their order, timing, verification and `--stop-after`.

use std::time::Duration;

use super::module::Failure;
use super::{Clock, Level, Module as Input, Options, Statistics, target_for};
use crate::ErrorKind;
use crate::allocate::{Allocator, checker};
use crate::analysis::uses::count_and_sweep;
use crate::analysis::verify::verify;
use crate::analysis::{Cfg, Flow};
use crate::emit::{self, Assembled, Settings};
use crate::ir::text::SymbolName;
use crate::ir::{Function, Kind, Module, Op, Properties, Role, Traits};
use crate::machine::{Code, Target};
use crate::place::{self, Anchors, Cells};
use crate::rewrite::directed::Rewriter;
use crate::rewrite::{self, RuleLog};
use crate::{lower, saturate, select};

/// The stages of the pipeline, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Stage {
    /// Text to the native IR
    Import,
    /// Compound ops to simple ones
    Expand,
    /// The rewrites that need LLVM's flags
    Prepare,
    /// Switches, branches and the calling convention
    Lower,
    /// Equality saturation
    Saturate,
    /// Generic ops to machine instructions
    Select,
    /// Hoisting of constants and addresses
    Place,
    /// Machine instructions to better ones
    Peephole,
    /// Register allocation
    #[cfg_attr(feature = "cli", value(skip))]
    Allocate,
    /// Layout, encoding and the object file
    #[cfg_attr(feature = "cli", value(skip))]
    Emit,
}

type Outcome = Result<(), String>;

struct Pass {
    name: &'static str,
    stage: Stage,
    /// Whether `-O0` leaves it out.
    optional: bool,
    run: fn(&mut Worker, &mut Work) -> Outcome,
}

const PASSES: [Pass; Stage::COUNT] = [
    Pass { name: "import", stage: Stage::Import, optional: false, run: import },
    Pass { name: "expand", stage: Stage::Expand, optional: false, run: expand },
    Pass { name: "prepare", stage: Stage::Prepare, optional: true, run: prepare },
    Pass { name: "lower", stage: Stage::Lower, optional: false, run: lower },
    Pass { name: "saturate", stage: Stage::Saturate, optional: true, run: saturate },
    Pass { name: "select", stage: Stage::Select, optional: false, run: select },
    Pass { name: "place", stage: Stage::Place, optional: false, run: place },
    Pass { name: "peephole", stage: Stage::Peephole, optional: true, run: peephole },
    Pass { name: "allocate", stage: Stage::Allocate, optional: false, run: allocate },
    Pass { name: "emit", stage: Stage::Emit, optional: false, run: assemble },
];

impl Stage {
    pub(super) const COUNT: usize = Stage::Emit as usize + 1;

    /// All stages, in their order.
    pub fn all() -> impl Iterator<Item = Stage> {
        PASSES.iter().map(|pass| pass.stage)
    }

    /// The name that `--stop-after` and `--stats` use.
    pub fn name(self) -> &'static str {
        PASSES[self as usize].name
    }

    /// Whether the later stages can deal with this op.
    pub(super) fn may_leave(self, op: Op) -> bool {
        match op.info().kind {
            Kind::Generic if op == Op::Switch => self < Stage::Lower,
            Kind::Generic if op.has(Traits::WAITS) => self < Stage::Place,
            Kind::Generic => self < Stage::Select || op.has(Traits::VARIADIC | Traits::VIEW | Traits::LEAF),
            // Emission spells out `jump`, `return` and `tail_call` with these.
            Kind::Instruction
                if op.has(Traits::TERMINATOR) && op.info().ports.iter().all(|it| it.role == Role::Place) =>
            {
                false
            }
            Kind::Form | Kind::Instruction => self >= Stage::Select,
        }
    }
}

/// Watches functions go through the stages.
pub trait Observer: Sync {
    /// Whether to compile the function with this number at all.
    fn wants(&self, _function: usize) -> bool {
        true
    }

    fn after(&self, stage: Stage, snapshot: Snapshot);
}

/// One function as a stage has left it.
pub struct Snapshot<'a> {
    pub number: usize,
    pub module: &'a Module,
    pub function: &'a Function,
    /// After allocation.
    pub code: Option<&'a Code>,
    /// After emission.
    pub assembled: Option<&'a Assembled>,
    pub cells: &'a Cells,
    /// The firings in all that this thread has compiled so far.
    pub rules: &'a RuleLog,
}

impl Snapshot<'_> {
    /// The function's name, as listings spell it.
    pub fn name(&self) -> String {
        SymbolName(self.module, self.function.symbol).to_string()
    }
}

pub(super) enum Compiled {
    Function(Box<Function>),
    Code(Box<Assembled>),
}

/// What outlives a worker, so that the next module need not allocate it again.
pub(super) struct Buffers {
    allocator: Allocator,
    rules: RuleLog,
}

impl Buffers {
    pub fn new(level: Level, rules: RuleLog) -> Buffers {
        let allocator = if level == Level::None { Allocator::quick() } else { Allocator::default() };
        Buffers { allocator, rules }
    }
}

/// What one thread keeps from function to function.
pub(super) struct Worker<'a> {
    input: &'a Input<'a>,
    module: &'a Module,
    anchors: &'a Anchors,
    target: &'static dyn Target,
    options: &'a Options,
    last: Stage,
    settings: Settings,
    buffers: Buffers,
    observer: Option<&'a dyn Observer>,
    times: [Duration; Stage::COUNT],
}

/// One function on its way, with the analyses that hold for it.
struct Work {
    function: Function,
    cfg: Option<Cfg>,
    flow: Option<Flow>,
    code: Option<Code>,
    assembled: Option<Assembled>,
    cells: Cells,
}

impl Work {
    /// Finds the control flow anew, and counts uses.
    fn analyse(&mut self) {
        self.flow = None;
        let cfg = self.cfg.insert(Cfg::new(&self.function));
        count_and_sweep(&mut self.function, cfg);
    }

    fn with_cfg(&mut self) -> (&mut Function, &Cfg) {
        (&mut self.function, self.cfg.as_ref().expect("every function starts with `analyse`"))
    }

    fn with_flow(&mut self) -> (&mut Function, &Flow) {
        let flow = self.flow.get_or_insert_with(|| {
            Flow::new(&self.function, self.cfg.take().expect("every function starts with `analyse`"))
        });
        (&mut self.function, flow)
    }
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
        let (module, settings) =
            (input.globals(), Settings { optimise: options.level != Level::None, keep_instructions });
        Worker {
            input,
            module,
            anchors: &input.anchors,
            target: target_for(module.arch),
            options,
            last,
            settings,
            buffers,
            observer,
            times: Default::default(),
        }
    }

    /// Moves the times and the firings to the statistics, if there are any.
    pub fn finish(mut self, statistics: Option<&mut Statistics>) -> Buffers {
        if let Some(Statistics { times, rules }) = statistics {
            times.iter_mut().zip(self.times).for_each(|(total, time)| *total += time);
            let firings = self.buffers.rules.firings.iter_mut().map(std::mem::take);
            rules.firings.iter_mut().zip(firings).for_each(|(total, count)| *total += count);
        }
        self.buffers
    }

    fn rewriter<'b>(&'b mut self, function: &'b mut Function, flow: &'b Flow) -> Rewriter<'b> {
        Rewriter::new(function, self.module, &flow.cfg, &mut self.buffers.rules).with_loops(&flow.loops)
    }

    fn loaded_firings(&self) -> u64 {
        self.buffers.rules.firings[rewrite::RULE_NAMES.len()..].iter().sum()
    }

    fn failure(&self, index: usize, message: String) -> Failure {
        let kind = if message.starts_with(INTERNAL) { ErrorKind::Internal } else { ErrorKind::Input };
        self.input.fault_in(index, kind, message)
    }

    pub fn compile(&mut self, index: usize) -> Result<Compiled, Failure> {
        let mut clock = Clock::new(self.options.statistics);
        let mut work = Work {
            function: self.input.function(index)?,
            cfg: None,
            flow: None,
            code: None,
            assembled: None,
            cells: Cells::default(),
        };
        if self.options.level == Level::Size {
            work.function.properties |= Properties::FOR_SIZE;
        }
        let (after, optimise) = (self.input.after(), self.settings.optimise);
        let is_due = |pass: &&Pass| pass.stage == Stage::Import || pass.stage > after && (optimise || !pass.optional);
        for pass in PASSES[..=self.last as usize].iter().filter(is_due) {
            let loaded_firings = self.loaded_firings();
            (pass.run)(self, &mut work).map_err(|message| self.failure(index, message))?;
            self.times[pass.stage as usize] += clock.lap();
            if let Some(observer) = self.observer {
                let (function, code, assembled) = (&work.function, work.code.as_ref(), work.assembled.as_ref());
                let (module, rules) = (self.module, &self.buffers.rules);
                observer.after(
                    pass.stage,
                    Snapshot { number: index, module, function, code, assembled, cells: &work.cells, rules },
                );
            }
            // A proof is about values. Whether a new instruction overwrites live flags depends on its place.
            let may_clobber = pass.stage >= Stage::Select && self.loaded_firings() > loaded_firings;
            if (self.options.verify || may_clobber) && pass.stage < Stage::Allocate {
                verify(&work.function, self.module.arch)
                    .map_err(|fault| self.failure(index, internal_error(pass.stage, &fault)))?;
                clock.lap();
            }
        }
        Ok(work
            .assembled
            .map_or_else(|| Compiled::Function(Box::new(work.function)), |code| Compiled::Code(Box::new(code))))
    }
}

const INTERNAL: &str = "internal error";

fn internal_error(stage: Stage, fault: &str) -> String {
    let before = PASSES[(stage as usize).saturating_sub(1).min(Stage::Peephole as usize)].name;
    format!("{INTERNAL} in the stage `{}`: {fault}; `--stop-after {before}` writes its input", stage.name())
}

/// The text has been read by now, and its time counts here.
fn import(_: &mut Worker, work: &mut Work) -> Outcome {
    work.analyse();
    Ok(())
}

fn expand(worker: &mut Worker, work: &mut Work) -> Outcome {
    let (function, cfg) = work.with_cfg();
    Rewriter::new(function, worker.module, cfg, &mut worker.buffers.rules).forward(rewrite::Expand)
}

fn prepare(worker: &mut Worker, work: &mut Work) -> Outcome {
    let (function, cfg) = work.with_cfg();
    let first_new = function.nodes.next_key();
    Rewriter::new(function, worker.module, cfg, &mut worker.buffers.rules).forward(rewrite::Prepare)?;
    if lower::convert_early(function, cfg, first_new) {
        count_and_sweep(function, cfg);
    }
    Ok(())
}

fn lower(worker: &mut Worker, work: &mut Work) -> Outcome {
    lower::lower_control(&mut work.function);
    while lower::lower_calls(&mut work.function, worker.module, worker.target, worker.settings.optimise)? {
        work.analyse();
        expand(worker, work)?;
    }
    work.analyse();
    Ok(())
}

fn saturate(worker: &mut Worker, work: &mut Work) -> Outcome {
    let ((function, flow), module) = (work.with_flow(), worker.module);
    let cell_loads = saturate::saturate(function, flow, module, &mut worker.buffers.rules);
    count_and_sweep(function, &flow.cfg);
    if !cell_loads.is_empty() {
        let description = worker.target.description();
        work.cells.groups = place::contents(&mut worker.rewriter(function, flow), flow, description, &cell_loads);
    }
    Ok(())
}

fn select(worker: &mut Worker, work: &mut Work) -> Outcome {
    let (function, flow) = work.with_flow();
    if !worker.settings.optimise {
        return select::select(worker.rewriter(function, flow));
    }
    let usage = place::sink(&mut worker.rewriter(function, flow), flow);
    select::select(worker.rewriter(function, flow).before_placement(usage))
}

fn place(worker: &mut Worker, work: &mut Work) -> Outcome {
    let mut cells = std::mem::take(&mut work.cells);
    let ((function, flow), description, anchors) = (work.with_flow(), worker.target.description(), worker.anchors);
    if worker.settings.optimise {
        place::constants(&mut worker.rewriter(function, flow), flow, anchors, description, &mut cells);
    }
    // Nothing waits at -O0, unless the input was selected with optimisation.
    if worker.settings.optimise || worker.input.after() == Stage::Select {
        select::select_rest(worker.rewriter(function, flow))?;
    }
    work.cells = cells;
    Ok(())
}

fn peephole(worker: &mut Worker, work: &mut Work) -> Outcome {
    let (function, flow) = work.with_flow();
    select::peephole(worker.rewriter(function, flow))
}

fn allocate(worker: &mut Worker, work: &mut Work) -> Outcome {
    let ((function, flow), description) = (work.with_flow(), worker.target.description());
    let recomputed = place::recomputed(&mut worker.rewriter(function, flow), &flow.cfg);
    let mut code = worker.buffers.allocator.allocate(function, flow, description, recomputed)?;
    let failed_check = |fault: String| internal_error(Stage::Allocate, &fault);
    if worker.options.verify {
        checker::check(function, &code, description).map_err(failed_check)?;
    }
    let log = worker.settings.optimise.then_some(&mut worker.buffers.rules);
    emit::finish(&mut code, description.arch, function.properties.contains(Properties::FOR_SIZE), log);
    if worker.options.verify {
        checker::check_flags(function, &code).map_err(failed_check)?;
    }
    work.code = Some(code);
    Ok(())
}

fn assemble(worker: &mut Worker, work: &mut Work) -> Outcome {
    let code = work.code.take().expect("allocation comes first");
    let (function, flow) = work.with_flow();
    work.assembled = Some(emit::assemble(function, code, &flow.loops, worker.target, worker.settings)?);
    Ok(())
}
