//! Runs the IR of any stage before allocation, by the meanings in `rules/`.
//!
//! It is the oracle of the tests: a function must give the same results after each stage. Bits that an op leaves
//! unspecified are a fixed pattern of junk, so that code which relies on them gives itself away.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::evaluate::{Effect, Machine, Stop, meaning_of};
use super::{Block, Function, Module, Op, Passing, Properties, Slot, Symbol, Traits, Type, Value};

/// Addresses below this are never valid.
const FIRST_ADDRESS: usize = 4096;
const MAX_MEMORY: usize = 1 << 28;
const MAX_DEPTH: usize = 500;
const JUNK: u128 = 0xa5c3_96e1_d2b4_8778_5a3c_691e_2d4b_7887;

pub struct Interpreter<'module> {
    module: &'module Module,
    /// Each function by its address.
    functions: FxHashMap<u64, &'module Function>,
    addresses: SecondaryMap<Symbol, u64>,
    /// The address of block `n` of a function is its base plus `n`.
    block_bases: SecondaryMap<Symbol, u64>,
    memory: Vec<u8>,
    exit: Option<(Effect, u128)>,
    depth: usize,
    /// The instructions that may still run.
    pub fuel: u64,
}

struct Frame<'module> {
    function: &'module Function,
    values: SecondaryMap<Value, u128>,
    slots: SecondaryMap<Slot, u64>,
    tables: Vec<u64>,
}

type Outcome<T> = Result<T, Stop>;

impl<'module> Interpreter<'module> {
    pub fn new(module: &'module Module, functions: &'module [Function]) -> Outcome<Self> {
        let (addresses, block_bases) = Default::default();
        let memory = vec![0; FIRST_ADDRESS];
        let mut this = Interpreter {
            module,
            functions: FxHashMap::default(),
            addresses,
            block_bases,
            memory,
            exit: None,
            depth: 0,
            fuel: u64::MAX,
        };
        for symbol in module.symbols() {
            this.addresses[symbol] = this.reserve(1, 1)?;
        }
        for function in functions {
            this.functions.insert(this.addresses[function.symbol], function);
            let base = this.reserve((function.blocks.len() + function.labels.len()) as u64, 1)?;
            this.block_bases[function.symbol] = base;
            for (number, label) in function.labels.iter().enumerate() {
                if let Some(symbol) = label.symbol {
                    this.addresses[symbol] = this.label_address(function, number);
                }
            }
        }
        for data in &module.data {
            let address = this.reserve(data.size, module[data.symbol].alignment)?;
            this.addresses[data.symbol] = address;
            this.bytes(address.into(), data.bytes.len() as u128)?.copy_from_slice(&data.bytes);
        }
        for alias in &module.aliases {
            this.addresses[alias.symbol] = this.addresses[alias.target].wrapping_add_signed(alias.offset);
        }
        for (data, reference) in module.data.iter().flat_map(|data| data.references.iter().map(move |it| (data, it))) {
            let origin = reference.relative_to.map_or(0, |symbol| this.addresses[symbol]);
            let value = this.addresses[reference.target].wrapping_add_signed(reference.addend).wrapping_sub(origin);
            this.write(this.addresses[data.symbol] + reference.offset, reference.ty, value)?;
        }
        Ok(this)
    }

    /// Calls a function whose arguments all go in registers.
    pub fn call(&mut self, name: &str, arguments: &[u128]) -> Outcome<Vec<u128>> {
        let symbol = self.module.find(name.as_bytes()).ok_or_else(|| Stop::Fault(format!("there is no @{name}")))?;
        self.enter(self.addresses[symbol], arguments, 0)
    }

    fn enter(&mut self, address: u64, arguments: &[u128], incoming: u64) -> Outcome<Vec<u128>> {
        let Some(&function) = self.functions.get(&address) else { return self.call_library(address, arguments) };
        if function.properties.contains(Properties::VARIADIC) {
            return Err(Stop::Fault("a variadic function cannot be interpreted".into()));
        }
        if self.depth == MAX_DEPTH {
            return Err(Stop::Fault(format!("calls nest deeper than {MAX_DEPTH}")));
        }
        let stack_top = self.memory.len();
        let mut frame = Frame { function, values: SecondaryMap::new(), slots: SecondaryMap::new(), tables: Vec::new() };
        for (slot, data) in &function.slots {
            frame.slots[slot] =
                if slot == Slot::INCOMING { incoming } else { self.reserve(data.size, data.alignment)? };
        }
        for blocks in &function.tables {
            let table = self.reserve(4 * blocks.len() as u64, 4)?;
            for (entry, &block) in (table..).step_by(4).zip(blocks) {
                self.write(entry, Type::I32, self.block_address(function, block).wrapping_sub(table))?;
            }
            frame.tables.push(table);
        }
        let parameters = function[Block::ENTRY].parameters.iter().zip(&function.parameters);
        for ((&parameter, passing), &argument) in parameters.zip(arguments) {
            frame.values[parameter] = argument & function[parameter].ty.mask();
            if let Passing::Copy { size, alignment } = *passing {
                frame.values[parameter] = self.reserve(size.into(), alignment.into())?.into();
                self.effect(Effect::Copy, Type::Void, [frame.values[parameter], argument, size.into()])?;
            }
        }
        self.depth += 1;
        let results = self.run(&mut frame);
        self.depth -= 1;
        self.memory.truncate(stack_top);
        results
    }

    /// Lowering turns some ops into calls, and their declarations say what those do.
    fn call_library(&mut self, address: u64, arguments: &[u128]) -> Outcome<Vec<u128>> {
        let symbol = self.module.symbols().find(|&symbol| self.addresses[symbol] == address);
        let name = symbol.map(|symbol| String::from_utf8_lossy(self.module.name(symbol))).unwrap_or_default();
        let op = Op::all().find(|op| op.info().calls == Some(&name));
        let Some((op, meaning)) = op.and_then(|op| Some((op, meaning_of(op)?))) else {
            return Err(Stop::Fault(format!("a call to `{name}`, which the module does not define")));
        };
        let types: Vec<_> = op.info().ports.iter().filter_map(|port| port.types.single()).collect();
        let mut words = arguments.iter().copied();
        let mut word = || words.next().unwrap_or(0);
        let join = |&ty: &Type| if ty == Type::I128 { word() | word() << 64 } else { word() & ty.mask() };
        let bits: Vec<_> = types[..op.info().arity].iter().map(join).collect();
        let result = meaning(&types, &bits, self)?[0];
        Ok(vec![result & Type::I64.mask(), result >> 64])
    }

    fn run(&mut self, frame: &mut Frame<'module>) -> Outcome<Vec<u128>> {
        let function = frame.function;
        let (mut block, mut returned) = (Block::ENTRY, Vec::new());
        loop {
            let mut edge = 0;
            for &instruction in &function[block].instructions {
                self.fuel = self.fuel.checked_sub(1).ok_or_else(|| Stop::Fault("out of fuel".into()))?;
                let operands = self.read_all(frame, function.operands(instruction));
                let node = &function[instruction];
                let results = match node.op {
                    Op::Return => return Ok(operands),
                    Op::TailCall => return self.enter(operands[0] as u64, &operands[1..], frame.slots[Slot::INCOMING]),
                    Op::Call => self.enter(operands[0] as u64, &operands[1..], frame.slots[Slot::OUTGOING])?,
                    Op::Invoke => {
                        returned = self.enter(operands[0] as u64, &operands[1..], frame.slots[Slot::OUTGOING])?;
                        Vec::new()
                    }
                    Op::Returned => std::mem::take(&mut returned),
                    Op::FenceAcquire | Op::FenceRelease | Op::Barrier => Vec::new(),
                    Op::Unreachable => return Err(Stop::Trap),
                    Op::Allocate => vec![self.reserve(operands[0] as u64, operands[1] as u64)?.into()],
                    Op::Jump | Op::Nothing | Op::Fence | Op::Prefetch => Vec::new(),
                    Op::Switch => {
                        let cases = &function.cases[node.payload as usize];
                        edge = cases
                            .iter()
                            .find(|case| u128::from(case.value) == operands[0])
                            .map_or(0, |case| case.edge as usize);
                        Vec::new()
                    }
                    _ => self.evaluate(function, instruction, &operands)?,
                };
                for (number, result) in function.results(instruction) {
                    frame.values[result] = results.get(number).unwrap_or(&JUNK) & function[result].ty.mask();
                }
            }
            let edges = &function[block].edges;
            let edge = match self.exit.take() {
                Some((Effect::Take, test)) => &edges[usize::from(test == 0)],
                Some((_, address)) => edges
                    .iter()
                    .find(|edge| u128::from(self.block_address(function, edge.target)) == address)
                    .ok_or_else(|| Stop::Fault("a jump to a block that is not a successor".into()))?,
                None => &edges[edge],
            };
            block = edge.target;
            for (&parameter, bits) in
                function[block].parameters.iter().zip(self.read_all(frame, &function[edge.arguments]))
            {
                frame.values[parameter] = bits;
            }
        }
    }

    fn evaluate(&mut self, function: &Function, instruction: Value, operands: &[u128]) -> Outcome<Vec<u128>> {
        let op = function[instruction].op;
        let Some(meaning) = meaning_of(op) else {
            return Err(if op.has(Traits::TRAPS) {
                Stop::Trap
            } else {
                Stop::Fault(format!("`{op}` has no meaning to run"))
            });
        };
        let values = function.operands(instruction).iter().chain([&instruction]);
        let mut types: Vec<_> = values.map(|&value| function[value].ty.carrier()).collect();
        for port in op.info().results().iter().skip(1) {
            types.push(port.types.single().map_or_else(|| types[port.like], Type::carrier));
        }
        Ok(meaning(&types, operands, self)?.into())
    }

    fn read_all(&self, frame: &Frame, values: &[Value]) -> Vec<u128> {
        let function = frame.function;
        let read = |&value: &Value| {
            let number = function[value].payload;
            u128::from(match function[value].op {
                Op::Const => return function.wide_bits(value),
                Op::Symbol => self.addresses[Symbol::from_u32(number as u32)],
                Op::Slot => frame.slots[Slot::from_u32(number as u32)],
                Op::Table => frame.tables[number as usize],
                Op::Label => self.label_address(function, number as usize),
                _ => return frame.values[value],
            })
        };
        values.iter().map(read).collect()
    }

    fn block_address(&self, function: &Function, block: Block) -> u64 {
        self.block_bases[function.symbol] + block.index() as u64
    }

    fn label_address(&self, function: &Function, number: usize) -> u64 {
        self.block_address(
            function,
            function.labels[number].block.unwrap_or(Block::new(function.blocks.len() + number)),
        )
    }

    fn reserve(&mut self, size: u64, alignment: u64) -> Outcome<u64> {
        let start = self.memory.len().next_multiple_of(alignment.max(1) as usize);
        let end = start.checked_add(size as usize).filter(|&end| end <= MAX_MEMORY);
        self.memory.resize(end.ok_or_else(|| Stop::Fault("out of memory".into()))?, 0);
        Ok(start as u64)
    }

    fn bytes(&mut self, address: u128, length: u128) -> Outcome<&mut [u8]> {
        let valid = length == 0 || address >= FIRST_ADDRESS as u128 && address + length <= self.memory.len() as u128;
        if !valid {
            return Err(Stop::Fault(format!("an access of {length} bytes at {address:#x}")));
        }
        Ok(if length == 0 { &mut [] } else { &mut self.memory[address as usize..][..length as usize] })
    }

    fn write(&mut self, address: u64, ty: Type, value: u64) -> Outcome<u128> {
        self.effect(Effect::Write, ty, [address.into(), value.into(), 0])
    }
}

impl Machine for Interpreter<'_> {
    fn effect(&mut self, effect: Effect, ty: Type, [first, second, length]: [u128; 3]) -> Outcome<u128> {
        let size = ty.bytes() as usize;
        let mut bytes = [0; 16];
        match effect {
            Effect::Read => bytes[..size].copy_from_slice(self.bytes(first, size as u128)?),
            Effect::Write => self.bytes(first, size as u128)?.copy_from_slice(&second.to_le_bytes()[..size]),
            Effect::Copy => {
                let copied = self.bytes(second, length)?.to_vec();
                self.bytes(first, length)?.copy_from_slice(&copied);
            }
            Effect::Fill => self.bytes(first, length)?.fill(second as u8),
            Effect::Take | Effect::GoTo => self.exit = Some((effect, first)),
            Effect::After => return Ok(second),
            Effect::Unspecified => bytes = JUNK.to_le_bytes(),
        }
        Ok(u128::from_le_bytes(bytes) & ty.mask())
    }
}
