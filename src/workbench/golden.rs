//! Golden files: an input whose comments say how to compile it and what must hold, and a `.snap` file with its output.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;

use super::{counted, diff};
use crate::driver::load;
use crate::ir::interpret::Interpreter;
use crate::ir::{Block, Function, Op, Type, Value, text};
use crate::rewrite::RuleLog;
use crate::{Compiler, Emit, Error, ErrorKind, Format, Module, Options, Rules, Source, Stage};

/// How many instructions one call may run.
const FUEL: u64 = 50_000_000;

/// A file of IR whose comments say how to compile it and what must hold, with its output in a `.snap` file beside it.
pub struct Golden {
    path: PathBuf,
    name: String,
    text: String,
}

#[derive(Parser)]
#[command(name = "; ocellus:", no_binary_name = true)]
struct Header {
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    format: Format,
}

impl Golden {
    /// The `.ll` and `.oir` files at these paths, which may be folders.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Golden>, Error> {
        let read = |path: PathBuf| {
            let text = fs::read_to_string(&path).map_err(|fault| Error::in_file(&path, fault))?;
            Ok(Golden { name: path.file_name().unwrap_or_default().display().to_string(), path, text })
        };
        let mut files = Vec::new();
        for path in paths {
            files.extend(load::walk(path, &["ll", "oir"])?);
        }
        files.into_iter().map(read).collect()
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Compares the output with the `.snap` file, or with `bless` writes it there. Says whether it has written.
    /// Of `more`, only the rules count, and how to prove them.
    pub fn check(&self, more: &Options, bless: bool) -> Result<bool, Error> {
        self.compare(&self.output(more)?, bless).map_err(failure)
    }

    /// What the file gives, if all that it demands holds.
    pub fn output(&self, more: &Options) -> Result<String, Error> {
        self.run(more).map_err(failure)
    }

    fn run(&self, more: &Options) -> Result<String, String> {
        let (options, format) = self.options(more)?;
        let compiler = Compiler::new(options).map_err(|fault| fault.to_string())?;
        let compiled = compiler.parse(self.source()).and_then(|module| Ok((compiler.emit(&module, format)?, module)));
        // Blessing must not turn a file that compiled into a test of its error message.
        let (output, module) = match (compiled, self.name.starts_with("error_")) {
            (Ok(compiled), false) => compiled,
            (Err(fault), true) => return Ok(fault.to_string()),
            (Ok(_), true) => return Err("it compiles, but a name that starts with `error_` asks for a fault".into()),
            (Err(fault), false) => return Err(fault.to_string()),
        };
        let firings = &output.statistics.as_ref().expect("the options ask for them").rules;
        let mut faults = Vec::new();
        for (number, line) in (1..).zip(self.text.lines()) {
            let Some((word, rest)) = line.trim().strip_prefix(';').and_then(|comment| comment.split_once(':')) else {
                continue;
            };
            let outcome = match word.trim() {
                "fires" => expect_firings(firings, rest.trim(), true),
                "does not fire" => expect_firings(firings, rest.trim(), false),
                "call" => expect_result(&compiler, &module, rest),
                _ => Ok(()),
            };
            faults.extend(outcome.err().map(|fault| format!("{}:{number}: {fault}", self.path.display())));
        }
        if faults.is_empty() { Ok(String::from_utf8_lossy(&output.bytes).into_owned()) } else { Err(faults.join("\n")) }
    }

    fn compare(&self, output: &str, bless: bool) -> Result<bool, String> {
        let (found, path) = (format!("{}\n", output.trim_end()), self.path.with_added_extension("snap"));
        let saved = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
        // The part between two lines of dashes is for insta, which reads these files too.
        let body = saved.strip_prefix("---\n").and_then(|rest| rest.split_once("---\n")).map_or(&*saved, |it| it.1);
        let front = if saved.len() > body.len() {
            &saved[..saved.len() - body.len()]
        } else {
            "---\nsource: ocellus test\n---\n"
        };
        if path.exists() && body.trim_end() == found.trim_end() {
            Ok(false)
        } else if bless {
            fs::write(&path, format!("{front}{found}"))
                .map(|()| true)
                .map_err(|fault| Error::in_file(&path, fault).to_string())
        } else {
            let problem = if path.exists() { "the output has changed" } else { "no output is saved yet" };
            Err(format!(
                "{problem}; --bless accepts this:\n{}",
                diff(body, &found, [&path.display().to_string(), "now"])
            ))
        }
    }

    pub(crate) fn source(&self) -> Source<'_> {
        Source { path: &self.name, text: &self.text }
    }

    pub(crate) fn options(&self, more: &Options) -> Result<(Options, Format), String> {
        let header = self.text.lines().find_map(|line| line.trim_start_matches('\u{feff}').strip_prefix("; ocellus:"));
        let words = shlex::split(header.unwrap_or_default()).ok_or("the options have a quote that does not end")?;
        let Header { mut options, format } = Header::try_parse_from(words).map_err(|fault| fault.to_string())?;
        for rules in &mut options.rules {
            if let (Rules::Path(path), Some(folder)) = (rules, self.path.parent()) {
                *path = folder.join(&*path);
            }
        }
        options.rules.extend_from_slice(&more.rules);
        // A file that came from elsewhere must not name the program to run.
        let options = Options { proving: more.proving.clone(), verify: true, statistics: true, ..options };
        match (format.emit, format.stop_after) {
            (Some(Emit::Obj), _) => Err("a golden file pins text, so it cannot have `--emit obj`".into()),
            (None, None) => Ok((options, Emit::Asm.into())),
            _ => Ok((options, format)),
        }
    }
}

fn failure(message: String) -> Error {
    Error::new(ErrorKind::Rule, message.trim_start_matches("error: "))
}

fn expect_firings(log: &RuleLog, pattern: &str, is_wanted: bool) -> Result<(), String> {
    let rules = log.matching(pattern);
    match rules.iter().map(|rule| log.firings[rule.0] as usize).sum() {
        _ if rules.is_empty() => Err(format!("no rule has the name `{pattern}`")),
        0 if is_wanted => Err(format!("`{pattern}` did not fire; `ocellus rules why` says what stopped it")),
        count @ 1.. if !is_wanted => Err(format!("`{pattern}` fired {}", counted(count, "time"))),
        _ => Ok(()),
    }
}

/// `NAME(ARGUMENTS) = RESULT`. The machine instructions are run by their meanings, so any host can test any target.
fn expect_result(compiler: &Compiler, module: &Module, call: &str) -> Result<(), String> {
    let parts = call.split_once('(').and_then(|(name, rest)| Some((name, rest.split_once(')')?)));
    let parts =
        parts.and_then(|(name, (arguments, rest))| Some((name.trim(), arguments, rest.trim().strip_prefix('=')?)));
    let (name, arguments, expected) = parts.ok_or("a call reads `; call: NAME(ARGUMENTS) = RESULT`")?;
    let name = name.trim_start_matches('@');
    let mut types = None;
    for stage in [Stage::Import, Stage::Peephole] {
        let ir = compiler.emit(module, stage).map_err(|fault| fault.to_string())?.bytes;
        let ir = String::from_utf8_lossy(&ir);
        let parsed = text::parse(&ir, module.target()).map_err(|fault| fault.render("the IR", &ir))?;
        let functions: Vec<_> = parsed.functions.into_iter().map(|(_, function)| function).collect();
        let function = functions.iter().find(|function| parsed.module.name(function.symbol) == name.as_bytes());
        let function = function.ok_or_else(|| format!("there is no function `{name}`"))?;
        let (parameters, results) = &*types.get_or_insert_with(|| signature(function));
        if function[Block::ENTRY].parameters.len() != parameters.len() {
            return Err(format!("`{name}` takes arguments on the stack, which a call here cannot pass"));
        }
        let (arguments, expected) = (numbers(arguments, parameters)?, numbers(expected, results)?);
        let run = Interpreter::new(&parsed.module, &functions).and_then(|mut machine| {
            machine.fuel = FUEL;
            machine.call(name, &arguments)
        });
        let when = if stage == Stage::Import { "even before any rule has run" } else { "once it is compiled" };
        let found = run.map_err(|stop| format!("{} stops {when}: {stop:?}", call.trim()))?;
        let found: Vec<_> = found.iter().zip(results).map(|(bits, ty)| bits & ty.mask()).collect();
        if found != expected {
            let found: Vec<_> = found.iter().zip(results).map(|(&bits, ty)| ty.show(bits)).collect();
            return Err(format!("expected {}, but it gives {} {when}", call.trim(), found.join(", ")));
        }
    }
    Ok(())
}

/// The types of the parameters and of the results.
fn signature(function: &Function) -> (Vec<Type>, Vec<Type>) {
    let types = |values: &[Value]| values.iter().map(|&value| function[value].ty).collect();
    let mut ends = function.blocks.values().filter_map(|block| block.instructions.last());
    let results = ends.find(|&&end| function[end].op == Op::Return).map_or(&[][..], |&end| function.operands(end));
    (types(&function[Block::ENTRY].parameters), types(results))
}

/// A float is written as a number, or as its bits in hexadecimal.
fn numbers(list: &str, types: &[Type]) -> Result<Vec<u128>, String> {
    let words: Vec<_> = list.split(',').map(str::trim).filter(|word| !word.is_empty()).collect();
    if words.len() != types.len() {
        return Err(format!("`{}` should be {}", list.trim(), counted(types.len(), "number")));
    }
    let number = |(word, &ty): (&str, &Type)| {
        let number = match (word.strip_prefix("0x"), ty) {
            (Some(digits), _) => u128::from_str_radix(digits, 16).ok().map(|bits| bits as i128),
            (_, Type::F32) => word.parse().ok().map(|float: f32| float.to_bits().into()),
            (_, Type::F64) => word.parse().ok().map(|float: f64| float.to_bits().into()),
            _ => word.parse().ok(),
        };
        let bits = number.filter(|&number| ty.fits(number)).map(|number| number as u128 & ty.mask());
        bits.ok_or_else(|| format!("`{word}` is not a number of type {ty}"))
    };
    words.into_iter().zip(types).map(number).collect()
}
