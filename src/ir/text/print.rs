//! Writes a module as `.oir`. Values and blocks are numbered in the order of the text, whatever their history.

use std::fmt::{self, Display, Write};

use bitflags::Flags;
use cranelift_entity::SecondaryMap;

use super::{LINKAGES, THREAD_LOCALS, VISIBILITIES};
use crate::ir::{Block, Edge, Function, Module, Op, Passing, Register, Slot, Symbol, SymbolData, Type, Value};

/// `after` names the last stage that has run.
pub fn print(module: &Module, functions: &[Function], after: &str) -> String {
    fmt::from_fn(|out| {
        writeln!(out, "target {}\nafter {after}", module.arch.name())?;
        if !module.protections.is_empty() {
            writeln!(out, "protections{}", words(module.protections))?;
        }
        print_globals(out, module, functions)?;
        functions.iter().try_for_each(|function| Printer::new(module, function).function(out))
    })
    .to_string()
}

pub fn print_function(module: &Module, function: &Function) -> String {
    fmt::from_fn(|out| Printer::new(module, function).function(out)).to_string()
}

/// Bytes in quotes, escaped so that they are one line of ASCII.
struct Quoted<'bytes>(&'bytes [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

/// A symbol's name, in quotes unless it is a plain word.
pub struct SymbolName<'module>(pub &'module Module, pub Symbol);

impl Display for SymbolName<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.0.name(self.1);
        let plain = !name.is_empty() && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte));
        if plain { name.escape_ascii().fmt(out) } else { Quoted(name).fmt(out) }
    }
}

fn print_globals(out: &mut fmt::Formatter, module: &Module, functions: &[Function]) -> fmt::Result {
    let name = |symbol| SymbolName(module, symbol);
    let mut defined = SecondaryMap::new();
    let symbols = module.data.iter().map(|data| data.symbol).chain(module.aliases.iter().map(|alias| alias.symbol));
    symbols.chain(functions.iter().map(|function| function.symbol)).for_each(|symbol| defined[symbol] = true);
    let mut declared: Vec<_> =
        module.symbols().filter(|&it| !defined[it] && module[it] != SymbolData::default()).collect();
    declared.sort_by_key(|&symbol| module.name(symbol));
    for symbol in declared {
        writeln!(out, "declare {}", heading(module, symbol))?;
    }
    for data in &module.data {
        let constant = if data.constant { " constant" } else { "" };
        write!(out, "data {}{constant} size({})", heading(module, data.symbol), data.size)?;
        if !data.bytes.is_empty() {
            write!(out, " bytes({})", Quoted(&data.bytes))?;
        }
        for reference in &data.references {
            write!(
                out,
                " field({}, {}, @{}, {}",
                reference.offset,
                reference.ty,
                name(reference.target),
                reference.addend
            )?;
            reference.relative_to.iter().try_for_each(|&origin| write!(out, ", @{}", name(origin)))?;
            write!(out, ")")?;
        }
        writeln!(out)?;
    }
    for alias in &module.aliases {
        writeln!(
            out,
            "alias {} of(@{}, {}, {})",
            heading(module, alias.symbol),
            name(alias.target),
            alias.offset,
            alias.size
        )?;
    }
    for hook in &module.hooks {
        let kind = if hook.at_exit { "destructor" } else { "constructor" };
        let comdat = hook.comdat.map(|comdat| format!(" with(@{})", name(comdat))).unwrap_or_default();
        writeln!(out, "{kind} @{} priority({}){comdat}", name(hook.function), hook.priority)?;
    }
    for version in &module.versions {
        let verb = if version.replaces { "rename" } else { "name" };
        writeln!(out, "version @{} {verb}({})", name(version.symbol), Quoted(&version.name))?;
    }
    Ok(())
}

fn heading(module: &Module, symbol: Symbol) -> impl Display {
    fmt::from_fn(move |out| {
        let data = &module[symbol];
        write!(out, "@{}", SymbolName(module, symbol))?;
        let linkage = LINKAGES.iter().find(|entry| entry.1 == data.linkage).map(|entry| entry.0);
        let visibility = VISIBILITIES.iter().find(|entry| entry.1 == data.visibility).map(|entry| entry.0);
        let model = THREAD_LOCALS.iter().find(|entry| Some(entry.1) == data.thread_local).map(|entry| entry.0);
        let flags = [(data.near, "near"), (data.retained, "retained"), (data.ifunc, "ifunc")];
        [linkage, visibility, model]
            .into_iter()
            .chain(flags.map(|(holds, word)| holds.then_some(word)))
            .flatten()
            .try_for_each(|word| write!(out, " {word}"))?;
        if data.alignment != 0 {
            write!(out, " align({})", data.alignment)?;
        }
        data.comdat.iter().try_for_each(|&comdat| write!(out, " comdat(@{})", SymbolName(module, comdat)))?;
        data.section.iter().try_for_each(|section| write!(out, " section({})", Quoted(section)))
    })
}

fn words(flags: impl Flags) -> String {
    flags.iter_names().map(|(name, _)| format!(" {}", name.to_lowercase())).collect()
}

fn commas(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn parenthesised(items: impl IntoIterator<Item = impl Display>) -> String {
    Some(commas(items)).filter(|list| !list.is_empty()).map(|list| format!("({list})")).unwrap_or_default()
}

struct Printer<'module> {
    module: &'module Module,
    function: &'module Function,
    numbers: SecondaryMap<Value, u32>,
    blocks: SecondaryMap<Block, u32>,
}

impl<'module> Printer<'module> {
    fn new(module: &'module Module, function: &'module Function) -> Self {
        let defined = function.blocks.values().flat_map(|block| {
            let results = block.instructions.iter().flat_map(|&instruction| function.results(instruction));
            block.parameters.iter().copied().chain(results.map(|(_, result)| result))
        });
        let blocks = function.blocks.keys().filter(|&block| !function[block].instructions.is_empty());
        Printer { module, function, numbers: defined.zip(0..).collect(), blocks: blocks.zip(0..).collect() }
    }

    fn block(&self, block: &Block) -> String {
        format!("b{}", self.blocks[*block])
    }

    fn attributes(&self) -> String {
        let (function, module) = (self.function, self.module);
        let name = |symbol| format!("@{}", SymbolName(module, symbol));
        let mut lists = vec![
            ("reserved", commas(Register::members(function.reserved).map(|it| module.arch.register_name(it)))),
            ("guarded", commas(function.guarded.iter().map(|slot| slot.as_u32()))),
        ];
        if let Some(exceptions) = &function.exceptions {
            lists.extend([
                ("personality", name(exceptions.personality)),
                ("types", commas(exceptions.types.iter().map(|symbol| symbol.map_or("any".to_owned(), name)))),
                ("filters", commas(&exceptions.filters)),
            ]);
            lists.extend(exceptions.handlers.iter().map(|clauses| ("handler", commas(clauses))));
        }
        lists.iter().filter(|list| !list.1.is_empty()).map(|(word, list)| format!(" {word}({list})")).collect()
    }

    fn function(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let function = self.function;
        write!(out, "\nfunction {}{}", heading(self.module, function.symbol), words(function.properties))?;
        writeln!(out, "{} {{", self.attributes())?;
        for (slot, data) in function.slots.iter().filter(|(slot, data)| *slot > Slot::OUTGOING || data.size > 0) {
            writeln!(out, "    {slot} = size({}) align({})", data.size, data.alignment)?;
        }
        for (index, table) in function.tables.iter().enumerate() {
            writeln!(out, "    &{index} = blocks({})", commas(table.iter().map(|it| self.block(it))))?;
        }
        for (index, label) in function.labels.iter().enumerate() {
            let name = label.symbol.map(|symbol| format!(" name(@{})", SymbolName(self.module, symbol)));
            writeln!(
                out,
                "    ^{index} = blocks({}){}",
                commas(label.block.map(|it| self.block(&it))),
                name.unwrap_or_default()
            )?;
        }
        for (block, data) in function.blocks.iter().filter(|(_, data)| !data.instructions.is_empty()) {
            let passing = |index| self.passing(function.parameters.get(index).filter(|_| block == Block::ENTRY));
            let parameters =
                data.parameters.iter().enumerate().map(|(index, &it)| self.definition(it) + &passing(index));
            writeln!(out, "{}{}:", self.block(&block), parenthesised(parameters))?;
            data.instructions.iter().try_for_each(|&instruction| self.instruction(out, block, instruction))?;
        }
        writeln!(out, "}}")
    }

    fn instruction(&self, out: &mut fmt::Formatter, block: Block, instruction: Value) -> fmt::Result {
        let (function, node) = (self.function, &self.function[instruction]);
        let results = commas(function.results(instruction).map(|(_, result)| self.definition(result)));
        write!(out, "    {results}{}{}{}", if results.is_empty() { "" } else { " = " }, node.op, words(node.marks))?;
        let passings = if node.op.passes_values() { function.passings(instruction) } else { &[] };
        let unpassed = node.operands.len() - passings.len();
        for (index, &operand) in function.operands(instruction).iter().enumerate() {
            let passing = self.passing(index.checked_sub(unpassed).map(|index| &passings[index]));
            write!(out, "{}{}{passing}", if index == 0 { " " } else { ", " }, self.operand(operand))?;
        }
        if instruction == function.terminator(block) && !function[block].edges.is_empty() {
            let mut cases = vec![Vec::new(); function[block].edges.len()];
            if node.op == Op::Switch {
                function.cases[node.payload as usize]
                    .iter()
                    .for_each(|case| cases[case.edge as usize].push(case.value));
            }
            write!(
                out,
                " -> {}",
                commas(function[block].edges.iter().zip(cases).map(|(edge, cases)| self.edge(edge, &cases)))
            )?;
        }
        writeln!(out)
    }

    fn edge(&self, edge: &Edge, cases: &[u64]) -> String {
        let arguments = parenthesised(self.function[edge.arguments].iter().map(|&argument| self.operand(argument)));
        let weight = if edge.weight == 0 { String::new() } else { format!(" weight({})", edge.weight) };
        format!(
            "{}{arguments}{weight}{}{}",
            self.block(&edge.target),
            if cases.is_empty() { "" } else { " case" },
            parenthesised(cases)
        )
    }

    fn definition(&self, value: Value) -> String {
        format!("%{}: {}", self.numbers[value], self.function[value].ty)
    }

    fn operand(&self, value: Value) -> String {
        let node = &self.function[value];
        match node.op {
            Op::Const if node.ty.is_float() => format!("{:#x}:{}", self.function.wide_bits(value), node.ty),
            Op::Const if node.ty == Type::I1 => format!("{}:i1", node.payload),
            Op::Const => format!("{}:{}", node.ty.signed(node.payload.into()), node.ty),
            Op::Symbol => format!("@{}", SymbolName(self.module, Symbol::from_u32(node.payload as u32))),
            Op::Slot => format!("${}", node.payload),
            Op::Table => format!("&{}", node.payload),
            Op::Label => format!("^{}", node.payload),
            _ => format!("%{}", self.numbers[value]),
        }
    }

    fn passing(&self, passing: Option<&Passing>) -> String {
        match passing {
            None | Some(Passing::Plain) => String::new(),
            Some(Passing::Half) => " half".into(),
            Some(Passing::Run { count, alignment }) => format!(" run({count}, {alignment})"),
            Some(Passing::Result) => " result".into(),
            Some(Passing::Copy { size, alignment }) => format!(" copy({size}, {alignment})"),
            Some(Passing::Register(register)) => format!(" {}", self.module.arch.register_name(*register)),
        }
    }
}
