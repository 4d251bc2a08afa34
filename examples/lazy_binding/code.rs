//! Builds the client, and the two versions of each method.

use ocellus::build::Type::I64;
use ocellus::build::{
    Attributes, Binary, Cell, CellKind, Comparison, Data, FunctionBuilder, ModuleBuilder, Signature, Symbol, Value,
};
use ocellus::{Compiler, Module};

use crate::Outcome;

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// 1 + 2 + ... + n.
    Triangle,
    Square,
}

impl Method {
    pub const ALL: [Method; 2] = [Method::Triangle, Method::Square];

    pub fn name(self) -> &'static str {
        ["triangle", "square"][self as usize]
    }
}

fn unary() -> Signature {
    Signature::new([I64], [I64])
}

/// Exports `attach(binder, runtime)`, and `sum_of_METHOD(n)` for each method.
pub fn client(compiler: &Compiler) -> Outcome<Module<'static>> {
    let mut module = ModuleBuilder::new(compiler);
    let link = module.declare_data("link", Attributes::internal())?;
    module.define_data(link, Data::zeros(16))?;

    let attach = module.declare_function("attach", Signature::new([I64, I64], []), Attributes::default())?;
    let mut f = module.function(attach)?;
    let (link_address, binder, runtime) = (f.address(link), f.parameter(0), f.parameter(1));
    f.store(binder, link_address, 0);
    f.store(runtime, link_address, 8);
    f.ret(&[]);
    f.finish()?;

    for method in Method::ALL {
        let cell = lazy_cell(&mut module, method, link)?;
        let sum = module.declare_function(&format!("sum_of_{}", method.name()), unary(), Attributes::default())?;
        return_sum(module.function(sum)?, |f, i| f.call::<1>(cell, &[i])[0])?;
    }
    Ok(module.finish()?)
}

/// A cell that starts with a thunk. That has the runtime bind the cell, and then makes the call that was meant.
fn lazy_cell(module: &mut ModuleBuilder, method: Method, link: Symbol) -> Outcome<Symbol> {
    let cell = Cell { kind: CellKind::Patchable, register: None, signature: unary() };
    let cell = module.declare_cell(&format!("{}_cell", method.name()), cell, Attributes::internal())?;
    let thunk = module.declare_function(&format!("{}_thunk", method.name()), unary(), Attributes::internal())?;
    module.define_data(cell, Data::address_of(thunk))?;

    let mut f = module.function(thunk)?;
    let (link, argument) = (f.address(link), f.parameter(0));
    let (binder, arguments) =
        (f.load(I64, link, 0), [f.load(I64, link, 8), f.address(cell), f.integer(I64, method as i64)]);
    let [target] = f.call_indirect(binder, &Signature::new([I64; 3], [I64]), &arguments);
    let [result] = f.call_indirect(target, &unary(), &[argument]);
    f.ret(&[result]);
    f.finish()?;
    Ok(cell)
}

/// Adds in a loop, and counts its calls in the runtime's variable `calls`.
pub fn baseline(compiler: &Compiler, method: Method) -> Outcome<Module<'static>> {
    let mut module = ModuleBuilder::new(compiler);
    let calls = module.declare_data("calls", Attributes::default())?;
    let symbol = module.declare_function("method", unary(), Attributes::default())?;
    let mut f = module.function(symbol)?;
    let (calls, one) = (f.address(calls), f.integer(I64, 1));
    let before = f.load_acquire(I64, calls, 0);
    let after = f.binary(Binary::Add, before, one);
    f.store_release(after, calls, 0);
    return_sum(f, |f, i| if method == Method::Triangle { i } else { f.parameter(0) })?;
    Ok(module.finish()?)
}

/// Multiplies instead.
pub fn optimised(compiler: &Compiler, method: Method) -> Outcome<Module<'static>> {
    let mut module = ModuleBuilder::new(compiler);
    let symbol = module.declare_function("method", unary(), Attributes::default())?;
    let mut f = module.function(symbol)?;
    let (n, one) = (f.parameter(0), f.integer(I64, 1));
    let mut result = f.binary(Binary::Mul, n, n);
    if method == Method::Triangle {
        let twice = f.binary(Binary::Add, result, n);
        result = f.binary(Binary::Lshr, twice, one);
    }
    f.ret(&[result]);
    f.finish()?;
    Ok(module.finish()?)
}

/// Ends a function with the sum of `term(i)`, for i from 1 to its parameter.
fn return_sum(mut f: FunctionBuilder, term: impl FnOnce(&mut FunctionBuilder, Value) -> Value) -> Outcome<()> {
    let (index, total) = (f.variable(I64), f.variable(I64));
    let (test, body, done) = (f.block(), f.block(), f.block());
    let (last, zero, one) = (f.parameter(0), f.integer(I64, 0), f.integer(I64, 1));
    f.set(index, one);
    f.set(total, zero);
    f.jump(test);

    f.enter(test);
    let (i, so_far) = (f.get(index), f.get(total));
    let goes_on = f.compare(Comparison::Sle, i, last);
    f.branch(goes_on, body, done);

    f.enter(body);
    let term = term(&mut f, i);
    let (sum, next) = (f.binary(Binary::Add, so_far, term), f.binary(Binary::Add, i, one));
    f.set(total, sum);
    f.set(index, next);
    f.jump(test);

    f.enter(done);
    f.ret(&[so_far]);
    Ok(f.finish()?)
}
