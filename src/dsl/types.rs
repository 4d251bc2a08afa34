//! The types of values, shared by the rule language and the IR.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Type {
    Void,
    I1,
    I8,
    I16,
    I32,
    I64,
    /// Exists only until the `expand` rules have split it.
    I128,
    F32,
    F64,
    /// Sixteen bytes in a vector register.
    V128,
    /// The processor's condition flags.
    Flags,
    /// An addressing mode: part of the instruction that uses it, never a register.
    Address,
    /// A test of the flags: part of the instruction that uses it, never a register.
    Condition,
}

/// Each type with its name and width, in the order of the enum.
const TABLE: [(Type, &str, u32); 13] = [
    (Type::Void, "void", 0),
    (Type::I1, "i1", 1),
    (Type::I8, "i8", 8),
    (Type::I16, "i16", 16),
    (Type::I32, "i32", 32),
    (Type::I64, "i64", 64),
    (Type::I128, "i128", 128),
    (Type::F32, "f32", 32),
    (Type::F64, "f64", 64),
    (Type::V128, "v128", 128),
    (Type::Flags, "flags", 8),
    (Type::Address, "address", 64),
    (Type::Condition, "condition", 1),
];

/// A shift of 128 bits is slow enough to show.
const MASKS: [u128; TABLE.len()] = {
    let (mut masks, mut index) = ([0; TABLE.len()], 0);
    while index < TABLE.len() {
        masks[index] = u128::MAX.unbounded_shr(128 - TABLE[index].2);
        index += 1;
    }
    masks
};

impl Type {
    pub fn named(name: &str) -> Option<Type> {
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The narrowest integer type with at least this many bits.
    pub fn holding(bits: u32) -> Type {
        match bits {
            0..=1 => Type::I1,
            2..=8 => Type::I8,
            9..=16 => Type::I16,
            17..=32 => Type::I32,
            33..=64 => Type::I64,
            _ => Type::I128,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        TABLE[self as usize].2
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All of the type's bits set.
    #[inline]
    pub fn mask(self) -> u128 {
        MASKS[self as usize]
    }

    /// Reads `bits` as a two's complement number of this width.
    #[inline]
    pub fn signed(self, bits: u128) -> i128 {
        let unused = 128 - self.bits();
        (bits as i128).wrapping_shl(unused).wrapping_shr(unused)
    }

    /// A value as a rule would write it: small numbers in decimal, and the others and floats by their bits.
    pub fn show(self, bits: u128) -> String {
        match self.signed(bits) {
            _ if self == Type::I1 => bits.to_string(),
            number @ -4096..=4096 if !self.is_float() => number.to_string(),
            _ => format!("{bits:#x}"),
        }
    }

    /// Whether the number can be written at this width, as signed or as unsigned.
    pub fn fits(self, number: i128) -> bool {
        self.signed(number as u128) == number || number as u128 <= self.mask()
    }

    /// Whether values live in the floating-point and vector registers.
    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64 | Type::V128)
    }

    /// The plain type as which a meaning sees a value of this type.
    pub fn carrier(self) -> Type {
        match self {
            Type::Flags | Type::Address | Type::Condition => Type::holding(self.bits()),
            plain => plain,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(TABLE[*self as usize].1)
    }
}

/// A set of types, one bit each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TypeSet(pub u16);

impl TypeSet {
    pub const ALL: TypeSet = TypeSet((1 << TABLE.len()) - 1);

    pub fn only(ty: Type) -> TypeSet {
        TypeSet(1 << ty as u16)
    }

    #[inline]
    pub fn contains(self, ty: Type) -> bool {
        self.0 >> ty as u16 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Type> {
        TABLE.iter().map(|row| row.0).filter(move |&ty| self.contains(ty))
    }

    pub fn filter(self, keep: impl Fn(Type) -> bool) -> TypeSet {
        self.iter().filter(|&ty| keep(ty)).collect()
    }

    /// The one member, if there is exactly one.
    pub fn single(self) -> Option<Type> {
        self.0.is_power_of_two().then(|| TABLE[self.0.trailing_zeros() as usize].0)
    }
}

impl FromIterator<Type> for TypeSet {
    fn from_iter<I: IntoIterator<Item = Type>>(types: I) -> TypeSet {
        TypeSet(types.into_iter().fold(0, |set, ty| set | TypeSet::only(ty).0))
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.iter().map(|ty| ty.to_string()).collect::<Vec<_>>().join(" | "))
    }
}
