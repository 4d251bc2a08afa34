//! The interface of a target: the part of it that `rules/` cannot say.

use std::ops::Range;

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use object::elf::RelocationType;

use super::{Base, Instruction, Loader, Operand};
use crate::ir::{Arch, Block, Function, Op, Passing, Properties, Register, Slot, SlotData, Type, Value};

pub trait Target: Sync {
    fn description(&self) -> &'static Description;

    /// Saves the registers that may hold variadic arguments, at the end of the entry block so far, and gives the
    /// offset and value of each field of a fresh `va_list`.
    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)>;

    /// How many bytes the prologue takes below the saved registers, and from where the slots are reached.
    fn shape_frame(&self, frame: &mut Frame);
    /// The register and offset of a slot that lies `position` bytes into its area.
    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32);
    /// Rewrites the instructions that cannot hold the offset of their slot.
    fn reach_slots(&self, _instructions: &mut Vec<Instruction>) {}
    /// Makes one instruction of two accesses, now that their registers and offsets are known.
    fn join_accesses(&self, _instructions: &mut Vec<Instruction>) {}
    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>);
    /// Leaves the frame and ends with `exit`, a `return` or a `tail_call`.
    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>);
    /// The declared instruction for a `move`, a `call` or a `jump`.
    fn spell_out(&self, instruction: &Instruction) -> Instruction;

    fn encode(&self, instruction: &Instruction, out: &mut Bytes);
    /// The size of a jump at each reach, shortest first, with the farthest that it goes from its own end.
    fn jump_sizes(&self, op: Op) -> &'static [(u8, i32)];
    fn pad(&self, length: usize, out: &mut Vec<u8>);
    /// Fills in a relocation whose target is `distance` bytes from the field, if its kind allows.
    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool;
    fn loader(&self) -> &'static Loader;
    /// The text of one operand, for a field `{name:style}` of an `asm` template.
    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String;
    fn unwind_basis(&self) -> CommonInformationEntry;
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

pub struct Description {
    pub arch: Arch,
    /// The registers that the allocator may use, best first.
    pub allocation_order: &'static [Register],
    pub callee_saved: u64,
    /// The bytes that each callee-saved register adds, where they differ.
    pub register_prices: &'static [(Register, Price<u8>)],
    pub frame_pointer: Register,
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

pub struct Frame {
    /// The callee-saved registers that the body writes.
    pub saved: u64,
    /// The bytes of all slots, the outgoing arguments first, and the alignment that they need.
    pub slot_bytes: i32,
    pub alignment: i32,
    pub has_calls: bool,
    pub has_frame_pointer: bool,
    pub is_dynamic: bool,
    /// Nothing needs the slots to lie below the saved registers: no outgoing arguments, and no stack protector.
    pub slots_may_rise: bool,
    pub may_use_red_zone: bool,
    pub probes: bool,
    pub signs_return: bool,
    /// Set by the target: how far the prologue moves the stack pointer after it has saved registers.
    pub adjustment: i32,
    /// Set by the target: where the first slot is, from the stack pointer.
    pub first_slot: i32,
}

/// A step of a prologue or an epilogue.
pub enum Emitted {
    Instruction(Instruction),
    /// Holds from the end of the instruction before it.
    Unwind(CallFrameInstruction),
}

#[derive(Default)]
pub struct Bytes {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// An instruction whose address has no encoding. Rules build none, but IR that is written by hand may hold one.
    pub misfit: Option<Op>,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationType,
    pub target: Base,
    pub addend: i64,
}
