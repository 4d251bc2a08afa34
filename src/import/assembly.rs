//! Inline assembly without instructions, which programs use as a barrier to optimisation; a lone prefetch; and the
//! `cpuid` of Rust's standard library.

use super::function::{Translator, Values};
use super::syntax::{Operand, Slice};
use super::types::{Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::unescape;
use crate::ir::{Op, Type, Value};

/// The template and the constraints of `core::arch::x86_64::__cpuid_count`.
const RUST_CPUID: (&str, &str) = ("mov ${0:q}, rbx\ncpuid\nxchg ${0:q}, rbx", "=&r,=&{ax},=&{cx},=&{dx},1,2,~{memory}");

/// Comments only count where they start a statement, since `#` also marks an immediate.
fn is_only_comments(mut text: &str) -> bool {
    loop {
        text = text.trim_start();
        let end = if text.starts_with("/*") { "*/" } else { "\n" };
        if !["/*", "//", "#"].iter().any(|start| text.starts_with(start)) {
            return text.is_empty();
        }
        text = text[1..].split_once(end).map_or("", |(_, rest)| rest);
    }
}

impl Translator<'_> {
    pub fn inline_assembly(
        &mut self,
        template: Slice,
        constraints: Slice,
        ty: Ty,
        arguments: &[Operand],
    ) -> Result<Values> {
        let text = unescape(self.tree.slice(template));
        let words: Vec<_> = text.split(|byte| b" \t\n,".contains(byte)).filter(|word| !word.is_empty()).collect();
        match (words.as_slice(), self.tree.quoted(constraints).split(',').next(), arguments) {
            _ if is_only_comments(&String::from_utf8_lossy(&text)) => self.empty_assembly(constraints, ty, arguments),
            (.., &[leaf, subleaf])
                if (&*text, self.tree.quoted(constraints)) == (RUST_CPUID.0.as_bytes(), RUST_CPUID.1)
                    && self.check(self.types().parts(ty, false))?.iter().map(|it| it.1.ty).eq([Type::I32; 4]) =>
            {
                self.cpuid([leaf, subleaf])
            }
            ([b"prfm", _, b"$0"], Some("*Q" | "*m"), &[address]) if ty == Ty::Void => {
                let address = self.scalar_of(address, Ty::Pointer)?;
                self.emit(Op::Prefetch, Type::Void, &[address]);
                Ok(Values::new())
            }
            _ => fail!(template.span(), "inline assembly with instructions is not supported"),
        }
    }

    fn cpuid(&mut self, arguments: [Operand; 2]) -> Result<Values> {
        let leaves = [self.scalar_of(arguments[0], Ty::Integer(32))?, self.scalar_of(arguments[1], Ty::Integer(32))?];
        let read = |register| {
            let register = self.constant(Type::I32, register);
            self.emit(Op::Cpuid, Type::I32, &[leaves[0], leaves[1], register])
        };
        // The first output stands for ebx.
        Ok([1, 0, 2, 3].into_iter().map(read).collect())
    }

    /// With no instructions, an output is the input that is tied to it, and all else is a barrier.
    fn empty_assembly(&mut self, constraints: Slice, ty: Ty, arguments: &[Operand]) -> Result<Values> {
        let constraints: Vec<_> =
            self.tree.quoted(constraints).split(',').filter(|it| !it.is_empty() && !it.starts_with('~')).collect();
        let is_result = |constraint: &str| constraint.starts_with('=') && !constraint.contains('*');
        let takers: Vec<_> = (0..constraints.len()).filter(|&index| !is_result(constraints[index])).collect();
        if takers.len() != arguments.len() {
            fail!(self.at.span(), "the constraints do not fit the arguments");
        }
        if arguments.is_empty() {
            self.emit(Op::Barrier, Type::Void, &[]);
        }
        let mut inputs = Vec::new();
        for &argument in arguments {
            let values = self.values(argument)?;
            let opaque = |&value: &Value| self.emit(Op::Opaque, self.function[value].ty, &[value]);
            inputs.push(values.iter().map(opaque).collect::<Values>());
        }
        let parts = self.check(self.types().parts(ty, false))?;
        let mut results = Values::new();
        for (output, constraint) in constraints.iter().enumerate().filter(|(_, it)| it.starts_with('=')) {
            let fixes_register = constraint.contains('{');
            let feeds = |input: &str| {
                input.parse() == Ok(output) || fixes_register && input == constraint.trim_start_matches(['=', '&'])
            };
            let tied = takers.iter().position(|&index| feeds(constraints[index]));
            let tied = tied
                .map(|input| self.check(self.types().parts(arguments[input].ty, false)).map(|parts| (input, parts)))
                .transpose()?;
            match (tied, takers.iter().position(|&index| index == output)) {
                // For `"+g"` in memory, the input is the output's own address.
                (Some((input, _)), Some(place))
                    if self.tree.slice(arguments[input].at) == self.tree.slice(arguments[place].at) => {}
                (Some((input, parts)), Some(place)) => {
                    let address = self.scalar_of(arguments[place], Ty::Pointer)?;
                    for (&(offset, scalar), &value) in parts.iter().zip(&inputs[input]) {
                        self.store_scalar(Op::Store, scalar, value, address, offset);
                    }
                }
                (Some((input, from)), None) => {
                    for (&(_, from), &value) in from.iter().zip(&inputs[input]) {
                        results.push(self.as_output(value, from, parts.get(results.len()).map(|part| part.1))?);
                    }
                }
                (None, None) => results.extend(parts.get(results.len()).map(|(_, scalar)| self.constant(scalar.ty, 0))),
                (None, Some(_)) => {}
            }
        }
        if results.len() != parts.len() {
            fail!(self.at.span(), "the constraints do not fit the result");
        }
        Ok(results)
    }

    fn as_output(&mut self, input: Value, from: Scalar, to: Option<Scalar>) -> Result<Value> {
        match to {
            Some(to) if to.bits == from.bits => Ok(self.reinterpret(input, to.ty)),
            Some(to) if !to.ty.is_float() && !from.ty.is_float() => Ok(self.resize(input, from, to, false)),
            _ => fail!(self.at.span(), "an output of another size than its input is not supported"),
        }
    }
}
