//! What must hold of all the built-in rules, besides their proofs.

use super::support::tools::repository;
use super::support::{Target, check_each_program, test_on_each_target};
use crate::dsl::format;
use crate::dsl::rule::{Origin, Rule};
use crate::prove::examples;
use crate::rewrite::{RuleLog, built_in};
use crate::workbench::check::targets;
use crate::workbench::{Golden, Selection, witness};
use crate::{Compiler, Options, Rules};

test_on_each_target!(the_built_in_rules_give_the_same_bytes_when_loaded);

fn counting(rules: Vec<Rules>) -> Compiler {
    Compiler::new(Options { rules, statistics: true, ..Options::default() }).unwrap_or_else(|fault| panic!("{fault}"))
}

fn the_built_in_rules_give_the_same_bytes_when_loaded(target: Target) {
    let compiler = counting(vec![Rules::Path(repository("rules"))]);
    check_each_program(target, |program| {
        let loaded = compiler.compile(&compiler.parse(program.optimised.source()).unwrap()).unwrap();
        assert!(loaded.bytes == program.optimised.compile(""));
        let (all, firings) = (compiler.rules().program(), loaded.statistics.unwrap().rules.firings);
        assert!(all.rules.iter().zip(firings).all(|(rule, count)| count == 0 || rule.origin == Origin::Copied));
    });
}

#[test]
fn the_list_has_a_line_for_each_rule() {
    assert_eq!(Selection::default().list(false).unwrap().lines().count(), built_in().rules.len());
}

/// Most rules fire on a function that is made from their own pattern. One that needs more, such as a loop, a phi or
/// certain registers, needs a test program or a golden file.
#[test]
fn every_built_in_rule_fires() {
    let (program, log) = (built_in(), std::cell::RefCell::new(RuleLog::default()));
    let add =
        |firings: Vec<u64>| log.borrow_mut().firings.iter_mut().zip(firings).for_each(|(all, count)| *all += count);
    let compiler = counting(Vec::new());
    for target in [Target::X8664, Target::Aarch64] {
        check_each_program(target, |it| {
            add(compiler
                .compile(&compiler.parse(it.optimised.source()).unwrap())
                .unwrap()
                .statistics
                .unwrap()
                .rules
                .firings);
        });
    }
    for file in Golden::find(&["tests/golden", "tests/optimisations"].map(repository)).unwrap() {
        let (options, format) = file.options(&Options::default()).unwrap();
        let compiler = Compiler::new(options).unwrap();
        let output = compiler.parse(file.source()).and_then(|module| compiler.emit(&module, format));
        output.into_iter().for_each(|output| add(output.statistics.unwrap().rules.firings));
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

#[test]
fn formatting_changes_only_white_space() {
    let tokens = |text: &str| text.split_whitespace().collect::<String>();
    for file in built_in().files {
        let code = file.text.lines().map(|line| line.split("//").next().unwrap());
        let one_line = code.collect::<Vec<_>>().join(" ");
        let formatted = format(&one_line).unwrap();
        assert_eq!(tokens(&formatted), tokens(&one_line), "{}", file.path);
        assert_eq!(format(&formatted).unwrap(), formatted, "{}", file.path);
    }
}
