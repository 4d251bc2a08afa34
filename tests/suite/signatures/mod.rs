//! Our code must call, and be called by, that of GCC and clang, whatever the signature.

mod generator;

use std::path::PathBuf;

use generator::{Sources, signature};

use crate::generator::samples;
use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, Target, assert_same_lines, compile_with, test_on_each_target};

test_on_each_target!(calls_go_both_ways, results_may_be_too_large_for_the_registers);

fn calls_go_both_ways(target: Target) {
    let mut signatures = samples(signature());
    // Each is compiled eight times, so there are fewer than a property has cases.
    signatures.truncate(signatures.len().div_ceil(2));
    let sources = Sources::new(&signatures);
    let scratch = Scratch::new();
    scratch.write("values.h", std::fs::read(repository("tests/signatures/values.h")).unwrap());
    let halves = [scratch.write("caller.c", &sources.caller), scratch.write("callee.c", &sources.callee)];

    let check = |caller: &PathBuf, callee: &PathBuf| {
        let printed = output_of(&mut target.run(&target.link(&scratch, &[caller.clone(), callee.clone()])));
        let first = printed.split_once(':').and_then(|(name, _)| name.rsplit('_').next()?.parse::<usize>().ok());
        let culprit = first.map(|index| &signatures[index]);
        assert_eq!(printed, format!("{} calls\n", signatures.len()), "{caller:?} calls {callee:?}: {culprit:?}");
    };
    let ours = ["-O0", "-O2"].map(|level| {
        halves.each_ref().map(|source| {
            let input = target.translate(source, &[level]);
            scratch.write(&format!("{}{level}.o", input.name), input.compile(level))
        })
    });
    for (name, compiler) in [("gcc.o", Target::gcc as fn(_) -> _), ("clang.o", Target::clang)] {
        let [their_caller, their_callee] = halves.each_ref().map(|source| {
            let mut command = compiler(target);
            // Unoptimised code extends narrow arguments again, which would hide a caller that does not.
            command.arg("-O1");
            compile_with(command, source, source.with_extension(name))
        });
        for [our_caller, our_callee] in &ours {
            check(our_caller, &their_callee);
            check(&their_caller, our_callee);
        }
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
