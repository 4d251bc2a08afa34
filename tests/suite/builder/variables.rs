//! Variables keep their meaning in any graph of blocks, with loops that have several entries.

use ocellus::build::Type::I64;
use ocellus::build::{Binary, Comparison, FunctionBuilder, ModuleBuilder};

use super::{call, compilers, define};

const VARIABLES: usize = 5;
const FUEL: u64 = 40;

/// `variables[a] = variables[b] * 3 + variables[c]`, or only a copy if `b` is `c`. Then the low bits of one variable
/// choose a successor.
struct Node {
    assignments: Vec<[usize; 3]>,
    tested: usize,
    successors: Vec<usize>,
}

fn graph(random: &mut fastrand::Rng) -> Vec<Node> {
    let count = random.usize(1..10);
    let node = |_| Node {
        assignments: (0..random.usize(..4)).map(|_| [(); 3].map(|()| random.usize(..VARIABLES))).collect(),
        tested: random.usize(..VARIABLES),
        successors: (0..1 << random.usize(..3)).map(|_| random.usize(..count)).collect(),
    };
    (0..count).map(node).collect()
}

fn interpret(graph: &[Node], x: u64, y: u64) -> u64 {
    let (mut variables, mut node) = ([x, y, 2, 3, 4], &graph[0]);
    for _ in 0..FUEL {
        for &[a, b, c] in &node.assignments {
            variables[a] = if b == c { variables[b] } else { variables[b].wrapping_mul(3).wrapping_add(variables[c]) };
        }
        node = &graph[node.successors[variables[node.tested] as usize % node.successors.len()]];
    }
    variables.into_iter().reduce(|all, it| all.wrapping_mul(3).wrapping_add(it)).unwrap()
}

fn build(f: &mut FunctionBuilder, graph: &[Node]) {
    let (variables, fuel, exit) = ([(); VARIABLES].map(|()| f.variable(I64)), f.variable(I64), f.block());
    let blocks: Vec<_> = graph.iter().map(|_| f.block()).collect();
    let [zero, one, three, full] = [0, 1, 3, FUEL as i64].map(|it| f.integer(I64, it));
    let combine = |f: &mut FunctionBuilder, x, y| {
        let product = f.binary(Binary::Mul, x, three);
        f.binary(Binary::Add, product, y)
    };
    for (number, variable) in variables.into_iter().enumerate() {
        let value = if number < 2 { f.parameter(number) } else { f.integer(I64, number as i64) };
        f.set(variable, value);
    }
    f.set(fuel, full);
    f.jump(blocks[0]);
    f.enter(exit);
    let result = variables.map(|it| f.get(it)).into_iter().reduce(|all, it| combine(f, all, it)).unwrap();
    f.ret(&[result]);
    for (node, &block) in graph.iter().zip(&blocks).rev() {
        f.enter(block);
        let (left, work) = (f.get(fuel), f.block());
        let (is_spent, less) = (f.compare(Comparison::Eq, left, zero), f.binary(Binary::Sub, left, one));
        f.set(fuel, less);
        f.branch_unlikely(is_spent, exit, work);
        f.enter(work);
        for &[a, b, c] in &node.assignments {
            let (x, y) = (f.get(variables[b]), f.get(variables[c]));
            let value = if b == c { x } else { combine(f, x, y) };
            f.set(variables[a], value);
        }
        let (tested, mask) = (f.get(variables[node.tested]), f.integer(I64, node.successors.len() as i64 - 1));
        let low = f.binary(Binary::And, tested, mask);
        match node.successors.iter().map(|&it| blocks[it]).collect::<Vec<_>>()[..] {
            [only] => f.jump(only),
            [even, odd] => {
                let is_even = f.compare(Comparison::Eq, low, zero);
                f.branch(is_even, even, odd);
            }
            ref all => f.switch(low, &[(3, all[3]), (1, all[1]), (2, all[2])], all[0]),
        }
    }
}

#[test]
fn random_graphs_give_what_an_interpreter_gives() {
    for compiler in compilers(None) {
        for seed in 0..300 {
            let (mut random, mut module) = (fastrand::Rng::with_seed(seed), ModuleBuilder::new(&compiler));
            let graph = graph(&mut random);
            define(&mut module, "f", |f| build(f, &graph)).unwrap();
            let image =
                compiler.load(&module.finish().unwrap(), |_| None).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
            for (x, y) in (0..4).map(|_| (random.u64(..), random.u64(..))) {
                assert_eq!(call(&image, "f", x, y), interpret(&graph, x, y), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_variable_lives_through_a_long_chain_of_blocks() {
    let [compiler, ..] = compilers(None);
    let mut module = ModuleBuilder::new(&compiler);
    let chain = |f: &mut FunctionBuilder| {
        let (variable, x) = (f.variable(I64), f.parameter(0));
        f.set(variable, x);
        for _ in 0..20_000 {
            let next = f.block();
            f.jump(next);
            f.enter(next);
        }
        let result = f.get(variable);
        f.ret(&[result]);
    };
    define(&mut module, "f", chain).unwrap();
    assert_eq!(call(&compiler.load(&module.finish().unwrap(), |_| None).unwrap(), "f", 7, 0), 7);
}
