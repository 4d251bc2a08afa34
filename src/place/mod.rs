//! Placement: decides which constants, addresses and cell contents share a register, and where each is computed.
//!
//! The `hoist` rules name the candidates and the terms on which they may be shared (`terms`). The search (`search`)
//! then puts each base at the dominating blocks that cost least, by bytes and by frequency, and wraps it in `held`,
//! which hides it from later rules and tells the allocator what a register for it is worth. So the allocator has the
//! last word: where registers run out, it computes the value again at each use, and nothing is lost.
//!
//! [`contents`] runs before selection, on the loads that saturation has found equal. [`constants`] runs after it, on
//! just the operands that no instruction could take as an immediate. A count bounds the search, so the cost is linear.
//!
//! Two stores of `0x400921fb54442d18` and `0x400921fb54442d19` become one `movabs` and an addition.

mod anchors;
mod constants;
mod contents;
mod neighbours;
mod recomputed;
mod search;
mod sink;
mod terms;

pub use anchors::{Anchors, lay_out};
pub use constants::constants;
pub use contents::{CellGroup, Reason, contents};
pub use recomputed::recomputed;
pub use sink::sink;
pub use terms::Terms;

/// What placement has done with a function's cells.
#[derive(Default)]
pub struct Cells {
    pub groups: Vec<CellGroup>,
    /// The symbols that are reached from a shared base.
    pub rebased: Vec<crate::ir::Symbol>,
}
