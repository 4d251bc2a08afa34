//! The ops that a builder offers. Their types are checked against their declarations in `rules/`.

use crate::ir::Op;

macro_rules! ops {
    ($(#[doc = $doc:literal])+ $name:ident { $($variant:ident: $meaning:literal,)+ }) => {
        $(#[doc = $doc])+
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $meaning] $variant,)+
        }

        impl $name {
            /// Every op of this kind.
            pub const ALL: &[$name] = &[$($name::$variant,)+];

            pub(super) fn native(self) -> Op {
                match self {
                    $($name::$variant => Op::$variant,)+
                }
            }
        }
    };
}

ops! {
    /// An op on two values of one type, which is also that of its result. Integers wrap around.
    ///
    /// A shift takes its count modulo the width at 32 and 64 bits; at fewer, too large a count gives any value.
    /// Division by zero is undefined, and so is that of the least integer by -1.
    Binary {
        Add: "The sum.",
        Sub: "The difference.",
        Mul: "The low half of the product.",
        Umulh: "The high half of the unsigned product.",
        Smulh: "The high half of the signed product.",
        Udiv: "The unsigned quotient.",
        Urem: "The unsigned remainder.",
        Sdiv: "The signed quotient, rounded toward zero.",
        Srem: "The remainder with the sign of the dividend.",
        And: "Bitwise and.",
        Or: "Bitwise or.",
        Xor: "Bitwise exclusive or.",
        Shl: "A shift to the left.",
        Lshr: "A shift to the right that brings in zeros.",
        Ashr: "A shift to the right that brings in copies of the sign.",
        Rotl: "A rotation to the left.",
        Umin: "The unsigned minimum.",
        Umax: "The unsigned maximum.",
        Smin: "The signed minimum.",
        Smax: "The signed maximum.",
        Fadd: "The sum of floats.",
        Fsub: "The difference of floats.",
        Fmul: "The product of floats.",
        Fdiv: "The quotient of floats.",
        Copysign: "The first float with the sign of the second.",
    }
}

ops! {
    /// An op on one value, whose result has the same type.
    Unary {
        Abs: "The absolute value of an integer. The least one stays as it is.",
        Ctpop: "The number of ones.",
        Ctlz: "The number of leading zeros.",
        Cttz: "The number of trailing zeros.",
        Bswap: "The bytes in reverse order.",
        Fneg: "A float with the other sign.",
        Fabs: "A float without its sign.",
        Sqrt: "The square root of a float.",
    }
}

ops! {
    /// A test of two values of one type, which gives an `I1`.
    Comparison {
        Eq: "Equal.",
        Ne: "Not equal.",
        Ult: "Less, unsigned.",
        Ule: "Less or equal, unsigned.",
        Ugt: "Greater, unsigned.",
        Uge: "Greater or equal, unsigned.",
        Slt: "Less, signed.",
        Sle: "Less or equal, signed.",
        Sgt: "Greater, signed.",
        Sge: "Greater or equal, signed.",
        UaddOverflows: "The unsigned sum wraps around.",
        UmulOverflows: "The unsigned product wraps around.",
        SaddOverflows: "The signed sum wraps around.",
        SsubOverflows: "The signed difference wraps around.",
        SmulOverflows: "The signed product wraps around.",
        Foeq: "Floats that are equal.",
        Fune: "Floats that are not equal, or a NaN.",
        Folt: "A float that is less.",
        Fole: "A float that is less or equal.",
        Fogt: "A float that is greater.",
        Foge: "A float that is greater or equal.",
        Funo: "Either float is a NaN.",
    }
}

ops! {
    /// A change of type.
    Conversion {
        Zext: "To a wider integer, with zeros.",
        Sext: "To a wider integer, with copies of the sign.",
        Trunc: "To a narrower integer.",
        Bitcast: "Between an integer and a float of the same width, with the same bits.",
        Fptosi: "A float to a signed integer, toward zero. One out of range gives any value.",
        Fptoui: "A float to an unsigned integer, toward zero. One out of range gives any value.",
        Sitofp: "A signed integer to the nearest float.",
        Uitofp: "An unsigned integer to the nearest float.",
        Fpext: "`F32` to `F64`.",
        Fptrunc: "`F64` to the nearest `F32`.",
    }
}
