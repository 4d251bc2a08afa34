//! Works out a constant expression as far as the linker needs it.

use super::DataBuilder;
use crate::dsl::diagnostic::{Result, fail};
use crate::import::syntax::{Atom, Constant, Instruction, MAX_DEPTH, Opcode, Operand, Slice};
use crate::import::types::Ty;
use crate::ir::{Linkage, Op, Symbol, SymbolData, evaluate};

/// `plus - minus + number`: what the linker can work out.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub plus: Option<Symbol>,
    pub minus: Option<Symbol>,
    pub number: u128,
}

impl DataBuilder<'_, '_> {
    pub(super) fn sum(&mut self, operand: Operand, depth: u32) -> Result<Sum> {
        let tree = self.tree;
        let address = |symbol| Ok(Sum { plus: Some(symbol), ..Sum::default() });
        match operand.value {
            Atom::Global if operand.ty == Ty::Pointer => address(self.symbol(operand.at)?),
            Atom::Constant(index) => match &tree.constants[index as usize] {
                Constant::Expression(expression) if depth < MAX_DEPTH => {
                    self.expression(expression, operand, depth + 1)
                }
                Constant::BlockAddress { function, block } => address(self.label(*function, *block)?),
                _ => fail!(operand.at.span(), "this constant does not have the type before it, or nests too deeply"),
            },
            _ => Ok(Sum { number: tree.literal(operand)?, ..Sum::default() }),
        }
    }

    fn expression(&mut self, expression: &Instruction, whole: Operand, depth: u32) -> Result<Sum> {
        let operands = self.tree.operands_of(expression);
        let mut sum = self.sum(operands[0], depth)?;
        let (from, to) = (whole.at.locate(operands[0].ty.scalar())?, whole.at.locate(whole.ty.scalar())?);
        let is_number = |sum: Sum| sum.plus.is_none() && sum.minus.is_none();
        let unsupported = || fail!(whole.at.span(), "the linker cannot compute this constant");
        match expression.opcode {
            Opcode::Cast(Op::Anyext | Op::Trunc | Op::Bitcast) if is_number(sum) || to.bits <= from.bits => {}
            Opcode::GetElementPtr => {
                let (offset, terms) = self.tree.address_terms(expression)?;
                sum.number = sum.number.wrapping_add(offset.into());
                for (index, scale) in terms {
                    let Some(index) =
                        Some(self.sum(index, depth)?).filter(|&it| is_number(it) && index.ty == Ty::Integer(64))
                    else {
                        return unsupported();
                    };
                    sum.number = sum.number.wrapping_add(index.number.wrapping_mul(scale.into()));
                }
            }
            Opcode::Arithmetic(op @ (Op::Add | Op::Sub)) => {
                let mut other = self.sum(operands[1], depth)?;
                if op == Op::Sub {
                    other = Sum { plus: other.minus, minus: other.plus, number: other.number.wrapping_neg() };
                }
                if sum.plus.and(other.plus).or(sum.minus.and(other.minus)).is_some() {
                    return unsupported();
                }
                sum = Sum {
                    plus: sum.plus.or(other.plus),
                    minus: sum.minus.or(other.minus),
                    number: sum.number.wrapping_add(other.number),
                };
            }
            Opcode::Arithmetic(op) if to.padding() == 0 && !to.ty.is_float() => {
                let both = [sum, self.sum(operands[1], depth)?];
                match evaluate::fold(op, to.ty, both.iter().map(|it| (to.ty, it.number))) {
                    Some(number) if both.into_iter().all(is_number) => sum.number = number,
                    _ => return unsupported(),
                }
            }
            _ => return unsupported(),
        }
        Ok(Sum { number: sum.number & u128::MAX >> (128 - to.bits), ..sum })
    }

    fn label(&mut self, function: Slice, block: Slice) -> Result<Symbol> {
        // No symbol of the input has a zero byte in its name.
        let name = [&self.tree.name(function)[..], b"\0", &self.tree.name(block)].concat();
        if let Some(symbol) = self.module.find(&name) {
            return Ok(symbol);
        }
        let (owner, symbol) = (self.symbol(function)?, self.module.intern(&name));
        self.module[symbol] = SymbolData { linkage: Linkage::Private, near: true, ..SymbolData::default() };
        self.labels.entry(owner).or_default().push((block, symbol));
        Ok(symbol)
    }
}
