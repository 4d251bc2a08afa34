//! The functions of floats that are an instruction on some targets, and a call of the C library on others.

use super::function::{Translator, Values};
use super::syntax::Operand;
use super::types::{Float, Ty};
use crate::dsl::diagnostic::Result;
use crate::ir::{Module, Op, Symbol, Value};

const MATH: &str = "sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow floor ceil \
    trunc rint nearbyint round roundeven lround llround lrint llrint fma ldexp sqrt";

/// How one lane is computed.
#[derive(Clone, Copy)]
pub enum Lanewise {
    Op(Op),
    Library(Library),
}

/// A function of a library, and the format in which it takes floats.
#[derive(Clone, Copy)]
pub struct Library {
    symbol: Symbol,
    format: Float,
}

impl Lanewise {
    /// The first of the ops for an intrinsic that the target has, or else the function of the C library.
    pub fn named(name: &str, format: Float, module: &mut Module) -> Option<Lanewise> {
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
            return Some(Lanewise::Library(Library::named(function, Float::Double, module)));
        }
        let is_computed = |op: &Op| match format {
            Float::Extended => *op == Op::Sqrt,
            _ => format.working().is_native(),
        };
        let op = ops.iter().find_map(|name| module.arch.op_named(name)).filter(is_computed);
        Some(op.map_or_else(|| Lanewise::Library(Library::named(function, format, module)), Lanewise::Op))
    }
}

impl Library {
    /// The C library's variant of a function for this format.
    pub fn named(name: &str, format: Float, module: &mut Module) -> Library {
        let symbol = module.intern(format!("{name}{}", format.library_suffix(module.arch)).as_bytes());
        Library { symbol, format: format.working() }
    }

    /// A float to the power of an integer, from the compiler's run-time library.
    pub fn integer_power(format: Float, module: &mut Module) -> Library {
        let format = format.working();
        Library { symbol: module.intern(format!("__powi{}2", format.mode()).as_bytes()), format }
    }
}

impl Translator<'_> {
    /// Calls the function for each lane.
    pub fn math_on_lanes(&mut self, function: Library, arguments: &[Operand], ty: Ty) -> Result<Values> {
        let result = self.types().lanes(ty).1;
        let types: Vec<_> = arguments.iter().map(|argument| self.types().lanes(argument.ty).1).collect();
        self.each_lane(arguments, result, |this, values| this.call_math(function, values, &types, result))
    }

    /// For a function that stores the second member of `ty` through a last argument.
    pub fn math_with_output(&mut self, function: Library, argument: Operand, ty: Ty) -> Result<Values> {
        let (second, output) = (self.check(self.types().member(ty, 1))?.1, self.slot(16, 16));
        let (values, types) = ([self.scalar(argument)?, output], [argument.ty, Ty::Pointer]);
        let first = self.call_math(function, &values, &types, argument.ty)?;
        match second {
            Ty::Float(own) if second == argument.ty => {
                let whole = self.load_values(Op::Load, Ty::Float(function.format), output)?[0];
                Ok([first, self.change_format(whole, function.format, own)?].into())
            }
            _ => Ok([first].into_iter().chain(self.load_values(Op::Load, second, output)?).collect()),
        }
    }

    pub fn call_math(&mut self, function: Library, values: &[Value], types: &[Ty], ty: Ty) -> Result<Value> {
        let Library { symbol, format: working } = function;
        let mut arguments: Vec<_> = values.iter().copied().zip(types.iter().copied()).collect();
        for (value, ty) in &mut arguments {
            if let Ty::Float(own) = *ty {
                (*value, *ty) = (self.change_format(*value, own, working)?, Ty::Float(working));
            }
        }
        self.check(ty.scalar())?;
        let Ty::Float(own) = ty else { return Ok(self.call_with(symbol, &arguments, ty)?[0]) };
        let result = self.call_with(symbol, &arguments, Ty::Float(working))?[0];
        self.change_format(result, working, own)
    }
}
