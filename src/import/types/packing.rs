//! How a vector lives in the IR.
//!
//! A vector of machine-sized numbers is packed into as many `v128` values as it needs, lowest lanes first. The lanes
//! of the last that it does not fill hold anything. A vector of `i1` is a mask: its lanes are all ones or all zeros,
//! and as wide as lets it fill one register. Any other vector is a list of scalars.

use super::{Scalar, Ty};
use crate::ir::Type;

#[derive(Clone, Copy, PartialEq)]
pub struct Packing {
    pub lane: Type,
    pub count: usize,
    pub is_mask: bool,
}

impl Packing {
    #[inline]
    pub fn of((count, lane): (usize, Ty)) -> Option<Packing> {
        match lane.bits().filter(|_| count > 1)? {
            1 => {
                let lane = Type::holding(128 / count.next_power_of_two().min(16) as u32);
                Some(Packing { lane, count, is_mask: true })
            }
            8 | 16 | 32 | 64 => Some(Packing::plain(lane.scalar().ok()?.ty, count)),
            _ => None,
        }
    }

    pub fn plain(lane: Type, count: usize) -> Packing {
        Packing { lane, count, is_mask: false }
    }

    pub fn per_part(self) -> usize {
        16 / self.lane.bytes() as usize
    }

    pub fn parts(self) -> usize {
        self.count.div_ceil(self.per_part())
    }

    pub fn lanes_in(self, part: usize) -> usize {
        (self.count - part * self.per_part()).min(self.per_part())
    }

    pub fn part(self, index: usize) -> Scalar {
        Scalar { ty: Type::V128, bits: self.lanes_in(index) as u32 * self.lane.bits() }
    }

    /// The integer type that is as wide as a lane.
    pub fn bits(self) -> Type {
        Type::holding(self.lane.bits())
    }
}
