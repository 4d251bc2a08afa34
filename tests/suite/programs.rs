//! Each C file in `tests/programs` must print what clang's own build of it prints.

use crate::support::tools::repository;
use crate::support::{Target, assert_same_lines, check_each_program, test_on_each_target};

test_on_each_target!(
    from_unoptimised_ir,
    from_ir_optimised_for_speed,
    from_ir_optimised_for_size,
    with_frame_pointers,
    output_does_not_depend_on_the_threads,
    debug_information_does_not_change_the_code
);

fn check_programs(target: Target, clang_options: &str) {
    check_each_program(target, |program| {
        let input = target.translate(&program.path, &clang_options.split(' ').collect::<Vec<_>>());
        for level in ["-O0", "-O2"] {
            let context = format!("clang {clang_options}, ocellus {level}");
            assert_same_lines(&target.link_and_run(&input.compile(level)), program.expected(), &context);
        }
    });
}

fn from_unoptimised_ir(target: Target) {
    check_programs(target, "-O0");
}

fn from_ir_optimised_for_speed(target: Target) {
    check_programs(target, "-O2");
}

fn from_ir_optimised_for_size(target: Target) {
    check_programs(target, "-Os");
}

fn with_frame_pointers(target: Target) {
    check_programs(target, "-O2 -fno-omit-frame-pointer");
}

fn output_does_not_depend_on_the_threads(target: Target) {
    check_each_program(target, |program| {
        // A small module stays on the calling thread.
        let large =
            crate::support::Input::new("large.ll", format!("{}\n;{}", program.optimised.text, " ".repeat(1 << 20)));
        assert!(large.compile("-j1") == large.compile("-j2"));
    });
}

fn debug_information_does_not_change_the_code(target: Target) {
    let path = repository("tests/programs/structs.c");
    let [plain, annotated] =
        ["-g0", "-g"].map(|flag| target.translate(&path, &["-O2", flag]).compile_to_text("--emit asm"));
    assert_same_lines(&annotated, &plain, "with -g");
}
