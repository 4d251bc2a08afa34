//! A function's attributes, blocks and instructions.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::words::{alignment, flags, known, misplaced, ranged, span, type_named};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::syntax::{Attribute, Definition, Instruction, Operand, Statement, Token, Word, unescape};
use crate::ir::*;

pub fn read(module: &mut Module, symbol: Symbol, attributes: &[&Attribute], body: &[Statement]) -> Result<Function> {
    let mut function = Function::new(symbol, body.len());
    attributes.iter().try_for_each(|attribute| function_attribute(module, &mut function, attribute))?;
    let mut reader = BodyReader { module, function, values: FxHashMap::default(), blocks: FxHashMap::default() };
    reader.read(body)?;
    Ok(reader.function)
}

fn function_attribute(module: &mut Module, function: &mut Function, attribute: &Attribute) -> Result<()> {
    if attribute.arguments.is_empty() {
        function.properties |= flags([&attribute.name].into_iter())?;
    }
    for (index, &argument) in attribute.arguments.iter().enumerate() {
        let (arch, mut intern) = (module.arch, |name| module.intern(&unescape(name)));
        match (attribute.name.1, argument, &mut function.exceptions) {
            ("reserved", Token::Word(name), _) if let Some(register) = arch.register_named(name) => {
                function.reserved |= register.bit()
            }
            ("guarded", Token::Number(slot), _) => {
                function.guarded.push(Slot::new(ranged::<u16>(slot, attribute)?.into()))
            }
            ("personality", Token::Symbol(name), None) => {
                function.exceptions = Some(Exceptions::new(intern(name)).into())
            }
            ("types", Token::Symbol(name), Some(exceptions)) => exceptions.types.push(Some(intern(name))),
            ("types", Token::Word("any"), Some(exceptions)) => exceptions.types.push(None),
            ("filters", Token::Number(number), Some(exceptions)) => exceptions.filters.push(ranged(number, attribute)?),
            ("handler", Token::Number(clause), Some(exceptions)) => match exceptions.handlers.last_mut() {
                Some(clauses) if index > 0 => clauses.push(ranged(clause, attribute)?),
                _ => exceptions.handlers.push(vec![ranged(clause, attribute)?]),
            },
            _ => return misplaced(attribute),
        }
    }
    Ok(())
}

struct BodyReader<'module, 'text> {
    module: &'module mut Module,
    function: Function,
    values: FxHashMap<&'text str, Value>,
    blocks: FxHashMap<&'text str, Block>,
}

impl<'text> BodyReader<'_, 'text> {
    /// Definitions are read first, since a use may come earlier in the text.
    fn read(&mut self, body: &[Statement<'text>]) -> Result<()> {
        let mut instructions = Vec::new();
        let mut current = None;
        for statement in body {
            match statement {
                Statement::Leaf(..) => {}
                Statement::Block(name, parameters) => {
                    let block = if current.is_none() { Block::ENTRY } else { self.function.add_block() };
                    current = Some(block);
                    if self.blocks.insert(name.1, block).is_some() {
                        fail!(span(name), "{} is defined twice", name.1);
                    }
                    for (definition, attributes) in parameters {
                        let value = self.function.add_parameter(block, type_named(&definition.1)?);
                        self.define(definition, value)?;
                        let passing = self.passing(attributes)?;
                        self.function.parameters.extend((block == Block::ENTRY).then_some(passing));
                    }
                }
                Statement::Instruction(source) => {
                    instructions.push((self.create(known(current, &source.op, "in a block")?, source)?, source));
                }
            }
        }
        for statement in body {
            if let Statement::Leaf(name, attributes) = statement {
                self.leaf(name, attributes)?;
            }
        }
        instructions.into_iter().try_for_each(|(instruction, source)| self.connect(instruction, source))
    }

    fn define(&mut self, (name, _): &Definition<'text>, value: Value) -> Result<()> {
        if self.values.insert(name.1, value).is_some() {
            fail!(span(name), "{} is defined twice", name.1);
        }
        Ok(())
    }

    fn create(&mut self, block: Block, source: &Instruction<'text>) -> Result<Value> {
        let internal = |op: &Op| op.has(Traits::LEAF) || matches!(op, Op::Param | Op::Result | Op::Alias | Op::Move);
        let op = known(Op::named(source.op.1).filter(|op| !internal(op)), &source.op, "an instruction")?;
        let ty = source.results.first().map_or(Ok(Type::Void), |result| type_named(&result.1))?;
        let instruction = self.function.add(block, op, ty, &[]);
        self.function[instruction].marks = flags(source.marks.iter())?;
        self.function[block].instructions.push(instruction);
        for (number, definition) in source.results.iter().enumerate() {
            let ty = type_named(&definition.1)?;
            let result = if number == 0 { instruction } else { self.function.result(instruction, number, ty) };
            self.define(definition, result)?;
        }
        Ok(instruction)
    }

    fn leaf(&mut self, name: &Word, attributes: &[Attribute]) -> Result<()> {
        let (sigil, number) = (&name.1[..1], name.1[1..].parse().unwrap_or(usize::MAX));
        let (mut slot, mut blocks, mut symbol) = (SlotData { size: 0, alignment: 1 }, Vec::new(), None);
        for attribute in attributes {
            match (sigil, attribute.name.1, attribute.arguments.as_slice()) {
                ("$", "size", &[Token::Number(size)]) => slot.size = ranged::<u32>(size, attribute)?.into(),
                ("$", "align", &[Token::Number(number @ ..=16)]) => slot.alignment = alignment(number, attribute)?,
                ("^", "name", [Token::Symbol(name)]) => symbol = Some(self.module.intern(&unescape(name))),
                ("&" | "^", "blocks", names) => {
                    for name in names {
                        let Token::Block(name) = name else { return misplaced(attribute) };
                        blocks.push(self.block(&(attribute.name.0, name))?);
                    }
                }
                _ => return misplaced(attribute),
            }
        }
        let function = &mut self.function;
        match (sigil, blocks.as_slice()) {
            ("$", _) if number <= Slot::OUTGOING.index() => function.slots[Slot::new(number)] = slot,
            ("$", _) if number == function.slots.len() => _ = function.slots.push(slot),
            ("&", _) if number == function.tables.len() => function.tables.push(blocks),
            ("^", [] | [_]) if number == function.labels.len() => {
                function.labels.push(Label { block: blocks.pop(), symbol })
            }
            _ => {
                fail!(span(name), "slots count up from $2, and tables and labels from 0; a label has at most one block")
            }
        }
        Ok(())
    }

    fn connect(&mut self, instruction: Value, source: &Instruction) -> Result<()> {
        let Node { op, block, .. } = self.function[instruction];
        self.function[instruction].operands = self.list(source.operands.iter().map(|operand| &operand.0))?;
        let passings = source.operands.iter().map(|operand| self.passing(&operand.1)).collect::<Result<Vec<_>>>()?;
        if op.passes_values() {
            self.function.set_passings(instruction, passings.into_iter().skip(usize::from(op != Op::Return)));
        }
        let mut cases = Vec::new();
        for (index, (target, arguments, attributes)) in (0..).zip(&source.edges) {
            let mut edge = Edge { target: self.block(target)?, arguments: self.list(arguments.iter())?, weight: 0 };
            for attribute in attributes {
                for argument in &attribute.arguments {
                    match (attribute.name.1, argument) {
                        ("weight", &Token::Number(weight)) => edge.weight = ranged(weight, attribute)?,
                        ("case", &Token::Number(value)) => {
                            cases.push(Case { value: ranged(value, attribute)?, edge: index })
                        }
                        _ => return misplaced(attribute),
                    }
                }
            }
            self.function[block].edges.push(edge);
        }
        if op == Op::Switch {
            self.function[instruction].payload = self.function.cases.len() as u64;
            self.function.cases.push(cases);
        }
        Ok(())
    }

    fn block(&self, name: &Word) -> Result<Block> {
        known(self.blocks.get(name.1).copied(), name, "a block of this function")
    }

    fn list<'a>(&mut self, operands: impl Iterator<Item = &'a Operand<'a>>) -> Result<List> {
        let values = operands.map(|operand| self.operand(operand)).collect::<Result<Vec<_>>>()?;
        Ok(self.function.list(&values))
    }

    fn operand(&mut self, operand: &Operand) -> Result<Value> {
        let function = &mut self.function;
        match operand {
            Operand::Value(name) => known(self.values.get(name.1).copied(), name, "defined"),
            Operand::Symbol(name) => Ok(function.symbol_address(self.module.intern(&unescape(name.1)))),
            Operand::Constant(number, name) => {
                let holds = |ty: &Type| ty.fits(*number) && *ty != Type::I128;
                Ok(function.wide_constant(
                    known(Some(type_named(name)?).filter(holds), name, "a type for this constant")?,
                    *number as u128,
                ))
            }
            Operand::Leaf(name) => {
                let (op, count) = match &name.1[..1] {
                    "$" => (Op::Slot, function.slots.len()),
                    "&" => (Op::Table, function.tables.len()),
                    _ => (Op::Label, function.labels.len()),
                };
                let number = known(name.1[1..].parse().ok().filter(|&number| number < count as u64), name, "defined")?;
                Ok(function.leaf(op, Type::I64, number))
            }
        }
    }

    fn passing(&self, attributes: &[Attribute]) -> Result<Passing> {
        let Some(attribute) = attributes.last() else { return Ok(Passing::Plain) };
        match (attribute.name.1, attribute.arguments.as_slice()) {
            _ if attributes.len() > 1 => misplaced(attribute),
            ("half", []) => Ok(Passing::Half),
            ("run", &[Token::Number(count), Token::Number(number @ ..=16)]) => {
                Ok(Passing::Run { count: ranged(count, attribute)?, alignment: alignment(number, attribute)? })
            }
            ("result", []) => Ok(Passing::Result),
            ("copy", &[Token::Number(size), Token::Number(number)]) => {
                Ok(Passing::Copy { size: ranged(size, attribute)?, alignment: alignment(number, attribute)? })
            }
            (name, []) if let Some(register) = self.module.arch.register_named(name) => Ok(Passing::Register(register)),
            _ => misplaced(attribute),
        }
    }
}
