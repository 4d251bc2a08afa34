//! The state of a function that is being built, and the checks that all its instructions share.

use std::panic::Location;

use cranelift_entity::EntityRef;

use super::module::Kind;
use super::variables::Variables;
use super::{Block, Call, Checked, Handle, ModuleBuilder, Owner, Symbol, Type, Value, Variable, ensure};
use crate::Error;
use crate::analysis::Cfg;
use crate::ir::{self, Function, Op, Passing, Properties, Traits};

/// Builds the body of one function. It starts in the entry block, and each instruction goes at the end of the current
/// block.
///
/// No method fails by itself. The first misuse is kept, the calls after it do nothing, and [`finish`](Self::finish)
/// returns it.
#[must_use = "the function is defined only by `finish`"]
pub struct FunctionBuilder<'module, 'compiler> {
    pub(super) module: &'module mut ModuleBuilder<'compiler>,
    pub(super) symbol: Symbol,
    pub(super) function: Function,
    pub(super) owner: Owner,
    pub(super) current: ir::Block,
    /// The call that is being served.
    pub(super) call: Call,
    pub(super) cell_loads: Vec<ir::Symbol>,
    /// Where each block was made.
    pub(super) origins: Vec<Call>,
    variables: Variables,
    /// The uses of values outside their own blocks, which only the finished graph can judge.
    far_uses: Vec<FarUse>,
    fault: Option<Error>,
}

struct FarUse {
    definition: ir::Block,
    user: ir::Block,
    call: Call,
}

impl<'module, 'compiler> FunctionBuilder<'module, 'compiler> {
    #[track_caller]
    pub(super) fn new(module: &'module mut ModuleBuilder<'compiler>, symbol: Symbol) -> Checked<Self> {
        let declaration = module.undefined(symbol)?;
        let Kind::Function(signature) = &declaration.kind else {
            return Err(format!("`{}` is not a function", module.name(declaration.symbol)));
        };
        ensure!(!signature.variadic, "the definition of a variadic function is not supported");
        let mut function = Function::new(declaration.symbol, 64);
        function.properties |= Properties::PROBES_STACK;
        for ty in &signature.parameters {
            function.parameters.push(Passing::Plain);
            function.add_parameter(ir::Block::ENTRY, ty.native());
        }
        let (cell_loads, variables, far_uses, fault) = Default::default();
        let (owner, current, call) = (Owner::new(), ir::Block::ENTRY, Location::caller());
        let origins = vec![call];
        Ok(Self { module, symbol, function, owner, current, call, cell_loads, origins, variables, far_uses, fault })
    }

    /// The module, to declare what the body turns out to need.
    pub fn module(&mut self) -> &mut ModuleBuilder<'compiler> {
        self.module
    }

    /// The function's parameter with this number, from 0.
    #[track_caller]
    pub fn parameter(&mut self, number: usize) -> Value {
        self.value_from(|this| {
            let parameter = this.function[ir::Block::ENTRY].parameters.get(number);
            parameter.copied().ok_or_else(|| format!("the function has no parameter {number}"))
        })
    }

    /// A new local variable. It must be set on every path that leads to a [`get`](Self::get).
    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable(self.owner.handle(self.variables.declare(ty.native())))
    }

    /// Gives a variable a new value.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.attempt(|this| {
            let variable = this.owner.index(variable.0, "variable")?;
            let value = this.operand_of(value, this.variables.ty(variable))?;
            this.variables.set(this.open_block()?, variable, value);
            Ok(())
        });
    }

    /// The value that a variable has here.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.value_from(|this| {
            let (variable, block) = (this.owner.index(variable.0, "variable")?, this.open_block()?);
            Ok(this.variables.get(&mut this.function, block, variable, this.call))
        })
    }

    /// Checks the function, turns its variables into SSA, and adds it to the module. A block that cannot be reached is
    /// dropped, and need not be ended.
    #[track_caller]
    pub fn finish(mut self) -> Result<(), Error> {
        self.fault.take().map_or(Ok(()), Err)?;
        let name = self.module.name(self.function.symbol);
        let misuse = |call: Call, message: &str| Error::misuse_at(call, format!("in `{name}`: {message}"));
        self.module.undefined(self.symbol).map_err(|message| misuse(self.origins[0], &message))?;
        let cfg = Cfg::new(&self.function);
        if let Some(&block) = cfg.order.iter().find(|&&block| !self.is_ended(block)) {
            return Err(misuse(self.origins[block.index()], "this block has no jump, branch, switch, `ret` or trap"));
        }
        let is_sound = |it: &&FarUse| {
            !cfg.is_reachable(it.user) || cfg.is_reachable(it.definition) && cfg.dominates(it.definition, it.user)
        };
        if let Some(far_use) = self.far_uses.iter().find(|it| !is_sound(it)) {
            return Err(misuse(far_use.call, "some path leads here without computing this value; use a variable"));
        }
        let connected = self.variables.connect(&mut self.function, &cfg);
        connected.map_err(|call| misuse(call, "some path leads here without setting this variable"))?;
        let number = self.module.functions.len();
        self.module.cell_loads.extend(self.cell_loads.iter().map(|&cell| (number, cell)));
        self.module.functions.push(self.function);
        self.module.mark_defined(self.symbol);
        Ok(())
    }

    /// Serves one call, unless an earlier one has failed.
    #[track_caller]
    pub(super) fn attempt<T>(&mut self, action: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        if self.fault.is_some() {
            return None;
        }
        self.call = Location::caller();
        action(self).map_err(|message| self.fail(message)).ok()
    }

    #[cold]
    fn fail(&mut self, message: String) {
        let message = format!("in `{}`: {message}", self.module.name(self.function.symbol));
        self.fault = Some(Error::misuse_at(self.call, message));
    }

    #[track_caller]
    pub(super) fn value_from(&mut self, action: impl FnOnce(&mut Self) -> Checked<ir::Value>) -> Value {
        let value = self.attempt(action);
        self.handle(value)
    }

    pub(super) fn handle(&self, value: Option<ir::Value>) -> Value {
        Value(value.map_or(Handle { owner: Owner::NOBODY, index: 0 }, |value| self.owner.handle(value.as_u32())))
    }

    pub(super) fn operand(&mut self, value: Value) -> Checked<ir::Value> {
        let value = ir::Value::from_u32(self.owner.index(value.0, "value")?);
        let definition = self.function[value].block;
        if definition != self.current && definition != ir::Block::ENTRY {
            self.far_uses.push(FarUse { definition, user: self.current, call: self.call });
        }
        Ok(value)
    }

    pub(super) fn operand_of(&mut self, value: Value, ty: ir::Type) -> Checked<ir::Value> {
        let value = self.operand(value)?;
        ensure!(self.function[value].ty == ty, "this takes {ty}, and was given {}", self.function[value].ty);
        Ok(value)
    }

    pub(super) fn native_block(&self, block: Block) -> Checked<ir::Block> {
        self.owner.index(block.0, "block").map(ir::Block::from_u32)
    }

    pub(super) fn is_ended(&self, block: ir::Block) -> bool {
        self.function[block].instructions.last().is_some_and(|&last| self.function[last].op.has(Traits::TERMINATOR))
    }

    pub(super) fn open_block(&self) -> Checked<ir::Block> {
        ensure!(!self.is_ended(self.current), "the current block has ended; `enter` another");
        Ok(self.current)
    }

    /// Appends an op, if its declaration allows these types.
    pub(super) fn append(&mut self, op: Op, ty: ir::Type, operands: &[ir::Value]) -> Checked<ir::Value> {
        let type_at = |port: usize| operands.get(port).map_or(ty, |&operand| self.function[operand].ty);
        for (index, port) in op.info().ports.iter().enumerate() {
            let (found, like) = (type_at(index), type_at(port.like));
            ensure!(port.types.contains(found), "`{op}` does not work with {found}");
            ensure!(found == like, "`{op}` cannot take {like} and {found} together");
        }
        ensure!(op.traits().allows_conversion(type_at(0), ty), "`{op}` cannot take {} to {ty}", type_at(0));
        Ok(self.function.append(self.open_block()?, op, ty, operands))
    }
}
