//! Cuts blocks, for what turns out to need control flow of its own.

use super::{Block, Edge, Function, Op, Value};

/// The weight of an edge that is nearly always taken, beside one of weight 1.
pub const NEARLY_ALWAYS: u32 = 1 << 20;

/// The instructions of a block from `first` to `done`, which run again until that holds.
pub struct Repeat {
    pub first: Value,
    pub done: Value,
}

impl Function {
    /// Moves the instructions from `index` on, and the edges, to a new block. The old one is left without terminator.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let (rest, instructions) = (self.add_block(), self[block].instructions.split_off(index));
        for &instruction in &instructions {
            let mut result = Some(instruction);
            while let Some(value) = result {
                self[value].block = rest;
                result = self[value].next_result.expand();
            }
        }
        self[rest].instructions = instructions;
        self[rest].edges = std::mem::take(&mut self[block].edges);
        rest
    }

    /// Makes a loop of each. Those of one block must be in its order.
    pub fn make_loops(&mut self, repeats: Vec<Repeat>) {
        for Repeat { first, done } in repeats.into_iter().rev() {
            let block = self[done].block;
            let index = |value| self[block].instructions.iter().rposition(|&it| it == value).expect("in its block");
            let (start, end) = (index(first), index(done) + 1);
            let (rest, body) = (self.split_block(block, end), self.split_block(block, start));
            self.terminate(block, Op::Jump, &[], [Edge::to(body)]);
            let edges = [Edge { weight: 16, ..Edge::to(rest) }, Edge { weight: 1, ..Edge::to(body) }];
            self.terminate(body, Op::Branch, &[done], edges);
        }
    }
}
