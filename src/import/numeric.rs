//! The intrinsics on numbers and vectors. Most become one op, which the rules take further.

use smallvec::smallvec;

use super::function::{Translator, Values};
use super::lanes::{Packing, shape};
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Float, Scalar, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Module, Op, Symbol, Type, Value};

#[derive(Clone, Copy)]
pub enum Numeric {
    /// The op on the leading arguments; any others are hints.
    Pure(Op),
    /// The op, or the second if the last argument says that zero gives poison.
    CountZeros(Op, Op),
    WithOverflow(Op, Op),
    ThreeWay(Op, Op),
    /// A function of the C library, which takes floats in this format.
    Library(Symbol, Float),
    /// The same, but it stores the second result through a last argument.
    LibraryWithOutput(Symbol, Float),
    /// Two functions of the C library, which each give one of the results.
    LibraryTwice([Symbol; 2], Float),
    /// Of floats, the first operand may be a start, and the order counts.
    Reduce(Lanewise),
    Saturating {
        signed: bool,
    },
    Canonicalise,
    FloatClass,
    /// The number of the first lane of a mask that is set.
    FirstActive,
    /// The last lane for which a mask is set.
    LastActive,
    /// The lanes at consecutive addresses, or at a vector of them.
    MaskedLoad,
    MaskedStore,
    /// NEON's accesses to several vectors, and whether their lanes alternate in memory.
    LoadStructures(bool),
    StoreStructures(bool),
    /// A target's own intrinsic, as its op of that name or one of its variants for a shape.
    Builtin(Op),
}

/// How two lanes are combined.
#[derive(Clone, Copy)]
pub enum Lanewise {
    Op(Op),
    Library(Symbol, Float),
}

const MATH: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow floor ceil \
    trunc rint nearbyint round roundeven lround llround lrint llrint fma ldexp sqrt";

/// NEON's names for what LLVM also has a name of its own for.
const SYNONYMS: [(&str, &str); 15] = [
    ("abs", "abs"),
    ("smax", "smax"),
    ("smin", "smin"),
    ("umax", "umax"),
    ("umin", "umin"),
    ("sqadd", "sadd.sat"),
    ("uqadd", "uadd.sat"),
    ("sqsub", "ssub.sat"),
    ("uqsub", "usub.sat"),
    ("fmax", "maximum"),
    ("fmin", "minimum"),
    ("fmaxnm", "maxnum"),
    ("fminnm", "minnum"),
    ("fcvtzs", "fptosi.sat"),
    ("fcvtzu", "fptoui.sat"),
];

impl Numeric {
    /// `base` is the name without `llvm.`, and `types` the rest. A function that it needs becomes a symbol.
    pub fn named(base: &str, types: &str, module: &mut Module) -> Option<Numeric> {
        use Numeric::*;
        let synonym = SYNONYMS.iter().find(|pair| base.strip_prefix("aarch64.neon.") == Some(pair.0));
        let (base, arch) = (synonym.map_or(base, |pair| pair.1), module.arch);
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
            "sincos" => {
                let format = format?;
                LibraryTwice(["sin", "cos"].map(|name| library(name, format, module)), format.working())
            }
            "experimental.cttz.elts" => FirstActive,
            "experimental.vector.extract.last.active" => LastActive,
            "masked.load" | "masked.gather" => MaskedLoad,
            "masked.store" | "masked.scatter" => MaskedStore,
            "modf" | "frexp" => LibraryWithOutput(library(base, format?, module), format?.working()),
            "powi" => {
                Library(module.intern(format!("__powi{}2", format?.working().mode()).as_bytes()), format?.working())
            }
            _ if let Some(name) = base.strip_prefix("vector.reduce.") => Reduce(match name {
                "add" | "mul" | "and" | "or" | "xor" | "umin" | "umax" | "smin" | "smax" | "fadd" | "fmul" => {
                    Lanewise::Op(arch.op_named(name)?)
                }
                "fmin" | "fmax" => math(&format!("{}num", &name[1..]), format?, module)?,
                _ => math(name.strip_prefix('f').filter(|it| matches!(*it, "minimum" | "maximum"))?, format?, module)?,
            }),
            _ if let Some((verb, count)) = base.strip_prefix("aarch64.neon.").and_then(|it| it.split_at_checked(2))
                && let ("ld" | "st", "2" | "3" | "4" | "1x2" | "1x3" | "1x4") = (verb, count) =>
            {
                (if verb == "ld" { LoadStructures } else { StoreStructures })(count.len() == 1)
            }
            _ if base.starts_with("x86.") || base.starts_with("aarch64.") => Builtin(
                ["", ".i8x16", ".each_half"].iter().find_map(|suffix| arch.op_named(&format!("{base}{suffix}")))?,
            ),
            _ => match math(base, format?, module)? {
                Lanewise::Op(op) => Pure(op),
                Lanewise::Library(function, format) => Library(function, format),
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

fn library(name: &str, format: Float, module: &mut Module) -> Symbol {
    module.intern(format!("{name}{}", format.library_suffix(module.arch)).as_bytes())
}

/// The first of the ops for it that the target has, or else the function of the C library.
fn math(name: &str, format: Float, module: &mut Module) -> Option<Lanewise> {
    let (ops, function): (&[&str], _) = match name {
        "minnum" => (&["minnum", "fmin"], "fmin"),
        "maxnum" => (&["maxnum", "fmax"], "fmax"),
        "minimum" => (&["minimum"], "fminimum"),
        "maximum" => (&["maximum"], "fmaximum"),
        "minimumnum" => (&["minimum.number"], "fminimum_num"),
        "maximumnum" => (&["maximum.number"], "fmaximum_num"),
        "trunc" => (&["ftrunc"], name),
        _ => (&[name], MATH.split_whitespace().find(|&known| known == name)?),
    };
    // A float has too few bits to round a fused sum of halves twice.
    if name == "fma" && format.working() != format {
        return Some(Lanewise::Library(library(function, Float::Double, module), Float::Double));
    }
    let is_computed = |op: &Op| match format {
        Float::Extended => *op == Op::Sqrt,
        _ => format.working().is_native(),
    };
    let op = ops.iter().find_map(|name| module.arch.op_named(name)).filter(is_computed);
    Some(op.map_or_else(|| Lanewise::Library(library(function, format, module), format.working()), Lanewise::Op))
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
            (Library(function, working), [_, ..]) => {
                let types: Vec<_> = arguments.iter().map(|argument| self.types().lanes(argument.ty).1).collect();
                self.each_lane(arguments, result, |this, values| {
                    this.call_math(function, working, values, &types, result)
                })?
            }
            (LibraryWithOutput(function, working), &[argument @ Operand { ty: Ty::Float(own), .. }]) => {
                let (second, output) = (self.check(self.types().member(ty, 1))?.1, self.slot(16, 16));
                let (values, types) = ([self.scalar(argument)?, output], [argument.ty, Ty::Pointer]);
                let first = self.call_math(function, working, &values, &types, argument.ty)?;
                if second != argument.ty {
                    return Ok(Some([first].into_iter().chain(self.load_values(Op::Load, second, output)?).collect()));
                }
                let whole = self.load_values(Op::Load, Ty::Float(working), output)?[0];
                smallvec![first, self.change_format(whole, working, own)?]
            }
            (Reduce(how), &[ref start @ .., vector]) if result == ty && result == self.types().lanes(vector.ty).1 => {
                return Ok(self.reduce(how, start, vector)?.map(|value| smallvec![value]));
            }
            (Saturating { signed }, &[value]) if let (Some(from), Ty::Integer(_)) = (format(self, value), result) => {
                if let (Ty::Float(_), true) = (value.ty, ty.is_wide()) {
                    let value = self.scalar(value)?;
                    return self.saturating_conversion(value, from, signed, ty).map(Some);
                }
                self.lane(ty)?;
                self.each_lane(&[value], result, |this, lane| {
                    Ok(this.saturating_conversion(lane[0], from, signed, result)?[0])
                })?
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
            (LibraryTwice(functions, working), [argument]) => {
                let call = |function| self.numeric(Library(function, working), argument.ty, arguments);
                return Ok(functions
                    .map(call)
                    .into_iter()
                    .collect::<Result<Option<Vec<_>>>>()?
                    .map(|it| it.concat().into()));
            }
            (FirstActive, &[mask, _])
                if let (Ty::Integer(bits), Ty::Integer(1)) = (ty, self.types().lanes(mask.ty).1) =>
            {
                let whole = Scalar::integer(self.total_bits(mask.ty)?);
                self.check(Ty::Integer(whole.bits.max(bits)).scalar())?;
                let lanes = self.bitcast(mask, Ty::Integer(whole.bits))?;
                let count = self.compute(Op::Cttz, whole, &lanes);
                smallvec![self.resize(count, whole, Scalar::integer(bits), false)]
            }
            (LastActive, &[data, mask, rest])
                if self.types().lanes(mask.ty) == (self.types().lanes(data.ty).0, Ty::Integer(1)) =>
            {
                let lanes = self.lanes(data)?.into_iter().zip(self.lanes(mask)?);
                let rest = self.scalar_of(rest, self.types().lanes(data.ty).1)?;
                smallvec![lanes.fold(rest, |rest, (lane, test)| self.emit(
                    Op::Select,
                    self.function[lane].ty,
                    &[test, lane, rest]
                ))]
            }
            // Before LLVM 22, the alignment stands before the mask.
            (MaskedLoad, &[addresses, .., mask, rest]) if rest.ty == ty => {
                return self.masked_access(Op::Load, addresses, mask, rest);
            }
            (MaskedStore, &[data, addresses, .., mask]) => return self.masked_access(Op::Store, addresses, mask, data),
            (LoadStructures(interleaved), &[address]) => return self.load_structures(ty, address, interleaved),
            (StoreStructures(interleaved), &[_, .., address]) => {
                return self.store_structures(&arguments[..arguments.len() - 1], address, interleaved);
            }
            (Builtin(op), _) => return self.builtin(op, arguments),
            _ => return Ok(None),
        }))
    }

    fn call_math(&mut self, function: Symbol, working: Float, values: &[Value], types: &[Ty], ty: Ty) -> Result<Value> {
        let mut arguments: Vec<_> = values.iter().copied().zip(types.iter().copied()).collect();
        for (value, ty) in &mut arguments {
            if let Ty::Float(own) = *ty {
                (*value, *ty) = (self.change_format(*value, own, working)?, Ty::Float(working));
            }
        }
        self.check(ty.scalar())?;
        let Ty::Float(own) = ty else { return Ok(self.call_with(function, &arguments, ty)?[0]) };
        let result = self.call_with(function, &arguments, Ty::Float(working))?[0];
        self.change_format(result, working, own)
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
            Lanewise::Library(function, working) => {
                self.call_math(function, working, &[so_far, next], &[lane; 2], lane)
            }
        };
        lanes[1..].iter().try_fold(lanes[0], combine).map(Some)
    }

    /// A lane that the mask leaves out goes to a slot instead, so no branch is needed.
    fn masked_access(&mut self, op: Op, addresses: Operand, mask: Operand, data: Operand) -> Result<Option<Values>> {
        let ((count, lane), scalar) = (self.types().lanes(data.ty), self.lane(data.ty)?);
        if self.types().lanes(mask.ty) != (count, Ty::Integer(1)) || self.types().lanes(addresses.ty).1 != Ty::Pointer {
            return Ok(None);
        }
        self.check(self.types().check_addressable(data.ty))?;
        let (spare, mut offset) = (self.slot(16, 16), 0);
        let result = if op == Op::Load { lane } else { Ty::Void };
        let lanes = self.each_lane(&[addresses, mask, data], result, |this, values| {
            let own = this.function.offset(this.block, values[0], offset);
            let address = this.emit(Op::Select, Type::I64, &[values[1], own, spare]);
            offset += if addresses.ty == Ty::Pointer { i64::from(scalar.bits / 8) } else { 0 };
            if op == Op::Store {
                this.store_scalar(op, scalar, values[2], address, 0);
                return Ok(address);
            }
            let loaded = this.load_scalar(op, scalar, address, 0);
            Ok(this.emit(Op::Select, scalar.ty, &[values[1], loaded, values[2]]))
        })?;
        Ok(Some(if op == Op::Load { lanes } else { Values::new() }))
    }

    fn builtin(&mut self, mut op: Op, arguments: &[Operand]) -> Result<Option<Values>> {
        if let Some(name) = op.info().name.strip_suffix(".i8x16") {
            let Some(packing) = arguments.first().and_then(|first| self.packing(first.ty)) else { return Ok(None) };
            let is_half = packing.count < packing.per_part();
            let half = self.variant(name, &format!("half.{}", shape(packing.lane))).filter(|_| is_half);
            let Some(variant) = half.or(self.lanewise(name, packing.lane)) else { return Ok(None) };
            op = variant;
        }
        let values = arguments.iter().map(|&argument| self.values(argument)).collect::<Result<Vec<_>>>()?.concat();
        if op.info().name.ends_with(".each_half") {
            let are_vectors = arguments.len() == 2 && values.iter().all(|&it| self.function[it].ty == Type::V128);
            let (&[x_low, x_high, y_low, y_high], true) = (&values[..], are_vectors) else { return Ok(None) };
            return Ok(Some(
                [[x_low, y_low], [x_high, y_high]].iter().map(|half| self.emit_declared(op, half)).collect(),
            ));
        }
        let types = values.iter().map(|&value| Some(self.function[value].ty));
        if !types.eq(op.info().operands().iter().map(|port| port.types.single())) {
            return Ok(None);
        }
        let result = self.emit_declared(op, &values);
        Ok(Some(op.info().results().iter().map(|_| result).collect()))
    }
}
