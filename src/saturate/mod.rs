//! Equality saturation in egg: common subexpressions, repeated loads and the `rule` rewrites.
//!
//! It needs a lowered function with use counts, and keeps them. The pure ops and loads that could change enter the
//! e-graph, operands first. Each new node is matched at once, so one pass nearly always saturates; further rounds run
//! only when a union has made older nodes equal. Extraction then replaces an instruction where a cheaper term is
//! available at its place. Instructions keep their order and lose their flags. Every bound is a count, so the cost is
//! linear and the output is reproducible. A huge function is taken in slices, each with an e-graph of its own.
//!
//! With `%b = add %a, 4` used only by `%c = add %b, 8`, the class of `%c` gains `add %a, 12`, which is one op cheaper.

mod candidates;
mod egraph;
mod epochs;
mod extract;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::Flow;
use crate::analysis::memory::Versions;
use crate::ir::{Function, Module, Op, Value};
use crate::rewrite::RuleLog;
use crate::rewrite::directed::Rewriter;

/// How many instructions one e-graph takes. With more, each lookup in egg's tables would miss the cache.
const SLICE: usize = 4096;

/// A load of a cell, with the classes of its address and of its content. No two slices share the number of a class.
pub struct CellLoad {
    pub load: Value,
    pub kind: Op,
    pub address: usize,
    /// `None` if no rule has made the load equal to a content.
    pub content: Option<usize>,
}

/// Loads of cells stay as they are, and are returned in dominator order for placement to choose among their forms.
pub fn saturate(function: &mut Function, flow: &Flow, module: &Module, log: &mut RuleLog) -> Vec<CellLoad> {
    let epochs = epochs::settle(function, flow);
    let (versions, blocks) = (Versions::new(function, &flow.cfg), flow.cfg.dominator_preorder());
    // A trace must also show where rules do not match.
    let parts = log
        .trace()
        .is_none()
        .then(|| candidates::find(&mut Rewriter::new(function, module, &flow.cfg, log), &blocks, &versions));
    let is_candidate = |it: &Value| parts.as_ref().is_none_or(|parts| parts[it.index()] != candidates::Part::Opaque);
    let mut instructions = Vec::with_capacity(function.nodes.len());
    blocks.iter().for_each(|&block| instructions.append(&mut function[block].instructions));
    let mut count = 0;
    let slices = instructions.chunk_by(|_, next| {
        count = count % SLICE + usize::from(is_candidate(next));
        count < SLICE
    });
    let (mut changes, mut classes) = (extract::Changes::new(function), SecondaryMap::new());
    for slice in slices {
        let candidates: Vec<_> = slice.iter().copied().filter(is_candidate).collect();
        candidates.iter().for_each(|&candidate| function.resolve_operands(candidate));
        let memory = egraph::Memory { versions: &versions, epochs: epochs.as_ref() };
        let saturated = egraph::Saturation::of(function, &candidates, memory, module.arch, log, classes);
        extract::extract(function, &flow.cfg, slice, &saturated, &mut changes);
        classes = saturated.into_empty_classes();
    }
    changes.finish(function, &flow.cfg)
}
