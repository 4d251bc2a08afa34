//! Chooses, at each instruction, the cheapest equal term that can be computed there.
//!
//! Equal is not available: a class may be cyclic, and may hold values of unrelated blocks. So the walk goes down the
//! dominator tree and remembers which value of each class is in scope. Such a value is free, unless only the
//! instruction at hand keeps it alive. The instruction itself is the fallback, and wins a tie.

mod choices;

use cranelift_entity::EntityRef;
use egg::{Id, Language};
use smallvec::SmallVec;

use super::CellLoad;
use super::egraph::{ENode, Saturation, is_node};
use crate::analysis::Cfg;
use crate::analysis::uses::{count_and_sweep, count_operands, release_operands, remove_dead_instructions};
use crate::ir::{Block, Function, Marks, Op, Traits, Value};
use crate::rewrite::Graph;

/// How deep a chosen term may be, and how many classes the search for one may visit.
const MAX_DEPTH: usize = 8;
const MAX_VISITS: u32 = 64;
/// How deep the values that would die with an instruction are counted.
const OWNED_DEPTH: u32 = 3;

struct Extractor<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    graph: &'a Saturation<'a>,
    block: Block,
    latest: Vec<Option<Value>>,
    /// The values that only the current instruction uses, each with the cost that would go with it.
    owned: Vec<(Value, i32)>,
    path: Vec<Id>,
    visits: u32,
    changes: &'a mut Changes,
}

/// What the slices of a function have led to so far.
pub struct Changes {
    first_built: usize,
    replaced: Vec<Value>,
    cell_loads: Vec<CellLoad>,
    classes: usize,
}

/// Puts the instructions, or what takes their places, at the ends of their blocks. They must come in a preorder of the
/// dominator tree.
pub fn extract(function: &mut Function, cfg: &Cfg, instructions: &[Value], graph: &Saturation, changes: &mut Changes) {
    let (latest, (owned, path, visits)) = (vec![None; graph.class_count()], Default::default());
    let mut extractor = Extractor { function, cfg, graph, block: Block::ENTRY, latest, owned, path, visits, changes };
    instructions.iter().for_each(|&instruction| extractor.visit(instruction));
    changes.classes += graph.class_count();
}

impl Changes {
    pub fn new(function: &Function) -> Changes {
        Changes { first_built: function.nodes.len(), replaced: Vec::new(), cell_loads: Vec::new(), classes: 0 }
    }

    pub fn finish(self, function: &mut Function, cfg: &Cfg) -> Vec<CellLoad> {
        if !self.replaced.is_empty() {
            function.resolve_aliases();
            mend_counts(function, cfg, self.first_built, &self.replaced);
        }
        self.cell_loads
    }
}

/// The users of each replaced instruction have been counted for its replacement, and nothing else has.
fn mend_counts(function: &mut Function, cfg: &Cfg, first_built: usize, replaced: &[Value]) {
    (first_built..function.nodes.len()).for_each(|built| count_operands(function, Value::new(built)));
    // Counts alone do not show a dead cycle, which is likeliest where a value has turned out to be constant.
    let mut needs_sweep = replaced.iter().any(|&it| function[function.resolve(it)].op == Op::Const);
    let mut unswept = Vec::new();
    for &instruction in replaced {
        release_operands(function, instruction, |dead| {
            needs_sweep |= dead.op == Op::Param && dead.block != Block::ENTRY;
            unswept.extend((!dead.op.has(Traits::LEAF)).then_some(dead.block));
        });
    }
    if needs_sweep {
        return count_and_sweep(function, cfg);
    }
    unswept.sort_unstable();
    unswept.dedup();
    unswept.into_iter().for_each(|block| remove_dead_instructions(function, block));
}

impl Extractor<'_> {
    fn note(&mut self, value: Value) {
        if let Some(class) = self.graph.class_of(value).filter(|&class| self.available(class).is_none()) {
            self.latest[usize::from(class)] = Some(self.function.resolve(value));
        }
    }

    /// In a preorder of the dominator tree, a value that has gone out of scope never comes back into it.
    fn available(&self, class: Id) -> Option<Value> {
        self.latest[usize::from(class)].filter(|&value| self.cfg.dominates(self.function[value].block, self.block))
    }

    fn visit(&mut self, instruction: Value) {
        let node = self.function[instruction];
        self.block = node.block;
        if let Some(class) = self.graph.class_of(instruction).filter(|_| is_node(node.op)) {
            for index in 0..node.operands.len() {
                self.note(self.function.entry(node.operands, index));
            }
            if node.op.has(Traits::CELL) {
                self.note_cell_load(instruction, class);
            } else if let Some(better) = self.choose(instruction, class) {
                self.function[better].uses += self.function[instruction].uses;
                self.function.alias(instruction, better);
                self.changes.replaced.push(instruction);
                return;
            }
            self.note(instruction);
        }
        self.function[instruction].marks &= Marks::COLD;
        self.function[node.block].instructions.push(instruction);
    }

    fn note_cell_load(&mut self, load: Value, class: Id) {
        let (kind, address) = (self.function[load].op, self.function.operands(load)[0]);
        let content = self.graph.nodes_of(class).len() > 1;
        let address = self.graph.class_of(address).expect("an operand has a class");
        let [address, class] = [address, class].map(|it| self.changes.classes + usize::from(it));
        self.changes.cell_loads.push(CellLoad { load, kind, address, content: content.then_some(class) });
    }

    fn better(&mut self, instruction: Value, class: Id) -> Option<Value> {
        if self.graph.constant_in(class).is_none() && self.available(class).is_none() {
            if self.graph.nodes_of(class).len() == 1 {
                return None;
            }
            self.owned.clear();
            self.visits = 0;
            let own_cost = self.own_cost(instruction, 0);
            let mut term = Vec::new();
            self.cheapest(class, &mut term).filter(|&cost| cost < own_cost)?;
            term.into_iter().for_each(|(class, node)| self.build(class, node));
        }
        Some(self.value_of(class))
    }

    fn own_cost(&mut self, value: Value, depth: u32) -> i32 {
        let mut cost = self.graph.arch.cost(self.function[value].op);
        for index in 0..self.function[value].operands.len() {
            let operand = self.function.resolve(self.function.operands(value)[index]);
            if depth < OWNED_DEPTH && self.function[operand].uses == 1 && is_node(self.function[operand].op) {
                let owned = self.own_cost(operand, depth + 1);
                self.owned.push((operand, owned));
                cost += owned;
            }
        }
        cost
    }

    /// The least cost of a class. The nodes that must be built for it are added to `term`, operands first.
    fn cheapest(&mut self, class: Id, term: &mut Vec<(Id, ENode)>) -> Option<i32> {
        if self.graph.constant_in(class).is_some() || term.iter().any(|entry| entry.0 == class) {
            return Some(0);
        }
        if let Some(value) = self.available(class) {
            return Some(self.owned.iter().find(|entry| entry.0 == value).map_or(0, |entry| entry.1));
        }
        self.visits += 1;
        if self.visits > MAX_VISITS || self.path.len() == MAX_DEPTH || self.path.contains(&class) {
            return None;
        }
        self.path.push(class);
        let (graph, start) = (self.graph, term.len());
        let mut best: Option<(i32, Vec<_>)> = None;
        for node in graph
            .nodes_of(class)
            .iter()
            .filter(|node| node.op != Op::Param && !node.op.has(Traits::TRAPS | Traits::READS))
        {
            let cost: Option<i32> = node.children().iter().map(|&child| self.cheapest(graph.find(child), term)).sum();
            let cost = cost.map(|cost| cost + graph.arch.cost(node.op));
            let built = term.drain(start..).chain([(class, *node)]);
            if let Some(cost) = cost.filter(|&cost| best.as_ref().is_none_or(|best| cost < best.0)) {
                best = Some((cost, built.collect()));
            }
        }
        self.path.pop();
        let (cost, built) = best?;
        term.extend(built);
        Some(cost)
    }

    fn build(&mut self, class: Id, node: ENode) {
        let operands: SmallVec<Value, 3> =
            node.children().iter().map(|&child| self.value_of(self.graph.find(child))).collect();
        self.latest[usize::from(class)] = Some(self.function.append(self.block, node.op, node.ty, &operands));
    }

    fn value_of(&mut self, class: Id) -> Value {
        match self.graph.constant_in(class) {
            Some(bits) => self.function.wide_constant(self.graph.ty(class), bits),
            None => self.available(class).expect("built before its users"),
        }
    }
}
