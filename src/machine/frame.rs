//! A function's frame, and the steps that build it.

use gimli::write::CallFrameInstruction;
use gimli::{Encoding, Format};

use super::Instruction;

/// The form of the unwind tables.
pub const UNWIND_ENCODING: Encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };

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

impl Frame {
    /// Tells the unwinder how far the stack pointer is from the top, unless the frame pointer tells it.
    pub fn note_depth(&self, depth: i32) -> Option<Emitted> {
        (!self.has_frame_pointer).then_some(Emitted::Unwind(CallFrameInstruction::CfaOffset(depth)))
    }
}

/// A step of a prologue or an epilogue.
pub enum Emitted {
    Instruction(Instruction),
    /// Holds from the end of the instruction before it.
    Unwind(CallFrameInstruction),
}
