//! Lays out a module's small globals side by side, so that one address, their anchor, reaches many.
//!
//! Each run of them becomes one private variable, and the globals become aliases into it. Only a strong definition
//! that nothing can preempt, and that has no section of its own, takes part.

use cranelift_entity::SecondaryMap;

use crate::ir::{Alias, Data, Linkage, Module, Reference, Symbol, SymbolData, Visibility};
use crate::machine::Description;

/// A larger global would push too many others out of reach.
const LARGEST_MEMBER: u64 = 256;
/// A table of this many cells is worth the padding that starts it on a page.
const CELLS_FOR_A_PAGE: usize = 32;

/// Where each global lies behind its anchor.
#[derive(Default)]
pub struct Anchors(SecondaryMap<Symbol, Option<(Symbol, i64)>>);

impl Anchors {
    pub fn of(module: &Module) -> Anchors {
        let mut anchors = Anchors::default();
        for alias in module.aliases.iter().filter(|it| is_final(&module[it.symbol]) && is_final(&module[it.target])) {
            anchors.0[alias.symbol] = Some((alias.target, alias.offset));
        }
        anchors
    }

    /// A symbol that has no anchor is its own.
    pub fn locate(&self, symbol: Symbol) -> (Symbol, i64) {
        self.0[symbol].unwrap_or((symbol, 0))
    }
}

/// Whether the definition here is the one that the program will use.
fn is_final(symbol: &SymbolData) -> bool {
    let is_strong = matches!(symbol.linkage, Linkage::External | Linkage::Internal | Linkage::Private);
    // An executable may hold its own copy of a library's protected variable.
    symbol.near && is_strong && symbol.visibility != Visibility::Protected
}

/// `pointer_loads` has the number of the function and the global of each load of a pointer, in order.
pub fn lay_out(module: &mut Module, pointer_loads: &[(usize, Symbol)], description: &Description) {
    let ranks = super::neighbours::rank(pointer_loads);
    let may_move = |data: &Data| {
        let symbol = &module[data.symbol];
        is_final(symbol) && symbol.is_in_plain_section() && data.size.max(symbol.alignment) <= LARGEST_MEMBER
    };
    let is_cell = |data: &Data| data.size == 8 && ranks[data.symbol] > 0;
    // These choose the section.
    let kind = |data: &Data| {
        let needs_loader = data.references.iter().any(|reference| reference.relative_to.is_none());
        (data.constant, if data.constant { needs_loader } else { data.bytes.is_empty() && data.references.is_empty() })
    };
    let flags: Vec<_> = module.data.iter().map(may_move).collect();
    let mut flags = flags.into_iter();
    let mut members: Vec<_> = module.data.extract_if(.., |_| flags.next() == Some(true)).collect();

    members.sort_by_key(|it| (kind(it), if is_cell(it) { ranks[it.symbol] } else { u32::MAX }));

    let older = std::mem::take(&mut module.aliases);
    while let Some(last) = members.last() {
        let mut run = members.split_off(members.partition_point(|it| kind(it) < kind(last)));
        if run.len() == 1 {
            module.data.append(&mut run);
        }
        let mut cells = run.iter().filter(|it| is_cell(it)).count();
        let mut run = run.into_iter().peekable();
        while run.peek().is_some() {
            let alignment = if cells >= CELLS_FOR_A_PAGE { description.anchor_alignment } else { 1 };
            cells = cells.saturating_sub(join(module, &mut run, alignment, description.anchor_reach));
        }
    }
    let anchors = Anchors::of(module);
    module.aliases.extend(older.into_iter().map(|alias| {
        let (target, start) = anchors.locate(alias.target);
        Alias { target, offset: alias.offset.wrapping_add(start), ..alias }
    }));
}

/// Joins members until the anchor's reach is used up, and returns how many.
fn join(module: &mut Module, members: &mut impl Iterator<Item = Data>, mut alignment: u64, reach: u64) -> usize {
    let name = (module.data.len()..).map(|number| format!(".anchor.{number}"));
    let name = name.into_iter().find(|name| module.find(name.as_bytes()).is_none()).expect("names do not run out");
    let (symbol, first_alias) = (module.intern(name.as_bytes()), module.aliases.len());
    let mut whole = Data { symbol, constant: false, size: 0, bytes: Vec::new(), references: Vec::new() };
    while whole.size + 2 * LARGEST_MEMBER <= reach
        && let Some(member) = members.next()
    {
        let own_alignment = module[member.symbol].alignment.max(1);
        let start = whole.size.next_multiple_of(own_alignment);
        if !member.bytes.is_empty() {
            whole.bytes.resize(start as usize, 0);
            whole.bytes.extend(member.bytes);
        }
        whole.references.extend(member.references.iter().map(|it| Reference { offset: start + it.offset, ..*it }));
        // Variables have distinct addresses.
        (whole.size, whole.constant) = (start + member.size.max(1), member.constant);
        alignment = alignment.max(own_alignment);
        module.aliases.push(Alias { symbol: member.symbol, target: symbol, offset: start as i64, size: member.size });
    }
    module[symbol] = SymbolData { linkage: Linkage::Private, near: true, alignment, ..SymbolData::default() };
    module.data.push(whole);
    module.aliases.len() - first_alias
}
