//! What the tests share.

pub mod disassembly;
pub mod large;
pub mod lua;
mod target;
pub mod tools;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use clap::Parser;
use ocellus::{Compiler, Format, Options, Source, Stage};
pub(crate) use target::test_on_each_target;
pub use target::{Target, compile_with};
use tools::repository;

/// A file that is to be compiled.
pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Input {
        Input { name: name.into(), text: text.into() }
    }

    pub fn read(path: &Path) -> Input {
        Input::new(path.file_name().unwrap().to_string_lossy(), fs::read_to_string(path).unwrap())
    }

    pub fn source(&self) -> Source<'_> {
        Source { path: &self.name, text: &self.text }
    }

    /// Takes options as the command line does, and always verifies.
    pub fn try_compile(&self, options: &str) -> Result<Vec<u8>, String> {
        #[derive(Parser)]
        struct Line {
            #[command(flatten)]
            options: Options,
            #[command(flatten)]
            format: Format,
        }
        let line = Line::try_parse_from(["ocellus", "--verify"].into_iter().chain(options.split_whitespace())).unwrap();
        let output = Compiler::new(line.options).and_then(|it| it.emit(&it.parse(self.source())?, line.format));
        output.map(|output| output.bytes).map_err(|fault| fault.to_string())
    }

    pub fn compile(&self, options: &str) -> Vec<u8> {
        self.try_compile(options).unwrap_or_else(|fault| panic!("with `{options}`: {fault}"))
    }

    pub fn compile_to_text(&self, options: &str) -> String {
        String::from_utf8(self.compile(options)).unwrap()
    }

    pub fn after(&self, stage: Stage) -> Input {
        let text = self.compile_to_text(&format!("--stop-after {}", stage.name()));
        Input::new(format!("{}.{}.oir", self.name, stage.name()), text)
    }
}

/// The stages after which the IR can be written.
pub fn printable_stages() -> impl Iterator<Item = Stage> {
    Stage::all().filter(|&stage| stage < Stage::Allocate)
}

/// A temporary folder.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }
}

/// A program of `tests/programs`.
pub struct Program {
    pub path: PathBuf,
    /// What clang makes of it at `-O2`.
    pub optimised: Input,
    target: Target,
    expected: OnceLock<String>,
}

impl Program {
    /// These have a thread-local variable, and symbols that only a linker makes.
    pub fn needs_linker(&self) -> bool {
        ["atomic_updates.ll", "symbols.ll"].contains(&&*self.optimised.name)
    }

    /// What clang's own build prints.
    pub fn expected(&self) -> &str {
        self.expected.get_or_init(|| self.target.reference_output(&self.path))
    }
}

fn programs(target: Target) -> &'static [Program] {
    static PROGRAMS: [OnceLock<Vec<Program>>; 2] = [const { OnceLock::new() }; 2];
    let program = |path: PathBuf| Program {
        optimised: target.translate(&path, &["-O2"]),
        path,
        target,
        expected: OnceLock::new(),
    };
    let paths = || tools::files_in(&repository("tests/programs"), &["c"]);
    PROGRAMS[target as usize].get_or_init(|| paths().into_iter().map(program).collect())
}

/// Goes on after a failure, so that one fault does not hide the others.
pub fn check_each<'a, T: 'a>(cases: impl IntoIterator<Item = &'a T>, name: impl Fn(&T) -> String, check: impl Fn(&T)) {
    let fails = |case: &&T| catch_unwind(AssertUnwindSafe(|| check(case))).is_err();
    let announce = |name: &String| eprintln!("that failure was in {name}");
    let failed: Vec<_> = cases.into_iter().filter(fails).map(name).inspect(announce).collect();
    assert!(failed.is_empty(), "these failed: {}", failed.join(", "));
}

pub fn check_each_program(target: Target, check: impl Fn(&Program)) {
    check_each(programs(target), |program| program.path.file_name().unwrap().display().to_string(), check);
}

/// Shows only the first line that differs, since the texts can be long.
#[track_caller]
pub fn assert_same_lines(found: &str, expected: &str, context: &str) {
    for (number, (found, expected)) in (1..).zip(found.lines().zip(expected.lines())) {
        assert_eq!(found, expected, "{context}, line {number}");
    }
    assert_eq!(found.lines().count(), expected.lines().count(), "{context}: the number of lines");
}
