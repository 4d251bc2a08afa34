//! Adds values and blocks to a function, and replaces them.

use super::{Block, BlockData, Edge, Function, List, Node, REMEMBERED_INTEGERS, Slot, Value};
use crate::ir::{Marks, Op, Passing, Symbol, Traits, Type, evaluate};

impl Function {
    pub fn set_passings(&mut self, instruction: Value, passings: impl IntoIterator<Item = Passing>) {
        self[instruction].payload = self.passings.len() as u64;
        self.passings.extend(passings);
    }

    #[inline]
    pub fn list(&mut self, values: &[Value]) -> List {
        let start = self.lists.len() as u32;
        // Lists are short, and a loop beats a call to `memcpy`.
        values.iter().for_each(|&value| self.lists.push(value));
        List { start, end: self.lists.len() as u32 }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        let value = self.add(block, Op::Param, ty, &[]);
        self[block].parameters.push(value);
        value
    }

    pub fn add_argument(&mut self, source: Block, edge: usize, argument: Value) {
        let start = self.lists.len() as u32;
        self.lists.extend_from_within(self[source].edges[edge].arguments.range());
        self.lists.push(argument);
        self[source].edges[edge].arguments = List { start, end: self.lists.len() as u32 };
    }

    /// Makes an instruction without putting it among the block's instructions.
    #[inline]
    pub fn add(&mut self, block: Block, op: Op, ty: Type, operands: &[Value]) -> Value {
        let operands = self.list(operands);
        self.nodes.push(Node {
            op,
            ty,
            marks: Marks::empty(),
            block,
            operands,
            payload: 0,
            next_result: None.into(),
            uses: 0,
        })
    }

    /// Nothing may refer to it, since the next value gets its number.
    #[inline]
    pub fn remove_last_value(&mut self) {
        let mut nodes = Vec::from(std::mem::take(&mut self.nodes));
        nodes.pop();
        self.nodes = nodes.into();
    }

    /// Puts an instruction at the end of a block, or gives its result if that is a constant.
    #[inline]
    pub fn append(&mut self, block: Block, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.fold(op, ty, operands).unwrap_or_else(|| {
            let value = self.add(block, op, ty, operands);
            self[block].instructions.push(value);
            value
        })
    }

    #[inline]
    pub fn fold(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        if operands.is_empty() || operands.iter().any(|&operand| self[operand].op != Op::Const) {
            return None;
        }
        let bits = evaluate::fold(op, ty, operands.iter().map(|&operand| (self[operand].ty, self.wide_bits(operand))))?;
        Some(self.wide_constant(ty, bits))
    }

    /// A result of an instruction other than the first. It is made on first request.
    pub fn result(&mut self, instruction: Value, number: usize, ty: Type) -> Value {
        let mut last = instruction;
        while let Some(next) = self[last].next_result.expand() {
            if self[next].payload == number as u64 {
                return next;
            }
            last = next;
        }
        let value = self.add(self[instruction].block, Op::Result, ty, &[instruction]);
        self[value].payload = number as u64;
        self[last].next_result = value.into();
        value
    }

    /// Equal leaves are the same value, but for integers that a huge function asks for far apart.
    pub fn leaf(&mut self, op: Op, ty: Type, payload: u64) -> Value {
        if self.integers.len() == REMEMBERED_INTEGERS {
            self.integers.clear();
        }
        let known = if op == Op::Const && !ty.is_float() { &mut self.integers } else { &mut self.leaves };
        let next = self.nodes.next_key();
        let value = *known.entry((op, ty, payload)).or_insert(next);
        if value == next {
            self.add(Block::ENTRY, op, ty, &[]);
            self[value].payload = payload;
        }
        value
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.wide_constant(ty, bits.into())
    }

    /// A constant of any type but `i128`, which is a `pair`.
    #[inline]
    pub fn wide_constant(&mut self, ty: Type, bits: u128) -> Value {
        let payload = self.constants.payload(ty, bits);
        self.leaf(Op::Const, ty, payload)
    }

    pub fn symbol_address(&mut self, symbol: Symbol) -> Value {
        self.leaf(Op::Symbol, Type::I64, symbol.as_u32().into())
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.leaf(Op::Slot, Type::I64, slot.as_u32().into())
    }

    /// Appends `address + offset`.
    pub fn offset(&mut self, block: Block, address: Value, offset: i64) -> Value {
        if offset == 0 {
            return address;
        }
        let offset = self.constant(Type::I64, offset as u64);
        self.append(block, Op::Add, Type::I64, &[address, offset])
    }

    /// Appends the address that a table of 32-bit distances from its own start holds at `offset`.
    pub fn load_relative(&mut self, block: Block, table: Value, offset: Value) -> Value {
        let entry = self.append(block, Op::Add, Type::I64, &[table, offset]);
        let distance = self.append(block, Op::Load, Type::I32, &[entry]);
        let distance = self.append(block, Op::Sext, Type::I64, &[distance]);
        self.append(block, Op::Add, Type::I64, &[distance, table])
    }

    /// Ends a block.
    pub fn terminate(
        &mut self,
        block: Block,
        op: Op,
        operands: &[Value],
        edges: impl IntoIterator<Item = Edge>,
    ) -> Value {
        debug_assert!(op.has(Traits::TERMINATOR));
        self[block].edges = edges.into_iter().collect();
        let terminator = self.add(block, op, Type::Void, operands);
        self[block].instructions.push(terminator);
        terminator
    }

    /// Makes every use of `old` mean `new`. The pass must drop `old` from its block and end with `resolve_aliases`.
    pub fn alias(&mut self, old: Value, new: Value) {
        self[old].op = Op::Alias;
        self[old].payload = new.as_u32().into();
    }

    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self[value].op == Op::Alias {
            value = Value::from_u32(self[value].payload as u32);
        }
        value
    }

    pub fn resolve_operands(&mut self, instruction: Value) {
        for index in self[instruction].operands.range() {
            self.lists[index] = self.resolve(self.lists[index]);
        }
    }

    pub fn resolve_aliases(&mut self) {
        let mut lists = std::mem::take(&mut self.lists);
        for value in lists.iter_mut().filter(|value| self[**value].op == Op::Alias) {
            *value = self.resolve(*value);
        }
        self.lists = lists;
    }

    /// Keeps the values of a list for whose positions `keep` holds.
    pub fn retain(&mut self, list: List, mut keep: impl FnMut(usize) -> bool) -> List {
        let mut end = list.start;
        for (position, index) in list.range().enumerate() {
            self.lists[end as usize] = self.lists[index];
            end += u32::from(keep(position));
        }
        List { start: list.start, end }
    }
}
