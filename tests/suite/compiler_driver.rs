//! `ocellus cc` stands in for a C compiler.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::tools::{files_in, output_of, repository, tool};
use crate::support::{Scratch, Target, test_on_each_target};

test_on_each_target!(
    threads_ifuncs_and_versions_in_a_shared_library,
    the_linker_drops_separate_sections_unless_they_are_retained,
    assemblers_take_what_it_writes_for_them,
    debuggers_find_lines_and_inlined_calls
);

const PRINTED: &str = "18.5 23.5 19 7\n18.5 23.5 19 7\n6 30 1 2\n";
const MAIN: &str = "#include \"answer.h\"\nint main(void) { return answer() - ANSWER; }\n";

fn source(name: &str) -> PathBuf {
    repository(&format!("tests/runtime/{name}"))
}

/// Links the library from `input`, and gives what its user prints.
fn run_with_library(target: Target, scratch: &Scratch, input: PathBuf, flags: &[&str]) -> String {
    let library = scratch.path("library.so");
    scratch.write("versions", "V1 { global: *; }; V2 {} V1;");
    let shared = ["-fPIC", "-shared", "-Wl,--version-script=versions,--fatal-warnings,-z,text", "-o"];
    output_of(target.ocellus("cc", scratch).args(flags).args(shared).args([&library, &input]));
    output_of(target.ocellus("cc", scratch).args(flags).args([source("user.c"), library]));
    output_of(&mut target.run(&scratch.path("a.out")))
}

fn threads_ifuncs_and_versions_in_a_shared_library(target: Target) {
    let scratch = Scratch::new();
    for linker in target.linkers() {
        for flags in [["-O0", "-fPIC", &linker], ["-O2", "-fPIE", &linker]] {
            assert_eq!(run_with_library(target, &scratch, source("library.c"), &flags), PRINTED, "{flags:?}");
        }
    }
}

fn the_linker_drops_separate_sections_unless_they_are_retained(target: Target) {
    let scratch = Scratch::new();
    scratch.write(
        "main.c",
        "double count(long, long, double, double); int main(void) { return count(0, 0, 0, 0) != 10; }",
    );
    for linker in target.linkers() {
        let flags = ["-O2", "-fPIC", "-static", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections", &linker];
        output_of(target.ocellus("cc", &scratch).args(flags).arg("main.c").arg(source("library.c")));
        output_of(&mut target.run(&scratch.path("a.out")));
        let program = fs::read(scratch.path("a.out")).unwrap();
        let holds = |text: &str| memchr::memmem::find(&program, text.as_bytes()).is_some();
        assert_eq!(["retained text", "unused text", "unused_function"].map(holds), [true, false, false], "{linker}");
    }
}

fn assemblers_take_what_it_writes_for_them(target: Target) {
    let scratch = Scratch::new();
    output_of(target.ocellus("cc", &scratch).args(["-O2", "-g", "-fPIC", "-S"]).arg(source("library.c")));
    output_of(target.gcc().current_dir(scratch.folder()).args(["-c", "library.s"]));
    for input in ["library.s", "library.o"] {
        assert_eq!(run_with_library(target, &scratch, scratch.path(input), &[]), PRINTED, "{input}");
    }
    let thrower =
        "#include \"shared.h\"\nint main() { try { from_other(9); } catch (Fault<int> &) { puts(\"caught\"); } }";
    scratch.write("main.cpp", thrower);
    for assembler in ["-fno-integrated-as", "-save-temps"] {
        let mut command = target.ocellus("c++", &scratch);
        output_of(command.args(["-O2", assembler, "-I"]).args([source(""), "main.cpp".into(), source("other.cpp")]));
        assert_eq!(output_of(&mut target.run(&scratch.path("a.out"))), "counter starts\n~choose\n~other\ncaught\n");
    }
}

fn debuggers_find_lines_and_inlined_calls(target: Target) {
    let scratch = Scratch::new();
    let program = scratch.path("a.out");
    for level in ["-O0", "-O2"] {
        output_of(
            target.ocellus("cc", &scratch).args([level, "-g", "-no-pie", "-fno-unroll-loops"]).arg(source("lines.c")),
        );
        output_of(tool("llvm-dwarfdump").arg("--verify").arg(&program));
        let addresses = output_of(&mut target.run(&program));
        let mut symbolizer = tool("llvm-symbolizer");
        symbolizer.args(["--basenames", "--output-style=GNU", "--inlines", "--obj"]).arg(&program);
        let found = output_of(symbolizer.args(addresses.lines()));
        let expected = "main lines.c:300 inner elsewhere.h:100 outer lines.c:200 main lines.c:400 main lines.c:500";
        assert_eq!(found.split_whitespace().collect::<Vec<_>>().join(" "), expected, "{level}");
    }
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("main.c", MAIN);
    scratch.write("answer.h", "#define ANSWER 42\nint answer(void);\n");
    scratch.write("the \"answer\" $x.c", "int answer(void) { return VALUE; }\n");
    scratch
}

/// The exit code and the messages.
fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn it_does_what_a_makefile_asks() {
    let scratch = project();
    let cc = || Target::X8664.ocellus("cc", &scratch);
    scratch.write("options", "-DVALUE=42 -O2");
    output_of(cc().args(["-MD", "-MP", "-c", "main.c", "-o", "first.o"]));
    assert!(fs::read_to_string(scratch.path("first.d")).unwrap().starts_with("first.o: main.c answer.h"));
    assert!(output_of(cc().args(["-E", "main.c"])).contains("answer() - 42"));
    assert!(output_of(cc().arg("--version")).contains("clang"));
    let mut both = cc();
    both.env("OCELLUS_FLAGS", "--save-ir 'saved ir' -Os");
    assert_eq!(outcome(both.args(["@options", "first.o", "the \"answer\" $x.c", "-o", "program"])), (0, String::new()));
    output_of(&mut Command::new(scratch.path("program")));
    let saved = files_in(&scratch.path("saved ir"), &["ll"]);
    assert!(saved.len() == 1 && fs::read_to_string(&saved[0]).unwrap().contains("ret i32 42"));
}

#[test]
fn the_code_is_never_llvms() {
    let scratch = project();
    for flags in [&["-c"][..], &["-S"], &["-c", "-flto"], &["-c", "-flto=thin"], &["-c", "-save-temps"], &["-shared"]] {
        let mut command = Target::X8664.ocellus("cc", &scratch);
        command.env("OCELLUS_FLAGS", "--disable-rule 'x86_64.*'").args(flags).args(["-O2", "main.c", "-o", "output"]);
        let (code, errors) = outcome(&mut command);
        assert!(
            code == 1 && errors.contains("no rule selects") && !scratch.path("output").exists(),
            "{flags:?}: {errors}"
        );
    }
}

#[test]
fn it_says_what_it_cannot_do() {
    let scratch = project();
    scratch.write("assembly.c", "void f(void) { __asm__(\"nop\"); }");
    for (arguments, flags, code, message) in [
        ("-c main.c -flto", "", 0, "`-flto` is ignored"),
        ("-c main.c -g -gsplit-dwarf", "", 0, "`-gsplit-dwarf` is ignored"),
        ("-c main.c -lm", "", 0, "-lm: 'linker' input unused"),
        ("-c main.c -femulated-tls", "", 1, "`-femulated-tls` is not supported"),
        ("-c assembly.c", "", 1, "in the IR that clang made of assembly.c"),
        ("-c main.c -Dmain=+", "", 1, "main.c:2"),
        ("-c missing.c", "", 1, "no such file"),
        ("-c main.c --novel", "", 1, "--novel"),
        ("main.c", "", 1, "undefined reference"),
        ("-c main.c", "--novel", 2, "--novel"),
    ] {
        let found =
            outcome(Target::X8664.ocellus("cc", &scratch).env("OCELLUS_FLAGS", flags).args(arguments.split(' ')));
        assert!(found.0 == code && found.1.contains(message), "{arguments}: {found:?}");
    }
}
