//! Calls of `@llvm.*`. Most become one op, which the `expand` rules take further.

use smallvec::smallvec;

use super::function::{Translator, Values};
use super::runtime::Runtime;
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Module, Op, Properties, Symbol, Type, Value};

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Unsupported,
    /// A hint or a marker with no result that code could use.
    Ignored,
    FirstArgument,
    /// The op on the leading arguments; any others are hints.
    Pure(Op),
    /// The op, or the second if the last argument says that zero gives poison.
    CountZeros(Op, Op),
    WithOverflow(Op, Op),
    ThreeWay(Op, Op),
    Reduce(Op),
    Memory(Op),
    /// An op on pointers that works on the frame.
    Effect(Op),
    /// A function of the C library.
    Library(Symbol),
    /// The same, but it stores the second result through a last argument.
    LibraryWithOutput(Symbol),
    Runtime(Runtime),
    FloatClass,
    IsConstant,
    ObjectSize,
    PointerMask,
    LoadRelative,
    /// Follows the chain of frames, and takes the return address if asked.
    Frame {
        return_address: bool,
    },
}

const MATH: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow floor ceil \
    trunc rint nearbyint round roundeven lround llround lrint llrint fma ldexp";

impl Intrinsic {
    /// `name` is without `llvm.`. A library function that it needs becomes a symbol of the module.
    pub fn named(name: &str, module: &mut Module) -> Intrinsic {
        use Intrinsic::*;
        let is_type = |word: &str| {
            word.starts_with(['i', 'f', 'p', 'v']) && word[1..].starts_with(|it: char| it.is_ascii_digit())
        };
        let base = name.split('.').take_while(|word| !is_type(word)).collect::<Vec<_>>().join(".");
        let single = name.contains("f32");
        let mut library = |name: &str| module.intern(format!("{name}{}", if single { "f" } else { "" }).as_bytes());
        match base.as_str() {
            "lifetime.start"
            | "lifetime.end"
            | "assume"
            | "donothing"
            | "sideeffect"
            | "va_end"
            | "invariant.start"
            | "invariant.end"
            | "experimental.noalias.scope.decl"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.label"
            | "dbg.assign"
            | "var.annotation"
            | "fake.use" => Ignored,
            "expect"
            | "expect.with.probability"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "ssa.copy"
            | "annotation"
            | "ptr.annotation"
            | "arithmetic.fence" => FirstArgument,
            "abs" | "umin" | "umax" | "smin" | "smax" | "ctpop" | "bswap" | "bitreverse" | "fshl" | "fshr"
            | "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "fabs" | "sqrt" | "copysign" | "fmuladd" => {
                Op::named(&base).map_or(Unsupported, Pure)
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
            "memcpy" => Memory(Op::Memcpy),
            "memmove" => Memory(Op::Memmove),
            "memset" => Memory(Op::Memset),
            "va_start" => Effect(Op::VaStart),
            "va_copy" => Effect(Op::VaCopy),
            "stacksave" => Effect(Op::StackPointer),
            "stackrestore" => Effect(Op::SetStackPointer),
            "prefetch" => Effect(Op::Prefetch),
            "trap" | "ubsantrap" => Effect(Op::Trap),
            other if let Some(found) = super::runtime::Runtime::named(other) => found,
            "is.fpclass" => FloatClass,
            "is.constant" => IsConstant,
            "objectsize" => ObjectSize,
            "ptrmask" => PointerMask,
            "load.relative" => LoadRelative,
            "frameaddress" => Frame { return_address: false },
            "returnaddress" => Frame { return_address: true },
            "minnum" | "minimumnum" => Library(library("fmin")),
            "maxnum" | "maximumnum" => Library(library("fmax")),
            "modf" | "frexp" => LibraryWithOutput(library(&base)),
            "powi" => Library(module.intern(if single { b"__powisf2" } else { b"__powidf2" })),
            math if MATH.split_whitespace().any(|known| known == math) => Library(library(math)),
            other => match other.strip_prefix("vector.reduce.") {
                Some(
                    op @ ("add" | "mul" | "and" | "or" | "xor" | "umin" | "umax" | "smin" | "smax" | "fadd" | "fmul"),
                ) => Op::named(op).map_or(Unsupported, Reduce),
                _ => Unsupported,
            },
        }
    }
}

impl Translator<'_> {
    /// The first operand is the callee.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Ty, operands: &[Operand]) -> Result<Values> {
        use Intrinsic::*;
        let (name, arguments) = (operands[0].at, &operands[1..]);
        let text = self.tree.bare(name);
        let mismatch = || fail!(name.span(), "`{text}` does not have this signature");
        let values = match (intrinsic, arguments) {
            (Unsupported, _) => fail!(name.span(), "the intrinsic `{text}` is not supported"),
            (Ignored, _) if ty == Ty::Void => {
                return arguments.iter().try_for_each(|&it| self.check_unused(it)).map(|()| Values::new());
            }
            (Ignored | IsConstant, _) => smallvec![self.constant(self.check(ty.scalar())?.ty, 0)],
            (FirstArgument, &[first, ..]) => self.values(first)?,
            (Pure(op), _) if arguments.len() >= op.info().arity => {
                self.arithmetic(op, &arguments[..op.info().arity], Flags::empty())?
            }
            (CountZeros(total, partial), &[value, zero_is_poison]) => self.arithmetic(
                if self.tree.literal(zero_is_poison)? == 0 { total } else { partial },
                &[value],
                Flags::empty(),
            )?,
            (WithOverflow(op, test), [_, _]) => {
                [self.arithmetic(op, arguments, Flags::empty())?, self.arithmetic(test, arguments, Flags::empty())?]
                    .concat()
                    .into()
            }
            (ThreeWay(above, below), [_, _]) => self.three_way([above, below], arguments, ty)?,
            (Reduce(op), &[ref start @ .., vector]) if op.info().ports[0].types.contains(self.lane(vector.ty)?.ty) => {
                let (scalar, mut lanes) = (self.lane(vector.ty)?, self.vector(vector)?);
                for &start in start {
                    lanes.insert(0, self.scalar_of(start, self.types().lanes(vector.ty).1)?);
                }
                lanes.into_iter().reduce(|so_far, lane| self.compute(op, scalar, &[so_far, lane])).into_iter().collect()
            }
            (Memory(op), &[to, from, length @ Operand { ty: Ty::Integer(bits), .. }, _]) => {
                let from = self.scalar_of(from, if op == Op::Memset { Ty::Integer(8) } else { Ty::Pointer })?;
                let (to, length) = (self.scalar_of(to, Ty::Pointer)?, self.scalar(length)?);
                let length = self.resize(length, Scalar::integer(bits), Scalar::WORD, false);
                self.emit(op, Type::Void, &[to, from, length]);
                Values::new()
            }
            (Effect(op), _) if arguments.len() >= op.info().arity => self.effect(op, &arguments[..op.info().arity])?,
            (Library(function), [_, ..]) => {
                let (callee, lane) = (self.function.symbol_address(function), self.types().lanes(ty).1);
                self.each_lane(arguments, |this, values| this.call_library(callee, values, lane))?
            }
            (LibraryWithOutput(function), &[argument]) => {
                let (callee, value, output) =
                    (self.function.symbol_address(function), self.scalar(argument)?, self.slot(8, 8));
                let second = self.check(self.types().member(ty, 1).and_then(|(_, member)| member.scalar()))?;
                smallvec![
                    self.call_library(callee, &[value, output], argument.ty)?,
                    self.load_scalar(Op::Load, second, output, 0)
                ]
            }
            (FloatClass, &[value, classes]) if self.lane(value.ty)?.ty.is_float() => {
                let classes = self.tree.literal(classes)?;
                self.each_lane(&[value], |this, lane| Ok(this.float_class(lane[0], classes)))?
            }
            (ObjectSize, &[_, minimum, ..]) => {
                smallvec![self.constant(
                    self.check(ty.scalar())?.ty,
                    if self.tree.literal(minimum)? == 0 { u128::MAX } else { 0 }
                )]
            }
            (PointerMask, &[pointer, mask]) => {
                let both = [self.scalar_of(pointer, Ty::Pointer)?, self.scalar_of(mask, Ty::Integer(64))?];
                smallvec![self.emit(Op::And, Type::I64, &both)]
            }
            (LoadRelative, &[table, offset @ Operand { ty: Ty::Integer(bits), .. }]) => {
                let (table, offset) = (self.scalar_of(table, Ty::Pointer)?, self.scalar(offset)?);
                let offset = self.resize(offset, Scalar::integer(bits), Scalar::WORD, true);
                smallvec![self.function.load_relative(self.block, table, offset)]
            }
            (Runtime(which), _) if let Some(values) = self.runtime_intrinsic(which, arguments)? => values,
            (Frame { return_address }, &[depth]) => smallvec![self.frame(self.tree.literal(depth)?, return_address)?],
            _ => return mismatch(),
        };
        let parts = self.check(self.types().parts(ty, false))?;
        if !parts.iter().map(|(_, scalar)| scalar.ty).eq(values.iter().map(|&value| self.function[value].ty)) {
            return mismatch();
        }
        Ok(values)
    }

    fn three_way(&mut self, tests: [Op; 2], arguments: &[Operand], ty: Ty) -> Result<Values> {
        let (above, below) = (
            self.arithmetic(tests[0], arguments, Flags::empty())?,
            self.arithmetic(tests[1], arguments, Flags::empty())?,
        );
        let result = Scalar::integer(self.lane(ty)?.bits);
        let difference = |tests: (Value, Value)| {
            let numbers = [tests.0, tests.1].map(|test| self.resize(test, Scalar::integer(1), result, false));
            self.compute(Op::Sub, result, &numbers)
        };
        Ok(above.into_iter().zip(below).map(difference).collect())
    }

    fn effect(&mut self, op: Op, arguments: &[Operand]) -> Result<Values> {
        if op == Op::VaStart && !self.function.properties.contains(Properties::VARIADIC) {
            fail!(self.at.span(), "`va_start` stands in a function that is not variadic");
        }
        if matches!(op, Op::StackPointer | Op::SetStackPointer) {
            self.function.properties |= Properties::DYNAMIC_STACK;
        }
        let pointers =
            arguments.iter().map(|&argument| self.scalar_of(argument, Ty::Pointer)).collect::<Result<Values>>()?;
        let ty = if op.info().results().is_empty() { Type::Void } else { Type::I64 };
        Ok(Some(self.emit(op, ty, &pointers)).into_iter().filter(|_| ty != Type::Void).collect())
    }

    /// A frame record holds the caller's frame pointer and then the return address.
    fn frame(&mut self, depth: u128, return_address: bool) -> Result<Value> {
        if depth > u16::MAX.into() {
            fail!(self.at.span(), "a depth above {} is not supported", u16::MAX);
        }
        self.function.properties |= Properties::FRAME_POINTER;
        let own = self.emit(Op::FramePointer, Type::I64, &[]);
        let frame = (0..depth).fold(own, |frame, _| self.load_scalar(Op::Load, Scalar::WORD, frame, 0));
        if !return_address {
            return Ok(frame);
        }
        let signed = self.load_scalar(Op::Load, Scalar::WORD, frame, 8);
        Ok(self.emit(Op::UnsignedAddress, Type::I64, &[signed]))
    }

    /// Each class is a range of bit patterns.
    fn float_class(&mut self, value: Value, classes: u128) -> Value {
        let ty = self.function[value].ty;
        let (sign, normal) = (1 << (ty.bits() - 1), if ty == Type::F32 { 1 << 23 } else { 1 << 52 });
        let infinity = sign - normal;
        let bits = self.reinterpret(value, Type::holding(ty.bits()));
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
        let mut found = self.constant(Type::I1, 0);
        for pair in ranges.windows(2) {
            let ((positive, negative, first), end) = (pair[0], pair[1].2);
            for (_, start) in
                [(positive, first), (negative, first + sign)].into_iter().filter(|(bit, _)| classes >> bit & 1 != 0)
            {
                let distance = self.emit_with(Op::Sub, bits, start);
                let within = self.emit_with(Op::Ult, distance, end - first);
                found = self.emit(Op::Or, Type::I1, &[found, within]);
            }
        }
        found
    }
}
