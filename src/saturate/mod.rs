//! Equality saturation in egg: common subexpressions, repeated loads and the `rule` rewrites.
//!
//! It needs a lowered function with use counts, and keeps them. The pure ops and loads that could change enter the
//! e-graph, operands first. Each new node is matched at once, so one pass nearly always saturates; further rounds run
//! only when a union has made older nodes equal. Extraction then replaces an instruction where a cheaper term is
//! available at its place. Instructions keep their order and lose their flags. Every bound is a count, so the cost is
//! linear and the output is reproducible.
//!
//! With `%b = add %a, 4` used only by `%c = add %b, 8`, the class of `%c` gains `add %a, 12`, which is one op cheaper.

mod candidates;
mod egraph;
mod epochs;
mod extract;

use cranelift_entity::EntityRef;

use crate::analysis::Flow;
use crate::analysis::memory::Versions;
use crate::ir::{Function, Module, Op, Value};
use crate::rewrite::RuleLog;
use crate::rewrite::directed::Rewriter;

/// A load of a cell, with the classes of its address and of its content.
pub struct CellLoad {
    pub load: Value,
    pub kind: Op,
    pub address: egg::Id,
    /// `None` if no rule has made the load equal to a content.
    pub content: Option<egg::Id>,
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
    let instructions = flow.cfg.order.iter().flat_map(|&block| &function[block].instructions).copied();
    let memory = egraph::Memory { versions: &versions, epochs: epochs.as_ref() };
    let saturated = egraph::Saturation::of(function, instructions.filter(is_candidate), memory, module.arch, log);
    extract::extract(function, &flow.cfg, &blocks, &saturated)
}
