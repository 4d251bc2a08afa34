//! How the bits of a constant fit the 64-bit payload of a node.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Type;

/// A scalar's payload is its bits. A vector's is zero for zero, and else its number in this table, from one.
#[derive(Clone, Default)]
pub struct Constants(IndexSet<u128, FxBuildHasher>);

impl Constants {
    #[inline]
    pub fn payload(&mut self, ty: Type, bits: u128) -> u64 {
        if ty == Type::V128 && bits != 0 { self.number(bits) } else { (bits & ty.mask()) as u64 }
    }

    #[inline]
    pub fn bits(&self, ty: Type, payload: u64) -> u128 {
        if ty == Type::V128 && payload != 0 { self.0[payload as usize - 1] } else { payload.into() }
    }

    #[cold]
    fn number(&mut self, bits: u128) -> u64 {
        self.0.insert_full(bits).0 as u64 + 1
    }
}
