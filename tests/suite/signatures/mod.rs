//! Our code must call, and be called by, that of GCC and clang, whatever the signature.

mod generator;

use std::path::PathBuf;

use generator::{Sources, signature};

use crate::generator::samples;
use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, Target, compile_with, test_on_each_target};

test_on_each_target!(calls_go_both_ways);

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
