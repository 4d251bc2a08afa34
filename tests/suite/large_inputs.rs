//! What is huge or deep compiles, or is refused with the limit that it passes.

use crate::support::large::{MIXED_SERIES, SERIES, Series};
use crate::support::tools::output_of;
use crate::support::{Input, Scratch, Target, check_each, compile_with, test_on_each_target};

test_on_each_target!(large_inputs_pass_the_checker, huge_functions_compute_what_clangs_do);

const CALLER: &str = r#"
    #include <stdio.h>
    unsigned long f(unsigned long, unsigned long *), memory[1024];
    unsigned long other(unsigned long x) { return (x ^ x >> 29) * 0x9e3779b97f4a7c15 + memory[0]++; }
    int main(void) {
        for (unsigned long seed = 1; seed <= 4; seed++) {
            unsigned long hash = f(other(seed), memory);
            for (int i = 0; i < 1024; i++) hash = hash * 31 + memory[i];
            printf("%lx\n", hash);
        }
    }"#;

/// The allocator has other ways for long ranges, for webs of many ranges, and for the slots of long functions.
fn large_inputs_pass_the_checker(target: Target) {
    for (name, count, module) in SERIES {
        let input = Input::new(format!("{name}.ll"), module(count.min(1500)));
        for level in ["-O0", "-O2"] {
            assert!(
                input.compile(&format!("{level} --target {}", target.arch().name())).starts_with(b"\x7fELF"),
                "{name}"
            );
        }
    }
}

/// They are large enough to be saturated in slices, to fill the table of integers, to have their arms renumbered, and
/// to use up what the allocator may spend on liveness and on splitting.
fn huge_functions_compute_what_clangs_do(target: Target) {
    let scratch = Scratch::new();
    let caller = compile_with(target.gcc(), &scratch.write("caller.c", CALLER), scratch.path("caller.o"));
    let run = |object| output_of(&mut target.run(&target.link(&scratch, &[object, caller.clone()])));
    let check = |&(_, count, module): &Series| {
        let input = target.module("huge.ll", &module(count / 5));
        let expected =
            run(compile_with(target.clang(), &scratch.write("huge.ll", &input.text), scratch.path("clang.o")));
        for level in ["-O2", "-Os"] {
            assert_eq!(run(scratch.write("huge.o", input.compile(level))), expected, "{level}");
        }
    };
    check_each(&MIXED_SERIES, |series| series.0.into(), check);
}

#[test]
fn limits_are_refused() {
    let chain = |count: usize, link: &dyn Fn(usize) -> String| (0..count).map(link).collect::<String>();
    let nested =
        |open: &str, core: &str, close: &str| [open.repeat(50_000), core.into(), close.repeat(50_000)].concat();
    let measured =
        chain(50_000, &|n| format!("%t{} = type {{ %t{n} }}\n@g{n} = global %t{n} zeroinitializer\n", n + 1));
    let doubling = chain(100, &|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1));
    for (text, message) in [
        (format!("@x = global {} zeroinitializer", nested("[1 x ", "i8", "]")), "deeper than 200"),
        (format!("%t0 = type {{ i8 }}\n{measured}"), "deeper than 200"),
        (format!("@x = global i64 {}", nested("add (i64 1, i64 ", "1", ")")), "too deeply"),
        (format!("%t0 = type {{ i8 }}\n{doubling}define void @f(%t50 %x) {{ ret void }}"), "65536 scalars"),
        (format!("%t0 = type {{ i8 }}\n{doubling}@x = global %t100 zeroinitializer"), "address space"),
        (chain(9, &|n| format!("@x{n} = constant [1000000000 x i8] zeroinitializer\n")), "2 GiB"),
        ("define ptr @f() { %x = alloca [3000000000 x i8]  ret ptr %x }".into(), "1 GiB"),
    ] {
        let fault = Input::new("large.ll", text).try_compile("").map(drop).expect_err(message);
        assert!(fault.lines().next().unwrap().contains(message) && fault.len() < 2000, "{fault:.300}");
    }
}

/// Walks through the loops around each block would take a time that is cubic in their depth.
#[test]
fn loops_may_nest_to_any_depth() {
    const DEPTH: usize = 3000;
    let mut text = "define i32 @main() {\n%p = alloca i32\nstore i32 0, ptr %p\nbr label %head0\n".to_owned();
    for level in 0..DEPTH {
        let next = level + 1;
        text += &format!(
            "head{level}: br label %head{next}
            tail{next}: %old{level} = load volatile i32, ptr %p
            %new{level} = add i32 %old{level}, 1
            store volatile i32 %new{level}, ptr %p
            %again{level} = icmp eq i32 %new{level}, 1000
            br i1 %again{level}, label %head{level}, label %tail{level}\n"
        );
    }
    text += &format!(
        "head{DEPTH}: br label %tail{DEPTH}
        tail0: %total = load i32, ptr %p
        %wrong = sub i32 %total, 4000
        ret i32 %wrong }}"
    );
    assert_eq!(Target::X8664.link_and_run(&Target::X8664.module("nest.ll", &text).compile("")), "");
}

#[test]
fn a_long_chain_of_tests_is_no_runaway() {
    let link = |n: usize| format!("%t{n} = icmp ne i32 %x, {n}\n%all{} = and i1 %all{n}, %t{n}\n", n + 1);
    let (chain, end): (String, _) = ((0..16_000).map(link).collect(), "yes:\nret i32 1\nno:\nret i32 0\n}");
    let text = format!("define i32 @f(i32 %x, i1 %all0) {{\n{chain}br i1 %all16000, label %yes, label %no\n{end}");
    assert_eq!(Input::new("chain.ll", text).try_compile("").err(), None);
}
