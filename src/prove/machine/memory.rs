//! Memory as a list of writes over unknown bytes.

use super::{Machine, Unknown};
use crate::dsl::primitive::Primitive::*;
use crate::dsl::types::Type;
use crate::prove::formula::{FALSE, TRUE, Term};

#[derive(Clone, Copy, PartialEq)]
pub struct Access {
    pub epoch: u8,
    pub when: Term,
    pub at: Term,
    pub length: Term,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Bytes {
    Value(Term),
    From(Term),
    Repeated(Term),
}

impl Machine {
    /// Whether the access touches the byte at this address.
    pub fn covers(&mut self, access: Access, at: Term) -> Term {
        let offset = self.formula.binary(Subtract, at, access.at);
        let is_inside = self.formula.binary(Less, offset, access.length);
        self.formula.and(access.when, is_inside)
    }

    /// What memory holds after these writes.
    pub fn byte(&mut self, writes: &[(Access, Bytes)], epoch: u8, at: Term) -> Term {
        let Some((&(access, bytes), earlier)) = writes.split_last() else {
            return self.unknown(Unknown::Memory(epoch), &[at], Type::I8);
        };
        let is_written = if access.epoch == epoch { self.covers(access, at) } else { FALSE };
        if is_written == FALSE {
            return self.byte(earlier, epoch, at);
        }
        let offset = self.formula.binary(Subtract, at, access.at);
        let new = match bytes {
            Bytes::Repeated(byte) => byte,
            Bytes::From(source) => {
                let at = self.formula.binary(Add, source, offset);
                self.byte(earlier, epoch, at)
            }
            Bytes::Value(value) => {
                (1..self.formula[value].ty.bytes()).fold(self.formula.resize(value, Type::I8), |byte, index| {
                    let shifted = self.formula.with(ShiftRight, value, (8 * index).into());
                    let (is_here, here) =
                        (self.formula.with(Equal, offset, index.into()), self.formula.resize(shifted, Type::I8));
                    self.formula.choose(is_here, here, byte)
                })
            }
        };
        let old = if is_written == TRUE { new } else { self.byte(earlier, epoch, at) };
        self.formula.choose(is_written, new, old)
    }
}
