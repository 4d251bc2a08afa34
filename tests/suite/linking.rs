//! Objects must suit both linkers, in executables and in shared libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::tools::{output_of, repository, tool, tool_path};
use crate::support::{Scratch, from_c, limited};

const LINKERS: [&str; 2] = ["ld.bfd", "ld.lld"];
const PRINTED: &str = "182 182 two 4.75\nsame addresses: 1 1\n";

fn object(scratch: &Scratch, name: &str, model: &str, level: &str) -> PathBuf {
    let input = from_c(&repository(&format!("tests/linking/{name}.c")), &["-O2", model]);
    scratch.write(&format!("{name}.o"), input.compile(level))
}

/// A warning, or a relocation in code, fails the link.
fn link(linker: &str, output: &Path) -> Command {
    let mut command = tool("clang");
    command.arg(format!("--ld-path={}", tool_path(linker).display()));
    command.args(["-Wl,--fatal-warnings,-z,text", "-o"]).arg(output);
    command
}

#[test]
fn executables() {
    let scratch = Scratch::new();
    let program = scratch.path("program");
    let objects = ["user", "library"].map(|name| object(&scratch, name, "-fPIE", "-O2"));
    for linker in LINKERS {
        for kind in ["-pie", "-no-pie", "-static", "-Wl,--gc-sections"] {
            output_of(link(linker, &program).arg(kind).args(&objects));
            assert_eq!(output_of(&mut limited(&program)), PRINTED, "{linker} {kind}");
        }
    }
}

#[test]
fn shared_libraries() {
    let scratch = Scratch::new();
    let (program, library) = (scratch.path("program"), scratch.path("library.so"));
    for level in ["-O0", "-O2"] {
        let (user, shared) = (object(&scratch, "user", "-fPIE", level), object(&scratch, "library", "-fPIC", level));
        for linker in LINKERS {
            output_of(link(linker, &library).arg("-shared").arg(&shared));
            output_of(link(linker, &program).arg("-pie").arg(&user).arg(&library));
            assert_eq!(output_of(&mut limited(&program)), PRINTED, "{linker} {level}");
        }
    }
}

/// GNU ld makes it executable unless every object says otherwise.
#[test]
fn the_stack_is_not_executable() {
    let scratch = Scratch::new();
    let library = scratch.path("library.so");
    output_of(link("ld.bfd", &library).arg("-shared").arg(object(&scratch, "library", "-fPIC", "-O2")));
    let segments = output_of(tool("llvm-readelf").arg("--program-headers").arg(&library));
    let stack = segments.lines().find(|line| line.contains("GNU_STACK")).expect("there is a stack segment");
    let words: Vec<_> = stack.split_whitespace().collect();
    assert_eq!(words[6..words.len() - 1], ["RW"], "{stack}");
}

#[test]
fn unwinding_passes_through_every_shape_of_frame() {
    let scratch = Scratch::new();
    let program = scratch.path("program");
    let callers = ["innermost", "saves_registers", "dynamic", "large", "over_aligned", "after_a_return", "main"];
    for level in ["-O0", "-O2"] {
        let object = object(&scratch, "backtrace", "-fPIE", level);
        for linker in LINKERS {
            output_of(link(linker, &program).arg(&object).args(["-rdynamic", "-ldl"]));
            let printed = output_of(&mut limited(&program));
            assert_eq!(printed.lines().collect::<Vec<_>>(), callers, "{linker} {level}");
        }
    }
}
