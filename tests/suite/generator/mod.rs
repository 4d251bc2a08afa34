//! Random functions that always end and have no undefined behaviour.
//!
//! A [`Plan`] is an imperative program over a row of variables. Any part of a plan is a plan too, so proptest can
//! shrink one freely. `writer` turns it into LLVM IR in SSA form.

mod writer;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};
pub use writer::HELPERS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    Integer(u32),
    Float(u32),
}

#[derive(Clone, Copy, Debug)]
enum Operand {
    /// Numbers of variables and of blocks wrap around.
    Variable(usize),
    /// The value that a variable had at first, which makes a long live range without a phi.
    Initial(usize),
    Constant(i64),
}

/// Operands are converted to the type of the variable that is assigned.
#[derive(Clone, Debug)]
struct Statement {
    variable: usize,
    action: Action,
    operands: [Operand; 3],
    /// Picks the opcode, the predicate or the intrinsic.
    choice: usize,
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Arithmetic,
    Copy,
    Shift,
    Divide,
    Select,
    Intrinsic,
    Load,
    Store,
    Update,
    Call,
}

#[derive(Clone, Debug)]
struct Block {
    statements: Vec<Statement>,
    /// Where it may go besides the next block: one target makes a branch, and more make a switch.
    targets: Vec<usize>,
    tested: (usize, Operand),
    choice: usize,
}

#[derive(Clone)]
pub struct Plan {
    variables: Vec<Type>,
    blocks: Vec<Block>,
}

impl Plan {
    /// A function of three `i64`s whose result depends on all its variables and memory. It may call [`HELPERS`].
    pub fn function(&self, name: &str) -> String {
        writer::write(self, name)
    }

    /// A whole module, with the function as `@f`.
    pub fn module(&self) -> String {
        self.function("f") + HELPERS
    }
}

/// A failure is shown as IR that can be saved and compiled.
impl std::fmt::Debug for Plan {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "\n{}", self.module())
    }
}

pub fn number() -> impl Strategy<Value = i64> {
    let near_a_power = (0..64u32, -1..2i64).prop_map(|(shift, offset)| (1i64 << shift).wrapping_add(offset));
    prop_oneof![-3..12i64, near_a_power, any::<i64>()]
}

fn operand() -> impl Strategy<Value = Operand> {
    prop_oneof![
        2 => number().prop_map(Operand::Constant),
        5 => (0..64usize).prop_map(Operand::Variable),
        1 => (0..64usize).prop_map(Operand::Initial),
    ]
}

fn statement() -> impl Strategy<Value = Statement> {
    use Action::*;
    let actions =
        &[Copy, Arithmetic, Arithmetic, Arithmetic, Shift, Divide, Select, Intrinsic, Load, Store, Update, Call][..];
    (0..64usize, select(actions), [operand(), operand(), operand()], 0..1000usize)
        .prop_map(|(variable, action, operands, choice)| Statement { variable, action, operands, choice })
}

fn block() -> impl Strategy<Value = Block> {
    let targets = prop_oneof![4 => vec(0..16usize, 0..2), 3 => vec(0..16usize, 1), 1 => vec(0..16usize, 2..9)];
    (vec(statement(), 0..10), targets, (0..64usize, operand()), 0..1000usize)
        .prop_map(|(statements, targets, tested, choice)| Block { statements, targets, tested, choice })
}

/// Up to 40 variables, so that both classes of register run out.
pub fn plan() -> impl Strategy<Value = Plan> {
    let integer = select(&[64, 64, 64, 32, 32, 32, 16, 8, 1, 24, 47, 128][..]).prop_map(Type::Integer);
    let ty = prop_oneof![2 => integer, 1 => select(&[64, 32][..]).prop_map(Type::Float)];
    let variables = prop_oneof![vec(ty.clone(), 1..6), vec(ty, 1..40)];
    (variables, vec(block(), 1..10)).prop_map(|(variables, blocks)| Plan { variables, blocks })
}

/// Every run tries the same cases, unless `PROPTEST_RNG_SEED` asks for others. `PROPTEST_CASES` sets their number.
pub fn config() -> Config {
    let given = Config::default();
    let rng_seed = if given.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { given.rng_seed };
    Config { rng_seed, failure_persistence: None, max_shrink_iters: 4000, ..given }
}

/// As many values as a property has cases, for a test that takes them all at once.
pub fn samples<S: Strategy>(strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::new(config());
    (0..runner.config().cases).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
