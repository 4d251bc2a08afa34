//! The stages that have rules.

use serde::{Deserialize, Serialize};

/// When a rule applies, in the order of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Expand,
    Prepare,
    Saturate,
    Select,
    Hoist,
    Peephole,
    Finish,
}

impl Stage {
    pub const ALL: [Stage; 7] =
        [Stage::Expand, Stage::Prepare, Stage::Saturate, Stage::Select, Stage::Hoist, Stage::Peephole, Stage::Finish];

    /// Whether code can be made without the stage's rules, as at `-O0`.
    pub fn is_optional(self) -> bool {
        !matches!(self, Stage::Expand | Stage::Select)
    }

    /// The word that starts a rule of this stage.
    pub fn keyword(self) -> &'static str {
        if self == Stage::Saturate { "rule" } else { self.name() }
    }

    pub fn name(self) -> &'static str {
        ["expand", "prepare", "saturation", "select", "hoist", "peephole", "finish"][self as usize]
    }
}
