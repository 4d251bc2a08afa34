//! Follows the flags through allocated code.

use cranelift_entity::SecondaryMap;

use super::Checked;
use crate::ir::{Block, Function, Op, Traits, Type, Value};
use crate::machine::Code;

/// Each condition must read the flags of the instruction that the IR names. This also holds after the `finish` rules.
pub fn check_flags(function: &Function, code: &Code) -> Checked {
    let mut entries: SecondaryMap<Block, Option<Option<Value>>> = SecondaryMap::new();
    let mut pending = vec![(Block::ENTRY, None)];
    while let Some((block, arriving)) = pending.pop() {
        // A block is run a second time if its paths turn out to disagree.
        let mut writer = match entries[block] {
            Some(known) if known == arriving || known.is_none() => continue,
            Some(_) => None,
            None => arriving,
        };
        entries[block] = Some(writer);
        for instruction in &code.blocks[block].instructions {
            let operands = instruction.source.expand().map_or(&[][..], |source| function.operands(source));
            for &(mut value) in operands.iter().filter(|&&it| matches!(function[it].ty, Type::Condition | Type::Flags))
            {
                while function[value].ty == Type::Condition || function[value].op == Op::Result {
                    value = function.operands(value)[0];
                }
                if writer != Some(value) {
                    return Err(format!("in {block}: `{}` reads flags that have been overwritten", instruction.op));
                }
            }
            if instruction.op.has(Traits::CLOBBERS_FLAGS) {
                writer = instruction.source.expand();
            }
        }
        pending.extend(code.blocks[block].successors.iter().map(|successor| (successor.0, writer)));
    }
    Ok(())
}
