//! Calls and returns.

use smallvec::SmallVec;

use super::module::{Kind, check_passed, check_signature};
use super::{Checked, FunctionBuilder, Signature, Symbol, Type, Value, ensure};
use crate::ir::{self, Marks, Op, Passing, Properties, RETURNS_TWICE, Register};

type Operands = SmallVec<ir::Value, 8>;

impl FunctionBuilder<'_, '_> {
    /// Calls a function, or the function that a cell holds. `N` is the number of its results, as in
    /// `let [sum] = f.call(add, &[x, y])`.
    #[track_caller]
    pub fn call<const N: usize>(&mut self, callee: Symbol, arguments: &[Value]) -> [Value; N] {
        let results = self.attempt(|this| {
            let declaration = this.module.declaration(callee)?;
            let (symbol, name) = (declaration.symbol, this.module.name(declaration.symbol));
            let (signature, cell) = match &declaration.kind {
                Kind::Function(signature) => (signature.clone(), None),
                Kind::Cell { load, register, signature } => (signature.clone(), Some((*load, *register))),
                Kind::Data => return Err(format!("`{name}` is neither a function nor a cell")),
            };
            if RETURNS_TWICE.contains(&&*name) {
                this.function.properties |= Properties::CALLS_SETJMP;
            }
            let address = this.function.symbol_address(symbol);
            let Some((load, register)) = cell else { return this.emit_call(address, &signature, arguments, None) };
            this.cell_loads.push(symbol);
            let target = this.append(load, ir::Type::I64, &[address])?;
            this.emit_call(target, &signature, arguments, register.map(|register| (register, address)))
        });
        std::array::from_fn(|index| self.handle(results.map(|results: [_; N]| results[index])))
    }

    /// Calls the function at an address.
    #[track_caller]
    pub fn call_indirect<const N: usize>(
        &mut self,
        address: Value,
        signature: &Signature,
        arguments: &[Value],
    ) -> [Value; N] {
        let results = self.attempt(|this| {
            check_signature(signature)?;
            let address = this.operand_of(address, ir::Type::I64)?;
            this.emit_call(address, signature, arguments, None)
        });
        std::array::from_fn(|index| self.handle(results.map(|results: [_; N]| results[index])))
    }

    /// Ends the block with a return.
    #[track_caller]
    pub fn ret(&mut self, results: &[Value]) {
        self.attempt(|this| {
            let Kind::Function(signature) = &this.module.declaration(this.symbol)?.kind else {
                unreachable!("only a function gets a builder")
            };
            let types = SmallVec::<Type, 2>::from(&signature.results[..]);
            ensure!(results.len() == types.len(), "the function has {} results, not {}", types.len(), results.len());
            let results = results.iter().zip(types).map(|(&result, ty)| this.operand_of(result, ty.native()));
            let results: Operands = results.collect::<Checked<_>>()?;
            let exit = this.end(Op::Return, &results, [])?;
            this.function.set_passings(exit, results.iter().map(|_| Passing::Plain));
            Ok(())
        });
    }

    /// `cell` is the address that goes along in a register.
    fn emit_call<const N: usize>(
        &mut self,
        callee: ir::Value,
        Signature { parameters, results, variadic }: &Signature,
        arguments: &[Value],
        cell: Option<(Register, ir::Value)>,
    ) -> Checked<[ir::Value; N]> {
        let is_enough = arguments.len() == parameters.len() || *variadic && arguments.len() > parameters.len();
        ensure!(is_enough, "the callee takes {} arguments, not {}", parameters.len(), arguments.len());
        ensure!(results.len() == N, "the callee has {} results, not {N}", results.len());
        let mut operands: Operands = [callee].into();
        for (index, &argument) in arguments.iter().enumerate() {
            operands.push(match parameters.get(index) {
                Some(ty) => self.operand_of(argument, ty.native())?,
                None => self.unnamed_argument(argument)?,
            });
        }
        operands.extend(cell.map(|(_, address)| address));
        let (block, ty) = (self.open_block()?, results.first().map_or(ir::Type::Void, |ty| ty.native()));
        let (function, in_register) = (&mut self.function, cell.map(|(register, _)| Passing::Register(register)));
        let call = function.add(block, Op::Call, ty, &operands);
        function[block].instructions.push(call);
        function[call].marks.set(Marks::VARIADIC, *variadic);
        function.set_passings(call, arguments.iter().map(|_| Passing::Plain).chain(in_register));
        Ok(std::array::from_fn(|n| if n == 0 { call } else { function.result(call, n, results[n].native()) }))
    }

    fn unnamed_argument(&mut self, argument: Value) -> Checked<ir::Value> {
        let argument = self.operand(argument)?;
        let ty = self.function[argument].ty;
        ensure!(ty != ir::Type::F32, "a variadic function takes its floats as f64");
        check_passed(ty).map(|()| argument)
    }
}
