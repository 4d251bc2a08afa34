//! `rules prove`, on right rules, wrong rules and solvers that fail.

use super::{Desk, MERGE};
use crate::support::tools::tool_path;

const WRONG: &str = include_str!("wrong.rules");
const PATIENT: &str = "--timeout 600";

#[test]
fn every_built_in_rule_is_proved_and_few_are_exceptions() {
    let report = Desk::with(&[]).run(&format!("ocellus rules prove {PATIENT}")).succeeds(&[]);
    let numbers = report.lines().last().unwrap().split(' ').filter_map(|word| word.parse().ok());
    let [all, proved, excepted]: [usize; 3] = numbers.collect::<Vec<_>>().try_into().unwrap();
    assert!(all == proved + excepted && 100 * excepted < 3 * all, "{report}");
}

#[test]
fn each_wrong_rule_gets_a_counterexample() {
    let desk = Desk::with(&[("wrong.rules", WRONG)]);
    let report = desk.run(&format!("ocellus rules prove wrong.rules {PATIENT}")).fails(&[" 0 proved"]);
    let names = desk.run("ocellus rules list wrong.rules").succeeds(&[]);
    assert!(names.lines().count() >= 20);
    for name in names.lines().filter_map(|line| line.split(' ').next()) {
        let fault = report.split("\n\n").find(|fault| fault.contains(&format!("`{name}` is wrong")));
        assert!(fault.is_some_and(|fault| fault.contains("counterexample")), "{name}: {report}");
    }
}

#[test]
fn a_counterexample_has_the_width_the_inputs_and_both_results() {
    let desk = Desk::with(&[("wrong.rules", WRONG)]);
    let prove = |name: &str, words| desk.run(&format!("ocellus rules prove wrong.rules --only {name}")).fails(words);
    prove("successor_is_greater", &["at i32", "x: i32 = 2147483647", "the pattern gives 0", "the replacement gives 1"]);
    prove("plus_zero", &["x: f32 = -0.0", "the pattern gives 0.0", "the replacement gives -0.0"]);
    prove("scrambled*", &["at i64", "the pattern gives 1", "the replacement gives 0"]);
}

#[test]
fn facts_flags_and_unspecified_bits_are_understood() {
    let desk = Desk::with(&[("right.rules", include_str!("right.rules"))]);
    desk.run(&format!("ocellus rules prove right.rules {PATIENT}")).succeeds(&["11 rules: 11 proved"]);
}

#[test]
fn a_guard_that_never_holds_fails() {
    let desk = Desk::with(&[("a.rules", "rule never: add(x, #c) => x if c > 5 && c < 3")]);
    desk.run("ocellus rules prove a.rules").fails(&["the guard of `never` can never hold"]);
    // Trials cannot find this constant, so only the solver knows that the guard can hold.
    desk.write("a.rules", "rule rare: or(and(x: i64, #c), x) => x if c ^ c >> 13 == 0x1234_5678_9abc_def1");
    desk.run("ocellus rules prove a.rules").succeeds(&["1 proved"]);
}

#[test]
fn no_answer_is_no_proof() {
    let desk = Desk::with(&[("a.rules", MERGE)]);
    for (solver, reason) in
        [("exec sleep 1000", "timed out"), ("exit 3", "has stopped"), ("echo unknown; exec cat", "unknown")]
    {
        desk.script("solver", solver);
        let timeout = if reason == "timed out" { "--timeout 0.05" } else { PATIENT };
        desk.run(&format!("ocellus rules prove a.rules --solver ./solver {timeout}")).fails(&["is not proved", reason]);
    }
    desk.run("ocellus rules prove a.rules --solver absent").fails(&["`absent` is not found"]);
    desk.run("PATH=; ocellus rules prove a.rules").fails(&["install the package z3"]);
}

#[test]
fn a_proof_is_remembered_by_its_query() {
    let desk = Desk::with(&[("a.rules", MERGE)]);
    desk.script("solver", &format!("touch asked; exec {} -in", tool_path("z3").display()));
    let asks = || desk.run("rm -f asked; ocellus rules prove a.rules --solver ./solver; ls").text.contains("asked");
    assert!(asks());
    desk.write("a.rules", &MERGE.replace("merge", "renamed"));
    assert!(!asks());
    desk.write("a.rules", "rule other: sub(or(x, y), and(x, y)) => xor(x, y)");
    assert!(asks());
}

#[test]
fn an_exception_is_proved_below_its_width_and_tested_above() {
    let desk = Desk::with(&[]);
    let prove = |rule: &str| {
        desk.write("a.rules", rule);
        desk.run("ocellus rules prove a.rules")
    };
    prove("rule a: add(mul(x, y), mul(x, z)) => mul(x, add(y, z)) unproved above 8 \"wide products\"").succeeds(&[
        "unproved above 8 bits (wide products)",
        "tested on",
        "1 marked as exceptions",
    ]);
    prove("rule a: and(x: word, 0xffffffff) => x unproved above 8 \"hope\"").fails(&["counterexample at i64"]);
    prove("rule a: eq(xor(x: i64, lshr(x, 13)), 0x123456789abcdef1) => 0 unproved above 64 \"hope\"")
        .fails(&["counterexample"]);
    prove("rule a: add(x, 0) => x unproved \"\"").fails(&["needs its reason"]);
}
