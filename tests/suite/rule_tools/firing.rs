use ocellus::dsl::rule::Rule;
use ocellus::prove::examples;
use ocellus::rewrite::{RuleLog, built_in};
use ocellus::workbench::check::targets;
use ocellus::workbench::{golden, witness};
use ocellus::{Options, Source, compile, compile_with, load};

use crate::support::tools::repository;
use crate::support::{Target, check_each_program};

/// Most rules fire on a function that is made from their own pattern. One that needs more, such as a loop, a phi or
/// certain registers, needs a test program or a golden file.
#[test]
fn every_built_in_rule_fires() {
    let (program, log) = (built_in(), std::cell::RefCell::new(RuleLog::default()));
    let add =
        |firings: Vec<u64>| log.borrow_mut().firings.iter_mut().zip(firings).for_each(|(all, count)| *all += count);
    for target in [Target::X8664, Target::Aarch64] {
        check_each_program(target, |it| {
            let source = Source { path: &it.optimised.name, text: &it.optimised.text };
            add(compile(source, &Options::default()).unwrap().statistics.rules.firings);
        });
    }
    for file in golden::find(&["tests/golden", "tests/optimisations"].map(repository)).unwrap() {
        let options = file.options(&Options::default()).unwrap();
        let output = compile_with(file.source(), &options, &load::rules(&options).unwrap().0, None);
        output.into_iter().for_each(|output| add(output.statistics.rules.firings));
    }
    let mut log = log.into_inner();
    let mut fires = |index: usize, rule: &Rule| {
        log.firings[index] > 0
            || [300, 10_000].into_iter().flat_map(|count| examples(&program, rule, count)).any(|example| {
                for arch in targets(&program, rule) {
                    witness::run(rule, &example, arch, &mut log)
                        .unwrap_or_else(|fault| panic!("{}: {fault}", rule.name));
                }
                log.firings[index] > 0
            })
    };
    let idle: Vec<_> =
        program.rules.iter().enumerate().filter(|(index, rule)| !fires(*index, rule)).map(|it| &it.1.name).collect();
    assert!(idle.is_empty(), "these never fire; give each a golden file: {idle:#?}");
}
