//! What the tests share.

pub mod lua;
pub mod tools;

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use clap::Parser;
use ocellus::{Options, Source, Stage};
use tools::{clang_ir, output_of, repository, tool};

/// A file that is to be compiled.
pub struct Input {
    pub name: String,
    pub text: String,
}

impl Input {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Input {
        Input { name: name.into(), text: text.into() }
    }

    /// Takes options as the command line does, and always verifies.
    pub fn try_compile(&self, options: &str) -> Result<Vec<u8>, String> {
        #[derive(Parser)]
        struct Line {
            #[command(flatten)]
            options: Options,
        }
        let line = Line::try_parse_from(["ocellus", "--verify"].into_iter().chain(options.split_whitespace())).unwrap();
        let output = ocellus::compile(Source { path: &self.name, text: &self.text }, &line.options);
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

    pub fn link(&self, objects: &[PathBuf]) -> PathBuf {
        let program = self.path("program");
        output_of(tool("gcc").args(objects).args(["-lm", "-pthread", "-o"]).arg(&program));
        program
    }
}

/// Wrong code can loop for ever, so it runs with a limit on processor time, which load does not affect.
pub fn limited(program: &Path) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -t 20 && exec \"$@\"", "sh"]).arg(program);
    command
}

/// What the program in an object prints.
pub fn link_and_run(object: &[u8]) -> String {
    let scratch = Scratch::new();
    output_of(&mut limited(&scratch.link(&[scratch.write("program.o", object)])))
}

/// A program of `tests/programs`.
pub struct Program {
    pub path: PathBuf,
    /// What clang makes of it at `-O2`.
    pub optimised: Input,
}

pub static PROGRAMS: LazyLock<Vec<Program>> = LazyLock::new(|| {
    let program = |path: PathBuf| Program { optimised: from_c(&path, &["-O2"]), path };
    tools::files_in(&repository("tests/programs"), &["c"]).into_iter().map(program).collect()
});

pub fn from_c(path: &Path, flags: &[&str]) -> Input {
    Input::new(path.with_extension("ll").file_name().unwrap().to_string_lossy(), clang_ir(path, flags))
}

/// Goes on after a failure, so that one fault does not hide the others.
pub fn check_each<'a, T: 'a>(cases: impl IntoIterator<Item = &'a T>, name: impl Fn(&T) -> String, check: impl Fn(&T)) {
    let fails = |case: &&T| catch_unwind(AssertUnwindSafe(|| check(case))).is_err();
    let announce = |name: &String| eprintln!("that failure was in {name}");
    let failed: Vec<_> = cases.into_iter().filter(fails).map(name).inspect(announce).collect();
    assert!(failed.is_empty(), "these failed: {}", failed.join(", "));
}

pub fn check_each_program(check: impl Fn(&Program)) {
    check_each(&*PROGRAMS, |program| program.path.file_name().unwrap().display().to_string(), check);
}

/// Shows only the first line that differs, since the texts can be long.
#[track_caller]
pub fn assert_same_lines(found: &str, expected: &str, context: &str) {
    for (number, (found, expected)) in (1..).zip(found.lines().zip(expected.lines())) {
        assert_eq!(found, expected, "{context}, line {number}");
    }
    assert_eq!(found.lines().count(), expected.lines().count(), "{context}: the number of lines");
}
