//! Gives each load of a cell the op of its kind.

use super::function::Translator;
use super::module::Unit;
use super::syntax::{Slice, Statement};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::{SymbolName, unescape};
use crate::ir::{Op, Register, Symbol, Type, Value};

#[derive(Clone, Copy)]
pub struct Cell {
    /// The op that loads a cell of this kind.
    pub load: Op,
    /// Holds the cell's address at each call through it.
    pub register: Option<Register>,
    pub mark: Slice,
}

impl Cell {
    /// Whether a call through the cell must take a certain form.
    pub fn binds_calls(self) -> bool {
        self.register.is_some() || self.load == Op::LoadPinned
    }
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

    pub fn global_at(&self, address: Value) -> Option<Symbol> {
        self.function.symbol(self.function.without_offset(address))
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
}
