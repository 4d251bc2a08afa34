//! Runs the pipeline: a module in, and an object, a listing or IR out.

mod html;
pub mod load;
mod module;
mod observer;
mod options;
mod pipeline;
mod statistics;
mod worker;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

pub use module::{Module, Source};
pub use observer::{Observer, Snapshot};
pub use options::{Emit, Format, Level, Options, Rules};
pub use pipeline::Stage;
use statistics::Clock;
pub use statistics::Statistics;
use worker::{Buffers, Compiled, Worker};

use crate::emit::{elf, listing};
use crate::ir::{Arch, text};
use crate::machine::Target;
use crate::rewrite::RuleLog;
use crate::{Error, ErrorKind};

/// Options with their rules loaded and proved. Make one, and share it between modules and threads: it keeps its
/// buffers and its threads from one module to the next.
pub struct Compiler {
    options: Options,
    rules: RuleLog,
    notes: String,
    /// Started by the first large module.
    threads: Arc<OnceLock<Result<rayon::ThreadPool, String>>>,
    spare_buffers: Mutex<Vec<Buffers>>,
}

/// What a compilation gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output {
    /// The object, or text in UTF-8. They are the same on every run and for any number of threads.
    pub bytes: Vec<u8>,
    /// Present if [`Options::statistics`] asks for them.
    pub statistics: Option<Statistics>,
}

/// The target of each architecture. This is the only place that names one.
pub fn target_for(arch: Arch) -> &'static dyn Target {
    match arch {
        Arch::Aarch64 => &crate::aarch64::Aarch64,
        Arch::X8664 => &crate::x86_64::X8664,
    }
}

/// The default options, with the built-in rules.
impl Default for Compiler {
    fn default() -> Compiler {
        Compiler::of(Options::default(), RuleLog::default())
    }
}

impl Compiler {
    /// Loads the rules that the options name, and proves them. Where no solver is installed they are tested instead,
    /// and [`notes`](Compiler::notes) says so.
    pub fn new(options: Options) -> Result<Compiler, Error> {
        let (rules, notes) = load::rules(&options)?;
        Ok(Compiler { notes, ..Compiler::of(options, rules) })
    }

    /// A line for each loaded rule that is not wholly proved.
    pub fn notes(&self) -> &str {
        &self.notes
    }

    /// Reads a module's types, globals and attributes. The bodies of LLVM functions are read as they are compiled, so
    /// their faults show only then.
    pub fn parse<'text>(&self, source: Source<'text>) -> Result<Module<'text>, Error> {
        let mut clock = Clock::new(self.options.statistics);
        let module = Module::parse(source, &self.options);
        let mut module = module.map_err(|fault| Error::in_text(ErrorKind::Input, &fault, source.path, source.text))?;
        module.reading = clock.lap();
        Ok(module)
    }

    /// Makes a position-independent ELF object.
    pub fn compile(&self, module: &Module) -> Result<Output, Error> {
        self.emit(module, Emit::Obj)
    }

    /// Makes an object, a listing, a page, or the native IR after some stage.
    pub fn emit(&self, module: &Module, format: impl Into<Format>) -> Result<Output, Error> {
        self.emit_observed(module, &format.into(), None)
    }

    fn of(options: Options, rules: RuleLog) -> Compiler {
        Compiler { options, rules, notes: String::new(), threads: Arc::default(), spare_buffers: Mutex::default() }
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn rules(&self) -> &RuleLog {
        &self.rules
    }

    /// The same options, with other rules in place of those that they name.
    pub(crate) fn with_rules(&self, rules: RuleLog) -> Compiler {
        Compiler {
            notes: self.notes.clone(),
            threads: self.threads.clone(),
            ..Compiler::of(self.options.clone(), rules)
        }
    }

    pub(crate) fn emit_observed(
        &self,
        module: &Module,
        format: &Format,
        observer: Option<&dyn Observer>,
    ) -> Result<Output, Error> {
        let misuse = |message| Err(Error::new(ErrorKind::Options, message));
        let (emit, last) = match (format.emit, format.stop_after) {
            (_, Some(Stage::Allocate | Stage::Emit)) => return misuse("the IR cannot be written after `peephole`"),
            (Some(Emit::Ir), last) | (None, last @ Some(_)) => {
                (Emit::Ir, last.unwrap_or(Stage::Peephole).max(module.after()))
            }
            (_, Some(_)) => return misuse("--stop-after writes IR, so it goes only with --emit ir"),
            (Some(Emit::Html), None) => return html::compile(self, module, format.function.as_deref()),
            (emit, None) => (emit.unwrap_or(Emit::Obj), Stage::Emit),
        };
        let (compiled, mut statistics) = self.compile_functions(module, last, emit != Emit::Obj, observer)?;
        let (mut functions, mut assembled) = (Vec::new(), Vec::new());
        for function in compiled {
            match function {
                Compiled::Function(function) => functions.push(*function),
                Compiled::Code(code) => assembled.push(*code),
            }
        }
        let (globals, mut clock) = (module.globals(), Clock::new(self.options.statistics));
        let bytes = if emit == Emit::Ir {
            text::print(globals, &functions, last.name()).into_bytes()
        } else {
            let (target, Options { function_sections, data_sections, .. }) = (target_for(globals.arch), &self.options);
            let separation = elf::Separation { function_sections: *function_sections, data_sections: *data_sections };
            let linked = elf::link(globals, &assembled, target, separation).map_err(|fault| module.fault(fault))?;
            match emit {
                Emit::Asm => listing::print(globals, &assembled, &linked, target).into_bytes(),
                Emit::Assembler => linked.assembler_text(&assembled).map_err(|fault| module.fault(fault))?.into_bytes(),
                _ => linked.object.write().map_err(|fault| module.fault(fault))?,
            }
        };
        if let Some(statistics) = &mut statistics {
            statistics.times[Stage::Import as usize] += module.reading;
            statistics.times[Stage::Emit as usize] += clock.lap();
        }
        Ok(Output { bytes, statistics })
    }

    /// Takes the functions that the observer wants up to the stage `last`, and writes nothing.
    pub(crate) fn observe(&self, module: &Module, last: Stage, observer: &dyn Observer) -> Result<(), Error> {
        self.compile_functions(module, last, false, Some(observer)).map(drop)
    }

    fn compile_functions(
        &self,
        module: &Module,
        last: Stage,
        listing: bool,
        observer: Option<&dyn Observer>,
    ) -> Result<(Vec<Compiled>, Option<Statistics>), Error> {
        if let Some(wanted) = self.options.target.filter(|&wanted| wanted != module.target()) {
            return Err(module.fault(format!(
                "this IR was made for {}, not for {}",
                module.target().name(),
                wanted.name()
            )));
        }
        let statistics = self.options.statistics.then(|| Mutex::new(Statistics::of(self.rules.clone())));
        let start = || {
            let buffers = locked(&self.spare_buffers)
                .pop()
                .unwrap_or_else(|| Buffers::new(self.options.level, self.rules.clone()));
            Worker::new(module, &self.options, last, listing, buffers, observer)
        };
        let end = |worker: Worker| {
            let (compiled, buffers) = worker.finish(statistics.as_ref());
            locked(&self.spare_buffers).push(buffers);
            compiled
        };
        let functions = 0..module.function_count();
        let parts = match self.threads_for(module)? {
            Some(threads) => threads.install(|| functions.into_par_iter().fold(start, Worker::add).map(end).collect()),
            None => vec![end(functions.fold(start(), Worker::add))],
        };
        let parts = parts.into_iter().collect::<Result<Vec<_>, _>>().map_err(|fault| module.error(fault))?;
        let compiled = parts.into_iter().flatten().collect();
        Ok((compiled, statistics.map(|it| it.into_inner().unwrap_or_else(PoisonError::into_inner))))
    }

    /// A trace needs the functions in their order.
    fn threads_for(&self, module: &Module) -> Result<Option<&rayon::ThreadPool>, Error> {
        let count = self.options.threads.map_or(0, usize::from);
        if count == 1 || self.rules.trace().is_some() || !module.is_worth_threads() {
            return Ok(None);
        }
        let start = || rayon::ThreadPoolBuilder::new().num_threads(count).build().map_err(|fault| fault.to_string());
        self.threads.get_or_init(start).as_ref().map(Some).map_err(|fault| Error::new(ErrorKind::System, fault))
    }
}

/// What these locks guard is whole at every moment, so a panic elsewhere does not spoil it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl std::fmt::Debug for Compiler {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Compiler").field("options", &self.options).finish_non_exhaustive()
    }
}
