//! Ties each call through a cell to that cell, where the cell is pinned or names a register for its address.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::cells::Cell;
use super::function::Translator;
use crate::analysis::Cfg;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Marks, Op, Passing, Type, Value};

impl Translator<'_> {
    pub fn bind_calls(&mut self) -> Result<()> {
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

    /// The optimiser may turn a choice among loads into a load from a choice among globals, or index a table of cells.
    pub fn binding_cell_at(&self, address: Value) -> Result<Option<Cell>> {
        let bases = |value: Value| match self.function[value].op {
            Op::Add => self.function.operands(value).to_vec(),
            _ => self.choices(value),
        };
        let globals = self.closure(address, bases).into_iter().filter_map(|value| self.function.symbol(value));
        agree(globals.filter_map(|symbol| self.unit.callees[symbol].cell))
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
    fn closure(&self, value: Value, next: impl Fn(Value) -> Vec<Value>) -> IndexSet<Value> {
        let mut found = IndexSet::from([value]);
        for index in 0.. {
            let Some(&value) = found.get_index(index) else { break };
            found.extend(next(value));
        }
        found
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
