//! Equality saturation in egg: common subexpressions, repeated loads and the `rule` rewrites.
//!
//! It needs a lowered function with use counts. Pure ops and loads enter the e-graph operands first, and each new node
//! is matched at once, so one pass nearly always saturates; further rounds run only when a union has made older nodes
//! equal. Extraction then replaces an instruction where a cheaper term is available at its place. Instructions keep
//! their order and lose their flags. Every bound is a count, so the cost is linear and the output is reproducible.
//!
//! With `%b = add %a, 4` used only by `%c = add %b, 8`, the class of `%c` gains `add %a, 12`, which is one op cheaper.

mod egraph;
mod extract;

use crate::analysis::Cfg;
use crate::ir::{Arch, Function};
use crate::rewrite::RuleLog;

pub fn saturate(function: &mut Function, cfg: &Cfg, arch: Arch, log: &mut RuleLog) {
    let saturated = egraph::Saturation::of(function, cfg, arch, log);
    extract::extract(function, cfg, &saturated);
}
