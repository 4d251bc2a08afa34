//! No input causes a panic. What the fuzzers of `fuzz/` have found is in `tests/fuzzed`.

use std::fs;

use proptest::prelude::*;
use proptest::sample::Index;

use crate::generator::config;
use crate::support::large::SERIES;
use crate::support::tools::{files_in, output_of, repository};
use crate::support::{
    Input, Scratch, Target, assert_same_lines, check_each, compile_with, lua, printable_stages, test_on_each_target,
};

test_on_each_target!(results_may_be_too_large_for_the_registers, large_inputs_pass_the_checker);

fn assert_survives(input: &Input) {
    if let Err(fault) = input.try_compile("-j1") {
        assert!(fault.starts_with(&format!("error: {}:", input.name)) && !fault.contains("internal error"), "{fault}");
    }
}

fn read(path: &std::path::Path) -> Input {
    Input::new(path.file_name().unwrap().to_string_lossy(), fs::read_to_string(path).unwrap())
}

#[test]
fn what_fuzzing_found_stays_mended() {
    let inputs: Vec<_> = files_in(&repository("tests/fuzzed"), &["ll", "oir"]).iter().map(|it| read(it)).collect();
    check_each(&inputs, |input| input.name.clone(), assert_survives);
}

/// Roughly tells apart values, numbers and other words, and those that a comma follows.
fn kind(word: &str) -> (Option<char>, bool, bool) {
    (word.chars().next().map(|first| first.clamp('9', 'a')), word.starts_with('%'), word.ends_with(", "))
}

/// A word that is put in place of another of the same text mostly leaves the syntax right, and breaks the rest.
#[test]
fn exchanged_words_never_panic() {
    let sample = read(&repository("tests/runtime/sample.ll"));
    let mut inputs: Vec<_> = printable_stages().map(|stage| sample.after(stage)).collect();
    inputs.extend(std::iter::repeat_with(|| Input::new(&sample.name, &sample.text)).take(inputs.len()));
    let config = ProptestConfig { cases: 4000, ..config() };
    proptest!(config, |(input: Index, changes in proptest::collection::vec(any::<(Index, Index)>(), 1..3))| {
        let input = input.get(&inputs);
        let mut words: Vec<_> = input.text.split_inclusive([' ', '\n']).collect();
        for (place, other) in changes {
            let place = place.index(words.len());
            let alike: Vec<_> = words.iter().copied().filter(|word| kind(word) == kind(words[place])).collect();
            words[place] = alike[other.index(alike.len())];
        }
        assert_survives(&Input::new(&input.name, words.concat()));
    });
}

#[test]
fn files_may_be_saved_in_any_way() {
    let sample = read(&repository("tests/runtime/sample.ll"));
    let (text, expected) = (&sample.text, sample.compile(""));
    for (way, text) in [
        ("CRLF", text.replace('\n', "\r\n")),
        ("CR", text.replace('\n', "\r")),
        ("a byte-order mark", format!("\u{feff}{text}")),
        ("no final newline", text.trim_end().to_owned()),
        ("tabs", text.replace("  ", "\t").replace(", ", ",\t")),
        ("comments", text.replace('\n', " ; коммент } \" 注释 (\n")),
        ("long comments", text.replace("  ret ", "  /* one\n } \" two */ ret ")),
        ("no space before a bracket", text.replace("getelementptr (", "getelementptr inbounds(")),
        ("quoted names", text.replace("%old", "%\"o\\6Cd\"").replace("@count", "@\"\\63ount\"")),
    ] {
        assert!(Input::new("saved.ll", text).compile("") == expected, "with {way}");
    }
}

/// The importer reads common lines by a short cut, but only if their words are parted by spaces.
#[test]
fn the_grammar_reads_what_the_short_cut_reads() {
    let interpreter = lua::folder().join("lvm.c");
    let [thrower, vectors] = ["tests/runtime/exceptions.cpp", "tests/programs/shuffles.c"].map(repository);
    for (path, level) in [(&interpreter, "-O0"), (&interpreter, "-g"), (&thrower, "-O2"), (&vectors, "-O2")] {
        let standard = if *path == thrower { "-std=c++14" } else { "-std=gnu17" };
        let input = Target::X8664.translate(path, &["-O1", level, standard]);
        let respace = |line: &str| if line.starts_with("  ") { line.replace(' ', "\t") } else { line.to_owned() };
        let respaced = Input::new(&input.name, input.text.split_inclusive('\n').map(respace).collect::<String>());
        assert!(respaced.compile("") == input.compile(""), "{} at {level}", input.name);
    }
}

#[test]
fn values_may_have_any_names() {
    let compile = |first: &str, defined: &str, used: &str| {
        let body = format!("  %{first} = mul i64 %0, %0\n  {defined}xor i64 %{first}, 5\n  ret i64 %{used}\n");
        Input::new("names.ll", format!("define i64 @f(i64) {{\n{body}}}\n")).compile("")
    };
    let expected = compile("a", "%b = ", "b");
    for number in [2, 9, 99, 9_999_998, 9_999_999, 99_999_999, u64::from(u32::MAX), u64::MAX - 1] {
        assert!(compile(&number.to_string(), "", &(number + 1).to_string()) == expected, "{number}");
    }
    for (first, second) in [("12", "12a"), ("12", "\"12\""), ("1.2", "12"), ("t10", "t11"), ("t", "\"\\74 \"")] {
        assert!(compile(first, &format!("%{second} = "), second) == expected, "{first} and {second}");
    }
}

#[test]
fn a_block_may_be_named_by_nothing_but_its_address() {
    for (global, result) in [("blockaddress(@f, %1)", "null"), ("null", "blockaddress(@f, %1)")] {
        let text = format!("@g = global ptr {global}\ndefine ptr @f() {{\n  ret ptr {result}\n  ret ptr null\n}}\n");
        Input::new("address.ll", text).compile("");
    }
}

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

/// LLVM's build of the callee and ours must agree on where the result is.
fn results_may_be_too_large_for_the_registers(target: Target) {
    let callee = "define [10 x i64] @spread(i64 %x, i64 %y) {
          %a = insertvalue [10 x i64] zeroinitializer, i64 %x, 1
          %b = insertvalue [10 x i64] %a, i64 %y, 9
          ret [10 x i64] %b
        }";
    let caller = r#"@format = constant [9 x i8] c"%ld %ld\0A\00"
        declare i32 @printf(ptr, ...)
        declare [10 x i64] @spread(i64, i64)
        define [10 x i64] @pass(i64 %x, i64 %y) {
          %all = tail call [10 x i64] @spread(i64 %y, i64 %x)
          ret [10 x i64] %all
        }
        define i32 @main() {
          %all = call [10 x i64] @pass(i64 5, i64 6)
          %a = extractvalue [10 x i64] %all, 1
          %b = extractvalue [10 x i64] %all, 9
          call i32 (ptr, ...) @printf(ptr @format, i64 %a, i64 %b)
          ret i32 0
        }"#;
    let scratch = Scratch::new();
    for (ours, theirs) in [(callee, caller), (caller, callee)] {
        let theirs = scratch.write("theirs.ll", target.module("theirs.ll", theirs).text);
        let theirs = compile_with(target.clang(), &theirs, scratch.path("theirs.o"));
        let objects = [scratch.write("ours.o", target.module("ours.ll", ours).compile("")), theirs];
        let printed = output_of(&mut target.run(&target.link(&scratch, &objects)));
        assert_same_lines(&printed, "6 5\n", "the two words");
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
