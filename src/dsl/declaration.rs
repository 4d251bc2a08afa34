//! A declared op: its operands, meaning and effects, and on a machine its constraints and encoding.

use serde::{Deserialize, Serialize};

use super::deferred::Deferred;
use super::expression::Expression;
use super::syntax::Function;
use super::types::{Type, TypeSet};

/// The most operands that a declaration may list.
pub const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// `op`: independent of any machine.
    Generic,
    /// `form`: part of the instruction that uses it, such as an addressing mode.
    Form,
    /// `inst`: a machine instruction.
    Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Value,
    /// `#name`: a constant, held in the instruction.
    Immediate,
    /// `&name`: a leaf that the instruction reaches by a relocation or a frame offset.
    Place,
}

bitflags::bitflags! {
    /// What an op does besides computing its results. A declaration sets one by its name in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Traits: u32 {
        /// The first two operands may be exchanged.
        const COMMUTATIVE = 1;
        const READS = 1 << 1;
        /// Writes memory or is ordered with all that does. It is never removed or moved.
        const WRITES = 1 << 2;
        /// May be removed if unused, but is never computed at a new place.
        const TRAPS = 1 << 3;
        const TERMINATOR = 1 << 4;
        /// A constant or an address that belongs to no block.
        const LEAF = 1 << 5;
        /// Takes any operands and gives any results. Rust lowers it.
        const VARIADIC = 1 << 6;
        /// A form that reads its operand's register at another type.
        const VIEW = 1 << 7;
        const CLOBBERS_FLAGS = 1 << 8;
        /// The result is wider than the operand.
        const WIDENS = 1 << 9;
        const NARROWS = 1 << 10;
        const KEEPS_WIDTH = 1 << 11;
        /// A 32-bit result may leave the upper half of its register as it was.
        const KEEPS_UPPER_HALF = 1 << 12;
        /// The meaning leaves part of the result open.
        const UNSPECIFIED = 1 << 13;
        /// A terminator that chooses between two edges.
        const BRANCHES = 1 << 14;
        /// Reads a cell, whose kind and not the version of memory says when that gives the same value.
        const CELL = 1 << 15;
        /// Selection leaves it to the stage `place`, where hoisting rules see it.
        const WAITS = 1 << 16;
        /// The result is the address that the operand names, so a user's addressing mode can take its place.
        const IS_ADDRESS = 1 << 17;
        /// The result is what the operand names in memory, so a call can go through that.
        const IS_CONTENT = 1 << 18;
        /// The first two operands may be exchanged if the last, a condition, is negated.
        const SWAPS = 1 << 19;
        /// Does nothing that a program can see, though it may keep its order.
        const HINT = 1 << 20;
    }
}

impl Traits {
    /// Whether an op with these traits may take an operand of type `from` to a result of type `to`.
    pub fn allows_conversion(self, from: Type, to: Type) -> bool {
        let refused = match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => Traits::NARROWS | Traits::KEEPS_WIDTH,
            std::cmp::Ordering::Equal => Traits::WIDENS | Traits::NARROWS,
            std::cmp::Ordering::Greater => Traits::WIDENS | Traits::KEEPS_WIDTH,
        };
        !self.intersects(refused)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub kind: Kind,
    pub target: Option<usize>,
    /// The operands, then the results.
    pub ports: Vec<Port>,
    pub arity: usize,
    pub traits: Traits,
    pub cost: i32,
    /// One expression for each result, or one for the effect. Its values are the ports.
    pub meaning: Deferred<Vec<Expression>>,
    pub traps: Option<Expression>,
    /// The bits of the last result in a register that are surely zero.
    pub zeros: Option<Expression>,
    /// If all that it does to memory is an ordinary access to this many bytes at its address. Otherwise zero.
    pub spans: u8,
    /// The operand whose register the first result takes.
    pub tied: Option<usize>,
    pub clobbers: u64,
    /// The number that stands for a condition in an encoding.
    pub code: u8,
    pub assembly: String,
    pub encoding: Option<(String, Vec<EncodingArgument>)>,
    /// The library function that computes the op.
    pub calls: Option<String>,
    /// What the operands must satisfy, such as the range of an immediate. It guards every rule that builds the op.
    pub(super) requires: Option<Function>,
    /// The same over the ports, for tests that make up operands.
    pub requirement: Option<Expression>,
}

#[derive(Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub role: Role,
    pub types: TypeSet,
    /// The first port that is written with the same type name, and so has the same type.
    pub like: usize,
    pub fixed: Option<u8>,
    /// Whether the operand may be in memory.
    pub memory: bool,
}

#[derive(Serialize, Deserialize)]
pub enum EncodingArgument {
    Number(i128),
    Port(usize),
}

impl Declaration {
    pub fn operands(&self) -> &[Port] {
        &self.ports[..self.arity]
    }

    pub fn results(&self) -> &[Port] {
        &self.ports[self.arity..]
    }

    /// The number of the last result that is not the flags.
    pub fn last_in_register(&self) -> usize {
        self.results().iter().rposition(|port| !port.types.contains(Type::Flags)).unwrap_or(0)
    }

    /// The index of the last operand, if that is an addressing mode.
    pub fn address_operand(&self) -> Option<usize> {
        self.arity.checked_sub(1).filter(|&last| self.ports[last].types.single() == Some(Type::Address))
    }
}
