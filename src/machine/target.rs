//! The interface of a target: the part of it that `rules/` cannot say.

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use object::elf::RelocationType;

use super::{Base, Instruction, Operand};
use crate::ir::{Arch, Function, Register, Slot, Type, Value};

pub trait Target: Sync {
    fn description(&self) -> &'static Description;

    /// Saves the registers that may hold variadic arguments, at the end of the entry block so far, and gives the
    /// offset and value of each field of a fresh `va_list`.
    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)>;

    /// How many bytes the prologue takes below the saved registers, and from where the slots are reached.
    fn shape_frame(&self, frame: &mut Frame);
    /// The register and offset of a slot that lies `position` bytes into its area.
    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32);
    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>);
    /// Leaves the frame and ends with `exit`, a `return` or a `tail_call`.
    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>);
    /// The declared instruction for a `move`, a `call` or a `jump`.
    fn spell_out(&self, instruction: &Instruction) -> Instruction;

    fn encode(&self, instruction: &Instruction, out: &mut Bytes);
    /// The size of a jump at each reach, shortest first, with the farthest that it goes from its own end.
    fn jump_sizes(&self, conditional: bool) -> &'static [(u8, i32)];
    fn pad(&self, length: usize, out: &mut Vec<u8>);
    /// Fills in a relocation whose target is `distance` bytes from the field, if its kind allows.
    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool;
    /// The text of one operand, for a field `{name:style}` of an `asm` template.
    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String;
    fn unwind_basis(&self) -> CommonInformationEntry;
}

pub struct Description {
    pub arch: Arch,
    /// The registers that the allocator may use, best first.
    pub allocation_order: &'static [Register],
    pub callee_saved: u64,
    pub frame_pointer: Register,
    /// Integer registers, then float registers.
    pub arguments: [&'static [Register]; 2],
    pub results: [&'static [Register]; 2],
    /// Holds the target of a tail call through the epilogue.
    pub tail_call_register: Register,
    /// Tells a variadic callee how many float registers hold arguments.
    pub float_count_register: Option<Register>,
    /// Whether a function gives back the address at which it put its result.
    pub returns_result_address: bool,
    pub va_list_size: u64,
    pub function_alignment: u64,
    pub loop_alignment: u32,
    pub machine: object::Architecture,
    /// For data: an absolute address, a 32-bit distance and a 64-bit distance.
    pub data_relocations: [RelocationType; 3],
}

impl Description {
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
    pub has_frame_pointer: bool,
    pub is_dynamic: bool,
    pub may_use_red_zone: bool,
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
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationType,
    pub target: Base,
    pub addend: i64,
}
