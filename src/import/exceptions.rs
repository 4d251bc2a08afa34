//! `invoke`, `landingpad` and `resume`.
//!
//! An `invoke` returns to a block of its own, which takes the results and goes on to the block that the text names.

use super::function::{Shape, Translator, Values};
use super::names::Name;
use super::syntax::{Atom, Constant, Instruction, Opcode, Operand, Statement};
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Edge, Exceptions, NEARLY_ALWAYS, Op, Type};

impl Translator<'_> {
    /// Gives the current block the edges of its `invoke`.
    pub fn connect_invoke(&mut self, operands: &[Operand]) -> Result<()> {
        let [callee, .., normal, unwind] = *operands else { unreachable!("the grammar gives both labels") };
        let (normal, unwind, own) = (self.target(normal)?, self.target(unwind)?, self.function.add_block());
        self.exceptions()?;
        self.function[own].edges.push(Edge::to(normal));
        self.function[self.block].edges.push(Edge { weight: NEARLY_ALWAYS, ..Edge::to(own) });
        let is_real_call = match callee.value {
            Atom::Global => self.unit.callees[self.symbol(callee.at)?].intrinsic.is_none(),
            Atom::Constant(index) => !matches!(self.tree.constants[index as usize], Constant::Assembly { .. }),
            _ => true,
        };
        self.function[self.block].edges.extend(is_real_call.then_some(Edge { weight: 1, ..Edge::to(unwind) }));
        Ok(())
    }

    pub fn invoke(&mut self, instruction: &Instruction, name: Option<Name>) -> Result<()> {
        let (block, operands) = (self.block, self.tree.operands_of(instruction));
        let (own, unwinds) = (self.function[block].edges[0].target, self.function[block].edges.len() == 2);
        let op = if unwinds { Op::Invoke } else { Op::Call };
        let values = self.call(op, instruction, &operands[..operands.len() - 2])?;
        if !unwinds {
            self.emit(Op::Jump, Type::Void, &[]);
        }
        self.function.append(own, Op::Jump, Type::Void, &[]);
        name.map_or(Ok(()), |name| self.define_value(name, Shape::Exactly(instruction.ty), own, values))
    }

    /// A block is a landing pad if, and only if, every way into it unwinds.
    pub fn check_landing(&self, block: Block, statements: &[Statement]) -> Result<()> {
        let Some(first) = statements.iter().find(|it| it.instruction.opcode != Opcode::Phi) else { return Ok(()) };
        let is_pad = matches!(first.instruction.opcode, Opcode::LandingPad { .. });
        let predecessors = self.cfg.as_ref().expect("made before translation").predecessors(block);
        let unwinds = |&(source, edge): &(Block, u32)| {
            edge == 1 && self.function[self.function.terminator(source)].op == Op::Invoke
        };
        if predecessors.iter().any(|edge| unwinds(edge) != is_pad) || is_pad && block == Block::ENTRY {
            fail!(first.at.span(), "an `invoke` unwinds to a `landingpad`, and nothing else leads to one");
        }
        Ok(())
    }

    pub fn landing_pad(&mut self, ty: Ty, clauses: &[Operand], is_cleanup: bool) -> Result<Values> {
        let parts = self.check(self.types().parts(ty, false))?;
        if !parts.iter().map(|part| part.1.ty).eq([Type::I64, Type::I32]) {
            fail!(self.at.span(), "a `landingpad` of another type than `{{ ptr, i32 }}` is not supported");
        }
        let mut handler = clauses.iter().map(|&clause| self.clause(clause)).collect::<Result<Vec<_>>>()?;
        handler.extend(is_cleanup.then_some(0));
        if handler.is_empty() {
            fail!(self.at.span(), "a `landingpad` has a clause, or is a cleanup");
        }
        let handlers = &mut self.exceptions()?.handlers;
        let number = position_or_push(handlers, handler);
        let number = self.constant(Type::I32, number as u128);
        let landing = self.emit(Op::Landing, Type::I64, &[number]);
        Ok([landing, self.function.result(landing, 1, Type::I32)].into())
    }

    fn clause(&mut self, clause: Operand) -> Result<i32> {
        if clause.ty == Ty::Pointer {
            return Ok(self.type_number(clause)? as i32);
        }
        let members = match self.types().length(clause.ty) {
            Some(0) => Vec::new(),
            Some(_) if clause.value == Atom::Zero => vec![(0, Operand { ty: Ty::Pointer, ..clause })],
            _ => self.tree.members(clause, 0)?.collect::<Result<_>>()?,
        };
        let numbers = members.into_iter().map(|(_, member)| self.type_number(member)).collect::<Result<Vec<_>>>()?;
        let filters = &mut self.exceptions()?.filters;
        // The end of any list is an empty one.
        if !numbers.is_empty() || filters.is_empty() {
            filters.extend(numbers.iter().chain(&[0]));
        }
        Ok(!((filters.len() - numbers.len() - 1) as i32))
    }

    /// What the selector is when a clause catches this type.
    pub fn type_number(&mut self, description: Operand) -> Result<u32> {
        let symbol = match (description.ty, description.value) {
            (Ty::Pointer, Atom::Global) => Some(self.symbol(description.at)?),
            (Ty::Pointer, Atom::Zero) => None,
            _ => fail!(description.at.span(), "the type of an exception is a global, or `null` for any"),
        };
        Ok(position_or_push(&mut self.exceptions()?.types, symbol) as u32 + 1)
    }

    pub fn resume(&mut self, exception: Operand) -> Result<()> {
        let values = self.values(exception)?;
        let Some(&pointer) = values.first().filter(|&&first| self.function[first].ty == Type::I64) else {
            fail!(exception.at.span(), "`resume` takes what a `landingpad` gives");
        };
        self.call_runtime("_Unwind_Resume", &[pointer])?;
        self.emit(Op::Unreachable, Type::Void, &[]);
        Ok(())
    }

    fn exceptions(&mut self) -> Result<&mut Exceptions> {
        if self.function.exceptions.is_none() {
            let Some(Operand { value: Atom::Global, at, .. }) = self.global.extras.personality else {
                fail!(
                    self.global.name.span(),
                    "a function that handles exceptions names a global as its `personality`"
                );
            };
            self.function.exceptions = Some(Box::new(Exceptions::new(self.symbol(at)?)));
        }
        Ok(self.function.exceptions.as_mut().expect("made above"))
    }
}

fn position_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}
