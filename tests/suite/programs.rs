//! Each C file in `tests/programs` must print what clang's own build of it prints.

use crate::support::tools::{output_of, repository, tool};
use crate::support::{Scratch, assert_same_lines, check_each_program, from_c, limited, link_and_run};

fn check_programs(clang_level: &str) {
    check_each_program(|program| {
        let input = from_c(&program.path, &[clang_level]);
        let scratch = Scratch::new();
        let reference = scratch.path("reference.o");
        output_of(tool("clang").args(["-c", "-w", "-fPIE", "-o"]).arg(&reference).arg(&program.path));
        let expected = output_of(&mut limited(&scratch.link(&[reference])));
        assert!(!expected.is_empty(), "the program prints nothing to compare");
        for level in ["-O0", "-O2"] {
            let context = format!("clang {clang_level}, ocellus {level}");
            assert_same_lines(&link_and_run(&input.compile(level)), &expected, &context);
        }
    });
}

#[test]
fn from_unoptimised_ir() {
    check_programs("-O0");
}

#[test]
fn from_ir_optimised_for_speed() {
    check_programs("-O2");
}

#[test]
fn from_ir_optimised_for_size() {
    check_programs("-Os");
}

#[test]
fn output_does_not_depend_on_the_threads() {
    check_each_program(|program| assert!(program.optimised.compile("-j1") == program.optimised.compile("-j2")));
}

#[test]
fn debug_information_does_not_change_the_code() {
    let path = repository("tests/programs/structs.c");
    let [plain, annotated] = ["-g0", "-g"].map(|flag| from_c(&path, &["-O2", flag]).compile_to_text("--emit asm"));
    assert_same_lines(&annotated, &plain, "with -g");
}
