//! Calls of `@llvm.*`: which one a name stands for, and those on memory and the frame.

use super::builtins::{Builtin, portable_name};
use super::function::{Translator, Values};
use super::lifetimes::Marker;
use super::masked::Masked;
use super::numeric::Numeric;
use super::runtime::Runtime;
use super::syntax::Operand;
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Module, Op, Properties, Type, Value};

#[derive(Clone, Copy)]
pub enum Intrinsic {
    Unsupported,
    /// A hint or a marker with no result that code could use.
    Ignored,
    Lifetime {
        starts: bool,
    },
    FirstArgument,
    Numeric(Numeric),
    Masked(Masked),
    Builtin(Builtin),
    Memory(Op),
    /// An op on pointers that works on the frame.
    Effect(Op),
    Runtime(Runtime),
    IsConstant,
    ObjectSize,
    PointerMask,
    LoadRelative,
    /// Follows the chain of frames, and takes the return address if asked.
    Frame {
        return_address: bool,
    },
}

impl Intrinsic {
    /// `name` is without `llvm.`. A library function that it needs becomes a symbol of the module.
    pub fn named(name: &str, module: &mut Module) -> Intrinsic {
        use Intrinsic::*;
        let is_type = |word: &&str| {
            let digits = word.strip_prefix("bf").or(word.strip_prefix(['i', 'f', 'p', 'v']));
            digits.is_some_and(|digits| digits.starts_with(|it: char| it.is_ascii_digit()))
        };
        let base = name.split('.').take_while(|word| !is_type(word)).collect::<Vec<_>>().join(".");
        match portable_name(&base) {
            "lifetime.start" => Lifetime { starts: true },
            "lifetime.end" => Lifetime { starts: false },
            "assume"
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
            | "threadlocal.address"
            | "arithmetic.fence" => FirstArgument,
            "memcpy" => Memory(Op::Memcpy),
            "memmove" => Memory(Op::Memmove),
            "memset" => Memory(Op::Memset),
            "va_start" => Effect(Op::VaStart),
            "va_copy" => Effect(Op::VaCopy),
            "stacksave" => Effect(Op::StackPointer),
            "stackrestore" => Effect(Op::SetStackPointer),
            "prefetch" => Effect(Op::Prefetch),
            "trap" | "ubsantrap" => Effect(Op::Trap),
            "debugtrap" => Effect(Op::Breakpoint),
            "eh.sjlj.longjmp" => Effect(Op::LongJump),
            "thread.pointer" => Effect(Op::ThreadPointer),
            "x86.sse2.pause" | "aarch64.isb" => Effect(Op::Pause),
            "is.constant" => IsConstant,
            "objectsize" => ObjectSize,
            "ptrmask" => PointerMask,
            "load.relative" => LoadRelative,
            "frameaddress" => Frame { return_address: false },
            "returnaddress" => Frame { return_address: true },
            other if let Some(which) = self::Runtime::named(other) => Runtime(which),
            other if let Some(which) = self::Masked::named(other) => Masked(which),
            other if let Some(which) = self::Builtin::named(other, module.arch) => Builtin(which),
            other => self::Numeric::named(other, &name[base.len()..], module).map_or(Unsupported, Numeric),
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
            // Up to LLVM 21, a size comes first.
            (Lifetime { starts }, &[ref size @ .., address]) => {
                size.iter().try_for_each(|&it| self.check_unused(it))?;
                let address = self.scalar_of(address, Ty::Pointer)?;
                self.lifetimes.markers.push(Marker { block: self.block, address, starts });
                Values::new()
            }
            (Ignored | IsConstant, _) => [self.constant(self.check(ty.scalar())?.ty, 0)].into(),
            (FirstArgument, &[first, ..]) => self.values(first)?,
            (Numeric(which), _) if let Some(values) = self.numeric(which, ty, arguments)? => values,
            (Masked(which), _) if let Some(values) = self.masked(which, ty, arguments)? => values,
            (Builtin(which), _) if let Some(values) = self.builtin(which, ty, arguments)? => values,
            (Memory(op), &[to, from, length @ Operand { ty: Ty::Integer(bits), .. }, _]) => {
                let from = self.scalar_of(from, if op == Op::Memset { Ty::Integer(8) } else { Ty::Pointer })?;
                let (to, length) = (self.scalar_of(to, Ty::Pointer)?, self.scalar(length)?);
                let length = self.resize(length, Scalar::integer(bits), Scalar::WORD, false);
                self.emit(op, Type::Void, &[to, from, length]);
                Values::new()
            }
            (Effect(op), _) if arguments.len() >= op.info().arity => self.effect(op, &arguments[..op.info().arity])?,
            (ObjectSize, &[_, minimum, ..]) => {
                let unknown = if self.tree.literal(minimum)? == 0 { u128::MAX } else { 0 };
                [self.constant(self.check(ty.scalar())?.ty, unknown)].into()
            }
            (PointerMask, &[pointer, mask]) => {
                let both = [self.scalar_of(pointer, Ty::Pointer)?, self.scalar_of(mask, Ty::Integer(64))?];
                [self.emit(Op::And, Type::I64, &both)].into()
            }
            (LoadRelative, &[table, offset @ Operand { ty: Ty::Integer(bits), .. }]) => {
                let (table, offset) = (self.scalar_of(table, Ty::Pointer)?, self.scalar(offset)?);
                let offset = self.resize(offset, Scalar::integer(bits), Scalar::WORD, true);
                [self.function.load_relative(self.block, table, offset)].into()
            }
            (Runtime(which), _) if let Some(values) = self.runtime_intrinsic(which, arguments)? => values,
            (Frame { return_address }, &[depth]) => [self.frame(self.tree.literal(depth)?, return_address)?].into(),
            _ => return mismatch(),
        };
        let parts = self.check(self.types().parts(ty, false))?;
        if !parts.iter().map(|(_, scalar)| scalar.ty).eq(values.iter().map(|&value| self.function[value].ty)) {
            return mismatch();
        }
        Ok(values)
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
}
