//! Objects must suit both linkers, in executables and in shared libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::tools::{output_of, repository, tool, tool_path};
use crate::support::{Scratch, Target, compile_with, test_on_each_target};

test_on_each_target!(
    executables,
    shared_libraries,
    copy_relocations,
    the_stack_is_not_executable,
    unwinding_passes_through_every_shape_of_frame
);

const LINKERS: [&str; 2] = ["ld.bfd", "ld.lld"];
const PRINTED: &str = "182 182 two 4.75\nsame addresses: 1 1\nweak: 0 0 -1 7\n";

fn object(target: Target, scratch: &Scratch, name: &str, model: &str, level: &str) -> PathBuf {
    let input = target.translate(&repository(&format!("tests/linking/{name}.c")), &["-O2", model]);
    scratch.write(&format!("{name}.o"), input.compile(level))
}

/// A warning, or a relocation in code, fails the link.
fn link(target: Target, linker: &str, output: &Path) -> Command {
    let mut command = target.clang();
    let path = if linker == "ld.lld" { tool_path(linker) } else { target.gnu_tool(linker) };
    command.arg(format!("--ld-path={}", path.display()));
    command.args(["-Wl,--fatal-warnings,-z,text", "-o"]).arg(output);
    command
}

fn executables(target: Target) {
    let scratch = Scratch::new();
    let program = scratch.path("program");
    for (model, kinds) in [
        ("-fPIE", &["-pie", "-no-pie", "-static", "-Wl,--gc-sections"][..]),
        ("-fno-pic", &["-no-pie"]),
        ("-fno-plt", &["-pie"]),
    ] {
        let objects = ["user", "library"].map(|name| object(target, &scratch, name, model, "-O2"));
        for linker in LINKERS {
            for kind in kinds {
                output_of(link(target, linker, &program).arg(kind).args(&objects));
                assert_eq!(output_of(&mut target.run(&program)), PRINTED, "{model} {linker} {kind}");
            }
        }
    }
}

fn shared_libraries(target: Target) {
    let scratch = Scratch::new();
    let (program, library) = (scratch.path("program"), scratch.path("library.so"));
    for level in ["-O0", "-O2"] {
        let shared = object(target, &scratch, "library", "-fPIC", level);
        for (model, kind) in [("-fPIE", "-pie"), ("-fPIE", "-no-pie"), ("-fno-pic", "-no-pie"), ("-fno-plt", "-pie")] {
            let user = object(target, &scratch, "user", model, level);
            for linker in LINKERS {
                output_of(link(target, linker, &library).arg("-shared").arg(&shared));
                output_of(link(target, linker, &program).arg(kind).arg(&user).arg(&library));
                assert_eq!(output_of(&mut target.run(&program)), PRINTED, "{model} {linker} {kind} {level}");
            }
        }
    }
}

/// The executable holds its own copy of `counter`, and the library must use that one.
fn copy_relocations(target: Target) {
    let scratch = Scratch::new();
    let (program, library) = (scratch.path("program"), scratch.path("library.so"));
    let shared = object(target, &scratch, "library", "-fPIC", "-O2");
    let source = repository("tests/linking/user.c");
    let direct = "-fdirect-access-external-data";
    let ours = scratch.write("ours.o", target.translate(&source, &["-O2", "-fPIE", direct]).compile("-O2"));
    let mut clang = target.clang();
    clang.arg(direct);
    let theirs = compile_with(clang, &source, scratch.path("theirs.o"));
    for linker in LINKERS {
        output_of(link(target, linker, &library).arg("-shared").arg(&shared));
        for user in [&ours, &theirs] {
            output_of(link(target, linker, &program).arg("-no-pie").arg(user).arg(&library));
            let relocations = output_of(tool("llvm-readelf").arg("--relocations").arg(&program));
            let is_copied = relocations.lines().any(|line| line.contains("_COPY") && line.contains("counter"));
            assert!(is_copied, "{linker} {user:?}: {relocations}");
            assert_eq!(output_of(&mut target.run(&program)), PRINTED, "{linker} {user:?}");
        }
    }
}

/// GNU ld makes it executable unless every object says otherwise.
fn the_stack_is_not_executable(target: Target) {
    let scratch = Scratch::new();
    let library = scratch.path("library.so");
    output_of(link(target, "ld.bfd", &library).arg("-shared").arg(object(target, &scratch, "library", "-fPIC", "-O2")));
    let segments = output_of(tool("llvm-readelf").arg("--program-headers").arg(&library));
    let stack = segments.lines().find(|line| line.contains("GNU_STACK")).expect("there is a stack segment");
    let words: Vec<_> = stack.split_whitespace().collect();
    assert_eq!(words[6..words.len() - 1], ["RW"], "{stack}");
}

fn unwinding_passes_through_every_shape_of_frame(target: Target) {
    let scratch = Scratch::new();
    let program = scratch.path("program");
    let callers = ["innermost", "saves_registers", "dynamic", "large", "over_aligned", "after_a_return", "main"];
    for level in ["-O0", "-O2"] {
        let object = object(target, &scratch, "backtrace", "-fPIE", level);
        for linker in LINKERS {
            output_of(link(target, linker, &program).arg(&object).args(["-rdynamic", "-ldl"]));
            let printed = output_of(&mut target.run(&program));
            assert_eq!(printed.lines().collect::<Vec<_>>(), callers, "{linker} {level}");
        }
    }
}
