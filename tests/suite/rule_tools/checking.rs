//! `rules check`, `rules list` and `rules fmt`.

use super::{Desk, MERGE};
use crate::support::check_each;

/// One fault on each line, with its message and its suggestion.
const FAULTS: &[(&str, &str, &str)] = &[
    ("rule a: add(x, 0) -> x", "syntax error", "arrow is `=>`"),
    ("rule b: ad(x, 0) => x", "there is no op `ad`", "did you mean `add`?"),
    ("rule c: add(count, y) => cuont", "`cuont` is not bound", "did you mean `count`?"),
    ("rule d: mul(x, #c) => x if is_power_of_too(c)", "there is no function", "did you mean `is_power_of_two`?"),
    ("rule e: and(x, or(x, y) => x", "syntax error", "a `)` is missing"),
    ("rul f: add(x, 0) => x", "syntax error", "did you mean `rule`?"),
    ("rule g: sub(x, y) =>", "cut short", "a rule reads"),
    ("rule h: add(x: i32, y: i64) => x", "type mismatch", "`zext`"),
    ("rule i: sub(x, y) => sub(y, x)", "counterexample at i8", "add a guard"),
    ("rule j: add(x, y) => add(add(x, y), 0)", "grows without end", "never the cheapest"),
    ("rule k: xor(x, #c) => xor(xor(x, 1), #(c ^ 1)) if c != c", "can never hold", "unsigned"),
    ("rule l: add(x: i64, #c) => add(add(x, 1), #(c - 1))", "grows the e-graph without end", "add a guard"),
    ("prepare m: mul(x, y) => mul(y, x)", "loops", "add a guard"),
    ("rule n: sub(sum @ add(x, y), x) => y if nsw(sum)", "`nsw` is not known", "`prepare`"),
    ("rule merge: sub(x, sub(x, y)) => y", "there is a rule `merge` already", "a.rules:2"),
    ("rule o: xor(or(b, a), and(a, b)) => xor(a, b)", "is a duplicate of `merge`", "one of them"),
    ("rule bits.or_zero: or(x, 0) => x", "there is a rule `bits.or_zero` already", "rename"),
    (
        "select p: x64.neg(x) => x64.inc(x64.not(x))  select q: x64.neg(y) => x64.dec(x64.inc(x64.inc(x64.not(y))))",
        "can never win",
        "`p` is at",
    ),
    ("op mine(x: i32): i32 = x", "a declaration cannot be loaded", "build again"),
];

#[test]
fn one_run_reports_every_fault_with_its_line_and_a_suggestion() {
    let text: String =
        [MERGE.to_owned()].into_iter().chain(FAULTS.iter().map(|fault| format!("{}\n", fault.0))).collect();
    let report = Desk::with(&[("a.rules", &text)]).run("PATH=; ocellus rules check a.rules").fails(&[]);
    for (line, (source, message, help)) in (3..).zip(FAULTS) {
        let mut faults = report.split("\n\n").filter(|fault| fault.starts_with(&format!("error: a.rules:{line}:")));
        let start = &source[..source.len().min(20)];
        assert!(faults.any(|it| it.contains(message) && it.contains(help) && it.contains(start)), "{source}\n{report}");
    }
}

#[test]
fn overlap_with_a_built_in_rule_is_only_a_note() {
    let rules = "rule absorb_or: and(x, or(x, y)) => x
        rule multiply_by_shift: mul(x, #c) => shl(x, #log2(c)) if is_power_of_two(c)
        rule merge_masks: and(and(x, #a), #b) => and(x, #(a & b))
        rule low_bit: urem(x: i32, 2) => and(x, 1)
        rule never_below_zero: ult(x, 0) => 0
        select dear: xor(x, y) => x64.xor(x64.not(x), x64.not(y))
        rule associate: xor(xor(x, y), z) => xor(x, xor(y, z))";
    let words = [
        "note: a.rules:1:6: `absorb_or` is a duplicate of `bits.absorb_or`",
        "`dear` can never win",
        "7 rules checked",
    ];
    Desk::with(&[("a.rules", rules)]).run("ocellus rules check a.rules").succeeds(&words);
}

#[test]
fn rules_past_the_limits_are_refused() {
    let doubling: String = (1..15).map(|n| format!("fn f{n}(c) = f{}(f{0}(c + c))\n", n - 1)).collect();
    let rows = Vec::from_iter((0..100).map(|row| row.to_string())).join(", ");
    let cases = [
        (format!("rule a: {}x{} => x", "abs(".repeat(10_000), ")".repeat(10_000)), "nests deeper"),
        (format!("rule a: add(x, #c) => x if c{}", " + c".repeat(10_000)), "operators"),
        (format!("rule a: add(x, #c) => x if {}c", "!".repeat(10_000)), "operators"),
        (format!("fn f0(c) = c + c\n{doubling}rule a: add(x, #c) => x if f14(c) == 0"), "too large"),
        (format!("rule a: {}x{} => x", "add(".repeat(30), ", y)".repeat(30)), "commutative ops"),
        (format!("{}{}", "for a in 1, 2, 3, 4, 5, 6, 7, 8 { ".repeat(20), "}".repeat(20)), "items"),
        (format!("for n in {rows} {{ prepare a.$n: {}x{} => x }}", "or(".repeat(8), ", y)".repeat(8)), "ops in all"),
    ];
    let check = |(text, cause): &(String, &str)| {
        drop(Desk::with(&[("a.rules", text)]).run("ocellus rules check a.rules").fails(&[cause]))
    };
    check_each(&cases, |case| case.1.to_owned(), check);
}

#[test]
fn the_list_has_docs_and_on_request_the_text() {
    let desk = Desk::with(&[(
        "a.rules",
        &format!("{MERGE}for op in and, or {{ rule $op.twice: $op($op(x, y), y) => $op(x, y) }}"),
    )]);
    assert!(!desk.run("ocellus rules list a.rules").succeeds(&["merge", "One of the two.", "or.twice"]).contains("=>"));
    desk.run("ocellus rules list a.rules --source")
        .succeeds(&["a.rules:3", "rule or.twice: or(or(x, y), y) => or(x, y)"]);
    desk.run("ocellus rules list").succeeds(&["bits.absorb_or"]);
    desk.run("ocellus rules list --ops").succeeds(&["x64.add.i(x: i32 | i64, #y: i32 | i64): i32 | i64, flags"]);
}

#[test]
fn formatting_keeps_comments_and_settles() {
    let untidy = "\n\n// Head.\r\n  for  op in and,or{\n/// Doc.\n\
        rule $op.a :$op( x,# c )=>$op(x,#- - c)if c&1==0&&! is_negative (c) // Why.\n\n\n\n}";
    let tidy = "// Head.\nfor op in and, or {\n    /// Doc.\n    \
        rule $op.a: $op(x, #c) => $op(x, #--c) if c & 1 == 0 && !is_negative(c) // Why.\n\n}\n";
    let desk = Desk::with(&[("a.rules", untidy), ("broken.rules", "rule a: add(x")]);
    desk.run("ocellus rules fmt --check a.rules").fails(&["+for op in and, or {"]);
    assert_eq!(desk.read("a.rules"), untidy);
    desk.run("ocellus rules fmt a.rules && ocellus rules fmt --check a.rules").succeeds(&[]);
    assert_eq!(desk.read("a.rules"), tidy);
    desk.run("ocellus rules fmt broken.rules").fails(&["syntax error"]);
    assert_eq!(desk.read("broken.rules"), "rule a: add(x");
}
