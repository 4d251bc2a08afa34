//! The parts of the declarations that the compiler does not keep at run time.

use std::sync::LazyLock;

use ocellus::dsl::declaration::Declaration;
use ocellus::dsl::expression::{Expression, Operation, TypeOf};
use ocellus::dsl::{Program, SourceFile};
use ocellus::ir::{Arch, Kind, Op, Type};

use crate::tools::repository;

static PROGRAM: LazyLock<Program> =
    LazyLock::new(|| Program::compile(&SourceFile::read_folder(&repository("rules")).unwrap()).unwrap());

pub fn declaration(op: Op) -> &'static Declaration {
    &PROGRAM.ops[op as usize]
}

pub fn declared(arch: Arch, kind: Kind) -> impl Iterator<Item = Op> {
    Op::all().filter(move |op| op.info().arch == Some(arch) && op.info().kind == kind)
}

/// Each instruction at each of its types.
pub fn instructions(arch: Arch) -> impl Iterator<Item = (Op, Type)> {
    declared(arch, Kind::Instruction).flat_map(|op| {
        let open = op.info().ports.iter().find(|port| port.types.single().is_none());
        open.map_or(vec![Type::Void], |port| port.types.iter().collect()).into_iter().map(move |ty| (op, ty))
    })
}

pub fn encoding_form(op: Op) -> &'static str {
    &declaration(op).encoding.as_ref().expect("an instruction has an encoding").0
}

pub fn port_types(op: Op, ty: Type) -> Vec<Type> {
    op.info().ports.iter().map(|port| port.types.single().unwrap_or(ty).carrier()).collect()
}

/// Whether the op's `requires` holds of these operands. Facts, which are about places, are taken to hold.
pub fn allows(op: Op, ty: Type, bits: &[u128]) -> bool {
    declaration(op).requirement.as_ref().is_none_or(|test| evaluate(test, &port_types(op, ty), bits) != 0)
}

fn evaluate(expression: &Expression, types: &[Type], bits: &[u128]) -> u128 {
    let type_of = |expression: &Expression| match expression.ty {
        TypeOf::Fixed(ty) => ty,
        TypeOf::Value(port) => types[port],
    };
    let operand = |index: usize| expression.operands.get(index).map_or(0, |it| evaluate(it, types, bits));
    let (from, to) = (type_of(expression.operands.first().unwrap_or(expression)), type_of(expression));
    let result = match &expression.operation {
        Operation::Number(number) => *number as u128,
        Operation::Value(port) => bits[*port],
        Operation::Width => from.bits().into(),
        Operation::Choose => operand(if operand(0) != 0 { 1 } else { 2 }),
        Operation::Primitive(primitive) => primitive.apply(from, to, operand(0), operand(1)),
        Operation::Fact(..) => 1,
        other => unreachable!("{other:?} in a requirement"),
    };
    result & to.mask()
}
