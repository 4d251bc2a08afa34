//! Versions of memory: two reads of one address that see the same version give the same value.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::ir::{Block, Function, Traits, Value};

/// The version that each instruction sees. Stores, calls and fences make a new one, and so does a join of different
/// versions or the start of a cycle.
pub struct Versions(Vec<u32>);

impl Versions {
    pub fn new(function: &Function, cfg: &Cfg) -> Versions {
        Versions::divided_by(function, cfg, |instruction| function[instruction].op.has(Traits::WRITES), |_, _| false)
    }

    /// With other instructions, and also some edges, making the new versions.
    #[inline]
    pub fn divided_by(
        function: &Function,
        cfg: &Cfg,
        instruction_divides: impl Fn(Value) -> bool,
        edge_divides: impl Fn(Block, Block) -> bool,
    ) -> Versions {
        let mut seen = vec![0; function.nodes.len()];
        let mut at_exit = vec![0; cfg.block_count()];
        let mut newest = 0;
        let mut fresh = || {
            newest += 1;
            newest
        };
        for &block in &cfg.order {
            let shared = cfg.agreed(block, |source| (!edge_divides(source, block)).then(|| at_exit[source.index()]));
            let mut version = shared.unwrap_or_else(&mut fresh);
            for &instruction in &function[block].instructions {
                seen[instruction.index()] = version;
                if instruction_divides(instruction) {
                    version = fresh();
                }
            }
            at_exit[block.index()] = version;
        }
        Versions(seen)
    }

    /// `None` for an instruction that was made after the analysis.
    #[inline]
    pub fn seen_by(&self, instruction: Value) -> Option<u32> {
        self.0.get(instruction.index()).copied().filter(|&version| version != 0)
    }
}
