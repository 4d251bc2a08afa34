//! Builds and runs programs for a target: natively on x86-64, and under QEMU for AArch64.

use std::path::{Path, PathBuf};
use std::process::Command;

use ocellus::Arch;

use super::tools::{clang_ir, output_of, tool, tool_path};
use super::{Input, Scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    X8664,
    Aarch64,
}

/// Makes the tests `NAME::x86_64` and `NAME::aarch64` of each function that takes a [`Target`].
macro_rules! test_on_each_target {
    ($($name:ident),+ $(,)?) => {$(
        mod $name {
            #[test]
            fn x86_64() {
                super::$name(super::Target::X8664);
            }

            #[test]
            fn aarch64() {
                super::$name(super::Target::Aarch64);
            }
        }
    )+};
}
pub(crate) use test_on_each_target;

impl Target {
    pub fn arch(self) -> Arch {
        match self {
            Target::X8664 => Arch::X8664,
            Target::Aarch64 => Arch::Aarch64,
        }
    }

    fn triple(self) -> String {
        format!("{}-linux-gnu", self.arch().name())
    }

    pub fn clang_options(self) -> [&'static str; 3] {
        let target = match self {
            Target::X8664 => "--target=x86_64-linux-gnu",
            Target::Aarch64 => "--target=aarch64-linux-gnu",
        };
        // On AArch64, clang otherwise refuses a `_BitInt` of more than 128 bits.
        [target, "-Xclang", "-fexperimental-max-bitint-width=4096"]
    }

    /// Gives a triple to LLVM IR that has none.
    pub fn module(self, name: &str, text: &str) -> Input {
        Input::new(name, format!("target triple = \"{}-unknown-linux-gnu\"\n{text}", self.arch().name()))
    }

    /// What clang makes of a C file.
    pub fn translate(self, path: &Path, flags: &[&str]) -> Input {
        let text = clang_ir(path, &[&self.clang_options(), flags].concat());
        Input::new(path.with_extension("ll").file_name().unwrap().to_string_lossy(), text)
    }

    /// Where GCC or a program of binutils is.
    pub fn gnu_tool(self, name: &str) -> PathBuf {
        match self {
            Target::X8664 => tool_path(name),
            Target::Aarch64 => tool_path(&format!("{}-{name}", self.triple())),
        }
    }

    pub fn gcc(self) -> Command {
        Command::new(self.gnu_tool("gcc"))
    }

    pub fn clang(self) -> Command {
        let mut command = tool("clang");
        command.args(self.clang_options());
        command
    }

    /// The options that choose GNU's linker, and LLVM's.
    pub fn linkers(self) -> [String; 2] {
        [self.gnu_tool("ld.bfd"), tool_path("ld.lld")].map(|path| format!("--ld-path={}", path.display()))
    }

    pub fn link(self, scratch: &Scratch, objects: &[PathBuf]) -> PathBuf {
        let program = scratch.path("program");
        output_of(self.gcc().args(objects).args(["-lm", "-latomic", "-pthread", "-o"]).arg(&program));
        program
    }

    /// Wrong code can loop for ever, so it runs with a limit on processor time, which load does not affect.
    pub fn run(self, program: &Path) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", "ulimit -t 20 && exec \"$@\"", "sh"]);
        if self == Target::Aarch64 {
            command.arg(tool_path("qemu-aarch64")).arg("-L").arg(format!("/usr/{}", self.triple()));
        }
        command.arg(program);
        command
    }

    /// What the program in an object prints.
    pub fn link_and_run(self, object: &[u8]) -> String {
        let scratch = Scratch::new();
        output_of(&mut self.run(&self.link(&scratch, &[scratch.write("program.o", object)])))
    }

    /// What clang's own unoptimised build of a file of C or LLVM IR prints.
    pub fn reference_output(self, source: &Path) -> String {
        let scratch = Scratch::new();
        let object = compile_with(self.clang(), source, scratch.path("reference.o"));
        let printed = output_of(&mut self.run(&self.link(&scratch, &[object])));
        assert!(!printed.is_empty(), "the program prints nothing to compare");
        printed
    }
}

/// Has GCC or clang write an object, and gives its path back.
pub fn compile_with(mut compiler: Command, source: &Path, object: PathBuf) -> PathBuf {
    output_of(compiler.args(["-c", "-w", "-fPIE", "-o"]).arg(&object).arg(source));
    object
}
