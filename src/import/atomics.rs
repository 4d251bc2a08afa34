//! Atomic accesses and fences.
//!
//! An aligned access of up to eight bytes is an op. An update that the target lacks is a loop around `atomic.cas`, and
//! any other access calls libatomic.

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::Operand;
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Op, Repeat, Type, Value};

const ORDERED: Flags = Flags::ACQUIRE.union(Flags::RELEASE).union(Flags::SEQUENTIAL);
/// C's `__ATOMIC_SEQ_CST`.
const STRONGEST_ORDER: u128 = 5;

/// Where an access goes, and how.
#[derive(Clone, Copy)]
struct Access {
    at: Value,
    /// The type of the value, and the integer of its size.
    value: Scalar,
    bits: Scalar,
    flags: Flags,
}

impl Access {
    fn is_lock_free(self) -> bool {
        self.bits.bits <= 64 && !self.flags.contains(Flags::UNALIGNED)
    }
}

impl Translator<'_> {
    pub fn fence(&mut self, flags: Flags) -> Result<()> {
        let op = match () {
            () if !flags.intersects(ORDERED) => fail!(self.at.span(), "a fence acquires or releases"),
            () if flags.contains(Flags::SINGLE_THREAD) => Op::Barrier,
            () if flags.contains(Flags::SEQUENTIAL) => Op::Fence,
            () if flags.contains(Flags::RELEASE) => Op::FenceRelease,
            () => Op::FenceAcquire,
        };
        self.emit(op, Type::Void, &[]);
        Ok(())
    }

    pub fn atomic_load(&mut self, ty: Ty, address: Operand, flags: Flags) -> Result<Values> {
        let access = self.access(ty, address, flags)?;
        let bits = self.read(access)?;
        Ok([self.reinterpret(bits, access.value.ty)].into())
    }

    pub fn atomic_store(&mut self, value: Operand, address: Operand, flags: Flags) -> Result<()> {
        let access = self.access(value.ty, address, flags)?;
        let bits = self.bits_of(value, access)?;
        if !access.is_lock_free() {
            let source = self.temporary(access, Some(bits));
            return self.call_libatomic("__atomic_store", access, &[source], 1);
        }
        let op = match () {
            () if flags.contains(Flags::SEQUENTIAL) => Op::StoreSequential,
            () if flags.intersects(ORDERED) => Op::StoreAtomic,
            () => Op::StoreVolatile,
        };
        self.emit(op, Type::Void, &[bits, access.at]);
        Ok(())
    }

    /// The old value, and whether it was the expected one. A weak exchange never fails without cause either.
    pub fn compare_exchange(&mut self, operands: &[Operand], flags: Flags) -> Result<Values> {
        if operands[1].ty != operands[2].ty || !matches!(operands[1].ty, Ty::Integer(_) | Ty::Pointer) {
            fail!(self.at.span(), "`cmpxchg` takes two integers or pointers of one type");
        }
        let access = self.access(operands[1].ty, operands[0], flags)?;
        let (expected, new) = (self.scalar(operands[1])?, self.scalar(operands[2])?);
        Ok(self.exchange_if(access, expected, new)?.into())
    }

    /// The operands are the name of the operation, the address and the value.
    pub fn atomic_update(&mut self, operands: &[Operand], flags: Flags) -> Result<Values> {
        let (name, operand) = (self.tree.slice(operands[0].at), operands[2]);
        let access = self.access(operand.ty, operands[1], flags)?;
        if name != "xchg" && name.starts_with('f') != matches!(operand.ty, Ty::Float(_)) {
            fail!(operand.at.span(), "`atomicrmw {name}` does not take this type");
        }
        let mut x = self.bits_of(operand, access)?;
        let direct = match name {
            "xchg" => Some(Op::AtomicSwap),
            "add" | "sub" => Some(Op::AtomicAdd),
            "and" => Some(Op::AtomicAnd),
            "or" => Some(Op::AtomicOr),
            "xor" => Some(Op::AtomicXor),
            _ => None,
        };
        if let Some(op) = direct.filter(|op| access.is_lock_free() && self.description.atomic_updates.contains(op)) {
            if name == "sub" {
                let zero = self.constant(access.bits.ty, 0);
                x = self.emit(Op::Sub, access.bits.ty, &[zero, x]);
            }
            let ordered = self.constant(Type::I1, flags.intersects(ORDERED).into());
            let old = self.emit(op, access.bits.ty, &[x, access.at, ordered]);
            return Ok([self.reinterpret(old, access.value.ty)].into());
        }
        let (x, start) = (self.reinterpret(x, access.value.ty), self.function[self.block].instructions.len());
        let old_bits = self.read(Access { flags: flags - ORDERED, ..access })?;
        let old = self.reinterpret(old_bits, access.value.ty);
        let new = match name {
            "fadd" | "fsub" => Op::named(name).map(|op| self.operate(op, operand.ty, &[old, x])).transpose()?,
            "fmax" | "fmin" => {
                let is_beaten =
                    self.operate(if name == "fmax" { Op::Folt } else { Op::Fogt }, operand.ty, &[old, x])?;
                let is_nan = self.operate(Op::Funo, operand.ty, &[old, old])?;
                let gives_way = self.emit(Op::Or, Type::I1, &[is_beaten, is_nan]);
                Some(self.emit(Op::Select, access.value.ty, &[gives_way, x, old]))
            }
            _ => self.combine(name, access.value, old, x),
        };
        let Some(new) = new else {
            fail!(operands[0].at.span(), "`atomicrmw {name}` is not supported");
        };
        let new = self.reinterpret(new, access.bits.ty);
        let [_, done] = self.exchange_if(access, old_bits, new)?;
        self.repeats.push(Repeat { first: self.function[self.block].instructions[start], done });
        Ok([old].into())
    }

    fn combine(&mut self, name: &str, scalar: Scalar, old: Value, x: Value) -> Option<Value> {
        let both = [old, x];
        let select = |this: &mut Self, test, yes, no| this.emit(Op::Select, scalar.ty, &[test, yes, no]);
        Some(match name {
            "xchg" => x,
            "add" | "sub" | "and" | "or" | "xor" | "umax" | "umin" => self.compute(Op::named(name)?, scalar, &both),
            "max" => self.compute(Op::Smax, scalar, &both),
            "min" => self.compute(Op::Smin, scalar, &both),
            "usub_sat" => self.compute(Op::UsubSat, scalar, &both),
            "nand" => {
                let common = self.compute(Op::And, scalar, &both);
                self.emit_with(Op::Xor, common, u128::MAX)
            }
            "uinc_wrap" => {
                let (fits, next) = (self.compute(Op::Ult, scalar, &both), self.emit_with(Op::Add, old, 1));
                let zero = self.constant(scalar.ty, 0);
                select(self, fits, next, zero)
            }
            "udec_wrap" => {
                let previous = self.emit_with(Op::Sub, old, 1);
                self.compute(Op::Umin, scalar, &[previous, x])
            }
            "usub_cond" => {
                let (fits, rest) = (self.compute(Op::Uge, scalar, &both), self.compute(Op::Sub, scalar, &both));
                select(self, fits, rest, old)
            }
            _ => return None,
        })
    }

    fn access(&mut self, ty: Ty, address: Operand, flags: Flags) -> Result<Access> {
        let Some(bits @ (8 | 16 | 32 | 64 | 128)) = ty.bits() else {
            fail!(self.at.span(), "an atomic access of other than a scalar of 1, 2, 4, 8 or 16 bytes is not supported");
        };
        let (value, at) = (self.check(ty.scalar())?, self.scalar_of(address, Ty::Pointer)?);
        Ok(Access { at, value, bits: Scalar::integer(bits), flags })
    }

    fn bits_of(&mut self, operand: Operand, access: Access) -> Result<Value> {
        self.scalar(operand).map(|value| self.reinterpret(value, access.bits.ty))
    }

    fn read(&mut self, access: Access) -> Result<Value> {
        if access.is_lock_free() {
            let op = if access.flags.intersects(ORDERED) { Op::LoadAtomic } else { Op::LoadVolatile };
            return Ok(self.emit(op, access.bits.ty, &[access.at]));
        }
        let result = self.temporary(access, None);
        self.call_libatomic("__atomic_load", access, &[result], 1)?;
        Ok(self.load_scalar(Op::Load, access.bits, result, 0))
    }

    fn exchange_if(&mut self, access: Access, expected: Value, new: Value) -> Result<[Value; 2]> {
        let old = if access.is_lock_free() {
            let ordered = self.constant(Type::I1, access.flags.intersects(ORDERED).into());
            self.emit(Op::AtomicCas, access.bits.ty, &[expected, new, access.at, ordered])
        } else {
            let places = [expected, new].map(|value| self.temporary(access, Some(value)));
            self.call_libatomic("__atomic_compare_exchange", access, &places, 2)?;
            self.load_scalar(Op::Load, access.bits, places[0], 0)
        };
        Ok([old, self.emit(Op::Eq, Type::I1, &[old, expected])])
    }

    fn temporary(&mut self, access: Access, content: Option<Value>) -> Value {
        let size = access.bits.ty.bytes().into();
        let slot = self.slot(size, size);
        content.inspect(|&value| self.store_scalar(Op::Store, access.bits, value, slot, 0));
        slot
    }

    fn call_libatomic(&mut self, name: &str, access: Access, places: &[Value], orders: usize) -> Result<()> {
        let size = self.constant(Type::I64, access.bits.ty.bytes().into());
        let order = self.constant(Type::I32, STRONGEST_ORDER);
        self.call_runtime(name, &[&[size, access.at], places, &[order; 2][..orders]].concat())
    }
}
