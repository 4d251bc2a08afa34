//! Cuts blocks, for what turns out to need control flow of its own, and renumbers them.

use cranelift_entity::SecondaryMap;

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

    /// These blocks get the first numbers. The entry must stay the first.
    pub fn renumber_blocks(&mut self, first: &[Block]) {
        let is_first: SecondaryMap<Block, bool> = first.iter().map(|&block| (block, true)).collect();
        let order = [first, &Vec::from_iter(self.blocks.keys().filter(|&it| !is_first[it]))].concat();
        let numbers: SecondaryMap<Block, u32> = order.iter().copied().zip(0..).collect();
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self[block])).collect();
        let targets = self.blocks.values_mut().flat_map(|data| &mut data.edges).map(|edge| &mut edge.target);
        let labelled = self.labels.iter_mut().filter_map(|label| label.block.as_mut());
        let homes = self.nodes.values_mut().map(|node| &mut node.block);
        let mentions = targets.chain(labelled).chain(self.tables.iter_mut().flatten()).chain(homes);
        mentions.for_each(|block| *block = Block::from_u32(numbers[*block]));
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
