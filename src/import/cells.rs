//! Gives each load of a cell the op of its kind, and each call through a cell the address that the cell asks for.

use rustc_hash::FxHashMap;

use super::function::Translator;
use super::module::Unit;
use super::syntax::{Slice, Statement};
use crate::analysis::Cfg;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::{SymbolName, unescape};
use crate::ir::{Marks, Op, Passing, Register, Symbol, Type, Value};

#[derive(Clone, Copy)]
pub struct Cell {
    /// The op that loads a cell of this kind.
    pub load: Op,
    /// Holds the cell's address at each call through it.
    pub register: Option<Register>,
    pub mark: Slice,
}

impl Unit<'_> {
    /// The globals that pointers are loaded from, by function. It goes by the text, since the layout of the data
    /// must be fixed before any body is parsed, and only the order of that layout depends on it.
    pub fn pointer_loads(&self) -> Vec<(usize, Symbol)> {
        const LOAD: &str = "load ptr, ptr @";
        let (text, mut function) = (self.tree.text, 0);
        let loads = memchr::memmem::find_iter(text.as_bytes(), LOAD).filter_map(|start| {
            let name = text[start + LOAD.len()..].split([',', ' ', '\r', '\n']).next()?;
            while function + 1 < self.function_count() && self.position(function + 1) < start {
                function += 1;
            }
            Some((function, self.module.find(&unescape(name))?))
        });
        loads.collect()
    }

    /// Reads an attachment such as `, !cell.patchable !3`.
    pub(super) fn cell(&self, mark: Slice) -> Result<Cell> {
        let text = self.tree.slice(mark).split_once('!').map_or("", |(_, text)| text);
        let (name, node) = text.split_once([' ', '\t']).unwrap_or_default();
        let load = match name {
            "invariant.load" => return Ok(Cell { load: Op::LoadInvariant, register: None, mark }),
            "cell.patchable" => Op::LoadPatchable,
            "cell.pinned" => Op::LoadPinned,
            _ => fail!(mark.span(), "`!{name}` is not supported; the marks are `!cell.patchable` and `!cell.pinned`"),
        };
        if !self.defines_metadata(node.trim()) {
            fail!(mark.span(), "`{}` is not defined", node.trim());
        }
        let register = match self.metadata_items(node.trim()).collect::<Vec<_>>()[..] {
            [""] => None,
            [item] if let Some(register) = self.module.arch.register_named(item.trim_matches(['!', '"'])) => {
                if register.is_float() {
                    fail!(
                        mark.span(),
                        "`{}` cannot hold the address of a cell",
                        self.module.arch.register_name(register)
                    );
                }
                Some(register)
            }
            ref items => {
                fail!(mark.span(), "`{}` is not one register of {}", items.join(", "), self.module.arch.name())
            }
        };
        Ok(Cell { load, register, mark })
    }
}

impl Translator<'_> {
    /// Notes the mark of a statement that has just been translated.
    #[cold]
    pub fn note_cell(&mut self, statement: &Statement, values: &[Value]) -> Result<()> {
        let cell = self.unit.cell(statement.mark)?;
        match *values {
            [load] if self.is_word_load(load) => _ = self.cells.insert(load, cell),
            _ if cell.load == Op::LoadInvariant => {}
            _ => fail!(statement.mark.span(), "the mark of a cell belongs on the load of a pointer, or on a global"),
        }
        Ok(())
    }

    /// Runs once the whole body is translated, since a target may reach its call through a phi.
    pub fn resolve_cells(&mut self) -> Result<()> {
        let mut binds_calls = false;
        for load in self.function.nodes.keys() {
            if !self.is_word_load(load) {
                continue;
            }
            let address = self.function.operands(load)[0];
            let of_global = self.global_at(address).and_then(|symbol| self.unit.callees[symbol].cell);
            let own = self.cells.get(&load).copied();
            let mut cell = own.filter(|own| own.load != Op::LoadInvariant).or(of_global).or(own);
            if self.unit.has_binding_globals && cell.is_none_or(|cell| cell.register.is_none()) {
                cell = self.binding_cell_at(address)?.or(cell);
            }
            let Some(cell) = cell else { continue };
            if cell.load == Op::LoadPinned {
                self.check_pinned(address, cell)?;
            }
            if self.function[load].op == Op::Load {
                self.function[load].op = cell.load;
            }
            binds_calls |= cell.binds_calls();
            self.cells.insert(load, cell);
        }
        if binds_calls { self.bind_calls() } else { Ok(()) }
    }

    fn is_word_load(&self, value: Value) -> bool {
        let node = &self.function[value];
        matches!(node.op, Op::Load | Op::LoadVolatile | Op::LoadAtomic) && node.ty == Type::I64
    }

    fn global_at(&self, address: Value) -> Option<Symbol> {
        self.function.symbol(self.function.without_offset(address))
    }

    fn control_flow(&self) -> &Cfg {
        self.cfg.as_ref().expect("made before translation")
    }

    /// What a `select` or a phi chooses among.
    fn choices(&self, value: Value) -> Vec<Value> {
        let (function, node) = (&self.function, &self.function[value]);
        match node.op {
            Op::Select => function.operands(value)[1..].to_vec(),
            Op::Param => {
                let index = function[node.block].parameters.iter().position(|&it| it == value).unwrap_or_default();
                let edges = self.control_flow().predecessors(node.block).iter();
                edges.map(|&(source, edge)| function[function[source].edges[edge as usize].arguments][index]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The value, and all that may become it through the steps that `next` gives.
    fn closure(&self, value: Value, next: impl Fn(Value) -> Vec<Value>) -> indexmap::IndexSet<Value> {
        let mut found = indexmap::IndexSet::from([value]);
        for index in 0.. {
            let Some(&value) = found.get_index(index) else { break };
            found.extend(next(value));
        }
        found
    }

    /// The optimiser may turn a choice among loads into a load from a choice among globals, or index a table of cells.
    fn binding_cell_at(&self, address: Value) -> Result<Option<Cell>> {
        let bases = |value: Value| match self.function[value].op {
            Op::Add => self.function.operands(value).to_vec(),
            _ => self.choices(value),
        };
        let globals = self.closure(address, bases).into_iter().filter_map(|value| self.function.symbol(value));
        agree(globals.filter_map(|symbol| self.unit.callees[symbol].cell))
    }

    fn check_pinned(&self, address: Value, cell: Cell) -> Result<()> {
        match self.global_at(address) {
            Some(symbol) if !self.unit.module[symbol].near => fail!(
                cell.mark.span(),
                "the pinned cell `@{}` can be preempted; make it `hidden` or `dso_local`",
                SymbolName(&self.unit.module, symbol)
            ),
            _ => Ok(()),
        }
    }

    fn bind_calls(&mut self) -> Result<()> {
        let mut addresses = FxHashMap::default();
        for block in self.control_flow().order.clone() {
            let mut index = 0;
            while let Some(&instruction) = self.function[block].instructions.get(index) {
                let (op, operands) = (self.function[instruction].op, self.function.operands(instruction));
                if op == Op::Store && self.function[self.function.without_offset(operands[1])].op == Op::Slot {
                    if let Some(cell) = self.binding_cell_of(operands[0])? {
                        fail!(
                            cell.mark.span(),
                            "the target from this cell is kept in a local variable, where its call cannot be tied to \
                             the cell; run `opt -passes=mem2reg` first"
                        );
                    }
                } else if (op.is_call() || op == Op::TailCall)
                    && let Some(cell) = self.binding_cell_of(operands[0])?
                {
                    index += self.bind_call(instruction, index, cell, &mut addresses)?;
                }
                index += 1;
            }
        }
        Ok(())
    }

    fn binding_cell_of(&self, target: Value) -> Result<Option<Cell>> {
        agree(self.closure(target, |value| self.choices(value)).iter().filter_map(|it| self.cells.get(it).copied()))
    }

    /// Returns how many instructions it has put before the call.
    fn bind_call(
        &mut self,
        call: Value,
        index: usize,
        cell: Cell,
        addresses: &mut FxHashMap<Value, Value>,
    ) -> Result<usize> {
        let (block, target) = (self.function[call].block, self.function.operands(call)[0]);
        if self.function[call].op == Op::TailCall {
            fail!(
                cell.mark.span(),
                "a `musttail` call through a cell that is pinned or names a register is not supported"
            );
        }
        if cell.load == Op::LoadPinned {
            self.function[call].marks -= Marks::TAIL;
        }
        if let Some(register) = cell.register {
            let length = self.function[block].instructions.len();
            let operands =
                [self.function.operands(call).to_vec(), vec![self.bring_address(target, addresses)]].concat();
            let passings = [self.function.passings(call), &[Passing::Register(register)]].concat();
            self.function[call].operands = self.function.list(&operands);
            self.function.set_passings(call, passings);
            return Ok(self.function[block].instructions.len() - length);
        }
        // The runtime decodes this call, so it reads the cell itself.
        let address = matches!(self.function[target].op, Op::LoadPinned | Op::LoadVolatile)
            .then(|| self.function.operands(target)[0])
            .filter(|&address| self.global_at(address).is_some());
        let Some(address) = address else {
            fail!(
                cell.mark.span(),
                "a pinned cell with no register must be one global, and its call must take the target straight from \
                 a load that is not atomic"
            );
        };
        let load = self.function.add(block, Op::LoadPinned, Type::I64, &[address]);
        self.function[block].instructions.insert(index, load);
        let operands = self.function[call].operands;
        self.function[operands][0] = load;
        Ok(1)
    }

    /// Gives each `select` and phi on the target's way a twin for the address. What came from no cell has a null one.
    fn bring_address(&mut self, target: Value, addresses: &mut FxHashMap<Value, Value>) -> Value {
        let unseen = |value: Value| if addresses.contains_key(&value) { Vec::new() } else { self.choices(value) };
        let mut way: Vec<_> = self.closure(target, unseen).into_iter().collect();
        way.retain(|value| !addresses.contains_key(value));
        for &value in &way {
            let (op, block) = (self.function[value].op, self.function[value].block);
            let address = match op {
                _ if self.cells.contains_key(&value) => self.function.operands(value)[0],
                _ if self.choices(value).is_empty() => self.function.constant(Type::I64, 0),
                Op::Param => self.function.add_parameter(block, Type::I64),
                _ => {
                    let twin = self.function.add(block, Op::Select, Type::I64, &[]);
                    let instructions = &mut self.function[block].instructions;
                    instructions.insert(instructions.iter().position(|&it| it == value).unwrap_or_default(), twin);
                    twin
                }
            };
            addresses.insert(value, address);
        }
        for &value in &way {
            let chosen: Vec<_> = self.choices(value).iter().map(|choice| addresses[choice]).collect();
            if self.function[value].op == Op::Select {
                let operands = [self.function.operands(value)[0], chosen[0], chosen[1]];
                self.function[addresses[&value]].operands = self.function.list(&operands);
                continue;
            }
            let edges = self.control_flow().predecessors(self.function[value].block).to_vec();
            for ((source, edge), address) in edges.into_iter().zip(chosen) {
                self.function.add_argument(source, edge as usize, address);
            }
        }
        addresses[&target]
    }
}

impl Cell {
    /// Whether a call through the cell must take a certain form.
    pub fn binds_calls(self) -> bool {
        self.register.is_some() || self.load == Op::LoadPinned
    }
}

/// One of the cells that bind their calls, which must all name the same register.
fn agree(cells: impl Iterator<Item = Cell>) -> Result<Option<Cell>> {
    let mut binding = cells.filter(|cell| cell.binds_calls());
    let Some(first) = binding.next() else { return Ok(None) };
    binding.try_fold(Some(first), |found, cell| match cell.register == first.register {
        true if cell.load == Op::LoadPinned => Ok(Some(cell)),
        true => Ok(found),
        false => fail!(cell.mark.span(), "this cell and one that names another register lead to the same call"),
    })
}
