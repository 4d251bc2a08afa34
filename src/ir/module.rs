//! What a module holds besides the bodies of its functions: symbols and data.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};
use std::sync::LazyLock;

use cranelift_entity::{EntityRef, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::debug::Sources;
use super::{Arch, Op, Properties, Type};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);
entity_impl!(Symbol, "symbol");

/// Code reaches data by 32-bit distances, so all variables together, with their padding, must be smaller.
pub const MAX_DATA_SIZE: u64 = 1 << 31;

type Symbols = IndexMap<Cow<'static, [u8]>, SymbolData, FxBuildHasher>;

pub struct Module {
    pub arch: Arch,
    symbols: Symbols,
    pub data: Vec<Data>,
    pub aliases: Vec<Alias>,
    pub hooks: Vec<Hook>,
    pub versions: Vec<Version>,
    /// The protections of control flow that all functions have. The object tells the linker of them.
    pub protections: Properties,
    pub sources: Sources,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SymbolData {
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// The symbol is never null and never in another shared object, so code may reach it by its distance.
    pub near: bool,
    /// Zero leaves it to the target.
    pub alignment: u64,
    pub section: Option<Box<[u8]>>,
    /// Of the definitions with this signature, the linker keeps those of one object.
    pub comdat: Option<Symbol>,
    pub thread_local: Option<ThreadLocal>,
    /// It reaches the linker's output, even if nothing refers to it.
    pub retained: bool,
    /// An alias of a resolver, which the loader calls for the symbol's address.
    pub ifunc: bool,
}

/// When the distance from the thread pointer to a variable is known: at run time, at loading, or at linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadLocal {
    Dynamic,
    InitialExec,
    LocalExec,
}

/// A name such as `open@GLIBC_2.2.5`, under which a symbol is defined too, or else is looked for.
pub struct Version {
    pub symbol: Symbol,
    pub name: Box<[u8]>,
    /// A definition loses its own name.
    pub replaces: bool,
}

impl SymbolData {
    /// Whether nothing but its content decides the section of a variable.
    pub fn is_in_plain_section(&self) -> bool {
        self.section.is_none() && self.comdat.is_none() && self.thread_local.is_none() && !self.retained
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    External,
    Weak,
    Common,
    Internal,
    /// Internal, and left out of the symbol table.
    Private,
}

/// Whether other shared objects see a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// They see it, and may replace it.
    #[default]
    Default,
    /// They do not see it.
    Hidden,
    /// They see it, but the code here always uses its own.
    Protected,
}

pub struct Data {
    pub symbol: Symbol,
    pub constant: bool,
    pub size: u64,
    /// The first bytes; the rest are zero.
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
}

/// A field of some data that holds `target + addend - relative_to`.
#[derive(Clone, Copy)]
pub struct Reference {
    pub offset: u64,
    pub ty: Type,
    pub target: Symbol,
    pub addend: i64,
    pub relative_to: Option<Symbol>,
}

pub struct Alias {
    pub symbol: Symbol,
    pub target: Symbol,
    pub offset: i64,
    pub size: u64,
}

/// A function that runs before `main` or at exit.
pub struct Hook {
    pub at_exit: bool,
    pub priority: u16,
    pub function: Symbol,
    /// The linker drops the hook with this comdat.
    pub comdat: Option<Symbol>,
}

impl Module {
    /// Functions are compiled side by side, so the symbols that rules may call are made here, once.
    pub fn new(arch: Arch) -> Module {
        static LIBRARY: LazyLock<Symbols> = LazyLock::new(|| {
            let names = Op::all().filter_map(|op| op.info().calls);
            names.map(|name| (name.as_bytes().into(), SymbolData::default())).collect()
        });
        let (data, aliases, hooks, versions, protections, sources) = Default::default();
        Module { arch, symbols: LIBRARY.clone(), data, aliases, hooks, versions, protections, sources }
    }

    /// The symbol of this name. A new one is external and undefined.
    pub fn intern(&mut self, name: &[u8]) -> Symbol {
        self.find(name)
            .unwrap_or_else(|| Symbol::new(self.symbols.insert_full(name.to_vec().into(), SymbolData::default()).0))
    }

    pub fn find(&self, name: &[u8]) -> Option<Symbol> {
        self.symbols.get_index_of(name).map(Symbol::new)
    }

    pub fn name(&self, symbol: Symbol) -> &[u8] {
        self.symbols.get_index(symbol.index()).expect("a symbol of this module").0
    }

    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol> + use<> {
        (0..self.symbols.len()).map(Symbol::new)
    }
}

impl Index<Symbol> for Module {
    type Output = SymbolData;

    fn index(&self, symbol: Symbol) -> &SymbolData {
        &self.symbols[symbol.index()]
    }
}

impl IndexMut<Symbol> for Module {
    fn index_mut(&mut self, symbol: Symbol) -> &mut SymbolData {
        &mut self.symbols[symbol.index()]
    }
}
