//! How often each block and edge runs for one call (Wu and Larus, 1994).
//!
//! Branch weights are used where the IR has them. Elsewhere a loop is likely to repeat, a path to a cold call or to
//! `unreachable` is very unlikely, and equality is somewhat unlikely.

use cranelift_entity::EntityRef;

use super::{Cfg, Groups, Loops};
use crate::ir::{Block, Function, Marks, Op};

const COLD_WEIGHT: f32 = 1.0 / 1024.0;
const EXIT_WEIGHT: f32 = 1.0 / 16.0;
const UNLIKELY_WEIGHT: f32 = 0.6;
const MOST_ITERATIONS: f32 = 64.0;
/// Deep nests must not overflow, nor long chains of branches vanish.
const RANGE: (f32, f32) = (1e-9, 1e18);

pub struct Frequencies {
    blocks: Vec<f32>,
    first_edge: Vec<u32>,
    probabilities: Vec<f32>,
}

impl Frequencies {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Frequencies {
        let count = cfg.block_count();
        let mut this = Frequencies {
            blocks: vec![0.0; count],
            first_edge: vec![0; count],
            probabilities: Vec::with_capacity(2 * count),
        };
        this.estimate_probabilities(function, cfg, loops);
        let nested = cfg.order.iter().flat_map(|&block| loops.around(block).map(move |it| (it.index(), block)));
        let members = Groups::new(loops.all.len(), nested);
        let mut iterations = vec![1.0; count];
        for (inner, data) in &loops.all {
            this.propagate(cfg, &members[inner.index()], &iterations);
            let back_edges = cfg.predecessors(data.header).iter().filter(|edge| loops.contains(inner, edge.0));
            let repeats: f32 = back_edges.map(|&(latch, index)| this.edge(latch, index as usize)).sum();
            iterations[data.header.index()] = 1.0 / (1.0 - repeats).max(1.0 / MOST_ITERATIONS);
        }
        this.propagate(cfg, &cfg.order, &iterations);
        this
    }

    #[inline]
    pub fn block(&self, block: Block) -> f32 {
        self.blocks[block.index()]
    }

    #[inline]
    pub fn edge(&self, block: Block, index: usize) -> f32 {
        self.block(block) * self.probabilities[self.first_edge[block.index()] as usize + index]
    }

    /// Spreads one run of the first block over the rest.
    fn propagate(&mut self, cfg: &Cfg, blocks: &[Block], iterations: &[f32]) {
        self.blocks[blocks[0].index()] = 1.0;
        for &block in &blocks[1..] {
            let forward = cfg.predecessors(block).iter().filter(|edge| cfg.position(edge.0) < cfg.position(block));
            let entries: f32 = forward.map(|&(source, index)| self.edge(source, index as usize)).sum();
            self.blocks[block.index()] = (entries * iterations[block.index()]).clamp(RANGE.0, RANGE.1);
        }
    }

    fn estimate_probabilities(&mut self, function: &Function, cfg: &Cfg, loops: &Loops) {
        let mut cold = vec![false; cfg.block_count()];
        for &block in cfg.order.iter().rev() {
            let (edges, terminator) = (&function[block].edges, function.terminator(block));
            cold[block.index()] = function[terminator].op == Op::Unreachable
                || !edges.is_empty() && edges.iter().all(|edge| cold[edge.target.index()])
                || function[block].instructions.iter().any(|&it| function[it].marks.contains(Marks::COLD));

            let first = self.probabilities.len();
            self.first_edge[block.index()] = first as u32;
            let measured = edges.iter().any(|edge| edge.weight != 0);
            self.probabilities.extend(edges.iter().map(|edge| match () {
                () if measured => (edge.weight as f32).max(COLD_WEIGHT),
                () if cold[edge.target.index()] => COLD_WEIGHT,
                () if loops.is_exit(block, edge.target) => EXIT_WEIGHT,
                () => 1.0,
            }));
            let weights = &mut self.probabilities[first..];
            if let ([1.0, 1.0], &[test], false) = (&*weights, function.operands(terminator), measured) {
                match function[test].op {
                    Op::Eq => weights[0] = UNLIKELY_WEIGHT,
                    Op::Ne => weights[1] = UNLIKELY_WEIGHT,
                    _ => {}
                }
            }
            let total: f32 = weights.iter().sum();
            weights.iter_mut().for_each(|weight| *weight /= total);
        }
    }
}
