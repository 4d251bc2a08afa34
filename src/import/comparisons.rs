//! Cuts a call of `memcmp` or `bcmp` with a short, constant length into pieces, which `rules/blocks.rules` compares.
//!
//! The cutting is no rule, since only import knows that a callee is the library's and which bytes a constant holds.

use super::function::Translator;
use super::support::Flags;
use super::syntax::{Atom, GlobalKind, Operand};
use super::types::Ty;
use crate::dsl::diagnostic::Result;
use crate::ir::{Op, Type, Value};

/// The most bytes that are compared without a call: for speed, then for size.
const LONGEST: [u128; 2] = [32, 8];
const WORD: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    Equality,
    Order,
}

impl Comparison {
    pub fn named(name: &[u8]) -> Option<Comparison> {
        match name {
            b"bcmp" => Some(Comparison::Equality),
            b"memcmp" => Some(Comparison::Order),
            _ => None,
        }
    }
}

/// The address of one side, and its bytes if they are known.
type Side = (Value, Vec<u8>);

impl Translator<'_> {
    /// `None` if it is to stay a call.
    pub fn compare_memory(&mut self, comparison: Comparison, ty: Ty, arguments: &[Operand]) -> Result<Option<Value>> {
        let &[left, right, length @ Operand { value: Atom::Integer, .. }] = arguments else { return Ok(None) };
        if [ty, left.ty, right.ty, length.ty] != [Ty::Integer(32), Ty::Pointer, Ty::Pointer, Ty::Integer(64)] {
            return Ok(None);
        }
        let length = self.tree.literal(length)?;
        if !(1..=LONGEST[usize::from(self.flags.contains(Flags::FOR_SIZE))]).contains(&length) {
            return Ok(None);
        }
        let (length, size) = (length as usize, WORD.min(1 << length.ilog2()));
        if comparison == Comparison::Order && length != size {
            return Ok(None);
        }
        let (sides, ty) = ([self.side(left)?, self.side(right)?], Type::holding(8 * size as u32));
        let first = sides.each_ref().map(|side| self.piece(side, ty, 0));
        if comparison == Comparison::Order {
            return Ok(Some(self.emit(Op::MemcmpPiece, Type::I32, &first)));
        }
        let mut differs = self.emit(Op::Ne, Type::I1, &first);
        // The last piece overlaps the one before it.
        for start in (size..length).step_by(size).map(|start| start.min(length - size)) {
            let [x, y] = sides.each_ref().map(|side| self.piece(side, ty, start));
            differs = self.emit(Op::BcmpPiece, Type::I1, &[differs, x, y]);
        }
        Ok(Some(self.emit(Op::Zext, Type::I32, &[differs])))
    }

    fn side(&mut self, operand: Operand) -> Result<Side> {
        let address = self.scalar(operand)?;
        let global = self.function.symbol(address).and_then(|symbol| self.unit.callees[symbol].global);
        if let Some(global) = global.map(|index| &self.unit.tree.globals[index])
            && let GlobalKind::Variable { constant: true, initialiser: Some(text) } = global.kind
            && text.value == Atom::Bytes
            && global.attributes.flags.intersects(Flags::PRIVATE | Flags::INTERNAL)
            && !global.attributes.flags.contains(Flags::INITIALISED_ELSEWHERE)
        {
            return Ok((address, self.unit.tree.string(text)?));
        }
        Ok((address, Vec::new()))
    }

    fn piece(&mut self, (address, bytes): &Side, ty: Type, start: usize) -> Value {
        if let Some(known) = bytes.get(start..start + ty.bytes() as usize) {
            return self.constant(ty, known.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)));
        }
        let address = self.function.offset(self.block, *address, start as i64);
        self.emit(Op::Load, ty, &[address])
    }
}
