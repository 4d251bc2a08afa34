//! Moves the stack pointer for `allocate`. The area for outgoing arguments stays at the bottom, below all that is
//! allocated, so this comes after the calls have sized it.

use crate::ir::{Block, Function, Op, Properties, Repeat, STACK_ALIGNMENT, Slot, Type, Value};
use crate::machine::{PAGE, UNROLLED_PAGES};

/// `alignment` is what the most demanding argument of a call asks of the stack pointer.
pub fn lower(function: &mut Function, alignment: u64) {
    if alignment > STACK_ALIGNMENT {
        realign(function);
    }
    if function.properties.contains(Properties::DYNAMIC_STACK) {
        lower_allocations(function, alignment);
    }
    let size = || function.slots.values().fold(0, |total, slot| slot.size.saturating_add(total));
    if function.properties.contains(Properties::PROBES_STACK) && size() > (UNROLLED_PAGES * PAGE) as u64 {
        function.properties |= Properties::FRAME_POINTER;
    }
}

/// An allocation of nothing, before all else, aligns the stack pointer.
fn realign(function: &mut Function) {
    function.properties |= Properties::DYNAMIC_STACK;
    let nothing = function.constant(Type::I64, 0);
    let allocation = function.add(Block::ENTRY, Op::Allocate, Type::I64, &[nothing, nothing]);
    function[Block::ENTRY].instructions.insert(0, allocation);
}

fn lower_allocations(function: &mut Function, alignment: u64) {
    let mut probes = Vec::new();
    for block in function.blocks.keys() {
        for instruction in std::mem::take(&mut function[block].instructions) {
            if function[instruction].op != Op::Allocate {
                function[block].instructions.push(instruction);
                continue;
            }
            let bottom = allocate(function, block, instruction, alignment);
            if function.properties.contains(Properties::PROBES_STACK) {
                probes.push(descend_with_probes(function, block, bottom));
            } else {
                function.append(block, Op::SetStackPointer, Type::Void, &[bottom]);
            }
        }
    }
    function.make_loops(probes);
    function.resolve_aliases();
}

/// Replaces an `allocate` by its address, and gives the new bottom of the stack.
fn allocate(function: &mut Function, block: Block, instruction: Value, stack_alignment: u64) -> Value {
    let (size, alignment) = (function.operands(instruction)[0], function.operands(instruction)[1]);
    let outgoing = function.slots[Slot::OUTGOING].size.next_multiple_of(stack_alignment) as i64;
    let mask = function.constant(Type::I64, function[alignment].payload.max(stack_alignment).wrapping_neg());
    let bottom = function.append(block, Op::StackPointer, Type::I64, &[]);
    let top = function.offset(block, bottom, outgoing);
    let unaligned = function.append(block, Op::Sub, Type::I64, &[top, size]);
    let address = function.append(block, Op::And, Type::I64, &[unaligned, mask]);
    function.alias(instruction, address);
    function.offset(block, address, -outgoing)
}

/// Goes down a page at a time, and reads a word at each stop.
fn descend_with_probes(function: &mut Function, block: Block, bottom: Value) -> Repeat {
    let first = function.append(block, Op::StackPointer, Type::I64, &[]);
    function.append(block, Op::LoadVolatile, Type::I64, &[first]);
    let page = function.constant(Type::I64, PAGE as u64);
    let mut emit = |op, ty, operands: &[Value]| function.append(block, op, ty, operands);
    let [distance, below] = [bottom, page].map(|it| emit(Op::Sub, Type::I64, &[first, it]));
    let is_far = emit(Op::Ugt, Type::I1, &[distance, page]);
    let stop = emit(Op::Select, Type::I64, &[is_far, below, bottom]);
    emit(Op::SetStackPointer, Type::Void, &[stop]);
    let done = emit(Op::Eq, Type::I1, &[stop, bottom]);
    emit(Op::LoadVolatile, Type::I64, &[bottom]);
    Repeat { first, done }
}
