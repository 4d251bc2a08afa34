//! The parts of the declarations that the compiler does not keep at run time.

use std::sync::LazyLock;

use crate::dsl::declaration::Declaration;
use crate::dsl::{Program, SourceFile};
use crate::ir::{Arch, Kind, Op, Type, evaluate};

use crate::tests::support::tools::repository;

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

pub fn allows(op: Op, ty: Type, bits: &[u128]) -> bool {
    evaluate::allows(op, &port_types(op, ty), bits)
}
