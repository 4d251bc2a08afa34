//! A module that is ready to be compiled, whichever way it was made.

use std::time::Duration;

use super::{Level, Options, Stage, target_for};
use crate::analysis::verify::verify;
use crate::dsl::diagnostic::Diagnostic;
use crate::import::Unit;
use crate::ir::text::{self, SymbolName};
use crate::ir::{self, Arch, Function, Symbol};
use crate::place::{self, Anchors};
use crate::{Error, ErrorKind};

/// Below these sizes a module takes about a millisecond, and threads would cost more than they save.
const LARGE_TEXT: usize = 64 << 10;
const MANY_VALUES: usize = 1500;

/// The text of a module: LLVM IR, or native IR.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// For messages. A name that ends in `.oir` also says that the text is native IR.
    pub path: &'a str,
    /// The IR.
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
}

/// Functions and data for one target, from [`Compiler::parse`](crate::Compiler::parse) or a
/// [`ModuleBuilder`](crate::build::ModuleBuilder). It can be compiled any number of times.
pub struct Module<'text> {
    source: Source<'text>,
    content: Content<'text>,
    pub(super) anchors: Anchors,
    /// How long parsing took, if statistics are wanted.
    pub(super) reading: Duration,
}

enum Content<'text> {
    Llvm(Box<Unit<'text>>),
    Native(Box<text::Parsed<'text>>, Stage),
    Built(Box<ir::Module>, Vec<Function>),
}

impl<'text> Module<'text> {
    /// The target that the module was made for.
    pub fn target(&self) -> Arch {
        self.globals().arch
    }

    pub(super) fn parse(source: Source<'text>, options: &Options) -> Result<Self, Diagnostic> {
        let arch = options.default_target();
        if !source.is_native() {
            let mut unit = Box::new(Unit::parse(source.text, arch)?);
            if options.joins_globals() {
                let pointer_loads = unit.pointer_loads();
                lay_out(&mut unit.module, &pointer_loads);
            }
            return Ok(Module::of(source, Content::Llvm(unit)));
        }
        let parsed = text::parse(source.text, arch)?;
        let named = |(position, name)| {
            let stage = Stage::all().find(|&stage| stage < Stage::Allocate && stage.name() == name);
            stage.ok_or_else(|| Diagnostic::new(position..position, format!("`{name}` is not a stage")))
        };
        let after = parsed.after.map_or(Ok(Stage::Import), named)?;
        Ok(Module::of(source, Content::Native(Box::new(parsed), after)))
    }

    /// The functions must be well formed. `cell_loads` has the number of the function and the cell of each load of one.
    pub(crate) fn built(
        mut globals: ir::Module,
        functions: Vec<Function>,
        cell_loads: &[(usize, Symbol)],
        options: &Options,
    ) -> Self {
        if options.joins_globals() && globals.data.len() > 1 {
            lay_out(&mut globals, cell_loads);
        }
        Module::of(Source { path: "the built module", text: "" }, Content::Built(Box::new(globals), functions))
    }

    fn of(source: Source<'text>, content: Content<'text>) -> Self {
        let module = Module { source, content, anchors: Anchors::default(), reading: Duration::ZERO };
        Module { anchors: Anchors::of(module.globals()), ..module }
    }

    pub(crate) fn path(&self) -> &str {
        self.source.path
    }

    pub(crate) fn globals(&self) -> &ir::Module {
        match &self.content {
            Content::Llvm(unit) => &unit.module,
            Content::Native(parsed, _) => &parsed.module,
            Content::Built(globals, _) => globals,
        }
    }

    /// The last stage that the functions have been through when they are read.
    pub(super) fn after(&self) -> Stage {
        if let Content::Native(_, after) = self.content { after } else { Stage::Import }
    }

    pub(super) fn function_count(&self) -> usize {
        match &self.content {
            Content::Llvm(unit) => unit.function_count(),
            Content::Native(parsed, _) => parsed.functions.len(),
            Content::Built(_, functions) => functions.len(),
        }
    }

    pub(super) fn is_worth_threads(&self) -> bool {
        self.function_count() > 1
            && match &self.content {
                Content::Built(_, functions) => functions.iter().map(|it| it.nodes.len()).sum::<usize>() >= MANY_VALUES,
                _ => self.source.text.len() >= LARGE_TEXT,
            }
    }

    /// A fault that concerns the whole module.
    pub(super) fn fault(&self, message: impl std::fmt::Display) -> Error {
        Error::new(ErrorKind::Input, format!("{}: {message}", self.path()))
    }

    /// A fault that concerns a whole function is shown at its name.
    pub(super) fn fault_in(&self, index: usize, kind: ErrorKind, message: String) -> Failure {
        let position = match &self.content {
            Content::Llvm(unit) => unit.position(index),
            Content::Native(parsed, _) => parsed.functions[index].0,
            Content::Built(..) => index,
        };
        Failure(kind, Diagnostic::new(position..position, message))
    }

    pub(super) fn error(&self, Failure(kind, fault): Failure) -> Error {
        let Content::Built(globals, functions) = &self.content else {
            return Error::in_text(kind, &fault, self.source.path, self.source.text);
        };
        Error::new(kind, format!("in `{}`: {}", SymbolName(globals, functions[fault.start()].symbol), fault.message()))
    }

    /// About how many instructions a function has.
    pub(super) fn size_of(&self, index: usize) -> usize {
        match &self.content {
            Content::Llvm(unit) => unit.instruction_count(index),
            Content::Native(parsed, _) => parsed.functions[index].1.nodes.len(),
            Content::Built(_, functions) => functions[index].nodes.len(),
        }
    }

    /// Hands over the functions in turn, up to the first that has a fault.
    pub(super) fn read(&self, indices: &[usize], mut take: impl FnMut(Function)) -> Result<(), Failure> {
        match &self.content {
            Content::Llvm(unit) => unit
                .functions(indices, target_for(unit.module.arch).description())
                .try_for_each(|function| function.map(&mut take))
                .map_err(|fault| Failure(ErrorKind::Input, fault)),
            Content::Native(parsed, after) => indices.iter().try_for_each(|&index| {
                let function = &parsed.functions[index].1;
                let checked = check_native(function, parsed.module.arch, *after);
                checked.map(|()| take(function.clone())).map_err(|fault| self.fault_in(index, ErrorKind::Input, fault))
            }),
            Content::Built(_, functions) => {
                indices.iter().map(|&index| functions[index].clone()).for_each(take);
                Ok(())
            }
        }
    }
}

fn check_native(function: &Function, arch: Arch, after: Stage) -> Result<(), String> {
    verify(function, arch)?;
    match function.nodes.values().find(|node| !after.may_leave(node.op)) {
        Some(node) => Err(format!("`{}` cannot stand in IR that is `after {}`", node.op, after.name())),
        None => Ok(()),
    }
}

/// The fault of one function. Only the first is rendered, since that reads all the text before it. In a built module
/// its position is the number of the function.
pub(super) struct Failure(ErrorKind, Diagnostic);

fn lay_out(globals: &mut ir::Module, pointer_loads: &[(usize, Symbol)]) {
    place::lay_out(globals, pointer_loads, target_for(globals.arch).description());
}

impl Options {
    pub(crate) fn default_target(&self) -> Arch {
        self.target.or_else(Arch::host).unwrap_or(Arch::X8664)
    }

    fn joins_globals(&self) -> bool {
        self.level != Level::None && !self.data_sections
    }
}

impl std::fmt::Debug for Module<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Module").field("path", &self.path()).field("target", &self.target()).finish_non_exhaustive()
    }
}
