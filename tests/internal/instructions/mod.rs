//! Checks the declarations of machine instructions against LLVM's tools and against the machines themselves.
//!
//! Every case is made from the declarations, so a new instruction is tested as soon as it is declared.

mod cases;
mod declarations;
mod execution;
mod meaning;
mod numbers;
mod text;
mod trampoline;

use std::collections::BTreeMap;

use crate::ir::Op;

/// Fails with the first fault of each instruction, since one mistake shows in hundreds of cases.
fn report(faults: impl IntoIterator<Item = (Op, String)>) {
    let mut first = BTreeMap::new();
    for (op, fault) in faults {
        first.entry(op).or_insert_with(|| format!("{op}: {fault}\n"));
    }
    assert!(first.is_empty(), "\n{}", first.into_values().collect::<String>());
}
