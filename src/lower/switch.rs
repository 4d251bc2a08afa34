//! Lowers a `switch` to a balanced tree over clusters of cases: ranges, bit tests and jump tables.

use super::copy_edge;
use crate::ir::{Block, Edge, Function, Op, Properties, Type, Value};

/// A table needs this many runs of cases, and may have this many entries for each case, or fewer under `-Os`.
const TABLE_RUNS: usize = 4;
const TABLE_SPREAD: [u64; 2] = [10, 3];
/// Bit tests for one, two or three targets pay from this many comparisons.
const BIT_TEST_COMPARISONS: [usize; 3] = [3, 5, 6];
/// This many clusters are tested one after the other.
const CHAIN_LENGTH: usize = 3;

/// Consecutive values with one edge.
#[derive(Clone, Copy)]
struct Run {
    low: i64,
    high: i64,
    edge: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    Compare,
    Bits,
    Table,
}

struct Cluster<'runs> {
    runs: &'runs [Run],
    strategy: Strategy,
}

struct Lowering<'a> {
    function: &'a mut Function,
    value: Value,
    edges: Vec<Edge>,
    has_default: bool,
}

pub fn lower(function: &mut Function, block: Block) {
    let switch = function[block].instructions.pop().expect("the terminator");
    let mut value = function.operands(switch)[0];
    if function[value].ty < Type::I32 {
        value = function.append(block, Op::Zext, Type::I32, &[value]);
    }
    let (ty, cases) = (function[value].ty, function[switch].payload as usize);
    let single = |number: i64, edge: u32| Run { low: number, high: number, edge: edge as usize };
    let cases = function.cases[cases].iter().filter(|case| case.edge != 0);
    let mut runs: Vec<_> = cases.map(|case| single(ty.signed(case.value.into()) as i64, case.edge)).collect();
    runs.sort_unstable_by_key(|run| run.low);
    runs.dedup_by(|next, run| {
        let continues = run.edge == next.edge && run.high + 1 == next.low;
        run.high += i64::from(continues);
        continues
    });
    let edges = function[block].edges.to_vec();
    let has_default =
        !matches!(function[edges[0].target].instructions[..], [only] if function[only].op == Op::Unreachable);
    let for_size = function.properties.contains(Properties::FOR_SIZE);
    let spread =
        if function.properties.contains(Properties::NO_JUMP_TABLES) { 0 } else { TABLE_SPREAD[usize::from(for_size)] };
    let mut lowering = Lowering { function, value, edges, has_default };
    let rest = if for_size { block } else { lowering.peel(block, &mut runs) };
    lowering.tree(rest, &cluster(&runs, spread));
}

/// The number of values from the first run to the last, less one.
fn span(runs: &[Run]) -> u64 {
    runs[runs.len() - 1].high.abs_diff(runs[0].low)
}

fn distinct_edges(runs: &[Run]) -> Vec<usize> {
    let mut edges: Vec<_> = runs.iter().map(|run| run.edge).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}

fn cluster(mut runs: &[Run], spread: u64) -> Vec<Cluster<'_>> {
    let mut clusters = Vec::new();
    while !runs.is_empty() {
        let (mut cases, mut in_table) = (0, 0);
        for count in 1..=runs.len() {
            cases += span(&runs[count - 1..count]) + 1;
            match span(&runs[..count]) {
                span if span < cases * spread => in_table = count,
                // A gap may still be made up for by dense cases after it.
                span if span < (cases + 16) * spread => {}
                _ => break,
            }
        }
        let fits_bits = |&count: &usize| {
            span(&runs[..count]) < 64 && distinct_edges(&runs[..count]).len() <= BIT_TEST_COMPARISONS.len()
        };
        let in_bits = &runs[..(1..=runs.len()).take_while(fits_bits).last().unwrap_or(1)];
        let comparisons: usize = in_bits.iter().map(|run| 1 + usize::from(run.low != run.high)).sum();
        let (count, strategy) = match () {
            () if in_bits.len() >= in_table
                && comparisons >= BIT_TEST_COMPARISONS[distinct_edges(in_bits).len() - 1] =>
            {
                (in_bits.len(), Strategy::Bits)
            }
            () if in_table >= TABLE_RUNS => (in_table, Strategy::Table),
            () => (1, Strategy::Compare),
        };
        clusters.push(Cluster { runs: runs.split_off(..count).expect("counted from these runs"), strategy });
    }
    clusters
}

impl Lowering<'_> {
    /// Tests first for a case that the weights make likelier than all others together. Returns where those go on.
    fn peel(&mut self, block: Block, runs: &mut Vec<Run>) -> Block {
        let total: u64 = self.edges.iter().map(|edge| u64::from(edge.weight)).sum();
        let mut likely = (0..runs.len()).filter(|&index| 2 * u64::from(self.edges[runs[index].edge].weight) > total);
        let (Some(index), None, 2..) = (likely.next(), likely.next(), runs.len()) else { return block };
        let run = runs.remove(index);
        let weight = (total - u64::from(self.edges[run.edge].weight)) as u32;
        let others = Edge { weight, ..Edge::to(self.function.add_block()) };
        self.test(block, &Cluster { runs: &[run], strategy: Strategy::Compare }, Some(others));
        others.target
    }

    fn tree(&mut self, mut block: Block, clusters: &[Cluster]) {
        if clusters.is_empty() {
            let default = self.edge(0);
            self.function.terminate(block, Op::Jump, &[], [default]);
        } else if clusters.len() <= CHAIN_LENGTH {
            for (index, cluster) in clusters.iter().enumerate() {
                let rest = &clusters[index + 1..];
                let next = if rest.is_empty() { self.edge(0) } else { self.fresh_edge(rest) };
                self.test(block, cluster, (self.has_default || !rest.is_empty()).then_some(next));
                block = next.target;
            }
        } else {
            let (below, above) = clusters.split_at(clusters.len() / 2);
            let edges = [self.fresh_edge(below), self.fresh_edge(above)];
            self.branch(block, Op::Slt, self.value, above[0].runs[0].low as u64, edges);
            self.tree(edges[0].target, below);
            self.tree(edges[1].target, above);
        }
    }

    fn edge(&mut self, index: usize) -> Edge {
        copy_edge(self.function, self.edges[index], self.edges[index].weight)
    }

    /// An edge to a new block that will test these clusters.
    fn fresh_edge(&mut self, clusters: &[Cluster]) -> Edge {
        let runs = clusters.iter().flat_map(|cluster| cluster.runs);
        let weight = runs.fold(0u32, |sum, run| sum.saturating_add(self.edges[run.edge].weight));
        Edge { weight, ..Edge::to(self.function.add_block()) }
    }

    fn branch(&mut self, block: Block, op: Op, value: Value, constant: u64, edges: [Edge; 2]) {
        let constant = self.function.constant(self.function[value].ty, constant);
        let test = self.function.append(block, op, Type::I1, &[value, constant]);
        self.function.terminate(block, Op::Branch, &[test], edges);
    }

    /// Without an `outside` edge, the value is known to be one of the cluster's cases.
    fn test(&mut self, mut block: Block, cluster: &Cluster, outside: Option<Edge>) {
        let (runs, ty) = (cluster.runs, self.function[self.value].ty);
        let (low, high) = (runs[0].low, runs[runs.len() - 1].high);
        // Clusters are tested in rising order, so a lower value that gets here belongs to the default.
        let from_zero = cluster.strategy == Strategy::Bits && low >= 0 && high < 64;
        let first = if from_zero { 0 } else { low };
        let mut index = self.value;
        if first != 0 && low != high {
            let offset = self.function.constant(ty, first.wrapping_neg() as u64);
            index = self.function.append(block, Op::Add, ty, &[index, offset]);
        }
        let mut inside = if cluster.strategy == Strategy::Compare {
            self.edge(runs[0].edge)
        } else {
            self.fresh_edge(std::slice::from_ref(cluster))
        };
        match outside {
            None => _ = self.function.terminate(block, Op::Jump, &[], [inside]),
            Some(outside) if low == high => self.branch(block, Op::Eq, index, low as u64, [inside, outside]),
            Some(mut outside) => {
                if cluster.strategy == Strategy::Table && inside.weight == 0 && outside.weight == 0 {
                    (inside.weight, outside.weight) = (runs.len() as u32, 1);
                }
                self.branch(block, Op::Ule, index, high.abs_diff(first), [inside, outside]);
            }
        }
        block = inside.target;
        match cluster.strategy {
            Strategy::Compare => {}
            Strategy::Bits => self.bit_tests(block, index, first, runs),
            Strategy::Table => self.table(block, index, runs),
        }
    }

    fn resize(&mut self, block: Block, index: Value, ty: Type) -> Value {
        match self.function[index].ty.cmp(&ty) {
            std::cmp::Ordering::Less => self.function.append(block, Op::Zext, ty, &[index]),
            std::cmp::Ordering::Equal => index,
            std::cmp::Ordering::Greater => self.function.append(block, Op::Trunc, ty, &[index]),
        }
    }

    fn bit_tests(&mut self, mut block: Block, index: Value, first: i64, runs: &[Run]) {
        let ty = if runs[runs.len() - 1].high.abs_diff(first) < 32 { Type::I32 } else { Type::I64 };
        let (index, one) = (self.resize(block, index, ty), self.function.constant(ty, 1));
        let edges = distinct_edges(runs);
        for &edge in &edges {
            let values = runs.iter().filter(|run| run.edge == edge).flat_map(|run| run.low..=run.high);
            let mask = self.function.constant(ty, values.map(|value| 1 << value.abs_diff(first)).sum());
            let shifted = self.function.append(block, Op::Lshr, ty, &[mask, index]);
            let bit = self.function.append(block, Op::And, ty, &[shifted, one]);
            let mut targets = [self.edge(edge), self.edge(0)];
            if Some(&edge) != edges.last() {
                targets[1] = Edge { weight: targets[0].weight, ..Edge::to(self.function.add_block()) };
            }
            self.branch(block, Op::Ne, bit, 0, targets);
            block = targets[1].target;
        }
    }

    fn table(&mut self, block: Block, index: Value, runs: &[Run]) {
        let mut entries = vec![0; span(runs) as usize + 1];
        for run in runs {
            entries[run.low.abs_diff(runs[0].low) as usize..=run.high.abs_diff(runs[0].low) as usize].fill(run.edge);
        }
        let mut used = distinct_edges(runs);
        if entries.contains(&0) {
            used.insert(0, 0);
        }
        let mut landing = |&index: &usize| {
            let (edge, landing) = (self.edge(index), self.function.add_block());
            self.function.terminate(landing, Op::Jump, &[], [Edge { weight: 0, ..edge }]);
            Edge { weight: edge.weight, ..Edge::to(landing) }
        };
        let edges: Vec<_> = used.iter().map(&mut landing).collect();
        let table = self.function.leaf(Op::Table, Type::I64, self.function.tables.len() as u64);
        self.function
            .tables
            .push(entries.iter().map(|edge| edges[used.partition_point(|other| other < edge)].target).collect());
        let (index, two) = (self.resize(block, index, Type::I64), self.function.constant(Type::I64, 2));
        let offset = self.function.append(block, Op::Shl, Type::I64, &[index, two]);
        let target = self.function.load_relative(block, table, offset);
        self.function.terminate(block, Op::JumpTo, &[target], edges);
    }
}
