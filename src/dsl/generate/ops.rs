//! What the declarations become: the `Op` enum, its tables, the evaluator and each target's encoder dispatch.

use super::expression::Context;
use super::{camel_case, emit, op_path};
use crate::dsl::Program;
use crate::dsl::declaration::{Declaration, EncodingArgument};
use crate::dsl::types::Type;

pub fn tables(program: &Program) -> String {
    const DERIVE: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]";
    let mut out = String::new();
    let count = program.ops.len();
    let variants: Vec<_> = program.ops.keys().map(|name| camel_case(name)).collect();
    emit!(out, "{DERIVE} #[repr(u16)] pub enum Op {{ {} }}", variants.join(", "));
    let traits: Vec<_> = program.ops.values().map(|op| op.traits.bits()).collect();
    emit!(out, "static TRAITS: [u32; {count}] = {traits:?};");
    emit!(out, "static OPS: [OpInfo; {count}] = [");
    for (index, op) in program.ops.values().enumerate() {
        let Declaration { name, kind, arity, tied, clobbers, code, assembly, calls, spans, .. } = op;
        let arch = op.target.map(|target| camel_case(program.targets.get_index(target).expect("a listed target").0));
        let arch = arch.map_or("None".to_owned(), |arch| format!("Some(Arch::{arch})"));
        emit!(out, "OpInfo {{ op: {}, name: {name:?}, kind: Kind::{kind:?}, arch: {arch},", op_path(program, index));
        emit!(out, "arity: {arity}, tied: {tied:?}, clobbers: {clobbers}, code: {code}, assembly: {assembly:?},");
        let open_port = op.ports.iter().position(|port| port.types.single().is_none());
        let has_byte_port = op.ports.iter().any(|port| port.types.single() == Some(Type::I8));
        let results = || op.ports[*arity..].iter();
        let fixed = results().filter_map(|port| port.fixed).fold(0u64, |all, register| all | 1 << register);
        let free = results().filter(|port| port.fixed.is_none() && !port.types.contains(Type::Flags)).count();
        emit!(out, "open_port: {open_port:?}, has_byte_port: {has_byte_port}, spans: {spans},");
        emit!(out, "fixed_results: {fixed}, free_results: {free}, calls: {calls:?}, ports: &[");
        for port in &op.ports {
            let fixed = port.fixed.map_or("None".to_owned(), |register| format!("Some(Register({register}))"));
            emit!(out, "Port {{ name: {:?}, role: Role::{:?}, types: {:?},", port.name, port.role, port.types);
            emit!(out, "like: {}, fixed: {fixed}, memory: {} }},", port.like, port.memory);
        }
        emit!(out, "] }},");
    }
    emit!(out, "];");

    let arches: Vec<_> = program.targets.keys().map(|name| camel_case(name)).collect();
    let variants = program.targets.keys().zip(&arches).map(|(name, arch)| format!("#[doc = \"`{name}`\"] {arch},"));
    emit!(out, "/// A target: an architecture, with the ABI that Linux has on it.");
    emit!(out, "{DERIVE} pub enum Arch {{ {} }}", String::from_iter(variants));
    emit!(out, "static ARCHES: [ArchInfo; {}] = [", arches.len());
    for (index, (name, target)) in program.targets.iter().enumerate() {
        let costs: Vec<_> = (0..count).map(|op| program.cost(index, op)).collect();
        let registers: Vec<_> = target.registers.iter().collect();
        emit!(out, "ArchInfo {{ arch: Arch::{}, name: {name:?},", arches[index]);
        emit!(out, "costs: &{costs:?}, registers: &{registers:?} }},");
    }
    emit!(out, "];");
    out
}

pub fn meanings(program: &Program) -> String {
    let mut out = String::new();
    let signature = "(types: &[Type], bits: &[u128], machine: &mut dyn Machine) -> Result<Results, Stop>";
    let defined = || program.ops.values().enumerate().filter(|(_, op)| !op.meaning.is_empty());
    emit!(out, "pub fn meaning_of(op: Op) -> Option<Meaning> {{ match op {{");
    defined().for_each(|(index, _)| emit!(out, "{} => Some(meaning_{index}),", op_path(program, index)));
    emit!(out, "_ => None }} }}");
    for (index, op) in defined() {
        emit!(out, "fn meaning_{index}{signature} {{");
        if let Some(traps) = &op.traps {
            emit!(out, "if {} != 0 {{ return Err(Stop::Trap); }}", Context::Meaning.expression(traps));
        }
        emit!(out, "let mut results = Results::default();");
        for (result, meaning) in op.meaning.iter().enumerate() {
            emit!(out, "results[{result}] = {};", Context::Meaning.expression(meaning));
        }
        emit!(out, "Ok(results) }}");
    }
    emit!(out, "/// Whether the op's `requires` holds of these operands. Facts are taken to hold.");
    emit!(out, "pub fn allows(op: Op, types: &[Type], bits: &[u128]) -> bool {{ match op {{");
    for (index, test) in
        program.ops.values().enumerate().filter_map(|(index, op)| Some((index, op.requirement.as_ref()?)))
    {
        emit!(out, "{} => {} != 0,", op_path(program, index), Context::Meaning.expression(test));
    }
    emit!(out, "_ => true }} }}");
    out
}

pub fn registers(program: &Program, target: usize) -> String {
    let mut out = String::new();
    for (name, number) in &program.targets[target].registers {
        emit!(out, "pub const {}: Register = Register({number});", name.to_uppercase());
    }
    out
}

pub fn encodings(program: &Program, target: usize) -> String {
    let mut out = String::new();
    emit!(out, "impl Encoder<'_> {{ fn dispatch(&mut self, instruction: &Instruction) {{ match instruction.op {{");
    for (index, op) in program.ops.values().enumerate().filter(|(_, op)| op.target == Some(target)) {
        let Some((form, arguments)) = &op.encoding else { continue };
        let argument = |argument: &EncodingArgument| match argument {
            EncodingArgument::Number(number) => format!("{number:#x}"),
            EncodingArgument::Port(port) => format!("instruction.operands[operand_index({port}, {})]", op.arity),
        };
        let arguments: Vec<_> = arguments.iter().map(argument).collect();
        emit!(out, "{} => self.{form}({}),", op_path(program, index), arguments.join(", "));
    }
    emit!(out, "other => unreachable!(\"{{other:?}} has no encoding\") }} }} }}");
    out
}
