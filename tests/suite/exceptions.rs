//! C++ exceptions and Rust panics unwind through our frames.

use std::process::Command;

use crate::support::tools::{files_in, output_of, repository};
use crate::support::{Input, Scratch, Target, assert_same_lines, printable_stages, test_on_each_target};

test_on_each_target!(cpp_throws_through_destructors);

fn cpp_throws_through_destructors(target: Target) {
    let scratch = Scratch::new();
    let [thrower, other] = ["exceptions", "other"].map(|name| repository(&format!("tests/runtime/{name}.cpp")));
    let run = |name: &str| output_of(&mut target.run(&scratch.path(name)));
    let mut clang = target.clang();
    clang.current_dir(scratch.folder()).args(["--driver-mode=g++", "-std=c++14", "-w"]);
    output_of(clang.args([&thrower, &other]).args(["-o", "theirs"]));
    let expected = run("theirs");
    assert!(expected.contains("~second\n~first\nint 42") && expected.ends_with("terminated\n"), "{expected}");

    let control = if target == Target::Aarch64 { "-mbranch-protection=standard" } else { "-fcf-protection" };
    let hardened =
        ["-O2", "-g", "-fstack-protector-strong", "-fstack-clash-protection", "-ffunction-sections", control];
    let link = |objects: &[&str], options: &[&str]| {
        output_of(target.ocellus("c++", &scratch).args(objects).args(options).args(["-o", "ours"]));
        run("ours")
    };
    for flags in [&hardened[..], &["-O0", "-fPIC"]] {
        output_of(
            target.ocellus("c++", &scratch).args(["-std=c++14", "-w", "-c"]).args(flags).args([&thrower, &other]),
        );
        for (linker, objects) in target.linkers().iter().zip([["exceptions.o", "other.o"], ["other.o", "exceptions.o"]])
        {
            let printed = link(&objects, &[linker, "-Wl,--gc-sections,--fatal-warnings,-z,text"]);
            assert_same_lines(&printed, &expected, &format!("{flags:?} {linker}"));
        }
    }

    let input = target.translate(&thrower, &["-std=c++14", "-O2"]);
    for stage in printable_stages() {
        scratch.write("resumed.o", input.after(stage).compile(""));
        assert_same_lines(&link(&["resumed.o", "other.o"], &[]), &expected, stage.name());
    }
}

#[test]
fn rust_panics_through_drops() {
    check_rust("panics", "0 1 2 3 caught: the bottom\n0 1 joined: true\n4 drops here, 6 in all\n");
}

#[test]
fn rust_asks_the_processor() {
    use std::arch::x86_64::{__cpuid, _xgetbv};
    // SAFETY: the instruction exists if the feature does.
    let state = is_x86_feature_detected!("xsave").then(|| unsafe { _xgetbv(0) });
    check_rust("features", &format!("{:?} {state:?} 7\n", __cpuid(0)));
}

fn check_rust(name: &str, expected: &str) {
    let (scratch, source) = (Scratch::new(), repository(&format!("tests/runtime/{name}.rs")));
    let libraries = output_of(Command::new("rustc").args(["--print", "target-libdir"]));
    let libraries = std::path::Path::new(libraries.trim());
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        let options = [level, "-g", "--edition=2021", "-Ccodegen-units=1", "--emit=llvm-ir", "-o-"];
        let input = Input::new("rust.ll", output_of(Command::new("rustc").args(options).arg(&source)));
        let objects = [vec![scratch.write("rust.o", input.compile(""))], files_in(libraries, &["so"])].concat();
        let mut program = Target::X8664.run(&Target::X8664.link(&scratch, &objects));
        let printed = output_of(program.env("LD_LIBRARY_PATH", libraries));
        assert_eq!(printed, expected, "{level}");
    }
}
