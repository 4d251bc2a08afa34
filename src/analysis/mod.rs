//! What stages need to know about a function, and the verifier.

mod branchless;
mod cfg;
mod frequency;
mod groups;
mod loops;
pub mod memory;
mod regions;
pub mod uses;
pub mod verify;

pub use branchless::PushIf;
pub use cfg::Cfg;
pub use frequency::Frequencies;
pub use groups::Groups;
pub use loops::{Loop, Loops};
pub use regions::Regions;

use std::cell::OnceCell;

use crate::ir::Function;

/// The analyses of control flow. No stage after lowering changes the flow, so one of these serves them all.
pub struct Flow {
    pub cfg: Cfg,
    pub loops: Loops,
    pub frequencies: Frequencies,
    regions: OnceCell<Regions>,
}

impl Flow {
    pub fn new(function: &Function, cfg: Cfg) -> Flow {
        let loops = Loops::new(&cfg);
        let frequencies = Frequencies::new(function, &cfg, &loops);
        Flow { cfg, loops, frequencies, regions: OnceCell::new() }
    }

    /// No stage after lowering adds or removes a call either.
    pub fn regions(&self, function: &Function) -> &Regions {
        self.regions.get_or_init(|| Regions::new(function, self))
    }
}
