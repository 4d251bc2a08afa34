//! Calls, parameters and returns: which words cross the boundary. The target decides later where each one goes.

use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::{Atom, Attributes, Constant, GlobalKind, Instruction, Opcode, Operand, Parameter};
use super::types::{Composite, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Marks, Op, Passing, Properties, Type, Value};

/// Values as they cross a call.
type Words = SmallVec<[(Value, Passing); 8]>;

/// A run of an LLVM value's scalars that travels as one.
struct Parcel {
    carrier: Scalar,
    lane: Scalar,
    lanes: usize,
}

const DOUBLE: Scalar = Scalar { ty: Type::F64, bits: 64 };

/// C's `setjmp` family, which needs care even where the IR does not say `returns_twice`.
const RETURNS_TWICE: [&str; 6] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork", "getcontext"];

impl Translator<'_> {
    /// A vector of 64 bits travels as a double. Other scalars travel alone.
    fn parcels(&self, ty: Ty, parcels: &mut SmallVec<[Parcel; 2]>) -> Result<()> {
        match self.types().composite(ty) {
            _ if ty == Ty::Void => {}
            Some(&Composite::Vector(count, lane)) => {
                let (lane, lanes) = (self.check(lane.scalar())?, count as usize);
                if lanes > 1 && (lanes * lane.bits as usize != 64 || lane.bits < 8) {
                    fail!(self.at.span(), "passing or returning a vector of other than 64 bits is not supported");
                }
                parcels.push(Parcel { carrier: if lanes == 1 { lane } else { DOUBLE }, lane, lanes });
            }
            Some(_) if self.check(self.types().parts(ty, false))?.is_empty() => {}
            Some(_) => {
                for index in 0..self.types().length(ty).unwrap_or(0) {
                    self.parcels(self.check(self.types().member(ty, index))?.1, parcels)?;
                }
            }
            None => parcels.extend(self.check(self.types().parts(ty, false))?.into_iter().map(|(_, lane)| Parcel {
                carrier: lane,
                lane,
                lanes: 1,
            })),
        }
        Ok(())
    }

    fn passing(&self, ty: Ty, attributes: Attributes) -> Result<Passing> {
        if let Some(&Composite::Array(count @ 1..=8, element)) = self.types().composite(ty)
            && (self.types().size(element) == Ok(8) || element.bits() == Some(32))
            && self.types().composite(element).is_none_or(|inner| matches!(inner, Composite::Vector(..)))
        {
            let alignment = if attributes.flags.contains(Flags::STACK_ALIGNED) { 16 } else { 8 };
            return Ok(Passing::Run { count: count as u8, alignment });
        }
        let Some(pointee) = attributes.pointee.filter(|_| attributes.flags.intersects(Flags::BY_VALUE | Flags::RESULT))
        else {
            return Ok(Passing::Plain);
        };
        if ty != Ty::Pointer {
            fail!(self.at.span(), "`byval` and `sret` apply to pointers");
        }
        if attributes.flags.contains(Flags::RESULT) {
            return Ok(Passing::Result);
        }
        let alignment = if attributes.alignment == 0 {
            self.check(self.types().alignment(pointee))?
        } else {
            attributes.alignment.into()
        };
        match (i32::try_from(self.check(self.types().size(pointee))?), u16::try_from(alignment)) {
            (Ok(size), Ok(alignment)) => Ok(Passing::Copy { size: size as u32, alignment }),
            _ => fail!(self.at.span(), "`byval` with 2 GiB or more, or an alignment above 32 KiB, is not supported"),
        }
    }

    fn send(&mut self, operand: Operand, attributes: Attributes, words: &mut Words) -> Result<()> {
        let (values, mut passing) = (self.values(operand)?, self.passing(operand.ty, attributes)?);
        let (mut parcels, mut rest) = (SmallVec::new(), &values[..]);
        self.parcels(operand.ty, &mut parcels)?;
        for Parcel { carrier, lane, lanes } in parcels {
            let mut value = self.regroup(rest.split_off(..lanes).expect("a value for each lane"), lane, carrier)[0];
            if attributes.flags.intersects(Flags::SIGN_EXTEND | Flags::ZERO_EXTEND) && !carrier.ty.is_float() {
                let full = Scalar::integer(carrier.ty.bits().max(32));
                value = self.resize(value, carrier, full, attributes.flags.contains(Flags::SIGN_EXTEND));
            }
            match self.split_words(value)[..] {
                [low, high] => words.extend([(low, Passing::Half), (high, Passing::Plain)]),
                _ => words.push((value, std::mem::replace(&mut passing, Passing::Plain))),
            }
        }
        Ok(())
    }

    /// `word` makes each word that arrives, and is told whether it is the low half of an i128.
    fn receive(&mut self, ty: Ty, mut word: impl FnMut(&mut Self, Type, bool) -> Value) -> Result<Values> {
        let (mut parcels, mut values) = (SmallVec::new(), Values::new());
        self.parcels(ty, &mut parcels)?;
        for Parcel { carrier, lane, .. } in parcels {
            let mut is_half = carrier.ty == Type::I128;
            let value = self.join_words(carrier.ty, |this, ty| word(this, ty, std::mem::take(&mut is_half)));
            let value = self.clear_padding(value, carrier);
            values.extend(self.regroup(&[value], carrier, lane));
        }
        Ok(values)
    }

    /// Whether a result is too much for the registers. As in LLVM, the caller then passes an address for it.
    fn returns_in_memory(&self, ty: Ty) -> Result<bool> {
        if !ty.is_compound() {
            return Ok(false);
        }
        let mut parcels = SmallVec::new();
        self.parcels(ty, &mut parcels)?;
        let words = parcels.iter().flat_map(|parcel| match parcel.carrier.ty {
            Type::I128 => std::iter::repeat_n(Type::I64, 2),
            ty => std::iter::repeat_n(ty, 1),
        });
        Ok(self.description.result_registers(words).any(|register| register.is_none()))
    }

    pub fn receive_result_address(&mut self) -> Result<()> {
        if self.returns_in_memory(self.result)? {
            self.function.parameters.push(Passing::Result);
            self.result_address = Some(self.function.add_parameter(Block::ENTRY, Type::I64));
        }
        Ok(())
    }

    pub fn receive_parameter(&mut self, parameter: &Parameter) -> Result<Values> {
        let mut passing = self.passing(parameter.ty, parameter.attributes)?;
        self.receive(parameter.ty, |this, ty, is_half| {
            this.function.parameters.push(if is_half {
                Passing::Half
            } else {
                std::mem::replace(&mut passing, Passing::Plain)
            });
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
            (Some(operand), None) => self.send(operand, Attributes::with_flags(self.flags), &mut words)?,
            (None, _) => {}
        }
        self.emit_passing(Op::Return, None, &words);
        Ok(())
    }

    fn emit_passing(&mut self, op: Op, callee: Option<Value>, words: &Words) -> Value {
        let operands: SmallVec<[Value; 8]> = callee.into_iter().chain(words.iter().map(|word| word.0)).collect();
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
        let mut flags = self.unit.resolve(attributes[0])?.flags | instruction.flags;
        let mut declared: &[Parameter] = &[];
        let callee = match operands[0].value {
            Atom::Global => {
                let symbol = self.symbol(operands[0].at)?;
                let callee = self.unit.callees[symbol];
                if let Some(intrinsic) = callee.intrinsic {
                    return self.intrinsic(intrinsic, ty, operands);
                }
                if let Some(GlobalKind::Function { parameters, .. }) =
                    callee.global.map(|index| &self.unit.tree.globals[index].kind)
                {
                    declared = parameters;
                }
                flags |= callee.flags & (Flags::COLD | Flags::RETURNS_TWICE);
                if RETURNS_TWICE.contains(&self.tree.bare(operands[0].at)) {
                    flags |= Flags::RETURNS_TWICE;
                }
                self.function.symbol_address(symbol)
            }
            Atom::Constant(index)
                if let Constant::Assembly { template, constraints } = self.tree.constants[index as usize] =>
            {
                return self.inline_assembly(template, constraints, ty, &operands[1..]);
            }
            _ => self.scalar(operands[0])?,
        };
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
        // The declaration's attributes count too, if the call is of the declared type.
        let agrees = declared.len() < operands.len()
            && declared.iter().zip(&operands[1..]).all(|(parameter, it)| parameter.ty == it.ty);
        for (index, (&operand, &own)) in operands.iter().zip(attributes).skip(1).enumerate() {
            let inherited = declared.get(index).filter(|_| agrees && own.flags.is_empty());
            self.send(operand, inherited.map_or(own, |parameter| parameter.attributes), &mut words)?;
        }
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

    /// Calls a function of the C library that takes and returns plain words.
    pub fn call_library(&mut self, callee: Value, arguments: &[Value], ty: Ty) -> Result<Value> {
        let call = self.emit_passing(
            Op::Call,
            Some(callee),
            &arguments.iter().map(|&value| (value, Passing::Plain)).collect(),
        );
        Ok(self.receive_results(call, ty)?.first().copied().unwrap_or(call))
    }

    fn receive_results(&mut self, call: Value, ty: Ty) -> Result<Values> {
        let mut count = 0;
        self.receive(ty, |this, ty, _| {
            count += 1;
            if count > 1 {
                return this.function.result(call, count - 1, ty);
            }
            this.function[call].ty = ty;
            call
        })
    }
}
