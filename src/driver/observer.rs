//! Lets the tools look at each function after each stage.

use super::Stage;
use crate::emit::Assembled;
use crate::ir::text::SymbolName;
use crate::ir::{Function, Module};
use crate::machine::Code;
use crate::place::Cells;
use crate::rewrite::RuleLog;

/// Watches functions go through the stages.
pub trait Observer: Sync {
    /// Whether to compile the function with this number at all.
    fn wants(&self, _function: usize) -> bool {
        true
    }

    fn after(&self, stage: Stage, snapshot: Snapshot);
}

/// One function as a stage has left it.
pub struct Snapshot<'a> {
    pub number: usize,
    pub module: &'a Module,
    pub function: &'a Function,
    /// After allocation.
    pub code: Option<&'a Code>,
    /// After emission.
    pub assembled: Option<&'a Assembled>,
    pub cells: &'a Cells,
    /// The firings in all that this thread has compiled so far.
    pub rules: &'a RuleLog,
}

impl Snapshot<'_> {
    /// The function's name, as listings spell it.
    pub fn name(&self) -> String {
        SymbolName(self.module, self.function.symbol).to_string()
    }
}
