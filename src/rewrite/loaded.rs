//! The decision trees of the root ops that have loaded rules, or that a trace follows.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::interpret::{Match, op_of};
use super::trace::Trace;
use super::{Graph, RuleId};
use crate::dsl::Program;
use crate::dsl::rule::Rule;
use crate::dsl::stage::Stage;
use crate::dsl::tree::{self, Decision, Path};
use crate::ir::{Arch, Op};

/// The checked form of `rules/`, as `build.rs` has saved it.
pub fn built_in() -> Program {
    postcard::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/program.bin"))).expect("build.rs wrote this")
}

pub struct RuleSet {
    pub program: Arc<Program>,
    pub trace: Option<Trace>,
    /// By target, stage and op.
    roots: Vec<Option<Box<Root>>>,
}

/// The rules of one target and stage that start with one op.
pub(super) struct Root {
    key: (usize, Stage, usize),
    is_traced: bool,
    loaded: OnceLock<Vec<Branch>>,
    all: OnceLock<Vec<Branch>>,
}

/// A [`Decision`] whose paths lead from the nodes that the walk has passed.
enum Branch {
    Switch { on: Place, cases: Vec<(Op, Vec<Branch>)> },
    Try { rule: RuleId, values: Vec<Place> },
}

#[derive(Clone, Copy)]
enum Place {
    /// The value of the node at this depth of the walk.
    Passed(usize),
    Operand(usize, usize),
    Sibling,
}

type Passed<G> = SmallVec<(<G as Graph>::Id, <G as Graph>::Node), 8>;

impl RuleSet {
    pub fn new(program: Arc<Program>, trace: Option<Trace>) -> RuleSet {
        let count = program.targets.len() * Stage::ALL.len() * program.ops.len();
        let mut roots: Vec<Option<Box<Root>>> = std::iter::repeat_with(|| None).take(count).collect();
        for (index, rule) in program.rules.iter().enumerate() {
            let is_traced = trace.as_ref().is_some_and(|trace| trace.follows(RuleId(index)));
            let targets = (0..program.targets.len()).filter(|&target| rule.applies_to(target));
            for target in targets.filter(|_| is_traced || rule.is_loaded()) {
                let key = (target, rule.stage, rule.root());
                let root = || Box::new(Root { key, is_traced, loaded: OnceLock::new(), all: OnceLock::new() });
                roots[position(&program, key)].get_or_insert_with(root).is_traced |= is_traced;
            }
        }
        RuleSet { program, trace, roots }
    }

    #[inline]
    pub(super) fn root(&self, arch: Arch, stage: Stage, op: Op) -> Option<&Root> {
        self.roots[position(&self.program, (arch as usize, stage, op as usize))].as_deref()
    }

    /// Says whether the search is over, or nothing if no loaded rule matches, so that the compiled ones decide.
    #[inline(never)]
    pub(super) fn apply<G: Graph>(&self, root: &Root, graph: &mut G, id: G::Id, node: G::Node) -> Option<bool> {
        let (program, passed) = (&*self.program, &mut [(id, node)].into());
        let trace = self.trace.as_ref().filter(|_| root.is_traced);
        let mut holds = |graph: &mut G, rule: RuleId, values: &[G::Id]| Match::new(program, rule, values).holds(graph);
        if trace.is_none()
            && !walk(root.loaded.get_or_init(|| self.tree(root, Rule::is_loaded)), graph, passed, &mut holds)
        {
            return None;
        }
        passed.truncate(1);
        let mut attempt = trace.map(|trace| trace.attempt(program, root.key, graph, id, node));
        let mut fire = |graph: &mut G, rule: RuleId, values: &[G::Id]| {
            let found = Match::new(program, rule, values);
            found.holds(graph)
                && match &mut attempt {
                    Some(attempt) => attempt.fire(&found, graph),
                    None if graph.begin(rule) => {
                        let all = found.build(graph);
                        found.replace(graph, &all)
                    }
                    None => false,
                }
        };
        let is_over = walk(root.all.get_or_init(|| self.tree(root, |_| true)), graph, passed, &mut fire);
        attempt.into_iter().for_each(|attempt| attempt.end());
        Some(is_over)
    }

    fn tree(&self, root: &Root, keep: impl Fn(&Rule) -> bool) -> Vec<Branch> {
        let (target, stage, op) = root.key;
        match tree::build(&self.program, target, stage, |rule| rule.root() == op && keep(rule)).first() {
            Some(Decision::Switch { cases, .. }) => branches(&cases[0].1, &mut vec![vec![0]]),
            _ => Vec::new(),
        }
    }
}

fn position(program: &Program, (target, stage, op): (usize, Stage, usize)) -> usize {
    (target * Stage::ALL.len() + stage as usize) * program.ops.len() + op
}

fn branches(decisions: &[Decision], passed: &mut Vec<Path>) -> Vec<Branch> {
    let place = |passed: &[Path], path: &Path| {
        let depth = |path: &[usize]| passed.iter().rposition(|it| it == path);
        match path.as_slice() {
            [parent @ .., index] if !parent.is_empty() => Place::Operand(depth(parent).expect("parents first"), *index),
            root => depth(root).map_or(Place::Sibling, Place::Passed),
        }
    };
    let branch = |decision: &Decision| match decision {
        Decision::Try { rule, values } => {
            Branch::Try { rule: RuleId(*rule), values: values.iter().map(|path| place(passed, path)).collect() }
        }
        Decision::Switch { path, cases } => {
            let on = place(passed, path);
            passed.push(path.clone());
            let cases = cases.iter().map(|(head, next)| (op_of(*head), branches(next, passed))).collect();
            passed.pop();
            Branch::Switch { on, cases }
        }
    };
    decisions.iter().map(branch).collect()
}

/// Offers each rule whose ops match to `visit`, until that says that the search is over.
fn walk<G: Graph>(
    branches: &[Branch],
    graph: &mut G,
    passed: &mut Passed<G>,
    visit: &mut impl FnMut(&mut G, RuleId, &[G::Id]) -> bool,
) -> bool {
    let value = |graph: &G, passed: &Passed<G>, place: Place| match place {
        Place::Passed(depth) => Some(passed[depth].0),
        Place::Operand(depth, index) => Some(graph.operand(passed[depth].1, index)),
        Place::Sibling => None,
    };
    for branch in branches {
        match branch {
            Branch::Try { rule, values } => {
                let mut ids = SmallVec::<_, 16>::new();
                values.iter().for_each(|&place| ids.push(value(graph, passed, place).expect("passed by now")));
                if visit(graph, *rule, &ids) {
                    return true;
                }
            }
            Branch::Switch { on, cases } => {
                for index in 0.. {
                    let found = match value(graph, passed, *on) {
                        Some(id) => graph.node(id, index).map(|node| (id, node)),
                        None => graph.sibling(index),
                    };
                    let Some((id, node)) = found else { break };
                    let op = graph.op(node);
                    if let Some((_, next)) = cases.iter().find(|case| case.0 == op) {
                        passed.push((id, node));
                        if walk(next, graph, passed, visit) {
                            return true;
                        }
                        passed.pop();
                    }
                }
            }
        }
    }
    false
}
