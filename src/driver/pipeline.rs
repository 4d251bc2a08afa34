//! The stages that a function goes through, and their passes.
//!
//! One table drives their order, timing, verification and `--stop-after`.

use cranelift_entity::SecondaryMap;

use super::worker::Buffers;
use crate::allocate::checker;
use crate::analysis::uses::count_and_sweep;
use crate::analysis::{Cfg, Flow};
use crate::emit::{self, Assembled, Layout, Settings};
use crate::ir::{Function, Kind, Module, Op, Properties, Role, Traits, Value};
use crate::machine::{Code, Target};
use crate::place::{self, Anchors, Cells};
use crate::rewrite::directed::{Rewriter, Usage};
use crate::{lower, rewrite, saturate, select};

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

/// Why a pass has stopped.
pub(super) enum Fault {
    Input(String),
    /// One of our own checks has failed.
    Internal(String),
}

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault::Input(message)
    }
}

type Outcome = Result<(), Fault>;

pub(super) type Pass = fn(&mut Context, &mut Work) -> Outcome;

struct Row {
    stage: Stage,
    name: &'static str,
    /// Whether `-O0` leaves it out.
    optional: bool,
    passes: &'static [Pass],
}

const STAGES: [Row; Stage::COUNT] = [
    Row { stage: Stage::Import, name: "import", optional: false, passes: &[analyse] },
    Row { stage: Stage::Expand, name: "expand", optional: false, passes: &[expand] },
    Row { stage: Stage::Prepare, name: "prepare", optional: true, passes: &[prepare] },
    Row { stage: Stage::Lower, name: "lower", optional: false, passes: &[lower, analyse] },
    Row { stage: Stage::Saturate, name: "saturate", optional: true, passes: &[saturate] },
    Row { stage: Stage::Select, name: "select", optional: false, passes: &[sink, select] },
    Row { stage: Stage::Place, name: "place", optional: false, passes: &[place, select_rest] },
    Row { stage: Stage::Peephole, name: "peephole", optional: true, passes: &[peephole] },
    Row { stage: Stage::Allocate, name: "allocate", optional: false, passes: &[allocate, tidy, finish] },
    Row { stage: Stage::Emit, name: "emit", optional: false, passes: &[lay_out, assemble] },
];

pub(super) fn passes_of(stage: Stage) -> &'static [Pass] {
    STAGES[stage as usize].passes
}

impl Stage {
    pub(super) const COUNT: usize = Stage::Emit as usize + 1;

    /// All stages, in their order.
    pub fn all() -> impl Iterator<Item = Stage> {
        STAGES.iter().map(|row| row.stage)
    }

    /// The name that `--stop-after` and `--stats` use.
    pub fn name(self) -> &'static str {
        STAGES[self as usize].name
    }

    pub(super) fn is_optional(self) -> bool {
        STAGES[self as usize].optional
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

/// What the passes share from function to function.
pub(super) struct Context<'a> {
    pub module: &'a Module,
    pub anchors: &'a Anchors,
    pub target: &'static dyn Target,
    pub settings: Settings,
    pub verifies: bool,
    /// The last stage that the input has been through.
    pub after: Stage,
    pub buffers: Buffers,
}

impl Context<'_> {
    fn rewriter<'b>(&'b mut self, function: &'b mut Function, flow: &'b Flow) -> Rewriter<'b> {
        Rewriter::new(function, self.module, &flow.cfg, &mut self.buffers.rules).with_loops(&flow.loops)
    }
}

/// One function on its way, with what one pass leaves for a later one.
pub(super) struct Work {
    pub function: Function,
    cfg: Option<Cfg>,
    flow: Option<Flow>,
    usage: Option<SecondaryMap<Value, Usage>>,
    pub cells: Cells,
    pub code: Option<Code>,
    layout: Option<Layout>,
    pub assembled: Option<Box<Assembled>>,
}

impl Work {
    pub fn new(function: Function) -> Work {
        let (cfg, flow, usage, cells, code, layout, assembled) = Default::default();
        Work { function, cfg, flow, usage, cells, code, layout, assembled }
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

    fn with_code(&mut self) -> (&Function, &Flow, &mut Code) {
        let (flow, code) = self.flow.as_ref().zip(self.code.as_mut()).expect("allocation comes first");
        (&self.function, flow, code)
    }
}

/// Finds the control flow anew, and counts uses.
fn analyse(_: &mut Context, work: &mut Work) -> Outcome {
    let cfg = work.cfg.insert(Cfg::new(&work.function));
    count_and_sweep(&mut work.function, cfg);
    Ok(())
}

fn expand(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, cfg) = work.with_cfg();
    Ok(Rewriter::new(function, context.module, cfg, &mut context.buffers.rules).forward(rewrite::Expand)?)
}

fn prepare(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, cfg) = work.with_cfg();
    let first_new = function.nodes.next_key();
    Rewriter::new(function, context.module, cfg, &mut context.buffers.rules).forward(rewrite::Prepare)?;
    if lower::convert_early(function, cfg, first_new) {
        count_and_sweep(function, cfg);
    }
    Ok(())
}

fn lower(context: &mut Context, work: &mut Work) -> Outcome {
    lower::lower_control(&mut work.function);
    while lower::lower_calls(&mut work.function, context.module, context.target, context.settings.optimise)? {
        analyse(context, work)?;
        expand(context, work)?;
    }
    Ok(())
}

fn saturate(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, flow) = work.with_flow();
    let cell_loads = saturate::saturate(function, flow, context.module, &mut context.buffers.rules);
    if !cell_loads.is_empty() {
        let description = context.target.description();
        work.cells.groups = place::contents(&mut context.rewriter(function, flow), flow, description, &cell_loads);
    }
    Ok(())
}

fn sink(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, flow) = work.with_flow();
    work.usage = context.settings.optimise.then(|| place::sink(&mut context.rewriter(function, flow), flow));
    Ok(())
}

fn select(context: &mut Context, work: &mut Work) -> Outcome {
    let (usage, (function, flow)) = (work.usage.take(), work.with_flow());
    Ok(select::select(context.rewriter(function, flow).before_placement(usage))?)
}

fn place(context: &mut Context, work: &mut Work) -> Outcome {
    if context.settings.optimise {
        let (mut cells, (function, flow)) = (std::mem::take(&mut work.cells), work.with_flow());
        let (description, anchors) = (context.target.description(), context.anchors);
        place::constants(&mut context.rewriter(function, flow), flow, anchors, description, &mut cells);
        work.cells = cells;
    }
    Ok(())
}

fn select_rest(context: &mut Context, work: &mut Work) -> Outcome {
    // Nothing waits at -O0, unless the input was selected with optimisation.
    if context.settings.optimise || context.after == Stage::Select {
        let (function, flow) = work.with_flow();
        select::select_rest(context.rewriter(function, flow))?;
    }
    Ok(())
}

fn peephole(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, flow) = work.with_flow();
    Ok(select::peephole(context.rewriter(function, flow))?)
}

fn allocate(context: &mut Context, work: &mut Work) -> Outcome {
    let ((function, flow), description) = (work.with_flow(), context.target.description());
    let recomputed = place::recomputed(&mut context.rewriter(function, flow), &flow.cfg);
    work.code = Some(context.buffers.allocator.allocate(function, flow, description, recomputed)?);
    Ok(())
}

fn tidy(context: &mut Context, work: &mut Work) -> Outcome {
    let ((function, _, code), description) = (work.with_code(), context.target.description());
    context.buffers.allocator.tidy(code, function.properties, description);
    if context.verifies {
        checker::check(function, code, description).map_err(Fault::Internal)?;
    }
    Ok(())
}

fn finish(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, _, code) = work.with_code();
    let log = context.settings.optimise.then_some(&mut context.buffers.rules);
    emit::finish(code, context.module.arch, function.properties.contains(Properties::FOR_SIZE), log);
    if context.verifies {
        checker::check_flags(function, code).map_err(Fault::Internal)?;
    }
    Ok(())
}

fn lay_out(context: &mut Context, work: &mut Work) -> Outcome {
    let (function, flow, code) = work.with_code();
    work.layout = Some(Layout::of(function, code, &flow.loops, context.target, context.settings.optimise)?);
    Ok(())
}

fn assemble(context: &mut Context, work: &mut Work) -> Outcome {
    let (code, layout) = work.code.take().zip(work.layout.take()).expect("the layout comes first");
    work.assembled = Some(Box::new(emit::assemble(&work.function, code, layout, context.target, context.settings)?));
    Ok(())
}
