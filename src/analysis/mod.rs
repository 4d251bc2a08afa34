//! What stages need to know about a function, and the verifier.

mod cfg;
mod frequency;
mod groups;
mod loops;
pub mod memory;
pub mod uses;
pub mod verify;

pub use cfg::Cfg;
pub use frequency::Frequencies;
pub use groups::Groups;
pub use loops::{Loop, Loops};

use crate::ir::Function;

/// The analyses of control flow. No stage after lowering changes the flow, so one of these serves them all.
pub struct Flow {
    pub cfg: Cfg,
    pub loops: Loops,
    pub frequencies: Frequencies,
}

impl Flow {
    pub fn new(function: &Function, cfg: Cfg) -> Flow {
        let loops = Loops::new(&cfg);
        let frequencies = Frequencies::new(function, &cfg, &loops);
        Flow { cfg, loops, frequencies }
    }
}
