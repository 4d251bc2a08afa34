//! Equality saturation in egg: common subexpressions, repeated loads and the `rule` rewrites.
//!
//! It needs a lowered function with use counts. Pure ops and loads enter the e-graph operands first, and each new node
//! is matched at once, so one pass nearly always saturates; further rounds run only when a union has made older nodes
//! equal. Extraction then replaces an instruction where a cheaper term is available at its place. Instructions keep
//! their order and lose their flags. Every bound is a count, so the cost is linear and the output is reproducible.
//!
//! With `%b = add %a, 4` used only by `%c = add %b, 8`, the class of `%c` gains `add %a, 12`, which is one op cheaper.

mod egraph;
mod epochs;
mod extract;

use crate::analysis::Flow;
use crate::ir::{Arch, Function, Op, Value};
use crate::rewrite::RuleLog;

/// A load of a cell, with the classes of its address and of its content.
pub struct CellLoad {
    pub load: Value,
    pub kind: Op,
    pub address: egg::Id,
    /// `None` if no rule has made the load equal to a content.
    pub content: Option<egg::Id>,
}

/// Loads of cells stay as they are, and are returned in dominator order for placement to choose among their forms.
pub fn saturate(function: &mut Function, flow: &Flow, arch: Arch, log: &mut RuleLog) -> Vec<CellLoad> {
    let epochs = epochs::settle(function, flow);
    let saturated = egraph::Saturation::of(function, &flow.cfg, epochs.as_ref(), arch, log);
    extract::extract(function, &flow.cfg, &saturated)
}
