//! Constants, computations and accesses to memory.

use super::{Binary, Checked, Comparison, Conversion, FunctionBuilder, Symbol, Type, Unary, Value, ensure};
use crate::ir::{self, Op, STACK_ALIGNMENT, SlotData};

impl FunctionBuilder<'_, '_> {
    /// An integer constant. The number must fit the type, as signed or as unsigned.
    #[track_caller]
    pub fn integer(&mut self, ty: Type, number: i64) -> Value {
        self.value_from(|this| {
            let ty = ty.native();
            ensure!(!ty.is_float() && ty.fits(number.into()), "{number} is not an integer of type {ty}");
            Ok(this.function.constant(ty, number as u64))
        })
    }

    /// A float constant, rounded to its type.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.value_from(|this| {
            ensure!(ty.native().is_float(), "{} is not a type of float", ty.native());
            let bits = if ty == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
            Ok(this.function.constant(ty.native(), bits))
        })
    }

    /// The address of a function, a variable or a cell.
    #[track_caller]
    pub fn address(&mut self, symbol: Symbol) -> Value {
        self.value_from(|this| Ok(this.function.symbol_address(this.module.declaration(symbol)?.symbol)))
    }

    /// The address of new memory in the function's frame, aligned to 16 bytes. It is the same memory in each round of
    /// a loop, and its first content is undefined.
    #[track_caller]
    pub fn stack_slot(&mut self, size: u32) -> Value {
        self.value_from(|this| {
            let slot = this.function.slots.push(SlotData { size: size.max(1).into(), alignment: STACK_ALIGNMENT });
            Ok(this.function.slot_address(slot))
        })
    }

    /// An op on one value.
    #[track_caller]
    pub fn unary(&mut self, op: Unary, x: Value) -> Value {
        self.value_from(|this| {
            let x = this.operand(x)?;
            this.compute(op.native(), this.function[x].ty, &[x])
        })
    }

    /// An op on two values of one type. Of the ops, `I1` has only `And`, `Or` and `Xor`.
    #[track_caller]
    pub fn binary(&mut self, op: Binary, x: Value, y: Value) -> Value {
        self.value_from(|this| {
            let operands = [this.operand(x)?, this.operand(y)?];
            this.compute(op.native(), this.function[operands[0]].ty, &operands)
        })
    }

    /// A test of two values of one type. Of the tests, `I1` has only `Eq` and `Ne`.
    #[track_caller]
    pub fn compare(&mut self, test: Comparison, x: Value, y: Value) -> Value {
        self.value_from(|this| {
            let operands = [this.operand(x)?, this.operand(y)?];
            this.compute(test.native(), ir::Type::I1, &operands)
        })
    }

    /// A value at another type.
    #[track_caller]
    pub fn convert(&mut self, conversion: Conversion, x: Value, ty: Type) -> Value {
        self.value_from(|this| {
            let (x, to) = (this.operand(x)?, ty.native());
            let from = this.function[x].ty;
            let is_idle = conversion == Conversion::Bitcast && from.is_float() == to.is_float();
            ensure!(!is_idle, "`bitcast` cannot take {from} to {to}");
            this.append(conversion.native(), to, &[x])
        })
    }

    /// `yes` if the `I1` holds, and else `no`.
    #[track_caller]
    pub fn select(&mut self, test: Value, yes: Value, no: Value) -> Value {
        self.value_from(|this| {
            let operands = [this.operand(test)?, this.operand(yes)?, this.operand(no)?];
            this.append(Op::Select, this.function[operands[1]].ty, &operands)
        })
    }

    /// Reads memory at `address + offset`, which need not be aligned.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.value_from(|this| this.access(Op::Load, ty.native(), None, address, offset))
    }

    /// Writes memory at `address + offset`, which need not be aligned.
    #[track_caller]
    pub fn store(&mut self, value: Value, address: Value, offset: i32) {
        self.attempt(|this| this.write(Op::Store, value, address, offset));
    }

    /// Reads an aligned integer atomically. No later access moves before it.
    #[track_caller]
    pub fn load_acquire(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        self.value_from(|this| this.access(Op::LoadAtomic, ty.native(), None, address, offset))
    }

    /// Writes an aligned integer atomically. No earlier access moves behind it.
    #[track_caller]
    pub fn store_release(&mut self, value: Value, address: Value, offset: i32) {
        self.attempt(|this| this.write(Op::StoreAtomic, value, address, offset));
    }

    fn compute(&mut self, op: Op, ty: ir::Type, operands: &[ir::Value]) -> Checked<ir::Value> {
        let is_logic = matches!(op, Op::And | Op::Or | Op::Xor | Op::Eq | Op::Ne);
        ensure!(is_logic || self.function[operands[0]].ty != ir::Type::I1, "`{op}` does not work with i1");
        self.append(op, ty, operands)
    }

    fn write(&mut self, op: Op, value: Value, address: Value, offset: i32) -> Checked<ir::Value> {
        let value = self.operand(value)?;
        self.access(op, self.function[value].ty, Some(value), address, offset)
    }

    fn access(
        &mut self,
        op: Op,
        ty: ir::Type,
        stored: Option<ir::Value>,
        address: Value,
        offset: i32,
    ) -> Checked<ir::Value> {
        let is_plain = matches!(op, Op::Load | Op::Store);
        ensure!(ty != ir::Type::I1 && (is_plain || !ty.is_float()), "`{op}` does not work with {ty}");
        let base = self.operand_of(address, ir::Type::I64)?;
        let address = self.function.offset(self.open_block()?, base, offset.into());
        match stored {
            Some(value) => self.append(op, ir::Type::Void, &[value, address]),
            None => self.append(op, ty, &[address]),
        }
    }
}
