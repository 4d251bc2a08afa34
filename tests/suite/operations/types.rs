//! The types that operations are tried on, and ways to write their values.

use super::module::Lane::{self, Float, Integer};
use super::module::{Module, Type};
use crate::support::Target;

pub const BIT: Lane = Integer(1);
pub const HALF: Lane = Float("half", 16, 10);
pub const BRAIN: Lane = Float("bfloat", 16, 7);
pub const SINGLE: Lane = Float("float", 32, 23);
pub const DOUBLE: Lane = Float("double", 64, 52);
pub const EXTENDED: Lane = Float("x86_fp80", 80, 64);
pub const QUAD: Lane = Float("fp128", 128, 112);

/// For each width: less than a register, one register, and one and a part.
pub fn packed_integers() -> Vec<Type> {
    let counts = [(8, [3, 16, 20]), (16, [4, 8, 11]), (32, [2, 4, 7]), (64, [1, 2, 5])];
    counts.into_iter().flat_map(|(bits, counts)| counts.map(|count| Integer(bits).times(count))).collect()
}

pub fn float_scalars(module: &Module) -> Vec<Lane> {
    [HALF, SINGLE, DOUBLE, QUAD].into_iter().chain((module.target == Target::X8664).then_some(EXTENDED)).collect()
}

pub fn constant(ty: Type, mut lane: impl FnMut(u32) -> String) -> String {
    let Some(count) = ty.count else { return lane(0) };
    format!(
        "<{}>",
        (0..count).map(|index| format!("{} {}", ty.lane.alone(), lane(index))).collect::<Vec<_>>().join(", ")
    )
}

/// Defines `%NAME` with the first lane of `%from` in every lane.
pub fn spread(ty: Type, name: &str, from: &str) -> String {
    let Some(count) = ty.count else { return format!("%{name} = freeze $T %{from}\n") };
    format!(
        "%{name}.lane = extractelement $T %{from}, i32 0
        %{name}.one = insertelement $T poison, {} %{name}.lane, i32 0
        %{name} = shufflevector $T %{name}.one, $T poison, <{count} x i32> zeroinitializer\n",
        ty.lane.alone()
    )
}
