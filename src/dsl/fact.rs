//! What a guard can ask the compiler's analyses about the values that a pattern matched.

use serde::{Deserialize, Serialize};

use super::stage::Stage;

/// A `freeze` leaves no trace but that it takes the flags off its operand and off those this far below it. So a rule
/// may rely on poison only if that arises near enough to its root.
pub const FREEZE_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    /// Bits of the value that are zero on every execution.
    KnownZero,
    /// Bits of the value that are one on every execution.
    KnownOne,
    IsConstant,
    /// The instruction carries LLVM's flag of that name, so its result may be anything where the flag's promise fails.
    Nsw,
    Nuw,
    Exact,
    Disjoint,
    Nneg,
    SingleUse,
    /// The value is defined in the block of the matched instruction.
    SameBlock,
    /// The value is defined in the innermost loop of the matched instruction.
    SameLoop,
    /// The value is the address of a slot, a table, or a symbol that is never null and never in another shared object.
    IsNear,
    /// Each use of the value is the address of a load or a store, or adds a constant to it.
    OnlyAddresses,
    /// Each use of the value is the address of a load or a store.
    OnlyAccessed,
    /// The value is a block parameter, and each edge passes it a constant, a load, a bitcast or a comparison.
    ConvertsFreely,
    /// The value is a block parameter or the result of a call.
    IsReceived,
    /// An edge that leaves the block of the matched instruction passes the value.
    IsPassed,
    /// The register of this 32-bit value has zeros in its upper half.
    UpperHalfIsZero,
    /// `flags_survive(a, b)`: `a` comes before `b` in one block and nothing between them writes the flags.
    FlagsSurvive,
    /// The function is optimised for size.
    ForSize,
    /// After allocation: the operand is a register.
    InRegister,
    /// After allocation: both operands are the same register or the same memory.
    SamePlace,
    /// After allocation: nothing reads the flags as the matched instruction leaves them.
    FlagsAreDead,
}

/// Each fact with its name and the number of values that it is about.
const TABLE: &[(&str, Fact, usize)] = &[
    ("known_zero", Fact::KnownZero, 1),
    ("known_one", Fact::KnownOne, 1),
    ("is_constant", Fact::IsConstant, 1),
    ("nsw", Fact::Nsw, 1),
    ("nuw", Fact::Nuw, 1),
    ("exact", Fact::Exact, 1),
    ("disjoint", Fact::Disjoint, 1),
    ("nneg", Fact::Nneg, 1),
    ("single_use", Fact::SingleUse, 1),
    ("same_block", Fact::SameBlock, 1),
    ("same_loop", Fact::SameLoop, 1),
    ("is_near", Fact::IsNear, 1),
    ("only_addresses", Fact::OnlyAddresses, 1),
    ("only_accessed", Fact::OnlyAccessed, 1),
    ("converts_freely", Fact::ConvertsFreely, 1),
    ("is_received", Fact::IsReceived, 1),
    ("is_passed", Fact::IsPassed, 1),
    ("upper_half_is_zero", Fact::UpperHalfIsZero, 1),
    ("flags_survive", Fact::FlagsSurvive, 2),
    ("for_size", Fact::ForSize, 0),
    ("in_register", Fact::InRegister, 1),
    ("same_place", Fact::SamePlace, 2),
    ("flags_are_dead", Fact::FlagsAreDead, 0),
];

impl Fact {
    /// The fact and the number of values that it is about.
    pub fn named(name: &str) -> Option<(Fact, usize)> {
        TABLE.iter().find(|row| row.0 == name).map(|row| (row.1, row.2))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        TABLE.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TABLE.iter().find(|row| row.1 == self).expect("every fact is in the table").0
    }

    /// Whether it is one of LLVM's flags.
    pub fn is_flag(self) -> bool {
        matches!(self, Fact::Nsw | Fact::Nuw | Fact::Exact | Fact::Disjoint | Fact::Nneg)
    }

    /// Whether the answer is a mask of the value's type, and not a truth value.
    pub fn is_mask(self) -> bool {
        matches!(self, Fact::KnownZero | Fact::KnownOne)
    }

    /// Whether rules of this stage may ask. An e-class has no position and no flags, so saturation knows few facts.
    pub fn is_known_in(self, stage: Stage) -> bool {
        match self {
            Fact::ForSize => true,
            Fact::KnownZero | Fact::KnownOne | Fact::IsConstant => stage != Stage::Finish,
            Fact::Nsw | Fact::Nuw | Fact::Exact | Fact::Disjoint | Fact::Nneg => stage < Stage::Saturate,
            Fact::SingleUse | Fact::SameBlock | Fact::IsNear => !matches!(stage, Stage::Saturate | Stage::Finish),
            Fact::SameLoop => matches!(stage, Stage::Select | Stage::Hoist | Stage::Peephole),
            Fact::OnlyAddresses | Fact::OnlyAccessed => stage == Stage::Select,
            Fact::ConvertsFreely | Fact::IsReceived | Fact::IsPassed => stage == Stage::Prepare,
            Fact::UpperHalfIsZero | Fact::FlagsSurvive => stage == Stage::Peephole,
            Fact::InRegister | Fact::SamePlace | Fact::FlagsAreDead => stage == Stage::Finish,
        }
    }
}
