//! What the rules become: a function for each rule, and one for each root op of each decision tree.
//!
//! The code is generic over `Graph`, so the same matcher runs on the SSA graph and on e-classes.

use super::expression::Context;
use super::{emit, op_path};
use crate::dsl::Program;
use crate::dsl::rule::{Condition, Head, Rule, Step};
use crate::dsl::stage::Stage;
use crate::dsl::tree::{self, Decision, Path};

pub fn matchers(program: &Program) -> String {
    let mut out = String::new();
    let names: Vec<_> = program.rules.iter().map(|rule| &rule.name).collect();
    emit!(out, "pub static RULE_NAMES: [&str; {}] = {names:?};", names.len());
    for stage in Stage::ALL {
        stage_matcher(&mut out, program, stage);
    }
    for (index, rule) in program.rules.iter().enumerate() {
        rule_function(&mut out, program, index, rule);
    }
    known_zeros(&mut out, program);
    out
}

/// A table gives the number of each root's function, from 1. A `match` would cost a second indirect jump.
fn stage_matcher(out: &mut String, program: &Program, stage: Stage) {
    let (name, mut functions) = (format!("{stage:?}").to_lowercase(), Vec::new());
    let mut numbers = vec![vec![0; program.ops.len()]; program.targets.len()];
    for (target, arch) in program.targets.keys().enumerate() {
        for decision in tree::build(program, target, stage, |_| true) {
            let Decision::Switch { cases, .. } = decision else { unreachable!("a pattern starts with an op") };
            for (head, decisions) in cases {
                let Head::Op(op) = head else { unreachable!("a pattern starts with an op") };
                let function = format!("{arch}_{name}_{op}");
                emit!(out, "fn {function}<G: Graph>(graph: &mut G, value_0: G::Id, node_0: G::Node) -> bool {{");
                enter(out, program, &[0], head, &decisions);
                emit!(out, "false }}");
                functions.push(function);
                numbers[target][op] = functions.len();
            }
        }
    }
    emit!(out, "pub struct {stage:?}; impl Compiled for {stage:?} {{ const STAGE: Stage = Stage::{stage:?};");
    emit!(out, "#[inline(always)] fn matcher<G: Graph>(arch: Arch, op: Op) -> Option<Matcher<G>> {{");
    emit!(out, "static NUMBERS: [[u16; {}]; {}] = {numbers:?};", program.ops.len(), numbers.len());
    emit!(out, "let functions: &[Matcher<G>] = const {{ &[{}] }};", functions.join(", "));
    emit!(out, "functions.get(usize::from(NUMBERS[arch as usize][op as usize]).wrapping_sub(1)).copied() }} }}");
}

fn suffix(path: &[usize]) -> String {
    path.iter().map(|index| format!("_{index}")).collect()
}

fn value_at(path: &Path) -> String {
    format!("value{}", suffix(path))
}

/// Whether any decision looks at the value at this path.
fn mentions(decisions: &[Decision], wanted: &Path) -> bool {
    decisions.iter().any(|decision| match decision {
        Decision::Try { values, .. } => values.contains(wanted),
        Decision::Switch { path, cases } => path == wanted || cases.iter().any(|case| mentions(&case.1, wanted)),
    })
}

/// Reads the operands of the op at `path` once, for all the decisions under it.
fn enter(out: &mut String, program: &Program, path: &[usize], head: Head, decisions: &[Decision]) {
    let arity = if let Head::Op(op) = head { program.ops[op].arity } else { 0 };
    for index in 0..arity {
        let operand = [path, &[index]].concat();
        if mentions(decisions, &operand) {
            emit!(out, "let {} = graph.operand(node{}, {index});", value_at(&operand), suffix(path));
        }
    }
    walk(out, program, decisions);
}

fn walk(out: &mut String, program: &Program, decisions: &[Decision]) {
    for decision in decisions {
        match decision {
            Decision::Try { rule, values } => {
                let values: Vec<_> = values.iter().map(value_at).collect();
                emit!(
                    out,
                    "{{ let values = [{}]; if rule_{rule}(graph, values) {{ return true; }} }}",
                    values.join(", ")
                );
            }
            Decision::Switch { path, cases } => {
                let node = format!("node{}", suffix(path));
                if path.len() == 1 {
                    emit!(
                        out,
                        "for index in 0.. {{ let Some((value_1, {node})) = graph.sibling(index) else {{ break }};"
                    );
                } else {
                    emit!(
                        out,
                        "for index in 0.. {{ let Some({node}) = graph.node({}, index) else {{ break }};",
                        value_at(path)
                    );
                }
                emit!(out, "match graph.op({node}) {{");
                for (head, decisions) in cases {
                    emit!(
                        out,
                        "{} => {{",
                        if let Head::Op(op) = head { op_path(program, *op) } else { "Op::Const".into() }
                    );
                    enter(out, program, path, *head, decisions);
                    emit!(out, "}}");
                }
                emit!(out, "_ => {{}} }} }}");
            }
        }
    }
}

fn rule_function(out: &mut String, program: &Program, index: usize, rule: &Rule) {
    let (context, matched) = (Context::Rule, rule.types.len());
    let value = |number: usize| if number < matched { format!("values[{number}]") } else { format!("built_{number}") };
    // Looking at what stands between two instructions costs more than a guard.
    let (dear, cheap): (Vec<_>, Vec<_>) =
        rule.conditions.iter().copied().partition(|it| matches!(it, Condition::NoAccessSince(_)));
    let mut tests: Vec<_> = cheap.into_iter().map(|it| condition(program, it)).collect();
    tests.extend(rule.guard.iter().map(|guard| format!("{} != 0", context.expression(guard))));
    tests.extend(dear.into_iter().map(|it| condition(program, it)));
    tests.push(format!("graph.begin(RuleId({index}))"));
    emit!(out, "// {}", rule.name);
    emit!(out, "#[inline] fn rule_{index}<G: Graph>(graph: &mut G, values: [G::Id; {matched}]) -> bool {{");
    emit!(out, "if !({}) {{ return false; }}", tests.join(" && "));
    for (number, step) in (matched..).zip(&rule.steps) {
        let call = match step {
            Step::Constant(bits) => format!("constant({}, {})", context.ty(bits.ty), context.expression(bits)),
            Step::Result { of, index, ty } => format!("result({}, {index}, {})", value(*of), context.ty(*ty)),
            Step::Build { op, ty, operands } => {
                let operands: Vec<_> = operands.iter().map(|&operand| value(operand)).collect();
                format!("build({}, {}, &[{}])", op_path(program, *op), context.ty(*ty), operands.join(", "))
            }
        };
        emit!(out, "let built_{number} = graph.{call};");
    }
    if let (Some(sibling), Some(replacement)) = (&rule.sibling, rule.sibling_replacement) {
        emit!(out, "graph.replace_sibling({}, {}, {});", value(sibling.value), value(replacement), rule.at_sibling);
    }
    emit!(out, "graph.replace(RuleId({index}), {}) }}", value(rule.replacement));
}

fn condition(program: &Program, condition: Condition) -> String {
    let ty = |value: usize| format!("graph.ty(values[{value}])");
    match condition {
        Condition::Same(left, right) => format!("graph.same(values[{left}], values[{right}])"),
        Condition::Equals(value, number) => {
            format!("graph.bits(values[{value}]) == {:#x} & {}.mask()", number as u128, ty(value))
        }
        Condition::TypeIn(value, types) => format!("{types:?}.contains({})", ty(value)),
        Condition::SameType(left, right) => format!("{} == {}", ty(left), ty(right)),
        Condition::Converts(op, from, to) => {
            let (from, to) = (Context::Rule.ty(from), Context::Rule.ty(to));
            format!("{}.traits().allows_conversion({from}, {to})", op_path(program, op))
        }
        Condition::SingleUse(value) => format!("graph.fact(Fact::SingleUse, &[values[{value}]]) != 0"),
        Condition::SameBlock(value) => format!("graph.fact(Fact::SameBlock, &[values[{value}]]) != 0"),
        Condition::NoAccessSince(value) => format!("graph.no_access_since(values[{value}])"),
        Condition::NotFolded(value) => format!("!graph.is_folded_load(values[{value}])"),
        Condition::MemoryUnchanged(value) => format!("graph.memory_unchanged(values[{value}])"),
    }
}

fn known_zeros(out: &mut String, program: &Program) {
    emit!(out, "pub fn known_zeros<G: Graph>(graph: &G, op: Op, result: u64, ty: Type, values: &[G::Id]) -> u128 {{");
    emit!(out, "match op {{");
    for (index, op) in program.ops.values().enumerate() {
        if let Some(zeros) = &op.zeros {
            let (path, result) = (op_path(program, index), op.last_in_register());
            emit!(out, "{path} if result == {result} => {},", Context::Zeros(op.arity + result).expression(zeros));
        }
    }
    emit!(out, "_ => 0 }} }}");
}
