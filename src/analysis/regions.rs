//! Cuts a function at its calls. No path from an instruction to one that it dominates in the same region has a call.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Flow, Loop};
use crate::ir::{Block, Function};

pub struct Regions {
    /// For each block: the region at its start, the one after its first call, and the one at its end.
    blocks: Vec<[u32; 3]>,
}

impl Regions {
    pub(super) fn new(function: &Function, Flow { cfg, loops, .. }: &Flow) -> Regions {
        let (mut blocks, mut next) = (vec![[0; 3]; cfg.block_count()], cfg.block_count() as u32);
        let mut has_calls = SecondaryMap::<Loop, bool>::new();
        for &block in &cfg.order {
            let calls = function[block].instructions.iter().filter(|&&it| function[it].op.is_call()).count() as u32;
            blocks[block.index()] = [block.as_u32(), next, if calls == 0 { 0 } else { next + calls - 1 }];
            next += calls;
            let mut around = loops.around(block).filter(|_| calls > 0);
            around.find(|&around| std::mem::replace(&mut has_calls[around], true));
        }
        for &block in &cfg.order {
            let is_quiet_loop = loops.headed_by(block).is_some_and(|headed| !has_calls[headed]);
            let sources = cfg.predecessors(block).iter().map(|edge| edge.0);
            let entries = sources.filter(|&source| !(is_quiet_loop && cfg.dominates(block, source)));
            let is_earlier = |source: Block| cfg.position(source) < cfg.position(block);
            let mut incoming = entries.map(|source| is_earlier(source).then(|| blocks[source.index()][2]));
            let shared = incoming.next().flatten().filter(|&first| incoming.all(|other| other == Some(first)));
            let [start, _, end] = &mut blocks[block.index()];
            *start = shared.unwrap_or(*start);
            if *end == 0 {
                *end = *start;
            }
        }
        Regions { blocks }
    }

    /// The region within a block after this many of its calls.
    pub fn after(&self, block: Block, calls: u32) -> u32 {
        let [start, first, _] = self.blocks[block.index()];
        if calls == 0 { start } else { first + calls - 1 }
    }

    pub fn at_end(&self, block: Block) -> u32 {
        self.blocks[block.index()][2]
    }
}
