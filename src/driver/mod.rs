//! Runs the pipeline: text in, and an object, a listing or IR out.

mod cells;
mod html;
pub mod load;
mod pipeline;
mod statistics;

use std::fmt;
use std::path::PathBuf;
use std::time::Instant;

use rayon::prelude::*;

pub use cells::CellReport;
use pipeline::{Compiled, Worker};
pub use pipeline::{Observer, Snapshot, Stage};
pub use statistics::Statistics;

use crate::analysis::verify::verify;
use crate::dsl::diagnostic::Diagnostic;
use crate::emit::{elf, listing};
use crate::import::Unit;
use crate::ir::{Arch, Function, Module, text};
use crate::machine::Target;
use crate::place::{self, Anchors};
use crate::rewrite::RuleLog;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Level {
    /// The optional stages are off
    #[value(name = "0")]
    None,
    #[default]
    #[value(name = "2")]
    Speed,
    /// As if every function were `optsize`
    #[value(name = "s")]
    Size,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Emit {
    /// An ELF object
    #[default]
    Obj,
    /// A listing of the object's code
    Asm,
    /// The object, as text for an assembler
    Assembler,
    /// The native IR
    Ir,
    /// A page that shows a function stage by stage
    Html,
}

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// How much to optimise
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2")]
    pub level: Level,
    /// How many threads to use [default: all cores]
    #[arg(short = 'j', value_name = "N")]
    pub threads: Option<std::num::NonZeroUsize>,
    /// The target to compile for [default: the module's, else the host's]
    #[arg(long, value_parser = parse_target)]
    pub target: Option<Arch>,
    /// What to write [default: obj, or ir with --stop-after]
    #[arg(long)]
    pub emit: Option<Emit>,
    /// Write the IR as it is after this stage
    #[arg(long, value_name = "STAGE")]
    pub stop_after: Option<Stage>,
    /// The function that --emit html shows
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,
    /// Load more rules from a file, or from the .rules files in a folder
    #[arg(long, value_name = "FILE_OR_DIR")]
    pub rules: Vec<PathBuf>,
    /// Switch off the rules that match a name, or a pattern with * and ?
    #[arg(long, value_name = "NAME_OR_GLOB")]
    pub disable_rule: Vec<String>,
    /// Check the IR after each stage, and the register allocation
    #[arg(long)]
    pub verify: bool,
    #[command(flatten)]
    pub separation: elf::Separation,
    #[command(flatten)]
    pub proving: crate::prove::Settings,
}

impl Options {
    /// A trace needs the functions in their order.
    pub fn on_one_thread(&self) -> Options {
        Options { threads: Some(std::num::NonZeroUsize::MIN), ..self.clone() }
    }
}

fn parse_target(name: &str) -> Result<Arch, String> {
    Arch::named(name).ok_or_else(|| format!("the target `{name}` is not supported"))
}

/// An input file.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// For messages. A name that ends in `.oir` also says that the text is native IR.
    pub path: &'a str,
    pub text: &'a str,
}

impl Source<'_> {
    /// Native IR from standard input is known by its first line, `target x86_64`.
    fn is_native(self) -> bool {
        let first = || {
            self.text
                .lines()
                .map(|line| line.trim_matches([' ', '\t', '\u{feff}']))
                .find(|line| !line.is_empty() && !line.starts_with(';'))
        };
        self.path.to_ascii_lowercase().ends_with(".oir")
            || self.path == "-" && first().is_some_and(|line| line.starts_with("target ") && !line.contains('='))
    }

    fn error(self, fault: &Diagnostic) -> Error {
        Error::Fault(fault.render(self.path, self.text))
    }
}

#[derive(Debug)]
pub enum Error {
    /// A fault in an input, rendered with its position and source line.
    Fault(String),
    /// Options that make no sense.
    Usage(String),
}

impl Error {
    pub(crate) fn about(path: &std::path::Path, fault: impl fmt::Display) -> Error {
        Error::Fault(format!("error: {}: {fault}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Fault(text) => out.write_str(text),
            Error::Usage(message) => write!(out, "error: {message}"),
        }
    }
}

impl std::error::Error for Error {}

pub struct Output {
    pub bytes: Vec<u8>,
    pub arch: Arch,
    pub statistics: Statistics,
}

/// The target of each architecture. This is the only place that names one.
pub fn target_for(arch: Arch) -> &'static dyn Target {
    match arch {
        Arch::Aarch64 => &crate::aarch64::Aarch64,
        Arch::X8664 => &crate::x86_64::X8664,
    }
}

pub fn host() -> Option<Arch> {
    Arch::named(std::env::consts::ARCH)
}

/// The output is the same for any number of threads.
pub fn compile(source: Source, options: &Options) -> Result<Output, Error> {
    compile_with(source, options, &load::rules(options)?.0, None)
}

/// Compiles with rules that are loaded already, in place of those that the options name.
pub fn compile_with(
    source: Source,
    options: &Options,
    rules: &RuleLog,
    observer: Option<&dyn Observer>,
) -> Result<Output, Error> {
    if options.emit == Some(Emit::Html) {
        return html::compile(source, options, rules);
    }
    let start = Instant::now();
    let input = read(source, options)?;
    let reading = start.elapsed();
    let (module, emit) =
        (input.module(), options.emit.unwrap_or(if options.stop_after.is_some() { Emit::Ir } else { Emit::Obj }));
    let whole_module = |message: &dyn fmt::Display| Error::about(source.path.as_ref(), message);
    let last = match (emit, options.stop_after) {
        (Emit::Ir, last) => last.unwrap_or(Stage::Peephole).max(input.after()),
        (_, None) => Stage::Emit,
        (_, Some(_)) => return Err(whole_module(&"only the IR can be written before the last stage")),
    };

    let (results, mut statistics) = compile_functions(&input, options, last, emit != Emit::Obj, rules, observer)
        .map_err(|fault| whole_module(&fault))?;
    let (mut functions, mut assembled) = (Vec::new(), Vec::new());
    for result in results {
        match result.map_err(|fault| source.error(&fault))? {
            Compiled::Function(function) => functions.push(*function),
            Compiled::Code(code) => assembled.push(*code),
        }
    }
    let start = Instant::now();
    let bytes = if emit == Emit::Ir {
        text::print(module, &functions, last.name()).into_bytes()
    } else {
        let target = target_for(module.arch);
        let linked = elf::link(module, &assembled, target, options.separation).map_err(|fault| whole_module(&fault))?;
        match emit {
            Emit::Asm => listing::print(module, &assembled, &linked, target).into_bytes(),
            Emit::Assembler => linked.assembler_text(&assembled).map_err(|fault| whole_module(&fault))?.into_bytes(),
            _ => linked.object.write().map_err(|fault| whole_module(&fault))?,
        }
    };
    statistics.times[Stage::Import as usize] += reading;
    statistics.times[Stage::Emit as usize] += start.elapsed();
    Ok(Output { bytes, arch: module.arch, statistics })
}

/// Takes the functions that the observer wants up to the stage `last`, and writes nothing.
pub fn observe(
    source: Source,
    options: &Options,
    rules: &RuleLog,
    last: Stage,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let compiled = compile_functions(&read(source, options)?, options, last, false, rules, Some(observer));
    let (results, _) = compiled.map_err(|fault| Error::about(source.path.as_ref(), fault))?;
    results.into_iter().try_for_each(|result| result.map(drop).map_err(|fault| source.error(&fault)))
}

fn read<'text>(source: Source<'text>, options: &Options) -> Result<Input<'text>, Error> {
    let arch = options.target.or_else(host).unwrap_or(Arch::X8664);
    let input = Input::read(source, arch, options).map_err(|fault| source.error(&fault))?;
    let Some(wanted) = options.target.filter(|&wanted| wanted != input.module().arch) else { return Ok(input) };
    let message = format!("this IR was made for {}, not for {}", input.module().arch.name(), wanted.name());
    Err(Error::about(source.path.as_ref(), message))
}

type Results = Vec<Result<Compiled, Diagnostic>>;

fn compile_functions(
    input: &Input,
    options: &Options,
    last: Stage,
    listing: bool,
    rules: &RuleLog,
    observer: Option<&dyn Observer>,
) -> Result<(Results, Statistics), rayon::ThreadPoolBuildError> {
    let fresh = || (Vec::new(), Worker::new(input, options, last, listing, rules.clone(), observer));
    let step = |(mut results, mut worker): (Results, _), index| {
        if observer.is_none_or(|observer| observer.wants(index)) {
            results.push(Worker::compile(&mut worker, index));
        }
        (results, worker)
    };
    let functions = 0..input.function_count();
    let parts: Vec<_> = if options.threads.is_some_and(|threads| threads.get() == 1) || functions.len() < 2 {
        vec![functions.fold(fresh(), step)]
    } else {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads.map_or(0, Into::into)).build()?;
        pool.install(|| functions.into_par_iter().fold(fresh, step).collect())
    };
    let (mut results, mut statistics) = (Vec::new(), Statistics { rules: rules.clone(), ..Statistics::default() });
    for (part, worker) in parts {
        results.extend(part);
        statistics.add(&worker.statistics);
    }
    Ok((results, statistics))
}

struct Input<'text> {
    text: Text<'text>,
    anchors: Anchors,
}

enum Text<'text> {
    Llvm(Box<Unit<'text>>),
    Native(Box<text::Parsed<'text>>, Stage),
}

impl<'text> Input<'text> {
    fn read(source: Source<'text>, arch: Arch, options: &Options) -> Result<Self, Diagnostic> {
        if !source.is_native() {
            let mut unit = Box::new(Unit::parse(source.text, arch)?);
            if options.level != Level::None && !options.separation.data_sections {
                let (pointer_loads, description) = (unit.pointer_loads(), target_for(unit.module.arch).description());
                place::lay_out(&mut unit.module, &pointer_loads, description);
            }
            return Ok(Input { anchors: Anchors::of(&unit.module), text: Text::Llvm(unit) });
        }
        let parsed = text::parse(source.text, arch)?;
        let named = |(position, name)| {
            clap::ValueEnum::from_str(name, false)
                .map_err(|_| Diagnostic::new(position..position, format!("`{name}` is not a stage")))
        };
        let after = parsed.after.map_or(Ok(Stage::Import), named)?;
        Ok(Input { anchors: Anchors::of(&parsed.module), text: Text::Native(Box::new(parsed), after) })
    }

    fn module(&self) -> &Module {
        match &self.text {
            Text::Llvm(unit) => &unit.module,
            Text::Native(parsed, _) => &parsed.module,
        }
    }

    /// The last stage that the functions have been through when they are read.
    fn after(&self) -> Stage {
        if let Text::Native(_, after) = self.text { after } else { Stage::Import }
    }

    fn function_count(&self) -> usize {
        match &self.text {
            Text::Llvm(unit) => unit.function_count(),
            Text::Native(parsed, _) => parsed.functions.len(),
        }
    }

    /// A fault that concerns a whole function is shown at its name.
    fn fault(&self, index: usize, message: String) -> Diagnostic {
        let position = match &self.text {
            Text::Llvm(unit) => unit.position(index),
            Text::Native(parsed, _) => parsed.functions[index].0,
        };
        Diagnostic::new(position..position, message)
    }

    fn function(&self, index: usize) -> Result<Function, Diagnostic> {
        match &self.text {
            Text::Llvm(unit) => unit.function(index, target_for(unit.module.arch).description()),
            Text::Native(parsed, after) => {
                let function = &parsed.functions[index].1;
                verify(function, parsed.module.arch).map_err(|message| self.fault(index, message))?;
                if let Some(node) = function.nodes.values().find(|node| !after.may_leave(node.op)) {
                    return Err(
                        self.fault(index, format!("`{}` cannot stand in IR that is `after {}`", node.op, after.name()))
                    );
                }
                Ok(function.clone())
            }
        }
    }
}
