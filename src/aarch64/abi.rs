//! The AAPCS64 calling convention, as Linux uses it.

use object::elf;

use super::Aarch64;
use super::registers::*;
use crate::ir::{Arch, Block, Function, Op, Properties, Register, Type, Value};
use crate::machine::{Abi, ArgumentUsage, Description};

static DESCRIPTION: Description = Description {
    arch: Arch::Aarch64,
    // x16 is kept for addresses that do not fit their instruction, and x30 for the return address.
    allocation_order: &[
        X8, X9, X10, X11, X12, X13, X14, X15, X17, X18, X0, X1, X2, X3, X4, X5, X6, X7, X19, X20, X21, X22, X23, X24,
        X25, X26, X27, X28, X29, V0, V1, V2, V3, V4, V5, V6, V7, V16, V17, V18, V19, V20, V21, V22, V23, V24, V25, V26,
        V27, V28, V29, V30, V31, V8, V9, V10, V11, V12, V13, V14, V15,
    ],
    callee_saved: Register::set(&[
        X19, X20, X21, X22, X23, X24, X25, X26, X27, X28, X29, V8, V9, V10, V11, V12, V13, V14, V15,
    ]),
    register_prices: &[],
    frame_pointer: X29,
    frame_pointer_reach: 0,
    arguments: [&[X0, X1, X2, X3, X4, X5, X6, X7], &[V0, V1, V2, V3, V4, V5, V6, V7]],
    results: [&[X0, X1, X2, X3, X4, X5, X6, X7], &[V0, V1, V2, V3, V4, V5, V6, V7]],
    tail_call_register: X17,
    float_count_register: None,
    result_address_register: Some(X8),
    keeps_runs_together: true,
    short_vectors_fill_double: true,
    extended_result_bits: 32,
    calls_through_memory: false,
    copy_bytes: 4,
    save_bytes: 8,
    saves_in_pairs: true,
    anchor_alignment: 4096,
    anchor_reach: 32 << 10,
    va_list_size: 32,
    function_alignment: [4, 4],
    loop_alignment: 4,
    machine: object::Architecture::Aarch64,
    data_relocations: [elf::R_AARCH64_ABS64, elf::R_AARCH64_PREL32, elf::R_AARCH64_PREL64],
    code_directive: (".inst", 4),
    offset_relocation: elf::R_AARCH64_ABS32,
    clobbered_by_calls: X30,
    atomic_updates: &[Op::AtomicSwap, Op::AtomicAdd, Op::AtomicAnd, Op::AtomicOr, Op::AtomicXor],
    guard_in_thread: None,
    signs_return_addresses: true,
    target_marks: [Op::A64BtiCall, Op::A64BtiJump],
    protection_note: (
        0xc000_0000,
        &[Properties::MARKS_TARGETS, Properties::SIGNS_RETURN_UNLESS_LEAF, Properties::SHADOW_STACK],
    ),
};

impl Abi for Aarch64 {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    /// A `va_list` holds the address of the next argument on the stack, the ends of the saved integer and float
    /// registers, and how far before each end the next one is.
    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)> {
        let (area, unnamed) = DESCRIPTION.save_unnamed_registers(function, named);
        let mut fields = vec![(0, named.next_on_stack(function))];
        for (class, range) in (0..).zip(unnamed) {
            fields.push((8 + 8 * class, function.offset(Block::ENTRY, area, range.end)));
            fields.push((24 + 4 * class, function.constant(Type::I32, (range.start - range.end) as u64)));
        }
        fields
    }
}
