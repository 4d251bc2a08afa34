//! The interface of a target: the part of it that `rules/` cannot say. Each trait is a file in the target's folder.

use gimli::write::CommonInformationEntry;
use object::elf::RelocationType;

use super::{ArgumentUsage, Base, Bytes, Description, Emitted, Frame, Instruction, Loader, Operand};
use crate::ir::{Function, Op, Register, Slot, Type, Value};

pub trait Target: Abi + Framing + Encoding + Printing + Sync {
    /// The declared instruction for a `move`, a `call` or a `jump`.
    fn spell_out(&self, instruction: &Instruction) -> Instruction;
    /// Makes one instruction of two accesses, now that their registers and offsets are known.
    fn join_accesses(&self, _instructions: &mut Vec<Instruction>) {}
    fn loader(&self) -> &'static Loader;
}

pub trait Abi {
    fn description(&self) -> &'static Description;
    /// Saves the registers that may hold variadic arguments, at the end of the entry block so far, and gives the
    /// offset and value of each field of a fresh `va_list`.
    fn start_variadic(&self, function: &mut Function, named: ArgumentUsage) -> Vec<(i64, Value)>;
}

pub trait Framing {
    /// How many bytes the prologue takes below the saved registers, and from where the slots are reached.
    fn shape_frame(&self, frame: &mut Frame);
    /// The register and offset of the byte of a slot that lies `position` bytes into its area.
    fn locate_slot(&self, frame: &Frame, slot: Slot, position: i32) -> (Register, i32);
    /// Rewrites the instructions that cannot hold the offset of their slot.
    fn reach_slots(&self, _instructions: &mut Vec<Instruction>) {}
    fn prologue(&self, frame: &Frame, out: &mut Vec<Emitted>);
    /// Leaves the frame and ends with `exit`, a `return` or a `tail_call`.
    fn epilogue(&self, frame: &Frame, exit: &Instruction, out: &mut Vec<Emitted>);
    /// What the unwinder knows at a function's first instruction.
    fn unwind_basis(&self) -> CommonInformationEntry;
}

pub trait Encoding {
    fn encode(&self, instruction: &Instruction, out: &mut Bytes);
    /// The size of a jump at each reach, shortest first, with the farthest that it goes from its own end.
    fn jump_sizes(&self, op: Op) -> &'static [(u8, i32)];
    fn pad(&self, length: usize, out: &mut Vec<u8>);
    /// Fills in a relocation whose target is `distance` bytes from the field, if its kind allows.
    fn resolve(&self, kind: RelocationType, field: &mut [u8], distance: i64) -> bool;
}

pub trait Printing {
    /// The text of one operand, for a field `{name:style}` of an `asm` template.
    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String;
}
