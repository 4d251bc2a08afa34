//! What `ocellus cells` reports: the repeated loads of cells, what has become of them, and what that saves.

use std::fmt;
use std::sync::Mutex;

use serde::Serialize;

use crate::driver::{Observer, Snapshot};
use crate::ir::text::SymbolName;
use crate::ir::{Function, Op, Value};
use crate::machine::{Code, Operand};
use crate::place::{CellGroup, Reason};
use crate::{Compiler, Error, ErrorKind, Level, Module, Stage};

/// The savings are measured against a compilation without these.
const CELL_RULES: [&str; 2] = ["cells.*", "*.cells.*"];

/// The repeated loads of cells, what has become of them, and what that saves. It displays and serialises as
/// `ocellus cells` prints it.
#[derive(Default, Serialize)]
pub struct CellReport {
    functions: Vec<FunctionCells>,
    total: Savings,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Savings {
    groups: usize,
    loads: usize,
    loads_saved: i64,
    bytes_saved: i64,
}

#[derive(Default, Serialize)]
struct FunctionCells {
    file: String,
    name: String,
    #[serde(flatten)]
    savings: Savings,
    cells: Vec<Cell>,
}

#[derive(Serialize)]
struct Cell {
    cell: String,
    kind: &'static str,
    loads: usize,
    loads_left: usize,
    action: &'static str,
    reason: &'static str,
}

/// Each function by its number, with its size.
#[derive(Default)]
struct Collector(Mutex<std::collections::BTreeMap<usize, (FunctionCells, i64)>>);

impl CellReport {
    /// Compiles a module with and without the rules for cells.
    pub fn add(&mut self, compiler: &Compiler, module: &Module) -> Result<(), Error> {
        if compiler.options().level == Level::None {
            return Err(Error::new(ErrorKind::Options, "`cells` measures optimised code, so it cannot take -O0"));
        }
        let rules = compiler.rules();
        let mut plain = rules.clone();
        CELL_RULES.iter().flat_map(|pattern| rules.matching(pattern)).for_each(|rule| plain.enabled[rule.0] = false);
        let [with, without] = [compiler, &compiler.with_rules(plain)].map(|compiler| {
            let collector = Collector::default();
            compiler.observe(module, Stage::Emit, &collector)?;
            Ok::<_, Error>(collector.0.into_inner().expect("no worker has panicked").into_values())
        });
        for ((mut function, size), (_, plain_size)) in with?.zip(without?).filter(|(it, _)| !it.0.cells.is_empty()) {
            let loads = function.cells.iter().map(|cell| cell.loads).sum();
            let loads_saved = function.cells.iter().map(|cell| cell.loads as i64 - cell.loads_left as i64).sum();
            function.cells.retain(|cell| cell.loads > 1);
            function.savings =
                Savings { groups: function.cells.len(), loads, loads_saved, bytes_saved: plain_size - size };
            self.total.groups += function.savings.groups;
            self.total.loads += loads;
            self.total.loads_saved += loads_saved;
            self.total.bytes_saved += plain_size - size;
            self.functions.push(FunctionCells { file: module.path().to_owned(), ..function });
        }
        Ok(())
    }
}

impl Observer for Collector {
    fn after(&self, stage: Stage, snapshot: Snapshot) {
        if stage < Stage::Allocate {
            return;
        }
        let mut functions = self.0.lock().expect("no worker has panicked");
        let (function, size) = functions.entry(snapshot.number).or_default();
        if let Some(code) = snapshot.code {
            function.name = snapshot.name();
            function.cells = snapshot.cells.groups.iter().map(|group| describe(group, &snapshot, code)).collect();
        }
        *size = snapshot.assembled.map_or(0, |assembled| assembled.code.bytes.len() as i64);
    }
}

fn describe(group: &CellGroup, snapshot: &Snapshot, code: &Code) -> Cell {
    let shared: usize = group.shared.iter().map(|shared| shared.1).sum();
    let emitted: usize = group.shared.iter().map(|shared| loads_of(snapshot.function, code, shared.0)).sum();
    let is_anchored = group.kind != "GOT" && group.symbol.is_some_and(|it| snapshot.cells.rebased.contains(&it));
    let action = match (emitted < shared, is_anchored) {
        (true, _) => "content shared",
        (false, true) => "address shared",
        (false, false) => "loaded again",
    };
    let reason = match group.reason {
        _ if emitted < shared => "that saves more than its register costs",
        _ if shared > 0 => "no register is left for the content",
        _ if group.kind == "pinned" => "each call must read a pinned cell itself",
        Reason::NotEqual => "a loop, a store or a fence lies between the loads, or no rule makes them equal",
        Reason::NoRule => "no hoisting rule applies",
        Reason::NoGain => "a register for the content would cost more than it saves",
    };
    let cell = match (group.symbol, group.offset) {
        (None, _) => "(computed)".to_owned(),
        (Some(symbol), 0) => SymbolName(snapshot.module, symbol).to_string(),
        (Some(symbol), offset) => format!("{}{offset:+}", SymbolName(snapshot.module, symbol)),
    };
    Cell { cell, kind: group.kind, loads: group.loads, loads_left: group.loads - shared + emitted, action, reason }
}

/// How often the code reads the cell behind a shared content, by a load or by a call through memory.
fn loads_of(function: &Function, code: &Code, held: Value) -> usize {
    let load = function.without_views(held);
    let instructions = code.order.iter().flat_map(|&block| &code.blocks[block].instructions);
    let reads = instructions.filter_map(|it| Some((it, it.source.expand()?))).filter(|&(instruction, source)| {
        let is_through_memory =
            matches!((instruction.op, instruction.operands[1]), (Op::Call | Op::TailCall, Operand::Memory(_)));
        source == load || is_through_memory && function.without_views(function.operands(source)[0]) == load
    });
    reads.count()
}

impl fmt::Display for Savings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Savings { groups, loads, loads_saved, bytes_saved } = self;
        write!(out, "groups {groups}, loads {loads}, loads saved {loads_saved}, bytes saved {bytes_saved}")
    }
}

impl fmt::Display for CellReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for function in self.functions.iter().filter(|it| it.savings.groups > 0 || it.savings.bytes_saved != 0) {
            writeln!(out, "{}: {}: {}", function.file, function.name, function.savings)?;
            let width = function.cells.iter().map(|cell| cell.cell.len()).max().unwrap_or(0);
            for Cell { cell, kind, loads, loads_left, action, reason } in &function.cells {
                writeln!(out, "    {cell:width$}  {kind:9}  {loads:>3} -> {loads_left:<3} {action}: {reason}")?;
            }
        }
        writeln!(out, "total: {}", self.total)
    }
}
