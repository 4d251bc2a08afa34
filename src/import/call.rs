//! Calls, parameters and returns.

use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::intrinsic::Intrinsic;
use super::module::Callee;
use super::passing::{Direction, Words};
use super::support::Flags;
use super::syntax::{Atom, Attributes, Constant, GlobalKind, Instruction, Opcode, Operand, Parameter};
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Marks, Op, Passing, Properties, Symbol, Type, Value};

impl Translator<'_> {
    pub fn receive_result_address(&mut self) -> Result<()> {
        self.check_wide_registers(Some(self.function.symbol), [self.result].into_iter())?;
        if self.returns_in_memory(self.result)? {
            self.function.parameters.push(Passing::Result);
            self.result_address = Some(self.function.add_parameter(Block::ENTRY, Type::I64));
        }
        Ok(())
    }

    pub fn receive_parameter(&mut self, parameter: &Parameter) -> Result<Values> {
        self.check_wide_registers(Some(self.function.symbol), [parameter.ty].into_iter())?;
        let earlier = self.function[Block::ENTRY].parameters.iter().copied();
        let mut passing = self.passing(parameter.ty, parameter.attributes, earlier)?;
        self.receive(parameter.ty, Direction::Argument, |this, ty, own| {
            this.function.parameters.push(own.unwrap_or(std::mem::replace(&mut passing, Passing::Plain)));
            this.function.add_parameter(Block::ENTRY, ty)
        })
    }

    pub fn return_values(&mut self, operand: Option<Operand>) -> Result<()> {
        if operand.map_or(Ty::Void, |operand| operand.ty) != self.result {
            fail!(self.at.span(), "the function returns another type");
        }
        let mut words = Words::new();
        match (operand, self.result_address) {
            (Some(operand), Some(address)) => self.store_values(Op::Store, operand, address)?,
            (Some(operand), None) => {
                let values = self.values(operand)?;
                self.send((&values, operand.ty), Attributes::with_flags(self.flags), Direction::Result, &mut words)?
            }
            (None, _) => {}
        }
        self.emit_passing(Op::Return, None, &words);
        Ok(())
    }

    fn emit_passing(&mut self, op: Op, callee: Option<Value>, words: &Words) -> Value {
        let operands: SmallVec<Value, 8> = callee.into_iter().chain(words.iter().map(|word| word.0)).collect();
        let instruction = self.function.add(self.block, op, Type::Void, &operands);
        self.function[self.block].instructions.push(instruction);
        self.function.set_passings(instruction, words.iter().map(|word| word.1));
        instruction
    }

    /// `op` is `call`, `tail_call` or `invoke`. The last goes on in the block that it returns to.
    pub fn call(&mut self, op: Op, instruction: &Instruction, operands: &[Operand]) -> Result<Values> {
        let (Opcode::Call { attributes, variadic } | Opcode::Invoke { attributes, variadic }) = instruction.opcode
        else {
            unreachable!("it is a call")
        };
        // Those of the call, and then of each argument.
        let (attributes, ty) = (&self.tree.attributes[attributes as usize..], instruction.ty);
        let flags = self.unit.resolve(attributes[0])?.flags | instruction.flags;
        let named = (operands[0].value == Atom::Global).then(|| self.symbol(operands[0].at)).transpose()?;
        let known = named.map(|symbol| self.unit.callees[symbol]).unwrap_or_default();
        if let Some(values) = self.in_place_of_call(op, known, flags, ty, operands)? {
            return Ok(values);
        }
        let flags = flags | known.flags & (Flags::COLD | Flags::RETURNS_TWICE);
        let callee = match named {
            Some(symbol) => self.function.symbol_address(symbol),
            None => self.scalar(operands[0])?,
        };
        let direct = self.function.symbol(callee);
        let avoids_plt = known.flags.contains(Flags::NO_PLT) && direct.is_some_and(|it| !self.unit.module[it].near);
        let callee = if avoids_plt { self.emit(Op::Eager, Type::I64, &[callee]) } else { callee };
        self.check_wide_registers(direct, operands[1..].iter().map(|operand| operand.ty).chain([ty]))?;
        if op == Op::TailCall && ty != self.result {
            fail!(self.at.span(), "a `musttail` call gives what its function returns");
        }
        let mut words = Words::new();
        let memory = match self.returns_in_memory(ty)? {
            false => None,
            true if op == Op::TailCall => self.result_address,
            true => Some(self.slot(self.check(self.types().size(ty))?, self.check(self.types().alignment(ty))?)),
        };
        words.extend(memory.map(|address| (address, Passing::Result)));
        self.send_arguments(known, &operands[1..], &attributes[1..], &mut words)?;
        let call = self.emit_passing(op, Some(callee), &words);
        let may_jump = memory.is_none() && !self.flags.contains(Flags::NO_TAIL_CALLS);
        let marks = &mut self.function[call].marks;
        marks.set(Marks::VARIADIC, variadic);
        marks.set(Marks::COLD, flags.contains(Flags::COLD));
        marks.set(Marks::TAIL, flags.contains(Flags::TAIL) && may_jump);
        if flags.contains(Flags::RETURNS_TWICE) {
            self.function.properties |= Properties::CALLS_SETJMP;
        }
        if op == Op::Invoke {
            self.block = self.function[self.block].edges[0].target;
        }
        match (op, memory) {
            (Op::TailCall, _) => Ok(Values::new()),
            (_, Some(address)) => self.load_values(Op::Load, ty, address),
            (Op::Invoke, _) if ty != Ty::Void => {
                let returned = self.emit(Op::Returned, Type::Void, &[]);
                self.receive_results(returned, ty)
            }
            _ => self.receive_results(call, ty),
        }
    }

    /// The result of an intrinsic, of inline assembly or of a short comparison. `None` if there must be a call.
    #[inline]
    fn in_place_of_call(
        &mut self,
        op: Op,
        known: Callee,
        flags: Flags,
        ty: Ty,
        operands: &[Operand],
    ) -> Result<Option<Values>> {
        if let Some(intrinsic) = known.intrinsic {
            let values = self.intrinsic(intrinsic, ty, operands)?;
            if matches!(intrinsic, Intrinsic::Memory(_))
                && flags.contains(Flags::TAIL)
                && !self.flags.contains(Flags::NO_TAIL_CALLS)
                && let Some(&last) = self.function[self.block].instructions.last()
            {
                self.function[last].marks |= Marks::TAIL;
            }
            return Ok(Some(values));
        }
        if let Atom::Constant(index) = operands[0].value
            && let Constant::Assembly { template, constraints } = self.tree.constants[index as usize]
        {
            return self.inline_assembly(template, constraints, ty, &operands[1..]).map(Some);
        }
        match known.comparison.filter(|_| op == Op::Call && !(flags | self.flags).contains(Flags::NO_BUILTINS)) {
            Some(comparison) => Ok(self.compare_memory(comparison, ty, &operands[1..])?.map(|it| [it].into())),
            None => Ok(None),
        }
    }

    /// The declaration's attributes count too, if the call is of the declared type.
    #[inline]
    fn send_arguments(
        &mut self,
        known: Callee,
        arguments: &[Operand],
        attributes: &[Attributes],
        words: &mut Words,
    ) -> Result<()> {
        let declared: &[Parameter] = match known.global.map(|index| &self.unit.tree.globals[index].kind) {
            Some(GlobalKind::Function { parameters, .. }) => parameters,
            _ => &[],
        };
        let agrees = declared.len() <= arguments.len()
            && declared.iter().zip(arguments).all(|(parameter, it)| parameter.ty == it.ty);
        for (index, (&operand, &own)) in arguments.iter().zip(attributes).enumerate() {
            let inherited = declared.get(index).filter(|_| agrees && own.flags.is_empty());
            let (values, attributes) = (self.values(operand)?, inherited.map_or(own, |parameter| parameter.attributes));
            self.send((&values, operand.ty), attributes, Direction::Argument, words)?;
        }
        Ok(())
    }

    /// Calls a function of the C library that takes and returns plain words.
    pub fn call_library(&mut self, callee: Value, arguments: &[Value], ty: Ty) -> Result<Value> {
        let call = self.emit_passing(
            Op::Call,
            Some(callee),
            &arguments.iter().map(|&value| (value, Passing::Plain)).collect(),
        );
        Ok(self.receive_results(call, ty)?.first().copied().unwrap_or(call))
    }

    /// Calls a function of a library with scalars of any type.
    pub fn call_with(&mut self, function: Symbol, arguments: &[(Value, Ty)], ty: Ty) -> Result<Values> {
        let (callee, mut words) = (self.function.symbol_address(function), Words::new());
        for &(value, ty) in arguments {
            self.send((&[value], ty), Attributes::default(), Direction::Argument, &mut words)?;
        }
        let call = self.emit_passing(Op::Call, Some(callee), &words);
        self.receive_results(call, ty)
    }

    fn receive_results(&mut self, call: Value, ty: Ty) -> Result<Values> {
        let mut count = 0;
        self.receive(ty, Direction::Result, |this, ty, _| {
            count += 1;
            if count > 1 {
                return this.function.result(call, count - 1, ty);
            }
            this.function[call].ty = ty;
            call
        })
    }
}
