//! The System V calling convention.

use object::elf;

use super::X8664;
use super::registers::*;
use crate::ir::{Arch, Function, Op, Properties, Register, Type, Value};
use crate::machine::{Abi, ArgumentUsage, Description, Price};

static DESCRIPTION: Description = Description {
    arch: Arch::X8664,
    // The first eight need no REX prefix, and an address on rbp, r12 or r13 takes a byte more.
    allocation_order: &[
        RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R12, R13, XMM0, XMM1, XMM2, XMM3, XMM4, XMM5,
        XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13, XMM14, XMM15,
    ],
    callee_saved: Register::set(&[RBX, RBP, R12, R13, R14, R15]),
    register_prices: &[
        (RBX, Price { narrow: 0, byte: 0, base: 0, bare_base: 0 }),
        (RBP, Price { narrow: 0, byte: 1, base: 0, bare_base: 1 }),
        (R12, Price { narrow: 1, byte: 0, base: 1, bare_base: 0 }),
        (R13, Price { narrow: 1, byte: 0, base: 0, bare_base: 1 }),
        (R14, Price { narrow: 1, byte: 0, base: 0, bare_base: 0 }),
        (R15, Price { narrow: 1, byte: 0, base: 0, bare_base: 0 }),
    ],
    frame_pointer: RBP,
    frame_pointer_reach: 128,
    arguments: [&[RDI, RSI, RDX, RCX, R8, R9], &[XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7]],
    // The ABI has two of each; LLVM returns a third integer in rcx, and long vectors in four registers.
    results: [&[RAX, RDX, RCX], &[XMM0, XMM1, XMM2, XMM3]],
    tail_call_register: R11,
    float_count_register: Some(RAX),
    result_address_register: None,
    keeps_runs_together: false,
    short_vectors_fill_double: false,
    extended_result_bits: 8,
    calls_through_memory: true,
    copy_bytes: 3,
    save_bytes: 6,
    saves_in_pairs: false,
    anchor_alignment: 1,
    anchor_reach: 1 << 20,
    va_list_size: 24,
    function_alignment: [16, 1],
    loop_alignment: 16,
    machine: object::Architecture::X86_64,
    data_relocations: [elf::R_X86_64_64, elf::R_X86_64_PC32, elf::R_X86_64_PC64],
    code_directive: (".byte", 1),
    offset_relocation: elf::R_X86_64_32,
    clobbered_by_calls: RSP,
    atomic_updates: &[Op::AtomicSwap, Op::AtomicAdd],
    guard_in_thread: Some(0x28),
    signs_return_addresses: false,
    target_marks: [Op::X64Endbr; 2],
    protection_note: (0xc000_0002, &[Properties::MARKS_TARGETS, Properties::SHADOW_STACK]),
};

impl Abi for X8664 {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    /// A `va_list` holds the offsets of the next saved integer and float register, the address of the next argument on
    /// the stack, and the address of the saved registers.
    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)> {
        let (area, unnamed) = DESCRIPTION.save_unnamed_registers(function, named);
        let [integers, floats] = unnamed.map(|range| function.constant(Type::I32, range.start as u64));
        vec![(0, integers), (4, floats), (8, named.next_on_stack(function)), (16, area)]
    }
}
