//! Rules that `--rules` loads.

use super::{Desk, MERGE, MIXED};

#[test]
fn a_loaded_rule_fires_and_can_be_switched_off() {
    let desk = Desk::with(&[("in.ll", MIXED), ("mine/deep/a.rules", MERGE), ("mine/notes.txt", "no rule")]);
    let compile = |options: &str| desk.run(&format!("ocellus compile in.ll -o - --stop-after saturate {options}"));
    let plain = compile("").succeeds(&[]);
    assert_eq!(compile("--rules mine").succeeds(&[]).matches(" = and ").count(), 1);
    compile("--rules mine --rules mine/deep/a.rules --stats=json").succeeds(&["\"merge\": 1"]);
    assert_eq!(compile("--rules mine --disable-rule merge").succeeds(&[]), plain);
    compile("--rules absent").fails(&["absent: No such file"]);
}

#[test]
fn every_kind_of_rule_loads_and_wins_a_tie() {
    let rules = "expand e: abs(x) => smax(x, sub(0, x))
        prepare p: urem(x: i32, 10) => sub(x, mul(udiv(x, 10), 10))
        select s: sub(x, y) => x64.sub(x, y)
        hoist h: it @ in_register(#c: i64) => saves(10); out_of_loops(); shared(it) if c == 0x1122334455667788
        peephole k: x64.and.i(x: i32, 0x7fffffff) => x64.shr.i(x64.add(x, x), 1)
        finish f: x64.cmp.i(x: i32, 0) => x64.test(x, x) if in_register(x)
        select other_target: sub(x, y) => a64.sub(x, y)";
    let input = "; ocellus: --target x86_64 --rules a.rules
        ; fires: e\n; fires: p\n; fires: s\n; fires: h\n; fires: k\n; fires: f\n; does not fire: other_target
        ; call: f(-27, 0, 0) = 7
        define i32 @f(i32 %x, i32 %n, ptr %p) {
          %a = call i32 @llvm.abs.i32(i32 %x, i1 false)
          %m = and i32 %a, 2147483647
          %r = urem i32 %m, 10
          %none = icmp eq i32 %n, 0
          br i1 %none, label %out, label %loop
        loop:
          %q = phi ptr [ %p, %0 ], [ %next, %loop ]
          store volatile i64 1234605616436508552, ptr %q
          %next = load ptr, ptr %q
          %more = icmp ne ptr %next, null
          br i1 %more, label %loop, label %out
        out:
          ret i32 %r
        }
        declare i32 @llvm.abs.i32(i32, i1)";
    Desk::with(&[("a.rules", rules), ("in.ll", input)]).run("ocellus test in.ll --bless").succeeds(&["1 blessed"]);
}

#[test]
fn what_is_not_proved_is_refused_and_leaves_no_output() {
    let desk = Desk::with(&[("in.ll", MIXED), ("good.rules", MERGE), ("bad.rules", "rule bad: or(x, y) => add(x, y)")]);
    desk.run("ocellus compile in.ll -o out.o --rules bad.rules").fails(&["bad.rules:1:6", "counterexample"]);
    desk.run("PATH=; ocellus compile in.ll -o out.o --rules bad.rules").fails(&["counterexample"]);
    desk.script("solver", "exit 1");
    desk.run("ocellus compile in.ll -o out.o --rules good.rules --solver ./solver").fails(&["is not proved"]);
    assert!(!desk.0.path("out.o").exists());
}

#[test]
fn without_a_solver_loading_tests_and_says_so() {
    let desk = Desk::with(&[("in.ll", MIXED), ("a.rules", "rule a: sub(or(x: i8, #c), c) => and(x, #!c) if c < 2")]);
    let words = ["`a` is tested only: tested on 512 inputs", "exhaustively at i8", "no solver is installed"];
    desk.run("PATH=; ocellus compile in.ll -o out.o --rules a.rules").succeeds(&words);
}

#[test]
fn a_rule_that_overwrites_live_flags_stops_the_compilation() {
    let rule = "peephole a: x64.cmov(x: i32, y, test @ x64.if.b(_)) =>
        x64.add(x64.sub(x, x), x64.cmov(x, y, x64.if.not(x64.if.not(test))))";
    let input = "define i32 @f(i32 %a, i32 %b, i32 %c, i32 %d) {
        %t = icmp ult i32 %a, %b  %r = select i1 %t, i32 %c, i32 %d  ret i32 %r }";
    let desk = Desk::with(&[("in.ll", input), ("a.rules", rule)]);
    desk.run("ocellus compile in.ll -o out.o --target x86_64 --rules a.rules").fails(&["flags"]);
}

#[test]
fn a_peephole_keeps_the_zero_upper_half_that_its_users_rely_on() {
    let input = "; ocellus: --target x86_64 --rules a.rules --disable-rule 'bits.*'\n; does not fire: drop
        define i64 @f(i32 %x) { %y = or i32 %x, 0  %z = zext i32 %y to i64  ret i64 %z }";
    let desk = Desk::with(&[("in.ll", input), ("a.rules", "peephole drop: x64.or.i(x, 0) => x")]);
    desk.run("ocellus test in.ll --bless && cat in.ll.snap").succeeds(&["orl"]);
}
