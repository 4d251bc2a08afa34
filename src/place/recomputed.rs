//! Finds the selected instructions that the allocator may repeat, instead of keeping or spilling their results.

use cranelift_entity::EntitySet;

use super::terms::Terms;
use crate::analysis::Cfg;
use crate::ir::{Function, Kind, Traits, Value};
use crate::rewrite::directed::Rewriter;
use crate::rewrite::{self, RuleId};

/// These are the ones that a `hoist` rule calls `recomputed`, and that read only others of their kind.
pub fn recomputed(rewriter: &mut Rewriter, cfg: &Cfg) -> EntitySet<Value> {
    let (rules, mut found) =
        (rewriter.matchers(rewrite::Hoist), EntitySet::with_capacity(rewriter.function.nodes.len()));
    for &block in &cfg.order {
        for index in 0..rewriter.function[block].instructions.len() {
            let instruction = rewriter.function[block].instructions[index];
            if rules.has::<Rewriter>(rewriter.function[instruction].op)
                && reads_only(rewriter.function, instruction, &found)
                && let Some(terms) = Terms::of(rewriter, instruction).filter(|terms| terms.recomputed)
            {
                found.insert(instruction);
                rewriter.count_firing(RuleId(terms.rule));
            }
        }
    }
    found
}

fn reads_only(function: &Function, user: Value, known: &EntitySet<Value>) -> bool {
    function.operands(user).iter().all(|&operand| {
        let operand = function.without_views(operand);
        let op = function[operand].op;
        op.has(Traits::LEAF)
            || known.contains(operand)
            || op.info().kind == Kind::Form && reads_only(function, operand, known)
    })
}
