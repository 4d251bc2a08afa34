//! Instructions as text, in the words of their declarations.

use std::ops::Range;

use super::Assembled;
use crate::ir::Module;
use crate::ir::text::SymbolName;
use crate::machine::{Base, Instruction, Operand, Target, operand_index};

/// The text of each instruction of a function that starts at `origin`, with its bytes' place in the section.
pub(super) fn lines(
    module: &Module,
    function: &Assembled,
    origin: u64,
    target: &dyn Target,
) -> impl Iterator<Item = (Range<usize>, String)> {
    let name = move |base| match base {
        Base::Symbol(symbol) => SymbolName(module, symbol).to_string(),
        Base::Table(table) => format!(".Ltable{table}"),
        Base::Label(label) => format!("{:#x}", origin + u64::from(function.labels[label as usize].1)),
        Base::Literal(literal) => {
            format!(".L{}.{:x}", function.literals[literal as usize].0, function.literals[literal as usize].1)
        }
        other => unreachable!("{other:?} has no name"),
    };
    function.instructions.iter().filter(|(start, end, _)| start < end).map(move |(start, end, instruction)| {
        let [start, end] = [start, end].map(|&offset| origin + u64::from(offset));
        (start as usize..end as usize, text(instruction, start, target, &name))
    })
}

/// Fills in the instruction's `asm` template. Semicolons part the machine instructions, if there are several.
pub fn text(instruction: &Instruction, offset: u64, target: &dyn Target, name: &dyn Fn(Base) -> String) -> String {
    let Operand::Jump { distance, reach } = instruction.operands[0] else {
        return fill_in(instruction, target, name);
    };
    let destination = offset.wrapping_add_signed(distance.into());
    // A target may reach far by skipping, on the opposite condition, over the jump that it names here.
    let detour = target.print_operand(instruction.operands[0], instruction.ty, "detour", name);
    if detour.is_empty() {
        return format!("{} {destination:#x}", fill_in(instruction, target, name));
    }
    let mut skip = *instruction;
    skip.negate();
    let end = offset + u64::from(target.jump_sizes(instruction.op)[usize::from(reach)].0);
    format!("{} {end:#x}; {detour} {destination:#x}", fill_in(&skip, target, name))
}

fn fill_in(instruction: &Instruction, target: &dyn Target, name: &dyn Fn(Base) -> String) -> String {
    let info = instruction.op.info();
    let mut pieces = info.assembly.split(['{', '}']);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    while let (Some(field), Some(literal)) = (pieces.next(), pieces.next()) {
        let (port, style) = field.split_once(':').unwrap_or((field, ""));
        let port = info.ports.iter().position(|it| it.name == port).expect("the rule compiler checks templates");
        text += &target.print_operand(
            instruction.operands[operand_index(port, info.arity)],
            instruction.port_type(port),
            style,
            name,
        );
        text += literal;
    }
    text
}
