//! Generated functions must keep their meaning all the way to the processor.

use std::collections::BTreeSet;

use proptest::prelude::*;

use crate::Stage;
use crate::ir::interpret::Interpreter;
use crate::ir::text;

use super::generator::{HELPERS, Plan, config, number, plan, samples};
use super::support::{Input, Scratch, Target, printable_stages, test_on_each_target};

test_on_each_target!(
    every_allocation_passes_the_checker,
    every_stage_keeps_the_result,
    the_processor_agrees_with_the_interpreter,
    llvm_agrees_with_the_interpreter
);

type Arguments = [i64; 3];

fn arguments() -> impl Strategy<Value = Vec<Arguments>> {
    proptest::collection::vec([number(), number(), number()], 3)
}

fn interpret(target: Target, plan: &Plan, stage: Stage, calls: &[Arguments]) -> Vec<u64> {
    let printed = target.module("generated.ll", &plan.module()).after(stage);
    let parsed = text::parse(&printed.text, target.arch()).unwrap();
    let functions: Vec<_> = parsed.functions.into_iter().map(|(_, function)| function).collect();
    let mut interpreter = Interpreter::new(&parsed.module, &functions).unwrap();
    interpreter.fuel = 10_000_000;
    let call = |arguments: &Arguments| match interpreter.call("f", &arguments.map(|number| (number as u64).into())) {
        Ok(results) => results[0] as u64,
        Err(stop) => panic!("after {}: {stop:?}", stage.name()),
    };
    calls.iter().map(call).collect()
}

fn every_allocation_passes_the_checker(target: Target) {
    proptest!(config(), |(plan in plan())| {
        let input = target.module("generated.ll", &plan.module());
        for level in ["-O0", "-O2", "-Os"] {
            prop_assert_eq!(input.try_compile(&format!("{level} -j1")).err(), None, "at {}", level);
        }
    });
}

fn every_stage_keeps_the_result(target: Target) {
    proptest!(config(), |(plan in plan(), calls in arguments())| {
        let expected = interpret(target, &plan, Stage::Import, &calls);
        for stage in printable_stages().skip(1) {
            prop_assert_eq!(&interpret(target, &plan, stage, &calls), &expected, "after {}", stage.name());
        }
    });
}

/// One program that prints the result of each call, so that there is only one link.
fn batch(target: Target, cases: &[(Plan, Vec<Arguments>)]) -> Input {
    let (mut functions, mut main) = (HELPERS.to_owned(), String::new());
    for (index, (plan, calls)) in cases.iter().enumerate() {
        functions += &plan.function(&format!("f{index}"));
        for (call, [a, b, c]) in calls.iter().enumerate() {
            main += &format!("  %r{index}.{call} = call i64 @f{index}(i64 {a}, i64 {b}, i64 {c})\n");
            main += &format!("  %n{index}.{call} = call i32 (ptr, ...) @printf(ptr @format, i64 %r{index}.{call})\n");
        }
    }
    let mut declared = BTreeSet::new();
    let lines: Vec<_> =
        functions.lines().filter(|line| !line.starts_with("declare") || declared.insert(*line)).collect();
    let support = "@format = private constant [5 x i8] c\"%lu\\0A\\00\"\ndeclare i32 @printf(ptr, ...)";
    target
        .module("batch.ll", &format!("{}\n{support}\ndefine i32 @main() {{\n{main}  ret i32 0\n}}\n", lines.join("\n")))
}

/// Runs the batch, built in each of some ways, against the interpreter.
fn check_batch(target: Target, ways: &[&str], run: impl Fn(&Input, &str) -> String) {
    let cases = samples((plan(), arguments()));
    let expected: Vec<_> = cases.iter().map(|(plan, calls)| interpret(target, plan, Stage::Import, calls)).collect();
    let batch = batch(target, &cases);
    for way in ways {
        let printed = run(&batch, way);
        let mut results = printed.lines().map(|line| line.parse::<u64>().unwrap());
        let pairs = cases.iter().zip(&expected);
        let wrong =
            pairs.filter(|(_, expected)| results.by_ref().take(expected.len()).collect::<Vec<_>>() != **expected);
        if let Some(((plan, calls), expected)) = wrong.min_by_key(|((plan, _), _)| plan.module().len()) {
            panic!("at {way}, the calls {calls:?} do not give {expected:?} in {plan:?}");
        }
    }
}

fn the_processor_agrees_with_the_interpreter(target: Target) {
    check_batch(target, &["-O0", "-O2", "-Os"], |batch, level| target.link_and_run(&batch.compile(level)));
}

/// The other properties take the importer and the declared meanings on trust.
fn llvm_agrees_with_the_interpreter(target: Target) {
    check_batch(target, &["-O0"], |batch, _| target.reference_output(&Scratch::new().write(&batch.name, &batch.text)));
}
