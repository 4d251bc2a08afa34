//! Exchanges the names of callee-saved registers, so that the most used get the shortest encodings.

use crate::ir::{Op, Register, Type};
use crate::machine::{Address, Base, Code, Description, Instruction, Operand, Price};

pub fn shorten(code: &mut Code, description: &Description) {
    let movable = code.used_registers & description.callee_saved & !code.named_registers;
    let prices = description.register_prices.iter().filter(|it| movable & it.0.bit() != 0);
    let mut names: smallvec::SmallVec<_, 8> = prices.map(|it| (it.0, it)).collect();
    if names.len() < 2 {
        return;
    }
    let mut mentions = [Price::<u32>::default(); 64];
    for block in code.blocks.values() {
        block.instructions.iter().for_each(|instruction| count(instruction, movable, &mut mentions));
    }
    let bytes = |old: Register, (_, price): &(Register, Price<u8>)| {
        let (times, bytes) = (mentions[old.bit().ilog2() as usize].parts(), price.parts());
        times.into_iter().zip(bytes).map(|(times, bytes)| times * u32::from(bytes)).sum::<u32>()
    };
    let pairs = |count: usize| (0..count).flat_map(|right| (0..right).map(move |left| (left, right)));
    while let Some((left, right)) = pairs(names.len()).find(|&(left, right)| {
        let (left, right) = (names[left], names[right]);
        bytes(left.0, right.1) + bytes(right.0, left.1) < bytes(left.0, left.1) + bytes(right.0, right.1)
    }) {
        (names[left].1, names[right].1) = (names[right].1, names[left].1);
    }
    names.retain(|(old, new)| *old != new.0);
    if names.is_empty() {
        return;
    }
    let mut renamed: [Register; 64] = std::array::from_fn(|number| Register(number as u8));
    names.iter().for_each(|(old, new)| renamed[usize::from(old.0)] = new.0);
    let rename = |register: &mut Register| *register = renamed[usize::from(register.0)];
    code.for_each_operand(|operand| match operand {
        Operand::Register(register) => rename(register),
        Operand::Memory(Address { base, index, .. }) => {
            index.iter_mut().for_each(rename);
            if let Base::Register(base) = base {
                rename(base);
            }
        }
        _ => {}
    });
}

fn count(instruction: &Instruction, movable: u64, mentions: &mut [Price<u32>; 64]) {
    let is_narrow = instruction.ty != Type::I64 || instruction.op.is_call() || instruction.op == Op::TailCall;
    let mut registers = 0;
    for operand in &instruction.operands {
        match *operand {
            Operand::Register(register) if movable & !registers & register.bit() != 0 => {
                mentions[register.bit().ilog2() as usize].byte += u32::from(instruction.ty == Type::I8);
                registers |= register.bit();
            }
            Operand::Memory(Address { base, index, offset, .. }) => {
                registers |= index.map_or(0, Register::bit);
                if let Base::Register(base) = base {
                    registers |= base.bit();
                    let mentions = &mut mentions[base.bit().ilog2() as usize];
                    mentions.base += u32::from(index.is_none());
                    mentions.bare_base += u32::from(offset == 0);
                }
            }
            _ => {}
        }
    }
    registers &= if is_narrow { movable } else { 0 };
    while registers != 0 {
        mentions[registers.trailing_zeros() as usize].narrow += 1;
        registers &= registers - 1;
    }
}
