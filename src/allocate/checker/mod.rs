//! Proves an allocation right by running the code on symbols.
//!
//! It shares nothing with the allocator. It tracks which values of the IR each register and spill slot holds, and how
//! many of their bytes; where paths meet, only what holds on all of them stays. Each instruction must then find the
//! values, and the flags, that the IR gives it.

mod flags;

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, SecondaryMap};
pub use flags::check_flags;
use smallvec::SmallVec;

use crate::ir::{Block, Function, Kind, Op, Passing, Register, Role, Slot, Traits, Type, Value};
use crate::machine::{Address, Base, Code, Description, Instruction, Operand, operand_index};

const ALL_BYTES: u32 = 16;
/// What a call keeps of a callee-saved register.
const SAVED_BYTES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Register(Register),
    Slot(Slot),
}

/// The values in each place, with how many of their low bytes are there.
type State = BTreeMap<Place, SmallVec<(Value, u32), 2>>;

type Checked<T = ()> = Result<T, String>;

struct Checker<'a> {
    function: &'a Function,
    description: &'a Description,
    state: State,
    /// Faults count only once the states have settled.
    strict: bool,
    written: u64,
    twins: SecondaryMap<Value, Option<Value>>,
}

pub fn check(function: &Function, code: &Code, description: &Description) -> Checked {
    let twins = twins(function);
    let mut checker = Checker { function, description, state: State::new(), strict: false, written: 0, twins };
    for (&parameter, passing) in function[Block::ENTRY].parameters.iter().zip(&function.parameters) {
        checker.define(fixed(*passing)?, parameter);
    }
    let mut entries: SecondaryMap<Block, Option<State>> = SecondaryMap::new();
    entries[Block::ENTRY] = Some(checker.state.clone());
    let mut stale: SecondaryMap<Block, bool> = SecondaryMap::with_default(true);
    loop {
        let mut changed = false;
        for &block in code.order.iter().filter(|block| block.index() < function.blocks.len()) {
            if !std::mem::take(&mut stale[block]) && !checker.strict {
                continue;
            }
            checker.state = entries[block].clone().ok_or("a block is not reached")?;
            checker.block(code, block).map_err(|fault| format!("in {block}: {fault}"))?;
            let exit = checker.state.clone();
            for (edge, &(next, _)) in function[block].edges.iter().zip(&code.blocks[block].successors) {
                checker.state.clone_from(&exit);
                function.arrival(edge.target).inspect(|&arrival| checker.define_results(arrival));
                if next != edge.target {
                    checker.run(&code.blocks[next].instructions)?;
                }
                checker.rename(&function[edge.arguments], &function[edge.target].parameters);
                if meet(&mut entries[edge.target], &checker.state) {
                    (stale[edge.target], changed) = (true, true);
                }
            }
        }
        if checker.strict {
            break;
        }
        checker.strict = !changed;
    }
    match Register::members(checker.written & description.callee_saved & !code.used_registers).next() {
        Some(register) => Err(format!("{} is written but not saved", description.arch.register_name(register))),
        None => check_flags(function, code),
    }
}

/// For each pure instruction that has only a constant, the first that is just like it. That one stands for them all.
fn twins(function: &Function) -> SecondaryMap<Value, Option<Value>> {
    let (mut first, mut twins) = (BTreeMap::new(), SecondaryMap::new());
    for &value in function.blocks.values().flat_map(|block| &block.instructions) {
        let node = &function[value];
        if let &[constant] = function.operands(value)
            && function[constant].op == Op::Const
            && !node.op.has(Traits::READS | Traits::WRITES)
        {
            let key = (node.op, node.ty, function[constant].ty, function[constant].payload);
            twins[value] = Some(*first.entry(key).or_insert(value));
        }
    }
    twins
}

/// Keeps in `known` only what `other` has too, and says whether that changed it.
fn meet(known: &mut Option<State>, other: &State) -> bool {
    let Some(state) = known else {
        *known = Some(other.clone());
        return true;
    };
    let before = state.clone();
    state.retain(|place, values| {
        let bytes_in_other = |value| other.get(place)?.iter().find(|entry| entry.0 == value).map(|entry| entry.1);
        values.retain_mut(|(value, bytes)| bytes_in_other(*value).map(|other| *bytes = other.min(*bytes)).is_some());
        !values.is_empty()
    });
    *state != before
}

fn fixed(passing: Passing) -> Checked<Register> {
    if let Passing::Register(register) = passing {
        Ok(register)
    } else {
        Err("a value is not passed in a register".into())
    }
}

fn place(operand: Operand) -> Checked<Place> {
    match operand {
        Operand::Register(register) => Ok(Place::Register(register)),
        Operand::Memory(Address { base: Base::Slot(slot), index: None, offset: 0, .. }) => Ok(Place::Slot(slot)),
        other => Err(format!("{other:?} is neither a register nor a slot")),
    }
}

impl Checker<'_> {
    fn block(&mut self, code: &Code, block: Block) -> Checked {
        let (function, instructions) = (self.function, &code.blocks[block].instructions);
        let must_run = |value: &Value| {
            function[*value].op.has_effect() && !function[*value].op.is_arrival()
                || function[*value].op.has(Traits::READS)
                    && function[*value].op.info().kind != Kind::Form
                    && !function[*value].op.has(Traits::CELL)
        };
        let ran = instructions.iter().filter_map(|instruction| instruction.source.expand());
        if !ran.filter(must_run).eq(function[block].instructions.iter().copied().filter(must_run)) {
            return Err("the effects are not those of the IR".into());
        }
        self.run(instructions)
    }

    fn run(&mut self, instructions: &[Instruction]) -> Checked {
        for instruction in instructions {
            let result = match instruction.source.expand() {
                Some(source) if instruction.op.passes_values() => self.call(instruction, source),
                Some(source) => self.instruction(instruction, source),
                None if instruction.op == Op::Move => {
                    self.copy(instruction.operands[0], instruction.operands[1], instruction.ty)
                }
                None => Ok(()),
            };
            result.map_err(|fault| format!("`{}`: {fault}", instruction.op))?;
        }
        Ok(())
    }

    fn copy(&mut self, to: Operand, from: Operand, ty: Type) -> Checked {
        let (to, from) = (place(to)?, place(from)?);
        let fits = |place| match place {
            Place::Register(register) => register.is_float() == ty.is_float(),
            Place::Slot(slot) => self.function.slots[slot].size >= ty.bytes().into(),
        };
        if !fits(to) || !fits(from) || matches!((to, from), (Place::Slot(_), Place::Slot(_))) {
            return Err(format!("no instruction moves {ty} from {from:?} to {to:?}"));
        }
        let mut values = self.state.get(&from).cloned().unwrap_or_default();
        values.iter_mut().for_each(|(_, bytes)| *bytes = ty.bytes().min(*bytes));
        if let Place::Register(register) = to {
            self.written |= register.bit();
        }
        self.state.insert(to, values);
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction, source: Value) -> Checked {
        let (info, operands) = (instruction.op.info(), self.function.operands(source));
        let mut actual = instruction.operands;
        if let Some(tied) = info.tied {
            // The tied operand is copied to the result's register before anything is read.
            let swaps = instruction.op.has(Traits::COMMUTATIVE | Traits::SWAPS) && actual[2] == actual[0];
            if !swaps && actual[tied + 1] != actual[0] {
                self.copy(actual[0], actual[tied + 1], instruction.port_type(tied).max(Type::I32))?;
                actual[tied + 1] = actual[0];
            }
        }
        for (index, port) in info.operands().iter().enumerate().filter(|(_, port)| port.role == Role::Value) {
            let may_be_in_memory = port.memory || info.tied == Some(index);
            if port.fixed.is_some_and(|register| actual[index + 1] != register.into()) {
                return Err(format!("`{}` is not in its fixed register", port.name));
            }
            self.read(actual[index + 1], operands[index], may_be_in_memory)?;
        }
        self.clobber(
            info.results()
                .iter()
                .filter_map(|port| port.fixed)
                .fold(info.clobbers, |all, register| all | register.bit()),
        );
        for (number, result) in
            self.function.results(source).filter(|&(_, result)| self.function[result].ty != Type::Flags)
        {
            match info.results()[number]
                .fixed
                .map_or_else(|| actual[operand_index(info.arity + number, info.arity)], Operand::from)
            {
                Operand::Register(register) if register.is_float() == self.function[result].ty.is_float() => {
                    self.define(register, result)
                }
                other => return Err(format!("the result cannot be in {other:?}")),
            }
        }
        Ok(())
    }

    fn call(&mut self, instruction: &Instruction, call: Value) -> Checked {
        let function = self.function;
        let (operands, passings) = (function.operands(call), function.passings(call));
        if instruction.op != Op::Return && function[operands[0]].op != Op::Symbol {
            let (target, through_memory) = (instruction.operands[1], self.description.calls_through_memory);
            let may_be_folded = matches!(target, Operand::Memory(it) if !matches!(it.base, Base::Slot(_)));
            may_be_folded
                .then(|| self.read_folded(target, operands[0], Traits::IS_CONTENT))
                .flatten()
                .unwrap_or_else(|| self.read(target, operands[0], instruction.op == Op::Call && through_memory))?;
        }
        for (&value, &passing) in operands.iter().rev().zip(passings.iter().rev()) {
            self.read(fixed(passing)?.into(), value, false)?;
        }
        self.clobber(!self.description.callee_saved);
        let in_registers = self.state.iter_mut().filter(|(place, _)| matches!(place, Place::Register(_)));
        in_registers.flat_map(|(_, values)| values).for_each(|(_, bytes)| *bytes = SAVED_BYTES.min(*bytes));
        self.define_results(call);
        Ok(())
    }

    fn define_results(&mut self, call: Value) {
        let function = self.function;
        let registers =
            self.description.result_registers(function.results(call).map(|(_, result)| function[result].ty));
        function
            .results(call)
            .zip(registers.flatten())
            .for_each(|((_, result), register)| self.define(register, result));
    }

    fn read(&self, operand: Operand, value: Value, may_be_in_memory: bool) -> Checked {
        let (function, node) = (self.function, &self.function[value]);
        // `check_flags` follows these.
        if node.ty == Type::Flags && matches!(operand, Operand::Condition(_)) {
            return Ok(());
        }
        if node.op.info().kind == Kind::Form && !node.op.has(Traits::VIEW) {
            let ports = || node.op.info().ports.iter().zip(function.operands(value));
            ports().filter(|(port, _)| port.role == Role::Place).try_for_each(|it| self.read_place(operand, *it.1))?;
            for (port, &inner) in
                node.op.info().ports.iter().zip(function.operands(value)).filter(|(port, _)| port.role == Role::Value)
            {
                match (operand, port.name) {
                    (Operand::Condition(_), _) => {}
                    _ if function[inner].ty == Type::Address => self.read(operand, inner, false)?,
                    (Operand::Memory(Address { index: Some(register), .. }), "index") => {
                        self.read(register.into(), inner, false)?
                    }
                    (Operand::Memory(Address { base: Base::Register(register), .. }), "base") => self
                        .read(register.into(), inner, false)
                        .or_else(|fault| self.read_folded(operand, inner, Traits::IS_ADDRESS).ok_or(fault)?)?,
                    (Operand::Memory(_), "base") => {
                        self.read_folded(operand, inner, Traits::IS_ADDRESS).ok_or("the base is not a register")??
                    }
                    _ => return Err(format!("{operand:?} has no `{}`", port.name)),
                }
            }
            return Ok(());
        }
        let place = place(operand)?;
        if matches!(place, Place::Slot(_)) && !may_be_in_memory {
            return Err(format!("{value} must be in a register"));
        }
        if self.strict && !self.holds(place, value) {
            return Err(format!("{place:?} does not hold {value}"));
        }
        Ok(())
    }

    /// Checks an operand that does the work of the instruction behind a value, if that has the trait which allows it.
    fn read_folded(&self, operand: Operand, value: Value, kind: Traits) -> Option<Checked> {
        let (function, folded) = (self.function, self.function.without_views(value));
        let inner = *function.operands(folded).first().filter(|_| function[folded].op.has(kind))?;
        Some(if function[inner].op.has(Traits::LEAF) {
            self.read_place(operand, inner)
        } else {
            self.read(operand, inner, false)
        })
    }

    fn read_place(&self, operand: Operand, leaf: Value) -> Checked {
        match (operand, self.function.symbol(leaf)) {
            (Operand::Memory(address), Some(symbol)) if address.base != Base::Symbol(symbol) => {
                Err(format!("{operand:?} is not at {symbol}"))
            }
            _ => Ok(()),
        }
    }

    fn holds(&self, place: Place, mut value: Value) -> bool {
        let function = self.function;
        let mut needed = function[value].ty.bytes();
        while function[value].op.has(Traits::VIEW) {
            let inner = function.operands(value)[0];
            // Of the views that widen, those like `anyext` leave the new bits open.
            if function[value].op.has(Traits::UNSPECIFIED) {
                needed = needed.min(function[inner].ty.bytes());
            }
            value = inner;
        }
        let value = self.twins[value].unwrap_or(value);
        self.state
            .get(&place)
            .is_some_and(|values| values.iter().any(|&(held, bytes)| held == value && bytes >= needed))
    }

    fn clobber(&mut self, registers: u64) {
        self.written |= registers;
        self.state.retain(|place, _| !matches!(place, Place::Register(register) if registers & register.bit() != 0));
    }

    fn define(&mut self, register: Register, value: Value) {
        self.written |= register.bit();
        self.state.insert(Place::Register(register), [(self.twins[value].unwrap_or(value), ALL_BYTES)].into());
    }

    /// Wherever an argument is, its parameter is now, and nowhere else.
    fn rename(&mut self, arguments: &[Value], parameters: &[Value]) {
        if parameters.is_empty() {
            return;
        }
        let mut renamed = self.state.clone();
        for (&place, values) in &mut renamed {
            values.retain(|(value, _)| !parameters.contains(value));
            let held = arguments.iter().zip(parameters).filter(|(argument, _)| self.holds(place, **argument));
            values.extend(held.map(|(_, &parameter)| (parameter, ALL_BYTES)));
        }
        self.state = renamed;
    }
}
