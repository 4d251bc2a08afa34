//! The `.oir` text holds all that the later stages need.

use ocellus::Stage;

use crate::support::tools::repository;
use crate::support::{Input, Target, assert_same_lines, check_each_program, printable_stages, test_on_each_target};

test_on_each_target!(
    what_is_printed_reads_back_and_prints_the_same,
    compiling_can_resume_after_any_stage,
    a_dead_switch_reads_back
);

fn what_is_printed_reads_back_and_prints_the_same(target: Target) {
    check_each_program(target, |program| {
        for stage in printable_stages() {
            let printed = program.optimised.after(stage);
            assert_same_lines(&printed.after(stage).text, &printed.text, stage.name());
        }
    });
}

fn compiling_can_resume_after_any_stage(target: Target) {
    check_each_program(target, |program| {
        for stage in printable_stages() {
            assert_same_lines(
                &target.link_and_run(&program.optimised.after(stage).compile("")),
                program.expected(),
                stage.name(),
            );
        }
    });
}

#[test]
fn a_text_that_is_cut_short_never_panics() {
    let example = Input::read(&repository("examples/primes.ll"));
    for input in [&example.after(Stage::Import), &example.after(Stage::Peephole), &example] {
        let cut = |length| Input::new(&input.name, &input.text[..length]).try_compile("-j1");
        let faults: Vec<_> = (0..input.text.len()).filter_map(|length| cut(length).err()).collect();
        assert!(!faults.is_empty());
        for fault in faults {
            assert!(
                fault.starts_with(&format!("error: {}:", input.name)) && !fault.contains("internal error"),
                "{fault}"
            );
        }
    }
}

/// Lowering gives the switch a table, and then finds that its blocks are dead.
fn a_dead_switch_reads_back(target: Target) {
    let text = "
        define i32 @f(i32 %x) {
          br i1 true, label %other, label %dead
        dead:
          switch i32 %x, label %other [ i32 0, label %a  i32 1, label %b  i32 2, label %c  i32 3, label %d ]
        a: ret i32 10
        b: ret i32 20
        c: ret i32 30
        d: ret i32 40
        other: ret i32 0
        }";
    let input = target.module("dead.ll", text);
    assert_same_lines(
        &input.after(Stage::Lower).compile_to_text("--emit asm"),
        &input.compile_to_text("--emit asm"),
        "lower",
    );
}
