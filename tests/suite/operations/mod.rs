//! Each operation of LLVM on vectors, on every float format and on wide integers must give what clang's code gives.
//! No case has poison in its result.

mod conversions;
mod floats;
mod integers;
mod lanes;
mod module;
mod types;

use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, Target, compile_with, test_on_each_target};
use module::Module;

test_on_each_target!(on_integer_vectors, on_masks, on_floats, on_wide_integers, between_types, on_lanes);

fn on_integer_vectors(target: Target) {
    check(target, integers::integer_vectors);
}

fn on_masks(target: Target) {
    check(target, integers::masks);
}

fn on_floats(target: Target) {
    check(target, floats::floats);
}

fn on_wide_integers(target: Target) {
    check(target, integers::wide_integers);
}

fn between_types(target: Target) {
    check(target, conversions::conversions);
}

fn on_lanes(target: Target) {
    check(target, lanes::lanes);
}

fn check(target: Target, add_cases: fn(&mut Module)) {
    let (mut module, scratch) = (Module::new(target), Scratch::new());
    add_cases(&mut module);
    let [input, reference] = ["ours", "clang"].map(|compiler| target.module("operations.ll", &module.text(compiler)));
    let mut compiler = target.gcc();
    compiler.arg("-O1");
    let driver = compile_with(compiler, &repository("tests/operations/driver.c"), scratch.path("driver.o"));
    let run = |object| output_of(&mut target.run(&target.link(&scratch, &[driver.clone(), object])));
    let mut compiler = target.clang();
    // The selector that AArch64 has for unoptimised code lacks many of these.
    compiler.arg("-fno-global-isel");
    let expected =
        run(compile_with(compiler, &scratch.write("reference.ll", &reference.text), scratch.path("reference.o")));
    for level in ["-O0", "-O2"] {
        let found = run(scratch.write("ours.o", input.compile(level)));
        assert_eq!(found.lines().count(), module.len());
        let wrong: Vec<_> =
            found.lines().zip(expected.lines()).filter(|pair| pair.0 != pair.1).map(|it| it.0).collect();
        assert!(wrong.is_empty(), "at {level} these differ:\n{}", wrong.join("\n"));
    }
}
