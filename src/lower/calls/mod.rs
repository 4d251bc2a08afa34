//! Gives each argument and result its register or its place on the stack, and turns library ops into calls.

mod places;
mod tails;

use std::borrow::Cow;

use places::{Place, assign};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::stack;
use crate::ir::{
    Block, Function, Marks, Module, Op, Passing, Properties, Register, STACK_ALIGNMENT, Slot, SlotData, Type, Value,
};
use crate::machine::{ArgumentUsage, Description, Target};

struct Lowering<'a> {
    function: &'a mut Function,
    module: &'a Module,
    description: &'static Description,
    block: Block,
    result_address: Option<Value>,
    va_list: Vec<(i64, Value)>,
    /// What the stack pointer must be aligned to for the most demanding argument.
    stack_alignment: u64,
    /// The bytes of the arguments on the stack, which a tail call may use for its own.
    incoming: u64,
    /// The library ops that end their blocks, and so become jumps.
    library_tails: FxHashSet<Value>,
    needs_expansion: bool,
    has_aliases: bool,
}

/// Returns whether it made ops that the `expand` rules must see, after which it must run again.
pub fn lower_calls(
    function: &mut Function,
    module: &Module,
    target: &dyn Target,
    tail_calls: bool,
) -> Result<bool, String> {
    let (description, block) = (target.description(), Block::ENTRY);
    let mut lowering = Lowering {
        function,
        module,
        description,
        block,
        result_address: None,
        va_list: Vec::new(),
        stack_alignment: STACK_ALIGNMENT,
        incoming: 0,
        library_tails: FxHashSet::default(),
        needs_expansion: false,
        has_aliases: false,
    };
    lowering.enter(target);
    let tail_calls = tail_calls
        && lowering.result_address.is_none()
        && !lowering.function.properties.contains(Properties::CALLS_SETJMP);
    for block in lowering.function.blocks.keys().filter(|_| tail_calls) {
        if let Some(library_op) = tails::convert(lowering.function, description, block) {
            lowering.library_tails.insert(library_op);
        }
    }
    lowering.blocks()?;
    stack::lower(lowering.function, lowering.stack_alignment);
    if lowering.has_aliases {
        lowering.function.resolve_aliases();
    }
    Ok(lowering.needs_expansion)
}

impl Lowering<'_> {
    /// Puts the parameters in their places, before all else in the entry block.
    fn enter(&mut self, target: &dyn Target) {
        let function = &*self.function;
        let starts_list = function.properties.contains(Properties::VARIADIC)
            && function.blocks.values().flat_map(|it| &it.instructions).any(|&it| function[it].op == Op::VaStart);
        let mut instructions = std::mem::take(&mut self.function[Block::ENTRY].instructions);
        let named = self.parameters();
        self.incoming = named.stack;
        if starts_list {
            self.va_list = target.start_variadic(self.function, named);
        }
        self.function[Block::ENTRY].instructions.append(&mut instructions);
    }

    fn blocks(&mut self) -> Result<(), String> {
        let wanted = |op: Op| op.passes_values() || op.info().calls.is_some() || matches!(op, Op::VaStart | Op::VaCopy);
        let mut rest = Vec::new();
        for block in self.function.blocks.keys() {
            let Some(first) = self.function[block].instructions.iter().position(|&it| wanted(self.function[it].op))
            else {
                continue;
            };
            self.block = block;
            rest.extend(self.function[block].instructions.drain(first..));
            for instruction in rest.drain(..) {
                if wanted(self.function[instruction].op) {
                    self.instruction(instruction)?;
                } else {
                    self.function[block].instructions.push(instruction);
                }
            }
        }
        Ok(())
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.function.append(self.block, op, ty, operands)
    }

    fn alias(&mut self, old: Value, new: Value) {
        self.has_aliases = true;
        self.function.alias(old, new);
    }

    fn in_slot(&mut self, slot: Slot, offset: u64) -> Value {
        let base = self.function.slot_address(slot);
        self.function.offset(self.block, base, offset as i64)
    }

    fn copy(&mut self, to: Value, from: Value, size: u64) {
        let size = self.function.constant(Type::I64, size);
        self.emit(Op::Memcpy, Type::Void, &[to, from, size]);
        self.needs_expansion = true;
    }

    fn parameters(&mut self) -> ArgumentUsage {
        let parameters = std::mem::take(&mut self.function[Block::ENTRY].parameters);
        let passings = std::mem::take(&mut self.function.parameters);
        let (places, usage) = assign(self.function, self.description, &parameters, &passings);
        for ((parameter, passing), place) in parameters.into_iter().zip(passings).zip(places) {
            match place {
                Place::Register(register) => {
                    self.function[Block::ENTRY].parameters.push(parameter);
                    self.function.parameters.push(Passing::Register(register));
                }
                Place::Stack(offset) => {
                    let mut value = self.in_slot(Slot::INCOMING, offset);
                    if !matches!(passing, Passing::Copy { .. }) {
                        value = self.emit(Op::Load, self.function[parameter].ty, &[value]);
                    }
                    self.alias(parameter, value);
                }
            }
            if passing == Passing::Result && self.description.result_address_register.is_none() {
                self.result_address = Some(self.function.resolve(parameter));
            }
        }
        usage
    }

    fn instruction(&mut self, instruction: Value) -> Result<(), String> {
        let operands: SmallVec<Value, 8> =
            self.function.operands(instruction).iter().map(|&it| self.function.resolve(it)).collect();
        match self.function[instruction].op {
            Op::Return => self.return_values(instruction, operands)?,
            Op::Call | Op::Invoke | Op::TailCall => self.call(instruction, &operands)?,
            Op::VaCopy => self.copy(operands[0], operands[1], self.description.va_list_size),
            Op::VaStart => {
                for (offset, value) in self.va_list.clone() {
                    let field = self.function.offset(self.block, operands[0], offset);
                    self.emit(Op::Store, Type::Void, &[value, field]);
                }
            }
            _ => self.library_call(instruction, &operands)?,
        }
        Ok(())
    }

    fn result_registers(&self, values: impl Iterator<Item = Value>) -> Result<SmallVec<Passing, 8>, String> {
        let registers = self.description.result_registers(values.map(|value| self.function[value].ty));
        let passings: Option<_> = registers.map(|register| register.map(Passing::Register)).collect();
        passings.ok_or_else(|| "a result that does not fit the return registers is not supported".to_owned())
    }

    fn finish(&mut self, instruction: Value, operands: &[Value], passings: SmallVec<Passing, 8>) {
        self.function[instruction].operands = self.function.list(operands);
        self.function.set_passings(instruction, passings);
        self.function[self.block].instructions.push(instruction);
    }

    fn return_values(&mut self, instruction: Value, mut values: SmallVec<Value, 8>) -> Result<(), String> {
        values.extend(self.result_address.filter(|_| values.is_empty()));
        self.finish(instruction, &values, self.result_registers(values.iter().copied())?);
        Ok(())
    }

    fn call(&mut self, call: Value, operands: &[Value]) -> Result<(), String> {
        self.result_registers(self.function.results(call).map(|(_, result)| result))?;
        let passings: SmallVec<Passing, 8> = self.function.passings(call).into();
        let (places, usage) = assign(self.function, self.description, &operands[1..], &passings);
        // In a second round every argument has a register, and may have a float one.
        let named =
            passings.last().copied().filter(|it| matches!(it, Passing::Register(register) if !register.is_float()));
        let (mut kept, mut registers): (SmallVec<Value, 8>, SmallVec<_, _>) = ([operands[0]].into(), SmallVec::new());
        let (mut area, mut arguments) = (Slot::OUTGOING, Cow::from(&operands[1..]));
        if self.function[call].op == Op::TailCall && usage.stack > 0 {
            if usage.stack > self.incoming {
                return Err("a tail call needs more of the stack for its arguments than the function was given".into());
            }
            area = Slot::INCOMING;
            self.stage_copies(arguments.to_mut(), &passings);
        }
        for ((&value, passing), place) in arguments.iter().zip(passings).zip(places) {
            match (place, passing) {
                (Place::Register(register), _) => {
                    kept.push(value);
                    registers.push(Passing::Register(register));
                }
                (Place::Stack(offset), Passing::Copy { size, alignment }) => {
                    self.stack_alignment = self.stack_alignment.max(alignment.into());
                    let address = self.in_slot(area, offset);
                    self.copy(address, value, size.into());
                }
                (Place::Stack(offset), _) => {
                    let address = self.in_slot(area, offset);
                    self.emit(Op::Store, Type::Void, &[value, address]);
                }
            }
        }
        if self.function[call].marks.contains(Marks::VARIADIC)
            && let Some(register) = self.description.float_count_register
        {
            kept.push(self.function.constant(Type::I32, usage.registers[1] as u64));
            registers.push(Passing::Register(register));
        }
        if let Some(Passing::Register(register)) = named {
            self.check_address_register(register, &registers)?;
        }
        if self.function[call].op.is_call() && self.function.properties.contains(Properties::FRAME_POINTER_UNLESS_LEAF)
        {
            self.function.properties |= Properties::FRAME_POINTER;
        }
        self.function[call].marks -= Marks::VARIADIC | Marks::TAIL;
        if area == Slot::OUTGOING {
            self.function.slots[area].size = usage.stack.max(self.function.slots[area].size);
        }
        self.finish(call, &kept, registers);
        Ok(())
    }

    /// What a tail call passes by value may lie among the arguments that it is about to overwrite.
    fn stage_copies(&mut self, arguments: &mut [Value], passings: &[Passing]) {
        for (argument, passing) in arguments.iter_mut().zip(passings) {
            if let Passing::Copy { size, .. } = *passing {
                let slot = self.function.slots.push(SlotData { size: size.into(), alignment: STACK_ALIGNMENT });
                let staged = self.function.slot_address(slot);
                self.copy(staged, std::mem::replace(argument, staged), size.into());
            }
        }
    }

    fn check_address_register(&self, register: Register, all: &[Passing]) -> Result<(), String> {
        let Description { arch, allocation_order, frame_pointer, .. } = self.description;
        let name = arch.register_name(register);
        if register == *frame_pointer || !allocation_order.contains(&register) {
            return Err(format!("`{name}` cannot hold the address of a cell"));
        }
        if all.iter().filter(|&&passing| passing == Passing::Register(register)).count() > 1 {
            return Err(format!("`{name}` cannot hold the address of a cell, since the call passes an argument in it"));
        }
        Ok(())
    }

    fn library_call(&mut self, instruction: Value, arguments: &[Value]) -> Result<(), String> {
        let (op, ty) = (self.function[instruction].op, self.function[instruction].ty);
        let symbol = op
            .info()
            .calls
            .and_then(|name| self.module.find(name.as_bytes()))
            .expect("every module has the library's symbols");
        let mut operands = vec![self.function.symbol_address(symbol)];
        for &argument in arguments {
            match self.function[argument].ty {
                Type::I128 => operands.extend([Op::Low, Op::High].map(|half| self.emit(half, Type::I64, &[argument]))),
                Type::I8 => operands.push(self.emit(Op::Zext, Type::I32, &[argument])),
                _ => operands.push(argument),
            }
            self.needs_expansion |= self.function[argument].ty == Type::I128;
        }
        let op = if self.library_tails.contains(&instruction) { Op::TailCall } else { Op::Call };
        let call = self.function.add(self.block, op, if ty == Type::I128 { Type::I64 } else { ty }, &operands);
        self.function.set_passings(call, vec![Passing::Plain; operands.len() - 1]);
        self.call(call, &operands)?;
        let mut result = call;
        if ty == Type::I128 {
            let high = self.function.result(call, 1, Type::I64);
            result = self.emit(Op::Pair, ty, &[call, high]);
            self.needs_expansion = true;
        }
        self.alias(instruction, result);
        Ok(())
    }
}
