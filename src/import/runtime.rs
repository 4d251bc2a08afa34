//! What needs the run-time system or the processor: thread-local variables, and the intrinsics that are no arithmetic.

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::Operand;
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Properties, Symbol, ThreadLocal, Type, Value};

/// Functions are translated side by side, so these are made symbols of every module beforehand.
pub const RUNTIME_SYMBOLS: [&str; 7] = [
    "_Unwind_Resume",
    "__atomic_compare_exchange",
    "__atomic_load",
    "__atomic_store",
    "__clear_cache",
    "__stack_chk_fail",
    "__stack_chk_guard",
];

/// The `expand` rules turn a copy or a fill of this many bytes into plain accesses, whatever the level.
const INLINE_PIECE: u128 = 32;
const MAX_INLINE_LENGTH: u128 = 1 << 20;

#[derive(Clone, Copy)]
pub enum Runtime {
    TypeNumber,
    /// A copy or a fill that must not call the library.
    Inline(Op),
    ClearCache,
    AddressOfReturnAddress,
    SetJump,
    ControlRegister,
}

impl Runtime {
    /// `base` is without `llvm.` and without types.
    pub fn named(base: &str) -> Option<Runtime> {
        Some(match base {
            "eh.typeid.for" => Runtime::TypeNumber,
            "memcpy.inline" => Runtime::Inline(Op::Memcpy),
            "memset.inline" => Runtime::Inline(Op::Memset),
            "clear_cache" => Runtime::ClearCache,
            "addressofreturnaddress" => Runtime::AddressOfReturnAddress,
            "eh.sjlj.setjmp" => Runtime::SetJump,
            "x86.xgetbv" => Runtime::ControlRegister,
            _ => return None,
        })
    }
}

impl Translator<'_> {
    #[inline]
    pub fn global_address(&mut self, symbol: Symbol) -> Value {
        let address = self.function.symbol_address(symbol);
        let op = match self.unit.module[symbol].thread_local {
            None => return address,
            Some(ThreadLocal::Dynamic) => Op::TlsDynamic,
            Some(ThreadLocal::InitialExec) => Op::TlsInitialExec,
            Some(ThreadLocal::LocalExec) => Op::TlsLocalExec,
        };
        let both = [self.emit(op, Type::I64, &[address]), self.emit(Op::ThreadPointer, Type::I64, &[])];
        self.emit(Op::Add, Type::I64, &both)
    }

    pub fn runtime_symbol(&mut self, name: &str) -> Value {
        self.function.symbol_address(self.unit.module.find(name.as_bytes()).expect("one of `RUNTIME_SYMBOLS`"))
    }

    pub fn call_runtime(&mut self, name: &str, arguments: &[Value]) -> Result<()> {
        let callee = self.runtime_symbol(name);
        self.call_library(callee, arguments, Ty::Void).map(drop)
    }

    /// `None` if the arguments do not fit.
    pub fn runtime_intrinsic(&mut self, intrinsic: Runtime, arguments: &[Operand]) -> Result<Option<Values>> {
        Ok(Some(match (intrinsic, arguments) {
            (Runtime::TypeNumber, &[description]) => {
                let number = self.type_number(description)?;
                [self.constant(Type::I32, number.into())].into()
            }
            (Runtime::Inline(op), &[to, from, length, _]) => {
                self.inline_block(op, to, from, length)?;
                Values::new()
            }
            (Runtime::ClearCache, &[start, end]) => {
                let range = [self.scalar_of(start, Ty::Pointer)?, self.scalar_of(end, Ty::Pointer)?];
                self.call_runtime("__clear_cache", &range)?;
                Values::new()
            }
            (Runtime::AddressOfReturnAddress, []) => {
                self.function.properties |= Properties::FRAME_POINTER;
                let record = self.emit(Op::FramePointer, Type::I64, &[]);
                [self.function.offset(self.block, record, 8)].into()
            }
            (Runtime::SetJump, &[buffer]) => {
                if self.flags.intersects(Flags::MARKS_TARGETS | Flags::SHADOW_STACK) {
                    fail!(self.at.span(), "`llvm.eh.sjlj.setjmp` with control-flow protection is not supported");
                }
                self.function.properties |= Properties::CALLS_SETJMP | Properties::FRAME_POINTER;
                let buffer = self.scalar_of(buffer, Ty::Pointer)?;
                [self.emit(Op::SetJump, Type::I32, &[buffer])].into()
            }
            (Runtime::ControlRegister, &[index]) => {
                let index = self.scalar_of(index, Ty::Integer(32))?;
                let [low, high] = [0, 3].map(|register| {
                    let register = self.constant(Type::I32, register);
                    let half = self.emit(Op::Xgetbv, Type::I32, &[index, register]);
                    self.emit(Op::Zext, Type::I64, &[half])
                });
                let high = self.emit_with(Op::Shl, high, 32);
                [self.emit(Op::Or, Type::I64, &[low, high])].into()
            }
            _ => return Ok(None),
        }))
    }

    fn inline_block(&mut self, op: Op, to: Operand, from: Operand, length: Operand) -> Result<()> {
        let total = self.tree.literal(length)?;
        if total > MAX_INLINE_LENGTH {
            fail!(length.at.span(), "an inline copy or fill of more than 1 MiB is not supported");
        }
        let to = self.scalar_of(to, Ty::Pointer)?;
        let from = self.scalar_of(from, if op == Op::Memset { Ty::Integer(8) } else { Ty::Pointer })?;
        for start in (0..total).step_by(INLINE_PIECE as usize) {
            let to = self.function.offset(self.block, to, start as i64);
            let from = if op == Op::Memset { from } else { self.function.offset(self.block, from, start as i64) };
            let length = self.constant(Type::I64, INLINE_PIECE.min(total - start));
            self.emit(op, Type::Void, &[to, from, length]);
        }
        Ok(())
    }
}
