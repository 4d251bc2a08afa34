//! The registers, the calling convention and the object format of a target, as data.

use std::ops::Range;

use object::elf::RelocationType;

use crate::ir::{Arch, Block, Function, Op, Passing, Properties, Register, Slot, SlotData, Type, Value};

pub struct Description {
    pub arch: Arch,
    /// The registers that the allocator may use, best first.
    pub allocation_order: &'static [Register],
    pub callee_saved: u64,
    /// The bytes that each callee-saved register adds, where they differ.
    pub register_prices: &'static [(Register, Price<u8>)],
    pub frame_pointer: Register,
    /// How many bytes below the frame pointer have shorter addresses from it than from the stack pointer.
    pub frame_pointer_reach: u64,
    /// Integer registers, then float registers.
    pub arguments: [&'static [Register]; 2],
    pub results: [&'static [Register]; 2],
    /// Holds the target of a tail call through the epilogue.
    pub tail_call_register: Register,
    /// Tells a variadic callee how many float registers hold arguments.
    pub float_count_register: Option<Register>,
    /// Holds the address at which a function puts its result. Without one, that is an argument and is returned too.
    pub result_address_register: Option<Register>,
    /// Whether an array goes in registers only as a whole, an i128 starts at an even one, and the first of them that
    /// does not fit sends all later arguments of its class to the stack.
    pub keeps_runs_together: bool,
    /// Whether a vector of fewer than 64 bits travels with integer lanes that are widened to fill them, and a vector of
    /// one integer in a float register.
    pub short_vectors_fill_double: bool,
    /// How far `signext` and `zeroext` extend a result of 1, 8 or 16 bits.
    pub extended_result_bits: u32,
    pub calls_through_memory: bool,
    /// The bytes of a copy between registers, and those of saving and restoring one register or one pair.
    pub copy_bytes: u8,
    pub save_bytes: u8,
    /// Whether registers are saved in pairs, the return address among them.
    pub saves_in_pairs: bool,
    /// The alignment that makes an anchor cheaper to compute, and how many bytes of globals one serves.
    pub anchor_alignment: u64,
    pub anchor_reach: u64,
    pub va_list_size: u64,
    /// For speed, then for size.
    pub function_alignment: [u64; 2],
    pub loop_alignment: u32,
    pub machine: object::Architecture,
    /// For data: an absolute address, a 32-bit distance and a 64-bit distance.
    pub data_relocations: [RelocationType; 3],
    /// How an assembler is given code as numbers, and the bytes of each.
    pub code_directive: (&'static str, usize),
    /// For debug information: a 32-bit offset into another section.
    pub offset_relocation: RelocationType,
    /// An instruction that makes a call of its own declares that it clobbers this register.
    pub clobbered_by_calls: Register,
    /// The atomic updates that need no loop around `atomic.cas`.
    pub atomic_updates: &'static [Op],
    /// How far from the thread pointer the guard of the stack protector is. Otherwise it is `__stack_chk_guard`.
    pub guard_in_thread: Option<i64>,
    pub signs_return_addresses: bool,
    /// The instructions that let an indirect call land, and an indirect jump.
    pub target_marks: [Op; 2],
    /// The type of the property that tells the linker of protections, and what each of its bits stands for.
    pub protection_note: (u32, &'static [Properties]),
}

impl Description {
    /// Whether the code can do without a register: neither a call nor an instruction needs just that one.
    pub fn can_reserve(&self, register: Register) -> bool {
        let passing = self.arguments.into_iter().chain(self.results).fold(0, |all, it| all | Register::set(it));
        let special = [Some(self.frame_pointer), Some(self.tail_call_register), self.result_address_register];
        let own = Op::all().map(Op::info).filter(|info| info.arch == Some(self.arch));
        let needed = own.filter(|info| info.clobbers & self.callee_saved == 0).fold(passing, |all, info| {
            info.ports.iter().filter_map(|port| port.fixed).fold(all | info.clobbers, |all, it| all | it.bit())
        });
        self.allocation_order.contains(&register) && needed & register.bit() == 0 && !special.contains(&Some(register))
    }

    /// The registers that can hold a value of this type for long. Calls keep only eight bytes of a callee-saved one.
    pub fn registers_for(&self, ty: Type) -> u64 {
        Register::class_of(ty) & if ty.bytes() > 8 { !self.callee_saved } else { u64::MAX }
    }

    /// Makes a slot with a word for each integer argument register and sixteen bytes for each float one, and stores
    /// those that named arguments leave. Gives its address, and for each class the offsets that were stored.
    pub fn save_unnamed_registers(&self, function: &mut Function, named: ArgumentUsage) -> (Value, [Range<i64>; 2]) {
        let words = 8 * self.arguments[0].len() as i64;
        let size = words as u64 + 16 * self.arguments[1].len() as u64;
        let area = function.slots.push(SlotData { size, alignment: 16 });
        let area = function.slot_address(area);
        let save = |(class, ty, start): (usize, Type, i64)| {
            let offset = |index: usize| start + index as i64 * i64::from(ty.bytes());
            for (index, &register) in self.arguments[class].iter().enumerate().skip(named.registers[class]) {
                function.parameters.push(Passing::Register(register));
                let value = function.add_parameter(Block::ENTRY, ty);
                let address = function.offset(Block::ENTRY, area, offset(index));
                function.append(Block::ENTRY, Op::Store, Type::Void, &[value, address]);
            }
            offset(named.registers[class])..offset(self.arguments[class].len())
        };
        (area, [(0, Type::I64, 0), (1, Type::V128, words)].map(save))
    }

    /// The registers in which values of these types are returned; `None` for one too many.
    pub fn result_registers(&self, types: impl Iterator<Item = Type>) -> impl Iterator<Item = Option<Register>> {
        let mut unused = self.results.map(|class| class.iter().copied());
        types.map(move |ty| unused[usize::from(ty.is_float())].next())
    }
}

/// What the arguments so far have taken.
#[derive(Clone, Copy, Default)]
pub struct ArgumentUsage {
    /// Integer registers, then float registers.
    pub registers: [usize; 2],
    pub stack: u64,
}

impl ArgumentUsage {
    /// Appends the address of the next argument on the stack to the entry block.
    pub fn next_on_stack(self, function: &mut Function) -> Value {
        let incoming = function.slot_address(Slot::INCOMING);
        function.offset(Block::ENTRY, incoming, self.stack as i64)
    }
}

/// The ways to mention a register in which its number can change the length of an instruction.
#[derive(Clone, Copy, Default)]
pub struct Price<Amount> {
    /// In an instruction on fewer than 64 bits.
    pub narrow: Amount,
    pub byte: Amount,
    /// As the base of an address with no index, and of one with no offset.
    pub base: Amount,
    pub bare_base: Amount,
}

impl<Amount: Copy> Price<Amount> {
    pub fn parts(&self) -> [Amount; 4] {
        [self.narrow, self.byte, self.base, self.bare_base]
    }
}
