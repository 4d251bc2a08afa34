//! Which allocated instructions may change places.

use super::{Address, Base, Instruction, Operand};
use crate::ir::{Kind, Op, Register, Traits, Type};

/// What an instruction depends on and changes: a bit for each register, then the flags and memory.
#[derive(Clone, Copy)]
pub struct Footprint {
    read: u128,
    written: u128,
}

const FLAGS: u128 = 1 << 64;
const MEMORY: u128 = 1 << 65;

impl Footprint {
    /// `None` if the operands do not tell all.
    pub fn of(instruction: &Instruction) -> Option<Footprint> {
        let (op, info) = (instruction.op, instruction.op.info());
        let is_explicit = info.kind == Kind::Instruction
            && info.clobbers == 0
            && info.ports.iter().all(|port| port.fixed.is_none())
            && info.results().iter().skip(1).all(|port| port.types.contains(Type::Flags));
        if op != Op::Move && !is_explicit || op.has(Traits::TERMINATOR) {
            return None;
        }
        let bit = |register: Register| u128::from(register.bit());
        let (mut read, mut written) = (0, 0);
        for (index, operand) in instruction.operands.iter().enumerate() {
            match *operand {
                Operand::Register(register) if index == 0 => written |= bit(register),
                Operand::Register(register) => read |= bit(register),
                Operand::Memory(Address { base, index: scaled, .. }) => {
                    read |= scaled.map_or(0, bit) | if let Base::Register(base) = base { bit(base) } else { 0 };
                    read |= if op.has(Traits::IS_ADDRESS) { 0 } else { MEMORY };
                    written |= if index == 0 { MEMORY } else { 0 };
                }
                _ => {}
            }
        }
        let takes_flags = info.operands().iter().any(|port| port.types.contains(Type::Flags));
        read |= if instruction.reads_flags() || takes_flags { FLAGS } else { 0 };
        read |= if op.has(Traits::READS | Traits::TRAPS) { MEMORY } else { 0 };
        written |= if op.has(Traits::CLOBBERS_FLAGS) { FLAGS } else { 0 };
        // A load may be volatile or atomic, so only those of cells and of spills pass each other.
        let is_ordered = op.has(Traits::WRITES) || op.has(Traits::READS) && !op.has(Traits::CELL);
        written |= if is_ordered { MEMORY } else { 0 };
        Some(Footprint { read, written })
    }

    /// For an access that is known to be to other bytes than those that it is compared with.
    pub fn without_memory(self) -> Footprint {
        Footprint { read: self.read & !MEMORY, written: self.written & !MEMORY }
    }

    pub fn commutes_with(self, other: Footprint) -> bool {
        self.written & (other.read | other.written) == 0 && self.read & other.written == 0
    }
}
