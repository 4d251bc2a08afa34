//! Compares what the two sides do: where they go, whether they trap, and which bytes they read and write.

use super::sides::Sides;
use crate::dsl::declaration::Traits;
use crate::dsl::primitive::Primitive::*;
use crate::dsl::types::Type;
use crate::prove::formula::{FALSE, TRUE, Term};
use crate::prove::machine::{Access, World};

/// An access of at most this many bytes is compared byte by byte, and any other at an unknown offset.
const SHORT: u128 = 16;

impl Sides<'_> {
    pub fn compare_effects(&mut self, before: &World, after: &World) {
        self.fault(
            after.traps,
            "the replacement traps, and the pattern does not",
            &[],
            "add a guard that rules the trap out",
        );
        match (before.exit, after.exit) {
            (Some((effect, left)), Some((other, right))) if effect == other => {
                let (differs, ty) = (self.machine.formula.binary(NotEqual, left, right), self.machine.formula[left].ty);
                let text = "the pattern branches on {}\nthe replacement branches on {}";
                self.fault(
                    differs,
                    text,
                    &[(ty, left), (ty, right)],
                    "check the condition's sense, and the flags that it reads",
                );
            }
            (None, None) => {}
            _ => {
                self.fault(TRUE, "the two sides leave the block in different ways", &[], "keep the kind of terminator")
            }
        }

        let has_effect = |value: usize| self.op_of(value).is_some_and(|op| op.traits.contains(Traits::WRITES));
        if has_effect(0) && before.writes.is_empty() && !(self.nodes.len()..self.values.len()).any(has_effect) {
            let text = "the pattern keeps its order among all accesses, and the replacement does not";
            self.fault(TRUE, text, &[], "build an op that `writes`, such as a volatile load");
        }

        let [written, rewritten] =
            [before, after].map(|world| Vec::from_iter(world.writes.iter().map(|write| write.0)));
        if before.writes != after.writes {
            let added = rewritten.iter().filter(|access| !written.contains(access));
            for &access in written.iter().chain(added) {
                for (at, is_inside) in self.bytes_of(access) {
                    let [left, right] = [before, after].map(|world| self.machine.byte(&world.writes, access.epoch, at));
                    let differs = self.machine.formula.binary(NotEqual, left, right);
                    let when = self.machine.formula.and(is_inside, differs);
                    let text = "at the address {}\nthe pattern leaves {}\nthe replacement leaves {}";
                    let help = "check the sizes and the order of the accesses, and whether they may overlap";
                    self.fault(when, text, &[(Type::I64, at), (Type::I8, left), (Type::I8, right)], help);
                }
            }
        }
        self.stay_within("writes", &rewritten, &written);
        self.stay_within("reads", &after.reads, &[&before.reads[..], &written].concat());
    }

    /// Another byte might be unmapped, or belong to another thread.
    fn stay_within(&mut self, verb: &str, accesses: &[Access], allowed: &[Access]) {
        for &access in accesses.iter().filter(|access| !allowed.contains(access)) {
            for (at, is_inside) in self.bytes_of(access) {
                let is_allowed = allowed.iter().fold(FALSE, |any, &other| {
                    let covers = self.machine.covers(other, at);
                    self.machine.formula.or(any, covers)
                });
                let when = self.machine.formula.and_not(is_inside, is_allowed);
                let text = format!("the replacement {verb} the byte at {{}}, and the pattern does not");
                self.fault(when, text, &[(Type::I64, at)], "an access may become narrower, but never wider");
            }
        }
    }

    /// Addresses that stand for all of an access's, each with whether it is one of them.
    fn bytes_of(&mut self, access: Access) -> Vec<(Term, Term)> {
        let formula = &mut self.machine.formula;
        let offsets = match formula.bits(access.length) {
            Some(length @ ..=SHORT) => (0..length).map(|offset| formula.number(Type::I64, offset)).collect(),
            _ => vec![formula.variable(Type::I64)],
        };
        let addresses: Vec<_> = offsets.into_iter().map(|offset| formula.binary(Add, access.at, offset)).collect();
        addresses.into_iter().map(|at| (at, self.machine.covers(access, at))).collect()
    }
}
