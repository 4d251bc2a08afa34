//! Picks the instructions that saturation could change, with what they are made of.
//!
//! In optimised IR that is a small share, and an e-node costs several times what this pass spends on an instruction.
//! The others are opaque to the e-graph.

use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::egraph::is_node;
use crate::analysis::memory::Versions;
use crate::ir::{Block, Traits, Value};
use crate::rewrite::directed::Rewriter;
use crate::rewrite::{self, Graph};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Opaque,
    /// Patterns may look into it.
    Operand,
    /// Its class may grow, and then its users may match too.
    Changing,
}

/// By value. `blocks` are in a preorder of the dominator tree.
pub fn find(rewriter: &mut Rewriter, blocks: &[Block], versions: &Versions) -> Vec<Part> {
    let (rules, count) = (rewriter.matchers(rewrite::Saturate), rewriter.function.nodes.len());
    let mut parts = vec![Part::Opaque; count];
    // The last instruction with each hash. A collision only makes a needless candidate.
    let mut latest = FxHashMap::<u64, Value>::with_capacity_and_hasher(count / 2, FxBuildHasher);
    let mut originals: Vec<Value> = rewriter.function.nodes.keys().collect();
    for &block in blocks {
        for index in 0..rewriter.function[block].instructions.len() {
            let (function, instruction) = (&*rewriter.function, rewriter.function[block].instructions[index]);
            let op = function[instruction].op;
            if !is_node(op) {
                continue;
            }
            let (mut operands, mut may_change) = ([0; 3], op.has(Traits::CELL));
            for (number, &operand) in operands.iter_mut().zip(function.operands(instruction)) {
                *number = u64::from(originals[operand.index()].as_u32());
                may_change |= parts[operand.index()] == Part::Changing;
            }
            if op.has(Traits::COMMUTATIVE) {
                (operands[0], operands[1]) = (operands[0].min(operands[1]), operands[0].max(operands[1]));
            }
            let version = if op.has(Traits::READS) { versions.seen_by(instruction).unwrap_or(0) } else { 0 };
            let head = u64::from(version) << 32 | (op as u64) << 8 | rewriter.ty(instruction) as u64;
            let hash = FxBuildHasher.hash_one((head ^ operands[2] << 24, operands[0] << 32 | operands[1]));
            let twin = latest.entry(hash).or_insert(instruction);
            let is_repeat = *twin != instruction && rewriter.cfg.dominates(function[*twin].block, block);
            if is_repeat {
                originals[instruction.index()] = *twin;
                if parts[twin.index()] == Part::Opaque {
                    parts[twin.index()] = Part::Operand;
                }
            } else {
                *twin = instruction;
            }
            // The users of a load need not be looked at just because its address may change.
            if may_change && !op.has(Traits::CELL) && op.has(Traits::READS) && !is_repeat {
                parts[instruction.index()] = Part::Operand;
            } else if may_change || is_repeat || rewriter.would_rewrite(instruction, &rules) {
                parts[instruction.index()] = Part::Changing;
            }
        }
    }
    let function = &*rewriter.function;
    for &instruction in blocks.iter().rev().flat_map(|&block| function[block].instructions.iter().rev()) {
        if parts[instruction.index()] != Part::Opaque {
            for &operand in function.operands(instruction) {
                let op = function[operand].op;
                if parts[operand.index()] == Part::Opaque && is_node(op) && !op.has(Traits::READS) {
                    parts[operand.index()] = Part::Operand;
                }
            }
        }
    }
    parts
}
