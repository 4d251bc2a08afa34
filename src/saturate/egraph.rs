//! Builds the e-graph of a function and applies the rules to it.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use cranelift_entity::{EntityRef, SecondaryMap};
use egg::{EGraph, Id, Language};
use rustc_hash::FxHashMap;

use crate::analysis::memory::Versions;
use crate::dsl::fact::Fact;
use crate::ir::{Arch, Constants, Function, Op, Properties, Traits, Type, Value, evaluate};
use crate::rewrite::trace::Trace;
use crate::rewrite::{self, Graph, KNOWN_BITS_DEPTH, Matchers, RuleId, RuleLog};

/// How many rounds may follow the first.
const LATER_ROUNDS: usize = 2;
/// How many of a class's nodes a pattern tries.
const NODES_PER_CLASS: usize = 8;
/// The payload of a cell's load has its own number above its epoch. This epoch is for one that equals no other.
const NO_EPOCH: u64 = u32::MAX as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ENode {
    /// `param` stands for any value that the e-graph cannot look into.
    pub op: Op,
    pub ty: Type,
    arity: u8,
    operands: [Id; 3],
    /// A constant's payload, the number of an opaque value, or the version of memory that a load reads.
    pub payload: u64,
}

impl ENode {
    fn new(op: Op, ty: Type, operands: &[Id], payload: u64) -> ENode {
        let operand = |index: usize| operands.get(index).copied().unwrap_or_default();
        ENode { op, ty, arity: operands.len() as u8, operands: [operand(0), operand(1), operand(2)], payload }
    }
}

/// Two words in place of the eight that deriving would hash.
impl Hash for ENode {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third] = self.operands.map(|class| usize::from(class) as u64);
        state.write_u64(first << 40 ^ second << 20 ^ (self.op as u64) << 4 ^ self.ty as u64);
        state.write_u64(self.payload ^ third << 32);
    }
}

impl Language for ENode {
    /// The compiled matcher goes by op itself, so egg's index by op is not wanted.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        (self.op, self.ty, self.payload) == (other.op, other.ty, other.payload)
    }

    fn children(&self) -> &[Id] {
        &self.operands[..self.arity.into()]
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands[..self.arity.into()]
    }
}

/// Kept beside egg's classes, which cost a hash lookup each.
#[derive(Clone, Copy, Default)]
struct Summary {
    constant: Option<u64>,
    /// Whether the class has more than the node of its own id.
    merged: bool,
}

/// What tells one load of an address from another.
pub struct Memory<'a> {
    pub versions: &'a Versions,
    pub epochs: Option<&'a Versions>,
}

pub struct Saturation<'a> {
    egraph: EGraph<ENode, ()>,
    summaries: Vec<Summary>,
    classes: SecondaryMap<Value, Option<Id>>,
    /// The values that have classes.
    members: Vec<Value>,
    constants: Constants,
    pub arch: Arch,
    for_size: bool,
    log: &'a mut RuleLog,
    unmatched: Vec<Id>,
    equals: Vec<(RuleId, Id)>,
    /// Under a trace: the nodes that rules have found equal to each node.
    derivations: FxHashMap<Id, Vec<(RuleId, Id)>>,
    fuel: u32,
    /// The payload of a content that a rule builds for the node at hand.
    epoch: u64,
    needs_rebuild: bool,
    depth: Cell<u8>,
}

/// Whether an instruction's value depends on nothing but its operands and, for a load, the version of memory.
pub fn is_node(op: Op) -> bool {
    !op.has(Traits::WRITES.union(Traits::TERMINATOR).union(Traits::VARIADIC).union(Traits::LEAF))
}

impl<'a> Saturation<'a> {
    /// `classes` must be empty. One table serves all slices of a function.
    pub fn of(
        function: &Function,
        instructions: &[Value],
        Memory { versions, epochs }: Memory,
        arch: Arch,
        log: &'a mut RuleLog,
        mut classes: SecondaryMap<Value, Option<Id>>,
    ) -> Self {
        let (egraph, unmatched, equals, fuel, needs_rebuild, depth) = Default::default();
        let summaries = Vec::with_capacity(3 * instructions.len());
        let for_size = function.properties.contains(Properties::FOR_SIZE);
        classes.resize(function.nodes.len());
        let rules = Matchers::new(rewrite::Saturate, arch, log);
        let mut this = Saturation {
            egraph,
            summaries,
            classes,
            members: Vec::with_capacity(3 * instructions.len()),
            constants: function.constants.clone(),
            arch,
            for_size,
            log,
            unmatched,
            equals,
            derivations: FxHashMap::default(),
            fuel,
            epoch: 0,
            needs_rebuild,
            depth,
        };
        for &instruction in instructions {
            let node = &function[instruction];
            if is_node(node.op) {
                let mut operands = [Id::default(); 3];
                for (class, &operand) in operands.iter_mut().zip(function.operands(instruction)) {
                    *class = this.operand_class(function, operand);
                }
                let seen = |versions: &Versions| u64::from(versions.seen_by(instruction).unwrap_or(0));
                let site = u64::from(instruction.as_u32()) << 32;
                let version = match node.op {
                    op if !op.has(Traits::READS) => 0,
                    Op::LoadInvariant => site,
                    Op::LoadPatchable => site | epochs.map_or(0, seen),
                    op if op.has(Traits::CELL) => site | NO_EPOCH,
                    _ => seen(versions),
                };
                let class = this.add(ENode::new(node.op, node.ty, &operands[..node.operands.len()], version));
                this.enter(instruction, class);
                this.match_new_nodes(&rules);
            }
        }
        for round in 0..=LATER_ROUNDS {
            if std::mem::take(&mut this.needs_rebuild) {
                this.rebuild(&rules, round < LATER_ROUNDS);
            }
        }
        this
    }

    pub fn into_empty_classes(mut self) -> SecondaryMap<Value, Option<Id>> {
        self.members.iter().for_each(|&value| self.classes[value] = None);
        self.classes
    }

    pub fn class_of(&self, value: Value) -> Option<Id> {
        self.classes[value].map(|class| self.egraph.find(class))
    }

    #[inline]
    pub fn trace(&self) -> Option<&Trace> {
        self.log.trace()
    }

    /// Under a trace: the instruction's own node, then each that rules have made of it, with the rule.
    pub fn forms_of(&self, instruction: Value) -> Vec<(Option<RuleId>, Id)> {
        let mut forms = Vec::from_iter(self.classes[instruction].map(|id| (None, id)));
        for index in 0.. {
            let Some(&(_, id)) = forms.get(index) else { break };
            forms.extend(self.derivations.get(&id).into_iter().flatten().map(|&(rule, equal)| (Some(rule), equal)));
        }
        forms
    }

    /// The node that was added under this id.
    pub fn node_of(&self, id: Id) -> ENode {
        *self.egraph.id_to_node(id)
    }

    pub fn find(&self, class: Id) -> Id {
        self.egraph.find(class)
    }

    pub fn class_count(&self) -> usize {
        self.summaries.len()
    }

    /// For a canonical class.
    pub fn constant_in(&self, class: Id) -> Option<u128> {
        self.summaries[usize::from(class)].constant.map(|payload| self.constants.bits(self.ty(class), payload))
    }

    /// For a canonical class.
    #[inline]
    pub fn nodes_of(&self, class: Id) -> &[ENode] {
        if !self.summaries[usize::from(class)].merged {
            return std::slice::from_ref(self.egraph.id_to_node(class));
        }
        let nodes = &self.egraph[class].nodes;
        &nodes[..nodes.len().min(NODES_PER_CLASS)]
    }

    fn operand_class(&mut self, function: &Function, value: Value) -> Id {
        self.classes[value].unwrap_or_else(|| {
            let node = &function[value];
            let (op, payload) =
                if node.op == Op::Const { (Op::Const, node.payload) } else { (Op::Param, value.index() as u64) };
            let class = self.add(ENode::new(op, node.ty, &[], payload));
            self.enter(value, class);
            class
        })
    }

    fn enter(&mut self, value: Value, class: Id) {
        self.classes[value] = Some(class);
        self.members.push(value);
    }

    fn add(&mut self, mut node: ENode) -> Id {
        node.update_children(|class| self.egraph.find(class));
        if node.op.has(Traits::COMMUTATIVE) && node.operands[0] > node.operands[1] {
            node.operands.swap(0, 1);
        }
        if let Some(bits) = self.fold(&node) {
            node = ENode::new(Op::Const, node.ty, &[], self.constants.payload(node.ty, bits));
        }
        let class = self.egraph.add(node);
        if usize::from(class) == self.summaries.len() {
            self.summaries.push(Summary { constant: (node.op == Op::Const).then_some(node.payload), merged: false });
            if !node.is_leaf() {
                self.unmatched.push(class);
            }
        }
        class
    }

    #[inline]
    fn fold(&self, node: &ENode) -> Option<u128> {
        if node.is_leaf() || node.any(|class| self.summaries[usize::from(self.find(class))].constant.is_none()) {
            return None;
        }
        evaluate::fold(node.op, node.ty, node.children().iter().map(|&class| (self.ty(class), self.bits(class))))
    }

    fn match_new_nodes(&mut self, rules: &Matchers<rewrite::Saturate>) {
        self.fuel = self.log.fuel;
        let mut next = 0;
        while let Some(&id) = self.unmatched.get(next) {
            next += 1;
            // Nothing would look at a further form of a full class.
            if next > 1 && self.nodes_of(self.find(id)).len() == NODES_PER_CLASS && !self.log.overfills {
                continue;
            }
            let node = *self.egraph.id_to_node(id);
            self.epoch = match node.op {
                Op::LoadInvariant | Op::LoadPatchable => node.payload & NO_EPOCH,
                _ => (usize::from(id) as u64) << 32 | NO_EPOCH,
            };
            rules.apply(self, node.op, id, node);
            while let Some((rule, equal)) = self.equals.pop() {
                let is_new = self.union(id, equal);
                self.log.firings[rule.0] += u64::from(is_new);
                if is_new && self.log.trace().is_some() {
                    self.derivations.entry(id).or_default().push((rule, equal));
                }
            }
        }
        self.unmatched.clear();
    }

    fn union(&mut self, left: Id, right: Id) -> bool {
        let (left, right) = (self.find(left), self.find(right));
        if left == right {
            return false;
        }
        // egg keeps the id that has more parents, so only the parents of the other become stale.
        self.needs_rebuild |= [left, right].iter().all(|&class| self.egraph[class].parents().len() > 0);
        self.egraph.union(left, right);
        let constant = self.summaries[usize::from(left)].constant.or(self.summaries[usize::from(right)].constant);
        let root = self.find(left);
        self.summaries[usize::from(root)] = Summary { constant, merged: true };
        true
    }

    /// Restores congruence, and matches again wherever an operand has more than one form.
    fn rebuild(&mut self, rules: &Matchers<rewrite::Saturate>, match_again: bool) {
        // egg times this for its log, and the first reading of its real clock calibrates that for up to 200 ms.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
        for class in self.egraph.classes() {
            let constant = class.iter().find(|node| node.op == Op::Const).map(|node| node.payload);
            let summary = &mut self.summaries[usize::from(class.id)];
            *summary = Summary { constant, merged: summary.merged || class.len() > 1 };
        }
        for id in (0..self.summaries.len()).map(Id::from).filter(|_| match_again) {
            let node = *self.egraph.id_to_node(id);
            if let Some(bits) = self.fold(&node) {
                let constant = self.constant(node.ty, bits);
                self.union(id, constant);
            } else if node.any(|class| self.summaries[usize::from(self.find(class))].merged) {
                self.unmatched.push(id);
                self.match_new_nodes(rules);
            }
        }
    }

    fn known_zero(&self, class: Id) -> u128 {
        let (class, depth) = (self.find(class), self.depth.get());
        if let Some(bits) = self.constant_in(class) {
            return !bits & self.ty(class).mask();
        }
        if depth == KNOWN_BITS_DEPTH {
            return 0;
        }
        self.depth.set(depth + 1);
        let node = self.egraph.id_to_node(class);
        let zeros = rewrite::known_zeros(self, node.op, 0, node.ty, node.children());
        self.depth.set(depth);
        zeros
    }
}

impl Graph for Saturation<'_> {
    type Id = Id;
    type Node = ENode;

    /// A class with a constant in it is matched only as that constant.
    #[inline]
    fn node(&self, class: Id, index: usize) -> Option<ENode> {
        let class = self.find(class);
        match self.summaries[usize::from(class)].constant {
            Some(payload) => (index == 0).then(|| ENode::new(Op::Const, self.ty(class), &[], payload)),
            None => self.nodes_of(class).get(index).copied(),
        }
    }

    fn op(&self, node: ENode) -> Op {
        node.op
    }

    fn operand(&self, node: ENode, index: usize) -> Id {
        node.operands[index]
    }

    fn ty(&self, class: Id) -> Type {
        self.egraph.id_to_node(class).ty
    }

    fn bits(&self, class: Id) -> u128 {
        self.constant_in(self.find(class)).unwrap_or(0)
    }

    fn same(&self, left: Id, right: Id) -> bool {
        self.find(left) == self.find(right)
    }

    #[inline]
    fn fact(&self, fact: Fact, about: &[Id]) -> u128 {
        match fact {
            Fact::KnownZero => self.known_zero(about[0]),
            Fact::KnownOne => self.bits(about[0]),
            Fact::IsConstant => self.constant_in(self.find(about[0])).is_some().into(),
            Fact::ForSize => self.for_size.into(),
            _ => unreachable!("saturation rules cannot ask {fact:?}"),
        }
    }

    fn begin(&mut self, rule: RuleId) -> bool {
        let may_fire = self.log.enabled[rule.0] && self.fuel > 0;
        self.fuel -= u32::from(may_fire);
        may_fire
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Id {
        let payload = self.constants.payload(ty, bits);
        self.add(ENode::new(Op::Const, ty, &[], payload))
    }

    fn build(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        self.add(ENode::new(op, ty, operands, if op.has(Traits::CELL) { self.epoch } else { 0 }))
    }

    /// The union waits until the matcher is done with the classes that it walks.
    fn replace(&mut self, rule: RuleId, replacement: Id) -> bool {
        self.equals.push((rule, replacement));
        false
    }
}
