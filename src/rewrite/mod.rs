//! Runs the rules.
//!
//! `build.rs` turns each stage's rules into matchers over a [`Graph`]. The graphs are the function itself
//! ([`directed`]), the e-graph of saturation, and one instruction on physical registers. Where a loaded rule matches,
//! a [`RuleSet`] walks the same decision tree instead, with the loaded rules in it.

pub mod directed;
mod facts;
mod interpret;
mod loaded;
pub mod trace;

use std::marker::PhantomData;
use std::sync::Arc;

pub use generated::*;
pub use loaded::{RuleSet, built_in};
use trace::{Event, Trace};

use crate::dsl::Program;
use crate::dsl::fact::Fact;
use crate::dsl::rule::Origin;
use crate::dsl::stage::Stage;
use crate::ir::{Arch, Op, Type};

/// How many ops deep the search for known bits goes.
pub const KNOWN_BITS_DEPTH: u8 = 4;

/// Tries the rules for one root op, best first, and says whether the search is over.
pub type Matcher<G> = fn(&mut G, <G as Graph>::Id, <G as Graph>::Node) -> bool;

/// The compiled rules of one stage. Each stage has a unit struct of its name, such as [`Select`].
pub trait Compiled {
    const STAGE: Stage;

    fn matcher<G: Graph>(arch: Arch, op: Op) -> Option<Matcher<G>>;
}

/// All rules of one stage and target, compiled or loaded.
pub struct Matchers<S> {
    arch: Arch,
    loaded: Option<Arc<RuleSet>>,
    stage: PhantomData<S>,
}

impl<S: Compiled> Matchers<S> {
    pub fn new(_: S, arch: Arch, log: &RuleLog) -> Self {
        Matchers { arch, loaded: log.loaded.clone(), stage: PhantomData }
    }

    /// Whether any pattern starts with the op.
    #[inline(always)]
    pub fn has<G: Graph>(&self, op: Op) -> bool {
        S::matcher::<G>(self.arch, op).is_some()
            || self.loaded.as_ref().is_some_and(|set| set.root(self.arch, S::STAGE, op).is_some())
    }

    /// Tries the rules on one node, best first, and says whether the search is over.
    #[inline(always)]
    pub fn apply<G: Graph>(&self, graph: &mut G, op: Op, id: G::Id, node: G::Node) -> bool {
        if let Some(set) = &self.loaded
            && let Some(root) = set.root(self.arch, S::STAGE, op)
            && let Some(is_over) = set.apply(root, graph, id, node)
        {
            return is_over;
        }
        S::matcher(self.arch, op).is_some_and(|matcher| matcher(graph, id, node))
    }
}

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

    /// For a trace: what tells this value from the function's others, in every stage that has such a number.
    fn number(&self, _id: Self::Id) -> Option<usize> {
        None
    }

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

/// An index into [`RULE_NAMES`], which the loaded rules continue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RuleId(pub usize);

/// Which rules there are, which may fire, and how often each has.
#[derive(Clone)]
pub struct RuleLog {
    pub loaded: Option<Arc<RuleSet>>,
    pub enabled: Vec<bool>,
    pub firings: Vec<u64>,
    /// How often rules may fire in the e-graph on account of one instruction.
    pub fuel: u32,
    /// Rules go on with the forms of a class that is full. Only a search for endless rules needs that.
    pub overfills: bool,
}

impl Default for RuleLog {
    fn default() -> Self {
        let (enabled, firings) = (vec![true; RULE_NAMES.len()], vec![0; RULE_NAMES.len()]);
        RuleLog { loaded: None, enabled, firings, fuel: 24, overfills: false }
    }
}

impl RuleLog {
    pub fn of(set: RuleSet) -> RuleLog {
        let enabled: Vec<_> = set.program.rules.iter().map(|rule| rule.origin != Origin::Replaced).collect();
        RuleLog { firings: vec![0; enabled.len()], enabled, loaded: Some(Arc::new(set)), ..RuleLog::default() }
    }

    /// The program behind the rules.
    pub fn program(&self) -> Arc<Program> {
        self.loaded.as_ref().map_or_else(|| Arc::new(built_in()), |set| set.program.clone())
    }

    /// The same rules under a trace. `program` is theirs.
    pub fn traced(&self, program: &Arc<Program>, trace: Trace) -> RuleLog {
        RuleLog { loaded: Some(Arc::new(RuleSet::new(program.clone(), Some(trace)))), ..self.clone() }
    }

    #[inline]
    pub fn trace(&self) -> Option<&Trace> {
        self.loaded.as_ref()?.trace.as_ref()
    }

    /// What the trace has recorded since the last call.
    pub fn take_events(&self) -> Vec<Event> {
        self.trace().map_or(Vec::new(), |trace| std::mem::take(&mut trace.record().events))
    }

    pub fn name(&self, rule: RuleId) -> &str {
        self.loaded.as_ref().map_or_else(|| RULE_NAMES[rule.0], |set| &set.program.rules[rule.0].name)
    }

    /// The rules with this name, or with one that matches its `*` and `?`.
    pub fn matching(&self, pattern: &str) -> Vec<RuleId> {
        let glob = wildmatch::WildMatch::new(pattern);
        (0..self.enabled.len()).map(RuleId).filter(|&rule| glob.matches(self.name(rule))).collect()
    }
}

#[allow(unused, clippy::all, reason = "generated")]
mod generated {
    use super::*;
    use crate::dsl::primitive::{applied, fused_multiply_add, join_lanes};
    use crate::dsl::types::TypeSet;

    include!(concat!(env!("OUT_DIR"), "/matchers.rs"));
}
