//! The symbols and the data of a module that is being built.

use super::{
    Attributes, Cell, CellKind, Checked, Data, FunctionBuilder, Linkage, Owner, Signature, Symbol, Type, Visibility,
    ensure,
};
use crate::ir::{self, Function, MAX_DATA_SIZE, Op, Reference, Register, SymbolData};
use crate::{Compiler, Error, Module};

/// Collects the symbols, data and functions of a module. A symbol that is declared and not defined is imported.
pub struct ModuleBuilder<'compiler> {
    compiler: &'compiler Compiler,
    owner: Owner,
    pub(super) globals: ir::Module,
    declarations: Vec<Declaration>,
    /// Whether each symbol of `globals` has been declared. It starts with those that rules may call.
    is_declared: cranelift_entity::EntitySet<ir::Symbol>,
    pub(super) functions: Vec<Function>,
    /// The number of the function and the cell of each call through one, which decide the order of the cells.
    pub(super) cell_loads: Vec<(usize, ir::Symbol)>,
    data_size: u64,
}

pub(super) struct Declaration {
    pub symbol: ir::Symbol,
    pub kind: Kind,
    pub is_defined: bool,
}

pub(super) enum Kind {
    Function(Signature),
    Data,
    Cell { load: Op, register: Option<Register>, signature: Signature },
}

impl<'compiler> ModuleBuilder<'compiler> {
    /// An empty module for the compiler's target, or else for the host.
    pub fn new(compiler: &'compiler Compiler) -> Self {
        let globals = ir::Module::new(compiler.options().default_target());
        let (declarations, is_declared, functions, cell_loads, data_size) = Default::default();
        ModuleBuilder {
            compiler,
            owner: Owner::new(),
            globals,
            declarations,
            is_declared,
            functions,
            cell_loads,
            data_size,
        }
    }

    /// Declares a function, which [`function`](Self::function) may then define.
    #[track_caller]
    pub fn declare_function(
        &mut self,
        name: &str,
        signature: Signature,
        attributes: Attributes,
    ) -> Result<Symbol, Error> {
        at_caller(check_signature(&signature).and_then(|()| self.declare(name, Kind::Function(signature), attributes)))
    }

    /// Declares a variable or a constant, which [`define_data`](Self::define_data) may then define.
    #[track_caller]
    pub fn declare_data(&mut self, name: &str, attributes: Attributes) -> Result<Symbol, Error> {
        at_caller(self.declare(name, Kind::Data, attributes))
    }

    /// Declares a cell, which [`define_data`](Self::define_data) may then give its first target.
    /// [`FunctionBuilder::call`] calls through it.
    #[track_caller]
    pub fn declare_cell(&mut self, name: &str, cell: Cell, attributes: Attributes) -> Result<Symbol, Error> {
        at_caller(self.cell(cell, &attributes).and_then(|kind| self.declare(name, kind, attributes)))
    }

    /// Gives a variable, a constant or a cell its content.
    #[track_caller]
    pub fn define_data(&mut self, symbol: Symbol, data: Data) -> Result<(), Error> {
        at_caller(self.define(symbol, data))
    }

    /// Starts the body of a function. It becomes part of the module at [`FunctionBuilder::finish`].
    #[track_caller]
    pub fn function(&mut self, symbol: Symbol) -> Result<FunctionBuilder<'_, 'compiler>, Error> {
        at_caller(FunctionBuilder::new(self, symbol))
    }

    /// The module, ready to be compiled.
    #[track_caller]
    pub fn finish(self) -> Result<Module<'static>, Error> {
        let mut globals = self.globals;
        for &Declaration { symbol, .. } in self.declarations.iter().filter(|declaration| !declaration.is_defined) {
            match globals[symbol].linkage {
                ir::Linkage::Internal => {
                    let name = String::from_utf8_lossy(globals.name(symbol));
                    return Err(Error::misuse(format!("`{name}` is internal, but has no definition")));
                }
                // It may be null.
                ir::Linkage::Weak => globals[symbol].near = false,
                _ => {}
            }
        }
        Ok(Module::built(globals, self.functions, &self.cell_loads, self.compiler.options()))
    }

    pub(super) fn declaration(&self, symbol: Symbol) -> Checked<&Declaration> {
        Ok(&self.declarations[self.owner.index(symbol.0, "symbol")? as usize])
    }

    /// The declaration of a symbol that is about to be defined.
    pub(super) fn undefined(&self, symbol: Symbol) -> Checked<&Declaration> {
        let declaration = self.declaration(symbol)?;
        ensure!(!declaration.is_defined, "`{}` is defined twice", self.name(declaration.symbol));
        Ok(declaration)
    }

    pub(super) fn mark_defined(&mut self, symbol: Symbol) {
        self.declarations[symbol.0.index as usize].is_defined = true;
    }

    pub(super) fn name(&self, symbol: ir::Symbol) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.globals.name(symbol))
    }

    fn declare(&mut self, name: &str, kind: Kind, attributes: Attributes) -> Checked<Symbol> {
        let Attributes { linkage, visibility, section, alignment } = attributes;
        for name in [name].into_iter().chain(section.as_deref()) {
            ensure!(!name.is_empty() && !name.contains(['\0', '\x01']), "{name:?} cannot be a name in an object");
        }
        let least = if matches!(kind, Kind::Cell { .. }) { 8 } else { 1 };
        ensure!(
            alignment.is_none_or(|it| it.is_power_of_two() && (least..=1 << 20).contains(&it)),
            "this alignment must be a power of two from {least} to 1 MiB"
        );
        let symbol = self.globals.intern(name.as_bytes());
        ensure!(self.is_declared.insert(symbol), "`{name}` is declared twice");
        self.globals[symbol] = SymbolData {
            linkage: [ir::Linkage::External, ir::Linkage::Weak, ir::Linkage::Internal][linkage as usize],
            visibility: if linkage == Linkage::Internal { Visibility::Default } else { visibility },
            near: linkage == Linkage::Internal || visibility != Visibility::Default,
            alignment: alignment.map_or(if least > 1 { least.into() } else { 0 }, u64::from),
            section: section.map(|name| name.into_bytes().into()),
            ..SymbolData::default()
        };
        self.declarations.push(Declaration { symbol, kind, is_defined: false });
        Ok(Symbol(self.owner.handle(self.declarations.len() as u32 - 1)))
    }

    fn cell(&self, Cell { kind, register, signature }: Cell, attributes: &Attributes) -> Checked<Kind> {
        check_signature(&signature)?;
        let is_final = attributes.linkage == Linkage::Internal
            || attributes.linkage == Linkage::External && attributes.visibility != Visibility::Default;
        ensure!(
            kind != CellKind::Pinned || is_final,
            "a pinned cell must be internal, hidden or protected, and not weak"
        );
        let arch = self.globals.arch;
        let named = |name: String| {
            let register = arch.register_named(&name).filter(|register| !register.is_float());
            register.ok_or_else(|| format!("`{name}` is not an integer register of {}", arch.name()))
        };
        let load = [Op::LoadInvariant, Op::LoadPatchable, Op::LoadPinned][kind as usize];
        Ok(Kind::Cell { load, register: register.map(named).transpose()?, signature })
    }

    fn define(&mut self, handle: Symbol, Data { size, bytes, mut addresses, constant }: Data) -> Checked<()> {
        let &Declaration { symbol, ref kind, .. } = self.undefined(handle)?;
        match *kind {
            Kind::Function(_) => return Err(format!("`{}` is a function", self.name(symbol))),
            Kind::Cell { load, .. } => {
                ensure!(size == 8, "a cell has 8 bytes");
                ensure!(!constant || load == Op::LoadInvariant, "only an invariant cell can be constant");
            }
            Kind::Data => {}
        }
        addresses.sort_by_key(|address| address.0);
        let end = addresses.last().map_or(0, |address| address.0.saturating_add(8));
        ensure!(end.max(bytes.len() as u64) <= size, "the content is larger than the size");
        ensure!(addresses.is_sorted_by(|left, right| right.0 - left.0 >= 8), "two addresses overlap");
        let reference = |(offset, target)| {
            let target = self.declaration(target)?.symbol;
            Ok(Reference { offset, ty: ir::Type::I64, target, addend: 0, relative_to: None })
        };
        let references = addresses.into_iter().map(reference).collect::<Checked<_>>()?;
        let alignment = match self.globals[symbol].alignment {
            0 if size >= 16 => 16,
            0 => 8,
            given => given,
        };
        let total = self.data_size.saturating_add(size).saturating_add(alignment);
        ensure!(total < MAX_DATA_SIZE, "variables of 2 GiB or more in all are not supported");
        (self.data_size, self.globals[symbol].alignment) = (total, alignment);
        self.globals.data.push(ir::Data { symbol, constant, size, bytes, references });
        self.mark_defined(handle);
        Ok(())
    }
}

pub(super) fn check_signature(signature: &Signature) -> Checked<()> {
    ensure!(signature.results.len() <= 2, "a function has at most two results");
    signature.parameters.iter().chain(&signature.results).try_for_each(|&ty| check_passed(Type::native(ty)))
}

pub(super) fn check_passed(ty: ir::Type) -> Checked<()> {
    ensure!(ty.bits() >= 32, "{ty} cannot cross a call; extend it to 32 bits, with or without its sign");
    Ok(())
}

#[track_caller]
fn at_caller<T>(checked: Checked<T>) -> Result<T, Error> {
    let call = std::panic::Location::caller();
    checked.map_err(|message| Error::misuse_at(call, message))
}
