//! Where each argument of a call goes, by the target's description of its calling convention.

use smallvec::SmallVec;

use crate::ir::{Function, Passing, Register, Value};
use crate::machine::{ArgumentUsage, Description};

const WORD: u64 = 8;

#[derive(Clone, Copy)]
pub enum Place {
    Register(Register),
    Stack(u64),
}

pub fn assign(
    function: &Function,
    description: &Description,
    values: &[Value],
    passings: &[Passing],
) -> (SmallVec<Place, 8>, ArgumentUsage) {
    let (mut places, mut usage) = (SmallVec::new(), ArgumentUsage::default());
    while let Some(&value) = values.get(places.len()) {
        let ty = function[value].ty;
        let class = usize::from(ty.is_float());
        let (registers, together) = (description.arguments[class], description.keeps_runs_together);
        // The number of values, and their size and alignment if they go on the stack.
        let (count, size, alignment) = match passings[places.len()] {
            Passing::Register(register) => {
                places.push(Place::Register(register));
                continue;
            }
            Passing::Result if let Some(register) = description.result_address_register => {
                places.push(Place::Register(register));
                continue;
            }
            Passing::Half => {
                usage.registers[class] += usage.registers[class] & usize::from(together);
                (2, 2 * WORD, 2 * WORD)
            }
            Passing::Run { count, alignment } if together => {
                (count.into(), u64::from(count) * u64::from(ty.bytes()), alignment.into())
            }
            Passing::Copy { size, alignment } => (0, size.into(), alignment.into()),
            Passing::Plain | Passing::Run { .. } | Passing::Result => (1, ty.bytes().into(), ty.bytes().into()),
        };
        match registers.get(usage.registers[class]..usage.registers[class] + count) {
            Some(registers) if count > 0 => {
                places.extend(registers.iter().copied().map(Place::Register));
                usage.registers[class] += count;
            }
            _ => {
                let start = usage.stack.next_multiple_of(alignment);
                places
                    .extend((0..count.max(1) as u64).map(|index| Place::Stack(start + index * u64::from(ty.bytes()))));
                if together && count > 0 {
                    usage.registers[class] = registers.len();
                }
                usage.stack = (start + size).next_multiple_of(WORD);
            }
        }
    }
    (places, usage)
}
