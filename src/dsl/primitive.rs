//! The built-in operations from which meanings, guards and computed constants are made.
//!
//! A value is its bit pattern in the low bits of a `u128`, with the bits above its type zero. Every primitive is total,
//! and agrees with SMT-LIB where that defines the result.

use serde::{Deserialize, Serialize};

use super::types::Type;

/// How the types of a primitive's operands and result relate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Unary,
    Binary,
    Comparison,
    /// One operand; the context decides the result's type.
    Conversion,
    /// Two operands of one type; the context decides the result's type.
    Extraction,
}

macro_rules! primitives {
    ($($shape:ident: $($variant:ident $name:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum Primitive { $($($variant,)*)* }

        impl Primitive {
            pub const NAMES: &[&str] = &[$($($name,)*)*];

            pub fn named(name: &str) -> Option<(Primitive, Shape)> {
                match name {
                    $($($name => Some((Primitive::$variant, Shape::$shape)),)*)*
                    _ => None,
                }
            }
        }

        /// [`Primitive::apply`] for one primitive each. Generated code calls these thousands of times, and rustc then
        /// discards the other cases once, not at every call.
        #[allow(non_snake_case)]
        pub mod applied {
            use super::{Primitive, Type};

            $($(
                #[inline]
                pub fn $variant(from: Type, to: Type, x: u128, y: u128) -> u128 {
                    Primitive::$variant.apply(from, to, x, y)
                }
            )*)*
        }
    };
}

primitives! {
    Unary: Not "!", Negate "negate", LeadingZeros "leading_zeros", TrailingZeros "trailing_zeros",
        CountOnes "count_ones", ReverseBytes "reverse_bytes", ReverseBits "reverse_bits", FloatSqrt "float_sqrt",
        FloatFloor "float_floor", FloatCeil "float_ceil", FloatTruncate "float_truncate", FloatRound "float_round",
        FloatRoundEven "float_round_even";
    Binary: Add "+", Subtract "-", Multiply "*", Divide "/", Remainder "%", And "&", Or "|", Xor "^", ShiftLeft "<<",
        ShiftRight ">>", SignedShift "signed_shift", SignedDivide "signed_divide", SignedRemainder "signed_remainder",
        FloatAdd "float_add", FloatSubtract "float_subtract", FloatMultiply "float_multiply",
        FloatDivide "float_divide", FloatRemainder "float_remainder";
    Comparison: Equal "==", NotEqual "!=", Less "<", LessOrEqual "<=", Greater ">", GreaterOrEqual ">=",
        SignedLess "signed_less", FloatLess "float_less", FloatEqual "float_equal";
    Conversion: Unsigned "unsigned", Signed "signed", SignedToFloat "signed_to_float",
        UnsignedToFloat "unsigned_to_float", FloatToSigned "float_to_signed", FloatToUnsigned "float_to_unsigned",
        FloatToFloat "float_to_float";
    Extraction: Lane "lane";
}

impl Primitive {
    /// Applies the primitive to operands of type `from`, for a result of type `to`. Unary ones ignore `y`.
    #[inline(always)]
    pub fn apply(self, from: Type, to: Type, x: u128, y: u128) -> u128 {
        let distance = y.min(128) as u32;
        let unused = 128 - from.bits();
        // Rounding twice, to double and then to float, is exact for these operations.
        let floats = |operation: fn(f64, f64) -> f64| float_bits(to, operation(float(from, x), float(from, y)));
        let result = match self {
            Self::Not => !x,
            Self::Negate => x.wrapping_neg(),
            Self::LeadingZeros => (x.leading_zeros() - unused).into(),
            Self::TrailingZeros => x.trailing_zeros().min(from.bits()).into(),
            Self::CountOnes => x.count_ones().into(),
            Self::ReverseBytes => x.swap_bytes() >> unused,
            Self::ReverseBits => x.reverse_bits() >> unused,
            Self::Add => x.wrapping_add(y),
            Self::Subtract => x.wrapping_sub(y),
            Self::Multiply => x.wrapping_mul(y),
            Self::Divide => x.checked_div(y).unwrap_or(u128::MAX),
            Self::Remainder => x.checked_rem(y).unwrap_or(x),
            Self::SignedDivide if y == 0 => (if from.signed(x) < 0 { 1i128 } else { -1 }) as u128,
            Self::SignedDivide => from.signed(x).wrapping_div(from.signed(y)) as u128,
            Self::SignedRemainder if y == 0 => x,
            Self::SignedRemainder => from.signed(x).wrapping_rem(from.signed(y)) as u128,
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::ShiftLeft => x.unbounded_shl(distance),
            Self::ShiftRight => x.unbounded_shr(distance),
            Self::SignedShift => from.signed(x).unbounded_shr(distance) as u128,
            Self::FloatSqrt => floats(|x, _| x.sqrt()),
            Self::FloatFloor => floats(|x, _| x.floor()),
            Self::FloatCeil => floats(|x, _| x.ceil()),
            Self::FloatTruncate => floats(|x, _| x.trunc()),
            Self::FloatRound => floats(|x, _| x.round()),
            Self::FloatRoundEven => floats(|x, _| x.round_ties_even()),
            Self::FloatAdd => floats(|x, y| x + y),
            Self::FloatSubtract => floats(|x, y| x - y),
            Self::FloatMultiply => floats(|x, y| x * y),
            Self::FloatDivide => floats(|x, y| x / y),
            Self::FloatRemainder => floats(|x, y| x % y),
            Self::Equal => (x == y).into(),
            Self::NotEqual => (x != y).into(),
            Self::Less => (x < y).into(),
            Self::LessOrEqual => (x <= y).into(),
            Self::Greater => (x > y).into(),
            Self::GreaterOrEqual => (x >= y).into(),
            Self::SignedLess => (from.signed(x) < from.signed(y)).into(),
            Self::FloatLess => (float(from, x) < float(from, y)).into(),
            Self::FloatEqual => (float(from, x) == float(from, y)).into(),
            Self::Lane => x.unbounded_shr(distance * to.bits()),
            Self::Unsigned => x,
            Self::Signed => from.signed(x) as u128,
            Self::SignedToFloat if to == Type::F32 => (from.signed(x) as f32).to_bits().into(),
            Self::SignedToFloat => (from.signed(x) as f64).to_bits().into(),
            Self::UnsignedToFloat if to == Type::F32 => (x as f32).to_bits().into(),
            Self::UnsignedToFloat => (x as f64).to_bits().into(),
            Self::FloatToSigned => float(from, x) as i128 as u128,
            Self::FloatToUnsigned => float(from, x) as u128,
            Self::FloatToFloat => float_bits(to, float(from, x)),
        };
        result & to.mask()
    }
}

/// `x * y + z` with one rounding.
pub fn fused_multiply_add(ty: Type, x: u128, y: u128, z: u128) -> u128 {
    if ty == Type::F32 {
        let [x, y, z] = [x, y, z].map(|bits| f32::from_bits(bits as u32));
        return x.mul_add(y, z).to_bits().into();
    }
    float_bits(ty, float(ty, x).mul_add(float(ty, y), float(ty, z)))
}

/// Fills a value of type `whole` with lanes of type `lane`, lowest first. `compute` is given the number of each.
pub fn join_lanes(lane: Type, whole: Type, compute: &mut dyn FnMut(u128) -> u128) -> u128 {
    (0..whole.bits() / lane.bits()).fold(0, |all, index| all | compute(index.into()) << (index * lane.bits()))
}

fn float(ty: Type, bits: u128) -> f64 {
    if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

fn float_bits(ty: Type, number: f64) -> u128 {
    if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits().into() }
}

/// What a meaning can ask of the machine around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    /// `read(address)`: memory, at the type that the context needs.
    Read,
    /// `write(address, value)`.
    Write,
    /// `copy(to, from, length)`: the ranges may overlap.
    Copy,
    /// `fill(to, byte, length)`.
    Fill,
    /// `take(test)`: leaves the block by its first edge if the test holds, else by its second.
    Take,
    /// `go_to(address)`: leaves the block for the successor at that address.
    GoTo,
    /// `after(effect, value)`: the value, for an op that has both.
    After,
    /// `unspecified()`: some function of the op's operands, on which hardware differs.
    Unspecified,
}

/// `None` stands for any type.
type AnyOr = Option<Type>;

impl Effect {
    /// The effect with its operand types and result type.
    pub fn named(name: &str) -> Option<(Effect, &'static [AnyOr], AnyOr)> {
        const WORD: Option<Type> = Some(Type::I64);
        const VOID: Option<Type> = Some(Type::Void);
        Some(match name {
            "read" => (Effect::Read, &[WORD], None),
            "write" => (Effect::Write, &[WORD, None], VOID),
            "copy" => (Effect::Copy, &[WORD, WORD, WORD], VOID),
            "fill" => (Effect::Fill, &[WORD, Some(Type::I8), WORD], VOID),
            "take" => (Effect::Take, &[Some(Type::I1)], VOID),
            "go_to" => (Effect::GoTo, &[WORD], VOID),
            "after" => (Effect::After, &[VOID, None], None),
            "unspecified" => (Effect::Unspecified, &[], None),
            _ => return None,
        })
    }
}
