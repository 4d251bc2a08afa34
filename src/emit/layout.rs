//! Settles where everything goes before a function is encoded: the frame, the shared tails and the order of the blocks.

use cranelift_entity::EntityRef;

use super::{frame, order, simplify, tails};
use crate::analysis::Loops;
use crate::ir::{Block, Function, Properties};
use crate::machine::{Code, Frame, Target};

/// For speed, then for size. Each round makes the blocks that the next compares.
const MERGE_ROUNDS: [usize; 2] = [3, 4];

pub struct Layout {
    pub(super) frame: Frame,
    /// The reachable blocks.
    pub(super) order: Vec<Block>,
    /// For tables and labels: the block in which the code of each block now starts.
    pub(super) starts: Vec<Block>,
}

impl Layout {
    pub fn of(
        function: &Function,
        code: &mut Code,
        loops: &Loops,
        target: &dyn Target,
        optimise: bool,
    ) -> Result<Layout, String> {
        let frame = frame::lay_out(function, code, target)?;
        let mut starts = simplify::skip_empty_blocks(code);
        if optimise {
            let for_size = function.properties.contains(Properties::FOR_SIZE);
            code.blocks.values_mut().for_each(|block| target.join_accesses(&mut block.instructions));
            if !for_size && !function.labels.is_empty() {
                let labels = function.labels.iter().filter_map(|label| Some((starts[label.block?.index()], true)));
                simplify::copy_dispatch(code, &labels.collect());
            }
            for _ in 0..MERGE_ROUNDS[usize::from(for_size)] {
                if !tails::merge_tails(code, for_size, frame.has_epilogue()) {
                    break;
                }
                let later = simplify::skip_empty_blocks(code);
                starts.iter_mut().for_each(|start| *start = later[start.index()]);
            }
        }
        Ok(Layout { frame, order: order::order(code, loops, optimise), starts })
    }
}
