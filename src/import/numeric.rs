//! The intrinsics on numbers and vectors. Most become one op, which the rules take further.

use super::function::{Translator, Values};
use super::math::{Lanewise, Library};
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Float, Packing, Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Module, Op, Value};

#[derive(Clone, Copy)]
pub enum Numeric {
    /// The op on the leading arguments; any others are hints.
    Pure(Op),
    /// The op, or the second if the last argument says that zero gives poison.
    CountZeros(Op, Op),
    WithOverflow(Op, Op),
    ThreeWay(Op, Op),
    Call(Library),
    /// The function stores the second result through a last argument.
    CallWithOutput(Library),
    /// Each function gives one of the results.
    CallBoth([Library; 2]),
    /// Of floats, the first operand may be a start, and the order counts.
    Reduce(Lanewise),
    Saturating {
        signed: bool,
    },
    Canonicalise,
    FloatClass,
}

impl Numeric {
    /// `base` is the name without `llvm.`, and `types` the rest. A function that it needs becomes a symbol.
    pub fn named(base: &str, types: &str, module: &mut Module) -> Option<Numeric> {
        use Numeric::*;
        let arch = module.arch;
        let format = float_format(types);
        Some(match base {
            "abs" | "umin" | "umax" | "smin" | "smax" | "ctpop" | "bswap" | "bitreverse" | "fshl" | "fshr"
            | "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "ushl.sat" | "sshl.sat" | "fabs" | "copysign" => {
                Pure(arch.op_named(base)?)
            }
            // LLVM allows one rounding or two, and rounds once where that is an instruction.
            "fmuladd" => {
                Pure(arch.op_named("fma").filter(|_| format.is_some_and(Float::is_native)).unwrap_or(Op::Fmuladd))
            }
            "ctlz" => CountZeros(Op::Ctlz, Op::CtlzNonzero),
            "cttz" => CountZeros(Op::Cttz, Op::CttzNonzero),
            "uadd.with.overflow" => WithOverflow(Op::Add, Op::UaddOverflows),
            "sadd.with.overflow" => WithOverflow(Op::Add, Op::SaddOverflows),
            "usub.with.overflow" => WithOverflow(Op::Sub, Op::UsubOverflows),
            "ssub.with.overflow" => WithOverflow(Op::Sub, Op::SsubOverflows),
            "umul.with.overflow" => WithOverflow(Op::Mul, Op::UmulOverflows),
            "smul.with.overflow" => WithOverflow(Op::Mul, Op::SmulOverflows),
            "ucmp" => ThreeWay(Op::Ugt, Op::Ult),
            "scmp" => ThreeWay(Op::Sgt, Op::Slt),
            "fptosi.sat" | "fptoui.sat" => Saturating { signed: base == "fptosi.sat" },
            "canonicalize" => Canonicalise,
            "is.fpclass" => FloatClass,
            "sincos" => CallBoth([Library::named("sin", format?, module), Library::named("cos", format?, module)]),
            "modf" | "frexp" => CallWithOutput(Library::named(base, format?, module)),
            "powi" => Call(Library::integer_power(format?, module)),
            _ if let Some(name) = base.strip_prefix("vector.reduce.") => Reduce(match name {
                "add" | "mul" | "and" | "or" | "xor" | "umin" | "umax" | "smin" | "smax" | "fadd" | "fmul" => {
                    Lanewise::Op(arch.op_named(name)?)
                }
                "fmin" | "fmax" => Lanewise::named(&format!("{}num", &name[1..]), format?, module)?,
                "fminimum" | "fmaximum" => Lanewise::named(&name[1..], format?, module)?,
                _ => return None,
            }),
            _ => match Lanewise::named(base, format?, module)? {
                Lanewise::Op(op) => Pure(op),
                Lanewise::Library(function) => Call(function),
            },
        })
    }
}

/// That of the first float among the types in an intrinsic's name.
fn float_format(types: &str) -> Option<Float> {
    use Float::*;
    let formats = [("bf16", Brain), ("f16", Half), ("f32", Single), ("f64", Double), ("f80", Extended), ("f128", Quad)];
    types.split('.').find_map(|ty| formats.into_iter().find(|entry| ty.ends_with(entry.0))).map(|entry| entry.1)
}

impl Translator<'_> {
    /// `None` if the arguments or the result's type do not fit.
    pub fn numeric(&mut self, which: Numeric, ty: Ty, arguments: &[Operand]) -> Result<Option<Values>> {
        use Numeric::*;
        let (none, result) = (Flags::empty(), self.types().lanes(ty).1);
        let format = |this: &Self, operand: Operand| match this.types().lanes(operand.ty).1 {
            Ty::Float(format) => Some(format),
            _ => None,
        };
        Ok(Some(match (which, arguments) {
            (Pure(op), _) if arguments.len() >= op.info().arity => {
                self.arithmetic(op, &arguments[..op.info().arity], none)?
            }
            (CountZeros(total, partial), &[value, zero_is_poison]) => {
                self.arithmetic(if self.tree.literal(zero_is_poison)? == 0 { total } else { partial }, &[value], none)?
            }
            (WithOverflow(op, test), [_, _]) => {
                [self.arithmetic(op, arguments, none)?, self.arithmetic(test, arguments, none)?].concat().into()
            }
            (ThreeWay(above, below), [_, _]) if matches!(result, Ty::Integer(2..)) => {
                self.three_way([above, below], arguments, ty)?
            }
            (Call(function), [_, ..]) => self.math_on_lanes(function, arguments, ty)?,
            (CallWithOutput(function), &[argument @ Operand { ty: Ty::Float(_), .. }]) => {
                self.math_with_output(function, argument, ty)?
            }
            (CallBoth([first, second]), &[Operand { ty, .. }]) => {
                [self.math_on_lanes(first, arguments, ty)?, self.math_on_lanes(second, arguments, ty)?].concat().into()
            }
            (Reduce(how), &[ref start @ .., vector]) if result == ty && result == self.types().lanes(vector.ty).1 => {
                return Ok(self.reduce(how, start, vector)?.map(|value| [value].into()));
            }
            (Saturating { signed }, &[value]) if let (Some(from), Ty::Integer(_)) = (format(self, value), result) => {
                self.saturate_lanes(value, from, signed, ty)?
            }
            // A product is quiet, and has the one form of its value.
            (Canonicalise, &[value]) if let Some(format) = format(self, value) => {
                let one = self.constant(self.lane(value.ty)?.ty, format.power_of_two(0));
                self.each_lane(&[value], result, |this, lane| {
                    this.operate(Op::Fmul, Ty::Float(format), &[lane[0], one])
                })?
            }
            (FloatClass, &[value, classes]) if let Some(format) = format(self, value) => {
                self.float_class(value, format, self.tree.literal(classes)?)?
            }
            _ => return Ok(None),
        }))
    }

    fn saturate_lanes(&mut self, value: Operand, from: Float, signed: bool, ty: Ty) -> Result<Values> {
        if matches!(value.ty, Ty::Float(_)) && ty.is_wide() {
            let value = self.scalar(value)?;
            return self.saturating_conversion(value, from, signed, ty);
        }
        self.lane(ty)?;
        let result = self.types().lanes(ty).1;
        self.each_lane(&[value], result, |this, lane| Ok(this.saturating_conversion(lane[0], from, signed, result)?[0]))
    }

    fn three_way(&mut self, tests: [Op; 2], arguments: &[Operand], ty: Ty) -> Result<Values> {
        let (result, masks) = (self.lane(ty)?, Packing::of((self.types().lanes(arguments[0].ty).0, Ty::Integer(1))));
        let mut lanes = |test| self.arithmetic(test, arguments, Flags::empty()).map(|it| self.unpack(it, masks));
        let (above, below) = (lanes(tests[0])?, lanes(tests[1])?);
        let difference = |tests: (Value, Value)| {
            let numbers = [tests.0, tests.1].map(|test| self.resize(test, Scalar::integer(1), result, false));
            self.compute(Op::Sub, result, &numbers)
        };
        let lanes: Values = above.into_iter().zip(below).map(difference).collect();
        let packing = Packing::of((lanes.len(), self.types().lanes(ty).1));
        Ok(self.pack(lanes, packing))
    }

    fn reduce(&mut self, how: Lanewise, start: &[Operand], vector: Operand) -> Result<Option<Value>> {
        let lane = self.types().lanes(vector.ty).1;
        if let Lanewise::Op(op) = how {
            if !op.info().ports[0].types.contains(self.check(lane.stand_in())?) {
                return Ok(None);
            }
            if let (Ty::Integer(_), []) = (lane, start)
                && let Some(result) = self.vector_reduce(op, vector)?
            {
                return Ok(Some(result));
            }
        }
        let mut lanes = start.iter().map(|&start| self.scalar_of(start, lane)).collect::<Result<Values>>()?;
        lanes.extend(self.lanes(vector)?);
        let combine = |so_far, &next| match how {
            Lanewise::Op(op) => self.operate(op, lane, &[so_far, next]),
            Lanewise::Library(function) => self.call_math(function, &[so_far, next], &[lane; 2], lane),
        };
        lanes[1..].iter().try_fold(lanes[0], combine).map(Some)
    }
}
