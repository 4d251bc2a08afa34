//! Simplifies the flow of allocated code: skips empty blocks and copies a computed `goto`.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::ir::{Block, Op};
use crate::machine::{Code, CodeBlock, Instruction};

/// An interpreter's dispatch is copied to each handler if it has at most this many instructions.
const DISPATCH_LENGTH: usize = 10;

/// Makes edges skip the blocks that only jump. Returns where each block's code now starts, for tables and labels.
pub fn skip_empty_blocks(code: &mut Code) -> Vec<Block> {
    let mut destinations: Vec<_> = code.blocks.keys().collect();
    for &block in code.order.iter().rev().filter(|&&block| block != Block::ENTRY) {
        if let [Instruction { op: Op::Jump, .. }] = code.blocks[block].instructions[..] {
            destinations[block.index()] = follow(&destinations, code.blocks[block].successors[0].0);
        }
    }
    for block in code.blocks.values_mut() {
        block.successors.iter_mut().for_each(|successor| successor.0 = follow(&destinations, successor.0));
    }
    (0..destinations.len()).map(|block| follow(&destinations, Block::new(block))).collect()
}

fn follow(destinations: &[Block], mut block: Block) -> Block {
    while destinations[block.index()] != block {
        block = destinations[block.index()];
    }
    block
}

fn jump_target(block: &CodeBlock) -> Option<Block> {
    (block.instructions.last()?.op == Op::Jump).then(|| block.successors[0].0)
}

/// Gives each block that jumps to a short dispatch its own copy, so that the processor predicts each one apart.
pub fn copy_dispatch(code: &mut Code, is_labelled: &SecondaryMap<Block, bool>) {
    let is_dispatch = |block: &CodeBlock| {
        block.instructions.len() <= DISPATCH_LENGTH && block.successors.len() > 2 && is_labelled[block.successors[0].0]
    };
    for index in 0..code.order.len() {
        let block = code.order[index];
        if let Some(target) = jump_target(&code.blocks[block]).filter(|&target| is_dispatch(&code.blocks[target])) {
            let copy = code.blocks[target].instructions.clone();
            let data = &mut code.blocks[block];
            data.instructions.pop();
            data.instructions.extend(copy);
            // The original keeps the edges, and this one edge keeps the original reachable.
            data.successors[0].1 = 0.0;
        }
    }
}
