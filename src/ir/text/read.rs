//! Builds a module from `.oir` text. It checks names and attributes; the verifier checks the rest.

use bitflags::Flags;
use cranelift_entity::EntityRef;
use logos::Logos;
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{Attribute, Definition, Instruction, Item, Operand, Statement, Token, Word};
use super::{LINKAGES, THREAD_LOCALS, VISIBILITIES, grammar, stray_character, syntax_error, unescape};
use crate::dsl::diagnostic::{Diagnostic, Result, fail};
use crate::ir::*;

pub struct Parsed<'text> {
    pub module: Module,
    /// Each function with the position of its name.
    pub functions: Vec<(usize, Function)>,
    /// The last stage that has run, and where the text says so.
    pub after: Option<(usize, &'text str)>,
}

/// `arch` applies unless the text names a target.
pub fn parse(text: &str, arch: Arch) -> Result<Parsed<'_>> {
    let tokens = Token::lexer(text).spanned().map(|(token, span)| match token {
        Ok(token) => Ok((span.start, token, span.end)),
        Err(()) => Err(stray_character(text, span)),
    });
    let items = grammar::ModuleParser::new().parse(tokens).map_err(|error| syntax_error(error, text))?;
    let mut parsed = Parsed { module: Module::new(arch), functions: Vec::new(), after: None };
    let mut defined = FxHashSet::default();
    for item in &items {
        let module = &mut parsed.module;
        if let Item::Function(name, ..) | Item::Line((_, "data" | "alias"), Some(name), _) = item
            && !defined.insert(unescape(name.1))
        {
            fail!(span(name), "@{} is defined twice", name.1);
        }
        match item {
            Item::Function(name, attributes, body) => {
                let (symbol, rest) = heading(module, name, attributes)?;
                let mut function = Function::new(symbol, body.len());
                rest.iter().try_for_each(|attribute| function_attribute(module, &mut function, attribute))?;
                let (values, blocks) = Default::default();
                let mut reader = BodyReader { module, function, values, blocks };
                reader.read(body)?;
                parsed.functions.push((name.0, reader.function));
            }
            Item::Line((_, "after"), None, words) if words.len() == 1 => parsed.after = Some(words[0].name),
            Item::Line((_, "protections"), None, words) => module.protections = flags(words.iter().map(|it| &it.name))?,
            Item::Line((_, "target"), None, words) if words.len() == 1 => {
                module.arch = known(Arch::named(words[0].name.1), &words[0].name, "a supported target")?;
            }
            Item::Line(kind, Some(name), attributes) => global(module, kind, name, attributes)?,
            Item::Line(kind, ..) => fail!(span(kind), "this line is not an item of a module"),
        }
    }
    let module = &parsed.module;
    let sizes = module.data.iter().map(|data| data.size).chain(module.symbols().map(|it| module[it].alignment));
    if sizes.sum::<u64>() >= MAX_DATA_SIZE {
        fail!(0..0, "variables of 2 GiB or more in all are not supported");
    }
    Ok(parsed)
}

fn span(word: &Word) -> std::ops::Range<usize> {
    word.0..word.0
}

fn known<T>(found: Option<T>, word: &Word, what: &str) -> Result<T> {
    found.ok_or_else(|| Diagnostic::new(span(word), format!("`{}` is not {what}", word.1)))
}

fn misplaced<T>(attribute: &Attribute) -> Result<T> {
    fail!(span(&attribute.name), "`{}` with these arguments does not belong here", attribute.name.1)
}

fn ranged<T: TryFrom<i128>>(number: i128, attribute: &Attribute) -> Result<T> {
    T::try_from(number).or_else(|_| fail!(span(&attribute.name), "{number} is out of range"))
}

fn alignment<T: TryFrom<i128>>(number: i128, attribute: &Attribute) -> Result<T> {
    if !ranged::<u32>(number, attribute)?.is_power_of_two() {
        fail!(span(&attribute.name), "an alignment is a power of two");
    }
    ranged(number, attribute)
}

fn flags<'a, F: Flags>(mut words: impl Iterator<Item = &'a Word<'a>>) -> Result<F> {
    words.try_fold(F::empty(), |all, word| {
        Ok(all.union(known(F::from_name(&word.1.to_uppercase()), word, "a flag here")?))
    })
}

fn type_named(word: &Word) -> Result<Type> {
    known(Type::named(word.1).filter(|&ty| ty != Type::Void), word, "a type")
}

/// Applies the attributes that any symbol may have, and returns the others.
fn heading<'a>(
    module: &mut Module,
    name: &Word,
    attributes: &'a [Attribute<'a>],
) -> Result<(Symbol, Vec<&'a Attribute<'a>>)> {
    let symbol = module.intern(&unescape(name.1));
    let mut rest = Vec::new();
    for attribute in attributes {
        let data = &mut module[symbol];
        match (attribute.name.1, attribute.arguments.as_slice()) {
            ("near", []) => data.near = true,
            ("retained", []) => data.retained = true,
            ("ifunc", []) => data.ifunc = true,
            ("comdat", [Token::Symbol(name)]) => module[symbol].comdat = Some(module.intern(&unescape(name))),
            (word, []) if let Some(entry) = THREAD_LOCALS.iter().find(|entry| entry.0 == word) => {
                data.thread_local = Some(entry.1)
            }
            ("align", &[Token::Number(number)]) => data.alignment = alignment(number, attribute)?,
            ("section", [Token::Text(name)]) => data.section = Some(unescape(name).into()),
            (word, []) if let Some(entry) = LINKAGES.iter().find(|entry| entry.0 == word) => data.linkage = entry.1,
            (word, []) if let Some(entry) = VISIBILITIES.iter().find(|entry| entry.0 == word) => {
                data.visibility = entry.1
            }
            _ => rest.push(attribute),
        }
    }
    Ok((symbol, rest))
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

fn global(module: &mut Module, kind: &Word, name: &Word, attributes: &[Attribute]) -> Result<()> {
    use Token::Number;
    let (symbol, rest) = heading(module, name, attributes)?;
    let mut data = Data { symbol, constant: false, size: 0, bytes: Vec::new(), references: Vec::new() };
    let mut hook = Hook { at_exit: kind.1 == "destructor", priority: u16::MAX, function: symbol, comdat: None };
    for attribute in rest {
        let mut intern = |name| module.intern(&unescape(name));
        match (kind.1, attribute.name.1, attribute.arguments.as_slice()) {
            ("data", "constant", []) => data.constant = true,
            ("data", "size", &[Number(size)]) => data.size = ranged::<u32>(size, attribute)?.into(),
            ("data", "bytes", [Token::Text(bytes)]) => data.bytes = unescape(bytes).into(),
            (
                "data",
                "field",
                &[Number(offset), Token::Word(ty), Token::Symbol(target), Number(addend), ref origin @ ..],
            ) => {
                let relative_to = match origin {
                    [] => None,
                    [Token::Symbol(origin)] => Some(intern(origin)),
                    _ => return misplaced(attribute),
                };
                let (offset, ty) = (ranged::<u32>(offset, attribute)?.into(), type_named(&(attribute.name.0, ty))?);
                data.references.push(Reference {
                    offset,
                    ty,
                    target: intern(target),
                    addend: ranged(addend, attribute)?,
                    relative_to,
                });
            }
            ("alias", "of", &[Token::Symbol(target), Number(offset), Number(size)]) => {
                let alias = Alias {
                    symbol,
                    target: intern(target),
                    offset: ranged(offset, attribute)?,
                    size: ranged(size, attribute)?,
                };
                module.aliases.push(alias);
            }
            ("version", verb @ ("name" | "rename"), [Token::Text(name)]) if !unescape(name).contains(&0) => {
                module.versions.push(Version { symbol, name: unescape(name).into(), replaces: verb == "rename" })
            }
            ("constructor" | "destructor", "with", [Token::Symbol(comdat)]) => hook.comdat = Some(intern(comdat)),
            ("constructor" | "destructor", "priority", &[Number(priority)]) => {
                hook.priority = ranged(priority, attribute)?
            }
            _ => return misplaced(attribute),
        }
    }
    let ends = data.references.iter().map(|reference| reference.offset + u64::from(reference.ty.bytes()));
    match kind.1 {
        "data" if ends.chain([data.bytes.len() as u64]).any(|end| end > data.size) => {
            fail!(span(name), "the content is larger than the size")
        }
        "data" => module.data.push(data),
        "constructor" | "destructor" => module.hooks.push(hook),
        "declare" | "alias" | "version" => {}
        _ => fail!(span(kind), "this line is not an item of a module"),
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
