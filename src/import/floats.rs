//! The float formats that have no type in the IR.
//!
//! `half` and `bfloat` live as their bits in an `i16` and are computed as `float`, which has enough bits that rounding
//! twice does no harm. `x86_fp80` lives as an 80-bit integer, and visits the x87 unit through a slot for each
//! operation. `fp128` lives in a vector register, and the compiler's run-time library computes with it.

use super::function::{Translator, Values};
use super::syntax::Operand;
use super::types::{Float, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Arch, Module, Op, Type, Value};

const HELPERS: &str = "__addtf3 __subtf3 __multf3 __divtf3 __eqtf2 __lttf2 __letf2 __unordtf2 \
    __extendhfsf2 __extendsftf2 __extenddftf2 __truncsfhf2 __trunctfsf2 __trunctfdf2 __trunctfxf2 \
    __floatditf __floatunditf __floattitf __floatuntitf __floattixf __floatuntixf \
    __fixtfdi __fixunstfdi __fixtfti __fixunstfti fmodl fmodf128 ldexpf ldexp ldexpl ldexpf128";

const SINGLE: Ty = Ty::Float(Float::Single);
const QUAD: Ty = Ty::Float(Float::Quad);
const INT: Ty = Ty::Integer(32);

/// Functions are translated side by side, so the symbols that they may call are made first.
pub fn declare_helpers(module: &mut Module) {
    HELPERS.split(' ').for_each(|name| _ = module.intern(name.as_bytes()));
}

impl Float {
    pub fn is_native(self) -> bool {
        matches!(self, Float::Single | Float::Double)
    }

    /// The format in which it is computed.
    pub fn working(self) -> Float {
        if self.bits() == 16 { Float::Single } else { self }
    }

    /// The bits below the exponent. Those of `x86_fp80` include its leading one.
    pub fn fraction_bits(self) -> u32 {
        [10, 7, 23, 52, 64, 112][self as usize]
    }

    /// Its name in the functions of the compiler's run-time library.
    pub fn mode(self) -> &'static str {
        ["hf", "bf", "sf", "df", "xf", "tf"][self as usize]
    }

    /// What ends the names of the C library's functions for it. `long double` is `x86_fp80` where that exists.
    pub fn library_suffix(self, arch: Arch) -> &'static str {
        match self.working() {
            Float::Single => "f",
            Float::Double => "",
            Float::Quad if arch.op_named("fadd.f80").is_some() => "f128",
            _ => "l",
        }
    }

    /// The bits of two to this power, which may be infinity.
    pub fn power_of_two(self, power: u32) -> u128 {
        let largest = (1 << (self.bits() - 1 - self.fraction_bits())) - 1;
        let leading_one = u128::from(self == Float::Extended) << 63;
        (largest / 2 + u128::from(power)).min(largest) << self.fraction_bits() | leading_one
    }
}

impl Translator<'_> {
    pub fn call_helper(&mut self, name: &str, arguments: &[(Value, Ty)], ty: Ty) -> Result<Value> {
        let Some(symbol) = self.unit.module.find(name.as_bytes()) else {
            fail!(self.at.span(), "the name of this intrinsic does not fit its types");
        };
        Ok(self.call_with(symbol, arguments, ty)?[0])
    }

    /// Any op on one lane of any type.
    pub fn operate(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Result<Value> {
        let scalar = self.check(ty.scalar())?;
        let format = match ty {
            Ty::Float(format) if !format.is_native() => format,
            _ => return Ok(self.compute(op, scalar, operands)),
        };
        let (x, y, sign) = (operands[0], operands[operands.len() - 1], 1 << (scalar.bits - 1));
        let mut masked = |op, value, bits| {
            let bits = self.constant(scalar.ty, bits);
            self.bitwise(op, value, bits)
        };
        Ok(match op {
            Op::Fneg => masked(Op::Xor, x, sign),
            Op::Fabs => masked(Op::And, x, sign - 1),
            Op::Copysign => {
                let (size, sign) = (masked(Op::And, x, sign - 1), masked(Op::And, y, sign));
                self.bitwise(Op::Or, size, sign)
            }
            Op::Fmuladd => {
                let product = self.operate(Op::Fmul, ty, &operands[..2])?;
                self.operate(Op::Fadd, ty, &[product, y])?
            }
            _ if format.working() != format => {
                let singles = operands.iter().map(|&it| self.change_format(it, format, Float::Single));
                let singles = singles.collect::<Result<Values>>()?;
                match self.operate(op, SINGLE, &singles)? {
                    test if self.function[test].ty == Type::I1 => test,
                    result => self.change_format(result, Float::Single, format)?,
                }
            }
            Op::Frem => {
                let name = format!("fmod{}", format.library_suffix(self.unit.module.arch));
                self.call_helper(&name, &[(x, ty), (y, ty)], ty)?
            }
            _ if let Some(test) = self.compare_by(op, x, y, |this, op, x, y| this.test_long(op, format, x, y))? => test,
            _ if format == Float::Extended => self.on_x87(op.info().name, operands, scalar)?,
            _ => self.call_helper(&format!("__{}tf3", &op.info().name[1..]), &[(x, ty), (y, ty)], ty)?,
        })
    }

    fn test_long(&mut self, op: Op, format: Float, x: Value, y: Value) -> Result<Value> {
        if format == Float::Extended {
            return self.on_x87(op.info().name, &[x, y], Scalar::integer(1));
        }
        let (name, against_zero) = match op {
            Op::Foeq => ("__eqtf2", Op::Eq),
            Op::Folt => ("__lttf2", Op::Slt),
            Op::Fole => ("__letf2", Op::Sle),
            _ => ("__unordtf2", Op::Ne),
        };
        let order = self.call_helper(name, &[(x, QUAD), (y, QUAD)], INT)?;
        Ok(self.emit_with(against_zero, order, 0))
    }

    /// Runs the op `NAME.f80`, which takes the addresses of its operands, and leaves a number in the first one's place.
    /// Without operands, it takes only the place for its result.
    pub fn on_x87(&mut self, name: &str, operands: &[Value], result: Scalar) -> Result<Value> {
        let Some(op) = self.variant(name, "f80") else {
            fail!(self.at.span(), "computing with or passing an `x86_fp80` is not supported on this target");
        };
        let slot = self.x87_slot.unwrap_or_else(|| self.slot(32, 16));
        self.x87_slot = Some(slot);
        let addresses: Values =
            (0..op.info().arity).map(|it| self.function.offset(self.block, slot, 16 * it as i64)).collect();
        for (&value, &address) in operands.iter().zip(&addresses) {
            let ty = self.function[value].ty;
            let scalar = if ty == Type::I128 { Scalar::EXTENDED } else { Scalar { ty, bits: ty.bits() } };
            self.store_scalar(Op::Store, scalar, value, address, 0);
        }
        let done = self.emit_declared(op, &addresses);
        Ok(if result.ty == Type::I1 { done } else { self.load_scalar(Op::Load, result, slot, 0) })
    }

    /// `llvm.is.fpclass`. Each class is a range of bit patterns.
    pub fn float_class(&mut self, operand: Operand, format: Float, classes: u128) -> Result<Values> {
        let plain = if format == Float::Extended { Float::Quad } else { format };
        let (sign, normal) = (1u128 << (plain.bits() - 1), 1 << plain.fraction_bits());
        let infinity = sign - normal;
        // The bit of the class for each sign, and its first pattern; it ends where the next begins.
        let ranges = [
            (6, 5, 0),
            (7, 4, 1),
            (8, 3, normal),
            (9, 2, infinity),
            (0, 0, infinity + 1),
            (1, 1, infinity + normal / 2),
            (0, 0, sign),
        ];
        self.each_lane(&[operand], Ty::Integer(1), |this, lane| {
            let value = this.change_format(lane[0], format, plain)?;
            let (bits, mut found) = (this.reinterpret(value, Type::holding(plain.bits())), this.constant(Type::I1, 0));
            for pair in ranges.windows(2) {
                let ((positive, negative, first), end) = (pair[0], pair[1].2);
                let starts = [(positive, first), (negative, first + sign)];
                for (_, start) in starts.into_iter().filter(|(bit, _)| classes >> bit & 1 != 0) {
                    let distance = this.emit_with(Op::Sub, bits, start);
                    let within = this.emit_with(Op::Ult, distance, end - first);
                    found = this.emit(Op::Or, Type::I1, &[found, within]);
                }
            }
            Ok(found)
        })
    }
}
