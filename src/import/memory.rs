//! Addresses, stack allocations, loads and stores.

use smallvec::SmallVec;

use super::function::{Shape, Translator, Values};
use super::support::Flags;
use super::syntax::{Atom, Instruction, Operand, Tree};
use super::types::{Composite, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Op, Properties, STACK_ALIGNMENT, SlotData, Type, Value};

/// Each index that is not a literal, with what it is multiplied by.
type Terms = SmallVec<(Operand, u64), 2>;

impl Tree<'_> {
    /// What a `getelementptr` adds to its base: a constant, and multiples of its other indices.
    #[inline]
    pub fn address_terms(&self, instruction: &Instruction) -> Result<(u64, Terms)> {
        let (mut offset, mut terms, mut ty) = (0u64, Terms::new(), instruction.ty);
        for (position, &index) in self.operands_of(instruction)[1..].iter().enumerate() {
            let literal = match (index.value, index.ty) {
                (Atom::Integer | Atom::Zero | Atom::True, Ty::Integer(bits @ ..=128)) => {
                    Some(((self.literal(index)? as i128) << (128 - bits) >> (128 - bits)) as u64)
                }
                _ => None,
            };
            let scale;
            if position == 0 {
                scale = index.at.locate(self.types.size(ty))?;
            } else if let Some(Composite::Struct { .. }) = self.types.composite(ty) {
                let Some(field) = literal else { fail!(index.at.span(), "the index of a field is an integer literal") };
                let (start, field) = index.at.locate(self.types.member(ty, field))?;
                (offset, ty) = (offset.wrapping_add(start), field);
                continue;
            } else {
                (scale, ty) = index.at.locate(self.types.member(ty, 1))?;
            }
            match literal {
                Some(number) => offset = offset.wrapping_add(number.wrapping_mul(scale)),
                None => terms.push((index, scale)),
            }
        }
        Ok((offset, terms))
    }
}

impl Translator<'_> {
    #[inline]
    pub fn element_address(&mut self, instruction: &Instruction) -> Result<(Shape, Values)> {
        let base = self.tree.operands_of(instruction)[0];
        let (offset, terms) = self.tree.address_terms(instruction)?;
        if base.ty == Ty::Pointer && terms.is_empty() {
            let base = self.scalar(base)?;
            return Ok((Shape::Exactly(Ty::Pointer), [self.function.offset(self.block, base, offset as i64)].into()));
        }
        let mut operands: SmallVec<Operand, 3> = [base].into();
        operands.extend(terms.iter().map(|term| term.0));
        if self.types().lanes(base.ty).1 != Ty::Pointer
            || terms.iter().any(|term| !matches!(self.types().lanes(term.0.ty).1, Ty::Integer(_)))
        {
            fail!(self.at.span(), "`getelementptr` takes a pointer and integers");
        }
        let widest =
            operands.iter().map(|operand| operand.ty).find(|ty| matches!(ty, Ty::Composite(_))).unwrap_or(base.ty);
        let addresses = self.each_lane(&operands, Ty::Pointer, |this, lane| {
            let mut address = lane[0];
            for (&index, &(operand, scale)) in lane[1..].iter().zip(&terms) {
                let index = this.resize(index, this.lane(operand.ty)?, Scalar::WORD, true);
                let distance = this.scale(index, scale);
                address = this.emit(Op::Add, Type::I64, &[address, distance]);
            }
            Ok(this.function.offset(this.block, address, offset as i64))
        })?;
        Ok((self.shape_like(widest, Ty::Pointer), addresses))
    }

    fn scale(&mut self, count: Value, size: u64) -> Value {
        if size.is_power_of_two() {
            self.shift(Op::Shl, count, size.ilog2() as usize)
        } else {
            self.emit_with(Op::Mul, count, size.into())
        }
    }

    pub fn alloca(&mut self, ty: Ty, count: Option<&Operand>, alignment: u32) -> Result<Value> {
        let size = self.check(self.types().size(ty))?;
        let alignment = if alignment == 0 { self.check(self.types().alignment(ty))? } else { alignment.into() };
        let count = match count {
            Some(&count @ Operand { ty: Ty::Integer(bits), .. }) => {
                let count = self.scalar(count)?;
                self.resize(count, Scalar::integer(bits), Scalar::WORD, false)
            }
            Some(count) => fail!(count.at.span(), "the number of elements is an integer"),
            None => return Ok(self.allocate(size, alignment)),
        };
        let total = self.scale(count, size);
        Ok(match self.function.bits(total) {
            Some(total) => self.allocate(total, alignment),
            None => self.allocate_dynamically(total, alignment),
        })
    }

    fn allocate(&mut self, size: u64, alignment: u64) -> Value {
        if self.block == Block::ENTRY {
            return self.slot(size, alignment);
        }
        let size = self.constant(Type::I64, size.into());
        self.allocate_dynamically(size, alignment)
    }

    /// A slot that needs more than the stack's alignment is made larger, and its address is rounded up.
    pub fn slot(&mut self, size: u64, alignment: u64) -> Value {
        let slack = alignment.saturating_sub(STACK_ALIGNMENT);
        let slot =
            self.function.slots.push(SlotData { size: size.saturating_add(slack), alignment: alignment - slack });
        let address = self.function.slot_address(slot);
        let padded = self.function.offset(self.block, address, slack as i64);
        if slack == 0 { address } else { self.emit_with(Op::And, padded, alignment.wrapping_neg().into()) }
    }

    fn allocate_dynamically(&mut self, size: Value, alignment: u64) -> Value {
        self.function.properties |= Properties::DYNAMIC_STACK;
        let alignment = self.constant(Type::I64, alignment.into());
        self.emit(Op::Allocate, Type::I64, &[size, alignment])
    }

    /// A vector whose lanes have no addresses of their own lies in memory as this integer.
    #[inline]
    fn stored_as(&self, ty: Ty) -> Result<Option<Ty>> {
        self.types().check_addressable(ty).is_err().then(|| self.total_bits(ty).map(Ty::Integer)).transpose()
    }

    #[inline]
    pub fn load(&mut self, ty: Ty, address: Operand, flags: Flags) -> Result<Values> {
        let address = self.scalar_of(address, Ty::Pointer)?;
        self.load_values(if flags.contains(Flags::VOLATILE) { Op::LoadVolatile } else { Op::Load }, ty, address)
    }

    #[inline]
    pub fn load_values(&mut self, op: Op, ty: Ty, address: Value) -> Result<Values> {
        if ty.is_compound() {
            if let Some(bits) = self.stored_as(ty)? {
                let values = self.load_values(op, bits, address)?;
                return self.recast(values, bits, ty);
            }
            let parts = self.check(self.types().parts(ty, true))?;
            return Ok(parts.iter().map(|&(offset, scalar)| self.load_scalar(op, scalar, address, offset)).collect());
        }
        Ok([self.load_scalar(op, self.check(ty.scalar())?, address, 0)].into())
    }

    #[inline]
    pub fn load_scalar(&mut self, op: Op, scalar: Scalar, address: Value, offset: u64) -> Value {
        if scalar.padding() == 0 && scalar.ty != Type::I128 {
            let address = self.function.offset(self.block, address, offset as i64);
            return self.emit(op, scalar.ty, &[address]);
        }
        let mut whole = None;
        for (start, piece) in pieces(scalar) {
            if scalar.ty == Type::V128 {
                let lane = self.load_scalar(op, piece, address, offset + start);
                whole = Some(self.insert(whole, lane, start as usize / piece.ty.bytes() as usize));
                continue;
            }
            let mut value = self.load_scalar(op, piece, address, offset + start);
            value = self.resize(value, piece, Scalar::integer(scalar.ty.bits()), false);
            value = self.shift(Op::Shl, value, 8 * start as usize);
            whole = Some(whole.map_or(value, |low| self.emit(Op::Or, scalar.ty, &[low, value])));
        }
        self.clear_padding(whole.expect("a scalar has bytes"), scalar)
    }

    #[inline]
    pub fn store(&mut self, value: Operand, address: Operand, flags: Flags) -> Result<()> {
        let address = self.scalar_of(address, Ty::Pointer)?;
        self.store_values(if flags.contains(Flags::VOLATILE) { Op::StoreVolatile } else { Op::Store }, value, address)
    }

    #[inline]
    pub fn store_values(&mut self, op: Op, value: Operand, address: Value) -> Result<()> {
        if !value.ty.is_compound() {
            let stored = self.scalar(value)?;
            self.store_scalar(op, self.check(value.ty.scalar())?, stored, address, 0);
            return Ok(());
        }
        let (mut values, mut ty) = (self.values(value)?, value.ty);
        if let Some(bits) = self.stored_as(ty)? {
            (values, ty) = (self.recast(values, ty, bits)?, bits);
        }
        for (&(offset, scalar), value) in self.check(self.types().parts(ty, true))?.iter().zip(values) {
            self.store_scalar(op, scalar, value, address, offset);
        }
        Ok(())
    }

    #[inline]
    pub fn store_scalar(&mut self, op: Op, scalar: Scalar, value: Value, address: Value, offset: u64) {
        if scalar.padding() == 0 && scalar.ty != Type::I128 {
            let address = self.function.offset(self.block, address, offset as i64);
            self.emit(op, Type::Void, &[value, address]);
            return;
        }
        for (start, piece) in pieces(scalar) {
            let part = if scalar.ty == Type::V128 {
                self.extract(value, piece.ty, start as usize / piece.ty.bytes() as usize)
            } else {
                let rest = self.shift(Op::Lshr, value, 8 * start as usize);
                self.resize(rest, Scalar::integer(scalar.ty.bits()), piece, false)
            };
            self.store_scalar(op, piece, part, address, offset + start);
        }
    }
}

/// The accesses that cover just the bytes of an integer or a vector, each with its offset. A vector's are of floats
/// where they can be, which go straight to its register.
fn pieces(scalar: Scalar) -> impl Iterator<Item = (u64, Scalar)> {
    let (mut start, total) = (0, scalar.bits.div_ceil(8));
    std::iter::from_fn(move || {
        let size = 1 << (total - start).checked_ilog2()?.min(3);
        start += size;
        let ty = match (scalar.ty, size) {
            (Type::V128, 4) => Type::F32,
            (Type::V128, 8) => Type::F64,
            _ => Type::holding(8 * size),
        };
        Some(((start - size).into(), Scalar { ty, bits: 8 * size }))
    })
}
