//! Gives each argument and result its register or its place on the stack, and finds the tail calls.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::ir::{
    Block, Function, Marks, Module, Op, Passing, Properties, Register, Repeat, STACK_ALIGNMENT, Slot, SlotData, Type,
    Value,
};
use crate::machine::{ArgumentUsage, Description, PAGE, Target, UNROLLED_PAGES};

const WORD: u64 = 8;

#[derive(Clone, Copy)]
enum Place {
    Register(Register),
    Stack(u64),
}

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
    repeats: Vec<Repeat>,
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
        repeats: Vec::new(),
        library_tails: FxHashSet::default(),
        needs_expansion: false,
        has_aliases: false,
    };
    let starts_list = |function: &Function| {
        function.blocks.values().flat_map(|it| &it.instructions).any(|&it| function[it].op == Op::VaStart)
    };
    let is_variadic = lowering.function.properties.contains(Properties::VARIADIC) && starts_list(lowering.function);
    let mut instructions = std::mem::take(&mut lowering.function[Block::ENTRY].instructions);
    let named = lowering.parameters();
    lowering.incoming = named.stack;
    if is_variadic {
        lowering.va_list = target.start_variadic(lowering.function, named);
    }
    lowering.function[Block::ENTRY].instructions.append(&mut instructions);
    let tail_calls = tail_calls
        && lowering.result_address.is_none()
        && !lowering.function.properties.contains(Properties::CALLS_SETJMP);
    for block in lowering.function.blocks.keys().filter(|_| tail_calls) {
        lowering.find_tail_call(block);
    }
    let is_lowered_here =
        |op: Op| op.passes_values() || op.info().calls.is_some() || matches!(op, Op::VaStart | Op::VaCopy);
    lowering.rewrite_each(is_lowered_here, Lowering::instruction)?;
    if lowering.stack_alignment > STACK_ALIGNMENT {
        lowering.realign_stack();
    }
    if lowering.function.properties.contains(Properties::DYNAMIC_STACK) {
        lowering.rewrite_each(|op| op == Op::Allocate, Lowering::allocate)?;
    }
    let Function { properties, slots, .. } = lowering.function;
    let size = || slots.values().fold(0, |total, slot| slot.size.saturating_add(total));
    if properties.contains(Properties::PROBES_STACK) && size() > (UNROLLED_PAGES * PAGE) as u64 {
        *properties |= Properties::FRAME_POINTER;
    }
    lowering.function.make_loops(lowering.repeats);
    if lowering.has_aliases {
        lowering.function.resolve_aliases();
    }
    Ok(lowering.needs_expansion)
}

impl Lowering<'_> {
    fn rewrite_each(
        &mut self,
        wanted: impl Fn(Op) -> bool,
        lower: impl Fn(&mut Self, Value) -> Result<(), String>,
    ) -> Result<(), String> {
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
                    lower(self, instruction)?;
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

    fn assign(&self, values: &[Value], passings: &[Passing]) -> (SmallVec<[Place; 8]>, ArgumentUsage) {
        let (mut places, mut usage) = (SmallVec::new(), ArgumentUsage::default());
        while let Some(&value) = values.get(places.len()) {
            let ty = self.function[value].ty;
            let class = usize::from(ty.is_float());
            let (registers, together) = (self.description.arguments[class], self.description.keeps_runs_together);
            // The number of values, and their size and alignment if they go on the stack.
            let (count, size, alignment) = match passings[places.len()] {
                Passing::Register(register) => {
                    places.push(Place::Register(register));
                    continue;
                }
                Passing::Result if let Some(register) = self.description.result_address_register => {
                    places.push(Place::Register(register));
                    continue;
                }
                Passing::Half => {
                    usage.registers[class] += usage.registers[class] & usize::from(together);
                    (2, 2 * WORD, 2 * WORD)
                }
                Passing::Run { count, alignment } if together => {
                    (count.into(), u64::from(count) * u64::from(ty.bytes()), alignment.into())
                }
                Passing::Copy { size, alignment } => (0, size.into(), alignment.into()),
                Passing::Plain | Passing::Run { .. } | Passing::Result => (1, ty.bytes().into(), ty.bytes().into()),
            };
            match registers.get(usage.registers[class]..usage.registers[class] + count) {
                Some(registers) if count > 0 => {
                    places.extend(registers.iter().copied().map(Place::Register));
                    usage.registers[class] += count;
                }
                _ => {
                    let start = usage.stack.next_multiple_of(alignment);
                    places.extend(
                        (0..count.max(1) as u64).map(|index| Place::Stack(start + index * u64::from(ty.bytes()))),
                    );
                    if together && count > 0 {
                        usage.registers[class] = registers.len();
                    }
                    usage.stack = (start + size).next_multiple_of(WORD);
                }
            }
        }
        (places, usage)
    }

    fn parameters(&mut self) -> ArgumentUsage {
        let parameters = std::mem::take(&mut self.function[Block::ENTRY].parameters);
        let passings = std::mem::take(&mut self.function.parameters);
        let (places, usage) = self.assign(&parameters, &passings);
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

    /// A call whose results are returned at once, here or in the next block, becomes the block's terminator.
    fn find_tail_call(&mut self, block: Block) {
        let function = &*self.function;
        let [.., call, terminator] = function[block].instructions[..] else { return };
        if !function[call].marks.contains(Marks::TAIL) {
            return;
        }
        let returned: SmallVec<[Value; 2]> = match (function[terminator].op, &function[block].edges[..]) {
            (Op::Return, _) => function.operands(terminator).into(),
            (Op::Jump, [edge]) => {
                let [exit] = function[edge.target].instructions[..] else { return };
                let position =
                    |value| function[edge.target].parameters.iter().position(|&parameter| parameter == value);
                if function[exit].op != Op::Return {
                    return;
                }
                function
                    .operands(exit)
                    .iter()
                    .map(|&value| position(value).map_or(value, |index| function[edge.arguments][index]))
                    .collect()
            }
            _ => return,
        };
        let returns_results = function.results(call).map(|(_, result)| result).take(returned.len()).eq(returned);
        let is_lost = |passing: &Passing| {
            let lost = self.description.callee_saved | self.description.tail_call_register.bit();
            matches!(passing, Passing::Register(register) if lost & register.bit() != 0)
        };
        let has_registers = || {
            !function.passings(call).iter().any(is_lost)
                && self.assign(&function.operands(call)[1..], function.passings(call)).1.stack == 0
        };
        match function[call].op {
            _ if !returns_results => return,
            Op::Memcpy | Op::Memmove | Op::Memset => _ = self.library_tails.insert(call),
            Op::Call if has_registers() => {
                let node = &mut self.function[call];
                (node.op, node.ty, node.next_result) = (Op::TailCall, Type::Void, None.into());
            }
            _ => return,
        }
        self.function[block].instructions.pop();
        self.function[block].edges.clear();
    }

    fn instruction(&mut self, instruction: Value) -> Result<(), String> {
        let operands: SmallVec<[Value; 8]> =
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

    fn result_registers(&self, values: impl Iterator<Item = Value>) -> Result<SmallVec<[Passing; 8]>, String> {
        let registers = self.description.result_registers(values.map(|value| self.function[value].ty));
        let passings: Option<_> = registers.map(|register| register.map(Passing::Register)).collect();
        passings.ok_or_else(|| "a result that does not fit the return registers is not supported".to_owned())
    }

    fn finish(&mut self, instruction: Value, operands: &[Value], passings: SmallVec<[Passing; 8]>) {
        self.function[instruction].operands = self.function.list(operands);
        self.function.set_passings(instruction, passings);
        self.function[self.block].instructions.push(instruction);
    }

    fn return_values(&mut self, instruction: Value, mut values: SmallVec<[Value; 8]>) -> Result<(), String> {
        values.extend(self.result_address.filter(|_| values.is_empty()));
        self.finish(instruction, &values, self.result_registers(values.iter().copied())?);
        Ok(())
    }

    fn call(&mut self, call: Value, operands: &[Value]) -> Result<(), String> {
        self.result_registers(self.function.results(call).map(|(_, result)| result))?;
        let passings: SmallVec<[Passing; 8]> = self.function.passings(call).into();
        let (places, usage) = self.assign(&operands[1..], &passings);
        // In a second round every argument has a register, and may have a float one.
        let named =
            passings.last().copied().filter(|it| matches!(it, Passing::Register(register) if !register.is_float()));
        let (mut kept, mut registers): (SmallVec<[Value; 8]>, SmallVec<_>) = (smallvec![operands[0]], SmallVec::new());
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
        if let (true, Some(register)) =
            (self.function[call].marks.contains(Marks::VARIADIC), self.description.float_count_register)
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
        let outgoing = &mut self.function.slots[Slot::OUTGOING].size;
        *outgoing = if area == Slot::OUTGOING { usage.stack.max(*outgoing) } else { *outgoing };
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

    /// An allocation of nothing, before all else, aligns the stack pointer.
    fn realign_stack(&mut self) {
        self.function.properties |= Properties::DYNAMIC_STACK;
        let nothing = self.function.constant(Type::I64, 0);
        let allocation = self.function.add(Block::ENTRY, Op::Allocate, Type::I64, &[nothing, nothing]);
        self.function[Block::ENTRY].instructions.insert(0, allocation);
    }

    /// The area for outgoing arguments stays at the bottom of the stack, below all that is allocated.
    fn allocate(&mut self, instruction: Value) -> Result<(), String> {
        let (size, alignment) = (self.function.operands(instruction)[0], self.function.operands(instruction)[1]);
        let outgoing = self.function.slots[Slot::OUTGOING].size.next_multiple_of(self.stack_alignment) as i64;
        let mask = self
            .function
            .constant(Type::I64, self.function[alignment].payload.max(self.stack_alignment).wrapping_neg());
        let bottom = self.emit(Op::StackPointer, Type::I64, &[]);
        let top = self.function.offset(self.block, bottom, outgoing);
        let unaligned = self.emit(Op::Sub, Type::I64, &[top, size]);
        let address = self.emit(Op::And, Type::I64, &[unaligned, mask]);
        let bottom = self.function.offset(self.block, address, -outgoing);
        if self.function.properties.contains(Properties::PROBES_STACK) {
            self.descend_with_probes(bottom);
        } else {
            self.emit(Op::SetStackPointer, Type::Void, &[bottom]);
        }
        self.alias(instruction, address);
        Ok(())
    }

    /// Goes down a page at a time, and reads a word at each stop.
    fn descend_with_probes(&mut self, bottom: Value) {
        let first = self.emit(Op::StackPointer, Type::I64, &[]);
        self.emit(Op::LoadVolatile, Type::I64, &[first]);
        let page = self.function.constant(Type::I64, PAGE as u64);
        let [distance, below] = [bottom, page].map(|it| self.emit(Op::Sub, Type::I64, &[first, it]));
        let is_far = self.emit(Op::Ugt, Type::I1, &[distance, page]);
        let stop = self.emit(Op::Select, Type::I64, &[is_far, below, bottom]);
        self.emit(Op::SetStackPointer, Type::Void, &[stop]);
        let done = self.emit(Op::Eq, Type::I1, &[stop, bottom]);
        self.emit(Op::LoadVolatile, Type::I64, &[bottom]);
        self.repeats.push(Repeat { first, done });
    }
}
