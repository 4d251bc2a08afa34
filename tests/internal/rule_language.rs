//! The rule compiler accepts the documented forms, and says where and what each mistake is.

use crate::dsl::{Program, SourceFile};

use super::support::check_each;
use super::support::tools::repository;

/// Compiles one more file together with the built-in ones.
fn compile(text: &str) -> Result<Program, String> {
    let mut files = SourceFile::read_folder(&repository("rules")).unwrap();
    files.push(SourceFile::new("mine.rules", text));
    Program::compile(&files)
}

#[test]
fn the_fixed_examples_compile_as_written() {
    let text = "
/// A doc comment; `rules list` shows it.
rule absorb_or: and(x, or(x, y)) => x
rule multiply_by_shift: mul(x, #c) => shl(x, #log2(c)) if is_power_of_two(c)
rule merge_masks: and(and(x, #a), #b) => and(x, #(a & b))
rule low_bit: urem(x: i32, 2) => and(x, 1)
rule never_below_zero: ult(x, 0) => 0
";
    let program = compile(text).unwrap_or_else(|faults| panic!("{faults}"));
    let names: Vec<_> = program.rules.iter().filter_map(|rule| rule.name.strip_prefix("mine.")).collect();
    assert_eq!(names, ["absorb_or", "multiply_by_shift", "merge_masks", "low_bit", "never_below_zero"]);
}

/// Each mistake is on the last line of its text.
const MISTAKES: &[(&str, &str)] = &[
    ("rule a: add(x, 0) -> x", "syntax error"),
    ("rule a: plus(x, 0) => x", "there is no op `plus`"),
    ("rule a: add(x) => x", "`add` takes 2 operands, not 1"),
    ("rule a: add(x, 0) => y", "`y` is not bound"),
    ("rule a: add(x: i33, 0) => x", "there is no type `i33`"),
    ("rule a: add(x: i32, y: i64) => x", "type mismatch"),
    ("rule a: fadd(x, y) => add(x, y)", "type mismatch"),
    ("rule a: mul(x, y) => shl(x, #log2(y))", "match it as `#y`"),
    ("rule a: mul(x, #c) => x if is_prime(c)", "there is no function `is_prime`"),
    ("rule a: add(x, y) => x + y", "works on constants only"),
    ("rule a: x => add(x, 0)", "a pattern starts with an op"),
    ("rule a: add(x, #(1 + 1)) => x", "a pattern cannot compute"),
    ("rule a: add(x, y) => x64.add(x, y)", "belongs to a target"),
    ("rule a: add(x, y) => add(y, x) if single_use(x)", "`single_use` is not known"),
    ("rule a: store(x, at) => store(x, at)", "is not pure"),
    ("rule a: $op(x, 0) => x", "no enclosing `for` gives `$op` a value"),
    ("rule a: add(x, 0) => x\nrule a: sub(x, 0) => x", "there is a rule `mine.a` already"),
    ("fn twice(c) = c + c\nfn twice(c) = 2 * c", "`twice` is defined twice"),
    ("op novel(x: i32, x: i32): i32 = x", "two operands are named `x`"),
    ("op novel(x: i32): i32 = x { shiny }", "`shiny`"),
    ("op novel(x: i32): i32 = x\nprepare a: novel(x) => x\nprepare b: novel(y) => y", "can never win"),
    ("rule a: or(or(or(or(or(or(or(or(a, b), c), d), e), f), g), h), i) => a", "more than 2000 ops in all"),
];

#[test]
fn a_mistake_is_shown_with_its_file_line_source_and_cause() {
    let check = |&(text, cause): &(&str, &str)| {
        let faults = compile(&format!("// A first line.\n{text}\n")).map(drop).expect_err("it compiles");
        let (title, line) = (faults.lines().next().unwrap(), text.lines().count() + 1);
        assert!(title.starts_with(&format!("error: mine.rules:{line}:")) && title.contains(cause), "{faults}");
        assert!(faults.contains(text.lines().last().unwrap()), "the source line is missing: {faults}");
    };
    check_each(MISTAKES, |mistake| format!("`{}`", mistake.0), check);
}

#[test]
fn independent_mistakes_are_all_shown() {
    let faults = compile("rule a: plus(x, 0) => x\nrule b: add(x, 0) => y\n").map(drop).unwrap_err();
    assert!(faults.contains("mine.rules:1:9: ") && faults.contains("mine.rules:2:22: "), "{faults}");
}
