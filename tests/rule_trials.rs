//! Runs both sides of every built-in rule on edge and seeded random values, by the declared meanings of their ops.

use std::collections::BTreeMap;
use std::path::Path;

use ocellus::dsl::declaration::Declaration;
use ocellus::dsl::expression::{Expression, Operation, TypeOf};
use ocellus::dsl::fact::Fact;
use ocellus::dsl::primitive::{Effect, fused_multiply_add, join_lanes};
use ocellus::dsl::rule::{Condition, Head, Pattern, Rule, Step};
use ocellus::dsl::types::Type;
use ocellus::dsl::{Program, SourceFile};

const ATTEMPTS: usize = 20_000;
const ENOUGH: usize = 1_000;

#[test]
fn every_rule_keeps_the_meaning() {
    let program = program_with("");
    let mut faults = Vec::new();
    for rule in &program.rules {
        let mut ops =
            rule.steps.iter().filter_map(|step| if let Step::Build { op, .. } = step { Some(*op) } else { None });
        // Fences, the stack pointer and the like are only effects, with no meaning to compare.
        if ops.any(|op| program.ops[op].meaning.is_empty() && program.ops[op].name != "nothing") {
            continue;
        }
        match try_rule(&program, rule) {
            Ok(0) => faults.push(format!("{}: no trial met its conditions", rule.name)),
            Ok(_) => {}
            Err(fault) => faults.push(format!("{}: {fault}", rule.name)),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn wrong_rules_are_caught() {
    let wrong = "rule at_one_value: mul(x, #c) => add(shl(x, #log2(c)), x) if is_power_of_two(c - 1)
        rule at_narrow_widths: shl(x: stored, and(n, #c)) => shl(x, n) if c == width(x) - 1
        rule for_nan: xor(folt(x, y), 1) => foge(x, y)
        prepare overlapping: memmove(to, from, 2) => store(load(from): i8, to); store(load(add(from, 1)): i8, add(to, 1))";
    let program = program_with(wrong);
    let rules: Vec<_> = program.rules.iter().filter(|rule| rule.name.starts_with("extra.")).collect();
    assert_eq!(rules.len(), 4);
    for rule in rules {
        assert!(try_rule(&program, rule).is_err(), "{} passes", rule.name);
    }
}

fn program_with(extra: &str) -> Program {
    let mut files = SourceFile::read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).unwrap();
    files.push(SourceFile::new("extra.rules", extra));
    Program::compile(&files).unwrap_or_else(|faults| panic!("{faults}"))
}

/// The number of trials that met the rule's conditions, or a counterexample.
fn try_rule(program: &Program, rule: &Rule) -> Result<usize, String> {
    let mut nodes: Vec<_> = [&rule.pattern].into_iter().chain(&rule.sibling).flat_map(flatten).collect();
    nodes.sort_by_key(|node| node.value);
    let (mut random, mut met) = (Random(0x2545_f491_4f6c_dd1d), 0);
    for _ in 0..ATTEMPTS {
        let types = choose_types(program, rule, &nodes, &mut random);
        let inputs = types.iter().map(|&ty| random.value(ty)).collect();
        let trial = Trial { program, rule, nodes: &nodes, types, inputs, luck: random.next() };
        met += usize::from(trial.run().transpose()?.is_some());
        if met == ENOUGH {
            break;
        }
    }
    Ok(met)
}

fn flatten(pattern: &Pattern) -> Vec<&Pattern> {
    [pattern].into_iter().chain(pattern.operands.iter().flat_map(flatten)).collect()
}

fn choose_types(program: &Program, rule: &Rule, nodes: &[&Pattern], random: &mut Random) -> Vec<Type> {
    let mut equal = Vec::new();
    for node in nodes {
        let Head::Op(op) = node.head else { continue };
        let values: Vec<_> = node.operands.iter().chain([*node]).map(|it| it.value).collect();
        equal.extend(program.ops[op].ports.iter().zip(&values).map(|(port, &value)| (values[port.like], value)));
    }
    for condition in &rule.conditions {
        if let Condition::Same(left, right) | Condition::SameType(left, right) = *condition {
            equal.push((left, right));
        }
    }
    let mut leaders: Vec<_> = (0..nodes.len()).collect();
    for (left, right) in equal {
        let (kept, merged) = (leaders[left], leaders[right]);
        leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
    }
    let chosen: Vec<_> = rule.types.iter().map(|types| random.pick(&types.iter().collect::<Vec<_>>())).collect();
    leaders.into_iter().map(|leader| chosen[leader]).collect()
}

struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.next() as usize % choices.len()]
    }

    fn value(&mut self, ty: Type) -> u128 {
        let [bit, other] = [self.next(), self.next()].map(|number| 1u128 << (number % u64::from(ty.bits().max(1))));
        let any = u128::from(self.next()) << 64 | u128::from(self.next());
        let plain = self.pick(&[
            any % 4,
            any % 10,
            any % 70,
            any % 300,
            bit,
            bit - 1,
            bit + 1,
            bit | other,
            any & (bit - 1),
            any,
        ]);
        let float = self.pick(&[0.0, f64::NAN, f64::INFINITY, 0.5, plain as f64, (plain as u64) as f64 + 0.5])
            * self.pick(&[1.0, -1.0]);
        match ty {
            Type::F32 => (float as f32).to_bits().into(),
            Type::F64 => float.to_bits().into(),
            _ => self.pick(&[plain, plain, plain, plain.wrapping_neg()]) & ty.mask(),
        }
    }
}

fn mix(number: u64) -> u64 {
    let number = (number ^ number >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    number ^ number >> 29
}

struct Trial<'a> {
    program: &'a Program,
    rule: &'a Rule,
    /// By the number of their value.
    nodes: &'a [&'a Pattern],
    types: Vec<Type>,
    inputs: Vec<u128>,
    /// Decides the facts that have nothing to do with values, and what is in memory.
    luck: u64,
}

/// What running one side does besides giving its results.
#[derive(Default, PartialEq, Debug)]
struct World {
    written: BTreeMap<u64, u8>,
    exit: Option<u128>,
}

/// One side as it runs. `junk` stands for what is unspecified.
struct Run<'a> {
    trial: &'a Trial<'a>,
    junk: u128,
    world: World,
    lane: u128,
    types: Vec<Type>,
    results: Vec<Vec<u128>>,
}

impl Trial<'_> {
    /// `None` if the trial does not meet the rule's conditions, or the pattern traps.
    fn run(&self) -> Option<Result<(), String>> {
        let (rule, junk) = (self.rule, u128::from(mix(self.luck)) << 64 | u128::from(self.luck));
        let mut side = self.pattern(junk)?;
        let converts = |op: usize, from, to| self.program.ops[op].traits.allows_conversion(from, to);
        let is_typed = |node: &&Pattern| match (node.head, node.operands.first()) {
            (Head::Op(op), Some(first)) => converts(op, self.types[first.value], self.types[node.value]),
            _ => true,
        };
        let holds = |condition: &Condition| !matches!(*condition, Condition::Converts(op, from, to) if !converts(op, side.ty(from), side.ty(to)));
        let is_met = self.nodes.iter().all(is_typed) && rule.conditions.iter().all(holds);
        if !is_met || rule.guard.as_ref().is_some_and(|guard| side.compute(guard) == 0) {
            return None;
        }
        let expected_world = std::mem::take(&mut side.world);
        // Bits that change with the junk are unspecified, and may become anything.
        let others = [self.pattern(0)?, self.pattern(!junk)?];
        let case = format!("with {:?} = {:x?}", self.types, side.results);
        if side.replacement().is_none() {
            return Some(Err(format!("the replacement traps {case}")));
        }
        let roots = [(0, rule.replacement)]
            .into_iter()
            .chain(rule.sibling.as_ref().map(|it| it.value).zip(rule.sibling_replacement));
        for (matched, built) in roots.filter(|&(matched, _)| self.types[matched] != Type::Void) {
            let (expected, found) = (side.results[matched][0], side.results[built][0]);
            let open = others.iter().fold(0, |open, other| open | (other.results[matched][0] ^ expected));
            let is_nan = |bits: u128| match self.types[matched] {
                Type::F32 => f32::from_bits(bits as u32).is_nan(),
                ty => ty == Type::F64 && f64::from_bits(bits as u64).is_nan(),
            };
            if (expected ^ found) & !open != 0 && !(is_nan(expected) && is_nan(found)) {
                return Some(Err(format!("{found:#x} instead of {expected:#x} {case}")));
            }
        }
        Some(if side.world == expected_world { Ok(()) } else { Err(format!("the effects differ {case}")) })
    }

    fn pattern(&self, junk: u128) -> Option<Run<'_>> {
        let results = vec![Vec::new(); self.nodes.len()];
        let mut run = Run { trial: self, junk, world: World::default(), lane: 0, types: self.types.clone(), results };
        (0..self.nodes.len()).rev().try_for_each(|value| run.matched(value).map(drop))?;
        Some(run)
    }
}

impl Run<'_> {
    fn matched(&mut self, value: usize) -> Option<u128> {
        let Trial { program, rule, nodes, inputs, .. } = self.trial;
        if self.results[value].is_empty() {
            let is_given = |other: usize| nodes[other].head != Head::Any;
            let source = rule.conditions.iter().find_map(|condition| match *condition {
                Condition::Same(first, other) if first == value && is_given(other) && !is_given(first) => {
                    Some(Ok(other))
                }
                Condition::Same(first, other) if other == value && (is_given(first) || !is_given(other)) => {
                    Some(Ok(first))
                }
                Condition::Equals(literal, number) if literal == value => Some(Err(number)),
                _ => None,
            });
            self.results[value] = match (source, nodes[value].head) {
                (Some(Ok(other)), _) => vec![self.matched(other)?],
                (Some(Err(number)), _) => vec![number as u128 & self.types[value].mask()],
                (None, Head::Op(op)) if !program.ops[op].meaning.is_empty() => {
                    let operands: Vec<_> = nodes[value].operands.iter().map(|operand| operand.value).collect();
                    operands.iter().try_for_each(|&operand| self.matched(operand).map(drop))?;
                    self.apply(&program.ops[op], &operands, self.types[value])?
                }
                _ => vec![inputs[value]],
            };
        }
        Some(self.results[value][0])
    }

    fn replacement(&mut self) -> Option<()> {
        for step in &self.trial.rule.steps {
            let (ty, results) = match step {
                Step::Constant(bits) => (self.ty(bits.ty), vec![self.compute(bits)]),
                Step::Result { of, index, ty } => (self.ty(*ty), vec![self.results[*of][*index]]),
                Step::Build { op, ty, operands } => {
                    (self.ty(*ty), self.apply(&self.trial.program.ops[*op], operands, self.ty(*ty))?)
                }
            };
            self.types.push(ty);
            self.results.push(results);
        }
        Some(())
    }

    /// `None` if the op traps, or if its operands are outside what its meaning covers.
    fn apply(&mut self, op: &Declaration, operands: &[usize], ty: Type) -> Option<Vec<u128>> {
        let mut types: Vec<_> =
            operands.iter().map(|&operand| self.types[operand].carrier()).chain([ty.carrier()]).collect();
        op.results().iter().skip(1).for_each(|port| types.push(port.types.single().map_or(types[0], Type::carrier)));
        let bits: Vec<_> = operands.iter().map(|&operand| self.results[operand][0]).collect();
        if let ("memcpy" | "memmove" | "memset", &[to, from, length]) = (op.name.as_str(), bits.as_slice()) {
            let distance = ((to as i64).wrapping_sub(from as i64)).unsigned_abs().into();
            if length > 300 || op.name == "memcpy" && (1..length).contains(&distance) {
                return None;
            }
        }
        if op.traps.as_ref().is_some_and(|traps| self.evaluate(traps, &types, &bits) != 0) {
            return None;
        }
        Some(op.meaning.iter().map(|meaning| self.evaluate(meaning, &types, &bits)).chain([0]).collect())
    }

    fn ty(&self, ty: TypeOf) -> Type {
        resolve(ty, &self.types)
    }

    fn compute(&mut self, expression: &Expression) -> u128 {
        let bits: Vec<_> = self.results.iter().map(|results| results[0]).collect();
        self.evaluate(expression, &self.types.clone(), &bits)
    }

    fn evaluate(&mut self, expression: &Expression, types: &[Type], bits: &[u128]) -> u128 {
        let operand_type = |index: usize| resolve(expression.operands.get(index).unwrap_or(expression).ty, types);
        let mut operand = |index: usize| expression.operands.get(index).map_or(0, |it| self.evaluate(it, types, bits));
        let ty = resolve(expression.ty, types);
        let result = match &expression.operation {
            Operation::Number(number) => *number as u128,
            Operation::Value(value) => bits[*value],
            Operation::Width => operand_type(0).bits().into(),
            Operation::Choose => {
                let holds = operand(0) != 0;
                operand(if holds { 1 } else { 2 })
            }
            Operation::Lanes => {
                let outer = self.lane;
                let joined = join_lanes(operand_type(0), ty, &mut |index| {
                    self.lane = index;
                    self.evaluate(&expression.operands[0], types, bits)
                });
                self.lane = outer;
                joined
            }
            Operation::Index => self.lane,
            Operation::FusedMultiplyAdd => fused_multiply_add(ty, operand(0), operand(1), operand(2)),
            Operation::Primitive(primitive) => primitive.apply(operand_type(0), ty, operand(0), operand(1)),
            Operation::Effect(effect) => {
                let operands = [operand(0), operand(1), operand(2)];
                self.effect(*effect, operand_type(1), operands)
            }
            Operation::Fact(fact, about) => self.fact(*fact, about.first().copied().unwrap_or(0), bits),
        };
        result & ty.mask()
    }

    fn effect(&mut self, effect: Effect, ty: Type, [first, second, length]: [u128; 3]) -> u128 {
        let addresses = |start: u128| (0..).map(move |offset| (start as u64).wrapping_add(offset));
        let initial = |address: u64| (mix(address ^ self.trial.luck) & mix(!address ^ self.trial.luck)) as u8;
        let read = |address| self.world.written.get(&address).copied().unwrap_or(initial(address));
        let bytes: Vec<_> = match effect {
            Effect::After => return second,
            Effect::Unspecified => return self.junk,
            Effect::Read => {
                return addresses(first)
                    .zip(0..ty.bytes())
                    .map(|(at, index)| u128::from(read(at)) << (8 * index))
                    .sum();
            }
            Effect::Take | Effect::GoTo => return *self.world.exit.insert(first),
            Effect::Write => second.to_le_bytes()[..ty.bytes() as usize].to_vec(),
            Effect::Copy => addresses(second).take(length as usize).map(read).collect(),
            Effect::Fill => vec![second as u8; length as usize],
        };
        self.world.written.extend(addresses(first).zip(bytes));
        0
    }

    fn fact(&self, fact: Fact, value: usize, bits: &[u128]) -> u128 {
        let (node, luck) = (self.trial.nodes[value], mix(mix(self.trial.luck ^ (fact as u64) << 8 ^ value as u64)));
        let operand = |index: usize| bits[node.operands[index].value];
        let signed = |index: usize| self.types[value].signed(operand(index));
        match (fact, node.head) {
            (Fact::KnownZero, _) => !bits[value],
            (Fact::KnownOne, _) => bits[value],
            (Fact::IsConstant, Head::Constant) => 1,
            (Fact::Disjoint, _) => (operand(0) & operand(1) == 0).into(),
            (Fact::Exact, Head::Op(op)) if self.trial.program.ops[op].name == "sdiv" => {
                (signed(0) % signed(1) == 0).into()
            }
            (Fact::Exact, _) => (u128::from(operand(0).trailing_zeros()) >= operand(1)).into(),
            (Fact::Nsw | Fact::Nuw | Fact::Nneg, _) => panic!("{fact:?} has no model here yet"),
            _ => (luck & 1).into(),
        }
    }
}

fn resolve(ty: TypeOf, types: &[Type]) -> Type {
    match ty {
        TypeOf::Fixed(ty) => ty,
        TypeOf::Value(value) => types[value],
    }
}
