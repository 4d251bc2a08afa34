//! `rules why`, `rules impact`, `rules bisect` and `--emit html`.

use super::{Desk, MERGE, MIXED};

fn why(rules: &str, input: &str, options: &str, words: &[&str]) {
    let desk = Desk::with(&[("a.rules", rules), ("in.ll", input)]);
    desk.run(&format!("ocellus rules why --rules a.rules --target x86_64 {options} in.ll")).succeeds(words);
}

#[test]
fn why_shows_firings_and_the_part_that_failed() {
    why(
        MERGE,
        MIXED,
        "merge",
        &["fired 1 time", "@mixed: xor(and(x, y), or(x, y)) at i32 => xor(x, y)", "the two `y` are different", "@near"],
    );
    why(
        "rule a: xor(and(x, y), add(x, y)) => xor(add(x, y), and(y, x))",
        MIXED,
        "a",
        &["`add(x, y)` does not match", "found `or`"],
    );
    why(MERGE, MIXED, "merge -O0", &["-O0 runs no saturation rules"]);
    why(MERGE, MIXED, "aarch64.arithmetic.xor", &["not a rule for x86_64"]);
    why(MERGE, MIXED, "arithmetic.multiply_by_one", &["No `mul` reached"]);
    Desk::with(&[("in.ll", MIXED)])
        .run("ocellus rules why absorb_or in.ll")
        .ends(2, &["did you mean `bits.absorb_or`?"]);
}

#[test]
fn why_shows_the_guard_the_winner_and_the_lost_flag() {
    let product = "define i32 @f(i32 %x) { %y = mul i32 %x, 1000  ret i32 %y }";
    why("", product, "arithmetic.multiply_by_shift", &["is_power_of_two(c) is false", "c = 1000"]);
    why("", product, "x86_64.arithmetic.mul", &["`x86_64.arithmetic.mul.constant` comes first"]);
    why(
        "rule a: mul(x, 1000) => mul(mul(x, 10), 100)",
        product,
        "a",
        &["another form won", "costs 6", "from the input costs 3"],
    );
    let widen = "prepare a: sext(sum @ add(x: i32, y)): i64 => add(sext(x), sext(y)) if nsw(sum)";
    let sum = |op: &str| {
        format!("define i64 @f(i32 %x, i32 %y) {{ %s = {op} i32 %x, %y  %w = sext i32 %s to i64  ret i64 %w }}")
    };
    why(widen, &sum("add nsw"), "a", &["fired 1 time"]);
    why(widen, &sum("add"), "a", &["the input has no `nsw` there"]);
    why(widen, &sum("or disjoint"), "a", &["was gone by then, since `branches.disjoint_or` built the instruction"]);
}

#[test]
fn impact_measures_each_rule_beside_the_others() {
    let rules = format!("{MERGE}rule idle: sub(or(x, y), and(x, y)) => xor(x, y)");
    let desk = Desk::with(&[("a.rules", &rules), ("in.ll", MIXED)]);
    let impact = |options: &str| -> serde_json::Value {
        serde_json::from_str(
            &desk.run(&format!("ocellus rules impact --json --target aarch64 {options}")).succeeds(&[]),
        )
        .unwrap()
    };
    let twice = impact("a.rules in.ll in.ll");
    let (merge, idle) = (&twice["rules"][0], &twice["rules"][1]);
    assert_eq!([&merge["firings"], &merge["bytes"], &twice["total"]["bytes"], &idle["firings"]], [2, -16, -16, 0]);
    assert_eq!((&merge["cost"], &merge["gained"][0]["function"]), (&(-4.0).into(), &"mixed".into()));
    desk.run("ocellus rules impact a.rules in.ll --target aarch64").succeeds(&[
        "-8",
        "merge",
        "gained: @mixed in in.ll",
    ]);

    desk.write("copy.rules", "rule copy: xor(and(x: i64, y), or(x, y)) => xor(x, y)");
    let narrowed = impact("copy.rules in.ll --rules a.rules --disable-rule merge");
    assert_eq!((&narrowed["total"]["bytes"], &narrowed["against"][0]), (&8.into(), &"merge".into()));
}

#[test]
fn impact_counts_spills() {
    let loads: String = (0..20).map(|n| format!("%v{n} = load volatile i64, ptr %p\n")).collect();
    let uses: String =
        (0..20).map(|n| format!("%s{n} = sub i64 %v{n}, %v{n}\nstore volatile i64 %s{n}, ptr %p\n")).collect();
    let desk = Desk::with(&[("in.ll", &format!("define void @f(ptr %p) {{\n{loads}{uses}ret void }}"))]);
    let report = desk.run("ocellus rules impact arithmetic.subtract_self in.ll --json --target x86_64").succeeds(&[]);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    assert!(report["before"]["spills"].as_i64() > Some(0) && report["after"]["spills"] == 0, "{report}");
}

#[test]
fn bisect_finds_the_one_bad_firing() {
    // Wrong for one constant, which the trials do not find.
    let rule = "select hopeful: xor(x: i64, #c) => x64.xor.i(x, #choose(c ^ c >> 13 == 0x1234_c7da_293a_0b17, 0, c))
        unproved \"hope\"";
    let function =
        |name: &str, number: u64| format!("define i64 @{name}(i64 %x) {{ %y = xor i64 %x, {number}  ret i64 %y }}\n");
    let secret = (0..5).fold(0, |all, step| all ^ 0x1234_c7da_293a_0b17_u64 >> (13 * step));
    let main = format!(
        "define i32 @main() {{ %y = call i64 @bad(i64 0)  %t = icmp ne i64 %y, {secret}
        %r = zext i1 %t to i32  ret i32 %r }}"
    );
    let functions: String =
        (1..8).map(|n| if n == 5 { function("bad", secret) } else { function(&format!("f{n}"), n) }).collect();
    let desk = Desk::with(&[("a.rules", rule), ("in.ll", &(functions + &main))]);
    let bisect = |options: &str, command: &str| {
        desk.run(&format!("ocellus rules bisect in.ll -o out.o {options} -- sh -c '{command}'"))
    };
    bisect("--rules a.rules", "cc out.o -o out && ./out")
        .succeeds(&["`hopeful` (a.rules:1) in @bad", "--- without it"]);
    bisect("", "cc out.o -o out && ./out").fails(&["succeeds with all rules on"]);
    bisect("", "false").fails(&["fails even if no suspect fires"]);

    desk.write(
        "in.ll",
        "define i32 @f(i32 %x) { %y = add i32 %x, 0  %z = udiv i32 %y, 8  %w = mul i32 %z, 1  ret i32 %w }",
    );
    bisect("--emit asm", "grep div out.o")
        .succeeds(&["`division.unsigned_by_shift`", "udiv(x, 8) at i32 => lshr(x, 3)"]);
}

#[test]
fn the_page_has_stages_rules_and_choices_and_keeps_names_as_text() {
    let input = MIXED.replace("@mixed", "@\"</h1><script>alert(1)</script>&amp;\"");
    let desk = Desk::with(&[("a.rules", &MERGE.replace("One of", "<img src=x>")), ("<b>.ll", &input)]);
    let compile =
        |options: &str| desk.run(&format!("ocellus compile '<b>.ll' -o - --emit html --rules a.rules {options}"));
    let page = compile("").succeeds(&[
        "<summary>saturate",
        "merge <i>×1",
        "<tr class=chosen><td>xor(a, b)",
        "&lt;script&gt;",
        "&amp;amp;",
    ]);
    assert!(["<script>alert", "<img", "<b>.ll", "http"].iter().all(|markup| !page.contains(markup)), "{page}");
    assert!(!compile("--function near").succeeds(&["<h1>near"]).contains("alert"));
    compile("--function absent").ends(2, &["no such function"]);
}
