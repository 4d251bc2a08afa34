//! What a caller says about types, symbols and data.

use super::{Symbol, Visibility};
use crate::ir;

/// The type of a value. Integers have no sign of their own, and an address is an `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A truth value, as a comparison gives it. It cannot be in memory.
    I1,
    /// 8 bits.
    I8,
    /// 16 bits.
    I16,
    /// 32 bits.
    I32,
    /// 64 bits.
    I64,
    /// IEEE single precision.
    F32,
    /// IEEE double precision.
    F64,
}

impl Type {
    pub(super) fn native(self) -> ir::Type {
        [ir::Type::I1, ir::Type::I8, ir::Type::I16, ir::Type::I32, ir::Type::I64, ir::Type::F32, ir::Type::F64]
            [self as usize]
    }
}

/// What a function takes and gives, by the target's C calling convention.
///
/// Integers must have 32 or 64 bits, since C extends narrower ones by a sign that a [`Type`] does not have.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The types of the named parameters.
    pub parameters: Vec<Type>,
    /// At most two, which come back in registers.
    pub results: Vec<Type>,
    /// Whether calls may pass more arguments, as to `printf`. Such a function can be called but not defined.
    pub variadic: bool,
}

impl Signature {
    /// A signature that is not variadic.
    pub fn new(parameters: impl Into<Vec<Type>>, results: impl Into<Vec<Type>>) -> Signature {
        Signature { parameters: parameters.into(), results: results.into(), variadic: false }
    }
}

/// How the linker treats a symbol. The default is an external symbol that shared objects can see.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Whether other objects see it.
    pub linkage: Linkage,
    /// Whether other shared objects see it. Code reaches one that they do not replace directly, and others through the
    /// GOT or the PLT.
    pub visibility: Visibility,
    /// The section of its definition, in place of the usual one.
    pub section: Option<String>,
    /// A power of two. Without one, data is aligned to 8 bytes, or to 16 if it has that many.
    pub alignment: Option<u32>,
}

impl Attributes {
    /// For a symbol that only its own module uses.
    pub fn internal() -> Attributes {
        Attributes { linkage: Linkage::Internal, ..Attributes::default() }
    }

    /// For a symbol that only its own program or shared library uses.
    pub fn hidden() -> Attributes {
        Attributes { visibility: Visibility::Hidden, ..Attributes::default() }
    }
}

/// Whether other objects see a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// They do. Without a definition here, it must have one elsewhere.
    #[default]
    External,
    /// They do, and their definition wins. Without any, its address is null.
    Weak,
    /// They do not, so it must be defined here.
    Internal,
}

/// The first content of a variable or of a cell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// In bytes.
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    /// Words that hold the address of a symbol, each with its offset.
    pub addresses: Vec<(u64, Symbol)>,
    /// Whether it goes in memory that cannot be written.
    pub constant: bool,
}

impl Data {
    /// A variable that starts as zeros.
    pub fn zeros(size: u64) -> Data {
        Data { size, ..Data::default() }
    }

    /// Bytes that never change.
    pub fn constant(bytes: impl Into<Vec<u8>>) -> Data {
        let bytes = bytes.into();
        Data { size: bytes.len() as u64, bytes, constant: true, ..Data::default() }
    }

    /// One word that starts as the address of a symbol.
    pub fn address_of(symbol: Symbol) -> Data {
        Data { addresses: vec![(0, symbol)], ..Data::zeros(8) }
    }
}

/// A word in memory that holds the address of a function, and that calls go through.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Who may write it, and so what calls may share.
    pub kind: CellKind,
    /// A register, such as `x11`, that holds the cell's own address at each call through it.
    pub register: Option<String>,
    /// That of every function that it may hold.
    pub signature: Signature,
}

/// What calls through one cell may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// It never changes, so its content may be kept anywhere.
    Invariant,
    /// It may change at any time, but each function that it has held stays callable. A loop sees a change by its next
    /// round.
    Patchable,
    /// Each call reads it anew. It must be internal, hidden or protected.
    Pinned,
}
