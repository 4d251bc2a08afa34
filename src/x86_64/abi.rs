//! The System V calling convention.

use object::elf;

use super::registers::*;
use crate::ir::{Arch, Block, Function, Op, Passing, Register, Slot, SlotData, Type, Value};
use crate::machine::{ArgumentUsage, Description};

pub static DESCRIPTION: Description = Description {
    arch: Arch::X8664,
    // The first eight need no REX prefix, and an address on rbp, r12 or r13 takes a byte more.
    allocation_order: &[
        RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R12, R13, XMM0, XMM1, XMM2, XMM3, XMM4, XMM5,
        XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
    ],
    callee_saved: Register::set(&[RBX, RBP, R12, R13, R14, R15]),
    frame_pointer: RBP,
    arguments: [&[RDI, RSI, RDX, RCX, R8, R9], &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7]],
    // The ABI has two of each; LLVM returns a third integer in rcx.
    results: [&[RAX, RDX, RCX], &[XMM0, XMM1]],
    tail_call_register: R11,
    float_count_register: Some(RAX),
    returns_result_address: true,
    va_list_size: 24,
    function_alignment: 16,
    loop_alignment: 16,
    machine: object::Architecture::X86_64,
    data_relocations: [elf::R_X86_64_64, elf::R_X86_64_PC32, elf::R_X86_64_PC64],
};

/// The save area has a word for each integer register, then sixteen bytes for each float register. A `va_list` holds the
/// offsets of the next of each, the address of the next argument on the stack, and the address of the area.
pub fn start_variadic(function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)> {
    let area = function.slots.push(SlotData { size: 6 * 8 + 8 * 16, alignment: 16 });
    let area = function.slot_address(area);
    let mut fields = Vec::new();
    for (class, (ty, start)) in [(Type::I64, 0), (Type::V128, 6 * 8)].into_iter().enumerate() {
        let offset = |index: usize| start + index as u64 * u64::from(ty.bytes());
        for (index, &register) in DESCRIPTION.arguments[class].iter().enumerate().skip(named.registers[class]) {
            function.parameters.push(Passing::Register(register));
            let (value, address) =
                (function.add_parameter(Block::ENTRY, ty), function.offset(Block::ENTRY, area, offset(index) as i64));
            function.append(Block::ENTRY, Op::Store, Type::Void, &[value, address]);
        }
        fields.push((4 * class as i64, function.constant(Type::I32, offset(named.registers[class]))));
    }
    let incoming = function.slot_address(Slot::INCOMING);
    fields.extend([(8, function.offset(Block::ENTRY, incoming, named.stack as i64)), (16, area)]);
    fields
}
