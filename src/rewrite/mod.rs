//! Runs the compiled rules.
//!
//! `build.rs` turns each stage's rules into matchers over a [`Graph`]. The graphs are the function itself
//! ([`directed`]), the e-graph of saturation, and one instruction on physical registers.

pub mod directed;
mod facts;

pub use generated::*;

use crate::dsl::fact::Fact;
use crate::ir::{Op, Type};

/// How many ops deep the search for known bits goes.
pub const KNOWN_BITS_DEPTH: u8 = 4;

/// Tries the rules for one root op, best first, and says whether the search is over.
pub type Matcher<G> = fn(&mut G, <G as Graph>::Id, <G as Graph>::Node) -> bool;

/// What a matcher looks at and builds in.
pub trait Graph {
    /// A value, or a class of equal values.
    type Id: Copy;
    /// One op that defines such a value.
    type Node: Copy;

    /// Counts through the definitions of a value.
    fn node(&self, id: Self::Id, index: usize) -> Option<Self::Node>;
    fn op(&self, node: Self::Node) -> Op;
    fn operand(&self, node: Self::Node, index: usize) -> Self::Id;
    fn ty(&self, id: Self::Id) -> Type;
    /// The bits of a value that has matched as a constant.
    fn bits(&self, id: Self::Id) -> u128;
    fn same(&self, left: Self::Id, right: Self::Id) -> bool;
    fn fact(&self, fact: Fact, about: &[Self::Id]) -> u128;

    /// Whether a rule that has matched may fire.
    fn begin(&mut self, rule: RuleId) -> bool;
    fn constant(&mut self, ty: Type, bits: u128) -> Self::Id;
    fn build(&mut self, op: Op, ty: Type, operands: &[Self::Id]) -> Self::Id;
    /// Ends a firing, and says whether the search is over.
    fn replace(&mut self, rule: RuleId, replacement: Self::Id) -> bool;

    // The rule compiler lets only the directed stages use the rest.

    /// Counts back through the instructions before the root.
    fn sibling(&self, _index: usize) -> Option<(Self::Id, Self::Node)> {
        unreachable!("this graph has no order")
    }
    fn replace_sibling(&mut self, _sibling: Self::Id, _replacement: Self::Id, _at_sibling: bool) {
        unreachable!("this graph has no order")
    }
    fn no_access_since(&self, _sibling: Self::Id) -> bool {
        unreachable!("this graph has no order")
    }
    fn memory_unchanged(&self, _load: Self::Id) -> bool {
        unreachable!("this graph has no order")
    }
    fn is_folded_load(&self, _id: Self::Id) -> bool {
        unreachable!("this graph has no forms")
    }
    fn result(&mut self, _of: Self::Id, _number: usize, _ty: Type) -> Self::Id {
        unreachable!("this graph has one result for each op")
    }
}

/// An index into [`RULE_NAMES`].
#[derive(Clone, Copy)]
pub struct RuleId(pub usize);

/// Which rules may fire, and how often each has.
#[derive(Clone)]
pub struct RuleLog {
    pub enabled: Vec<bool>,
    pub firings: Vec<u64>,
}

impl Default for RuleLog {
    fn default() -> Self {
        RuleLog { enabled: vec![true; RULE_NAMES.len()], firings: vec![0; RULE_NAMES.len()] }
    }
}

#[allow(unused, clippy::all, reason = "generated")]
mod generated {
    use super::*;
    use crate::dsl::primitive::{Primitive, fused_multiply_add, join_lanes};
    use crate::dsl::types::TypeSet;
    use crate::ir::Arch;

    include!(concat!(env!("OUT_DIR"), "/matchers.rs"));
}
