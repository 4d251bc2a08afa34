//! The `.oir` text holds all that the later stages need.

use ocellus::Stage;

use crate::support::tools::repository;
use crate::support::{Input, assert_same_lines, check_each_program, link_and_run, printable_stages};

#[test]
fn what_is_printed_reads_back_and_prints_the_same() {
    check_each_program(|program| {
        for stage in printable_stages() {
            let printed = program.optimised.after(stage);
            assert_same_lines(&printed.after(stage).text, &printed.text, stage.name());
        }
    });
}

#[test]
fn compiling_can_resume_after_any_stage() {
    check_each_program(|program| {
        let expected = link_and_run(&program.optimised.compile(""));
        for stage in printable_stages() {
            assert_same_lines(&link_and_run(&program.optimised.after(stage).compile("")), &expected, stage.name());
        }
    });
}

#[test]
fn a_text_that_is_cut_short_never_panics() {
    let example = std::fs::read_to_string(repository("examples/primes.ll")).unwrap();
    let example = Input::new("primes.ll", example);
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
