//! The natural loops and how they nest. A cycle with several entries is not a loop.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use super::Cfg;
use crate::ir::Block;

/// The search ends with the first nest this deep, since walks through the loops around a block must stay short.
const DEEPEST_NEST: u32 = 64;

/// An inner loop has a lower number than the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct Loops {
    pub all: PrimaryMap<Loop, LoopData>,
    innermost: Vec<PackedOption<Loop>>,
}

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Loops {
        let mut loops = Loops { all: PrimaryMap::new(), innermost: vec![None.into(); cfg.block_count()] };
        let sources = |block| cfg.predecessors(block).iter().map(|edge| edge.0);
        let (mut stack, mut depths) = (Vec::new(), Vec::new());
        for &header in cfg.order.iter().rev() {
            stack.extend(sources(header).filter(|&latch| cfg.dominates(header, latch)));
            if stack.is_empty() {
                continue;
            }
            let new = loops.all.push(LoopData { header, parent: None });
            loops.innermost[header.index()] = new.into();
            let mut depth = 1;
            while let Some(block) = stack.pop() {
                match loops.around(block).last() {
                    Some(inner) if inner == new => {}
                    Some(inner) => {
                        loops.all[inner].parent = Some(new);
                        depth = depth.max(1 + depths[inner.index()]);
                        stack.extend(sources(loops.all[inner].header));
                    }
                    None => {
                        loops.innermost[block.index()] = new.into();
                        stack.extend(sources(block));
                    }
                }
            }
            if depth == DEEPEST_NEST {
                break;
            }
            depths.push(depth);
        }
        loops
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block.index()].expand()
    }

    /// The loops that hold the block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + Clone {
        std::iter::successors(self.innermost(block), |&inner| self.all[inner].parent)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        self.around(block).find(|&found| found >= outer) == Some(outer)
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost(block).filter(|&found| self.all[found].header == block)
    }

    pub fn is_exit(&self, from: Block, to: Block) -> bool {
        self.innermost(from).is_some_and(|inner| !self.contains(inner, to))
    }
}
