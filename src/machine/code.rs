//! A function after register allocation.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;

use crate::analysis::Loop;
use crate::ir::{Block, Op, Register, Slot, Symbol, Type, Value};

#[derive(Default)]
pub struct Code {
    /// The IR's blocks under their own numbers, then those that hold the moves of an edge.
    pub blocks: PrimaryMap<Block, CodeBlock>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<Block>,
    /// The constants that are read from memory.
    pub literals: Vec<(Type, u128)>,
    pub used_registers: u64,
    /// Those that an instruction or a call asks for by name.
    pub named_registers: u64,
    /// The slots from this number on belong to the allocator.
    pub first_spill_slot: usize,
}

impl Code {
    /// By the number of the block.
    pub fn reached(&self) -> Vec<bool> {
        let (mut reached, mut pending) = (vec![false; self.blocks.len()], Vec::with_capacity(self.blocks.len()));
        pending.push(Block::ENTRY);
        reached[Block::ENTRY.index()] = true;
        while let Some(block) = pending.pop() {
            for &(target, _) in &self.blocks[block].successors {
                if !std::mem::replace(&mut reached[target.index()], true) {
                    pending.push(target);
                }
            }
        }
        reached
    }

    #[inline]
    pub fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        for block in self.blocks.values_mut() {
            block.instructions.iter_mut().for_each(|instruction| instruction.operands.iter_mut().for_each(&mut visit));
        }
    }
}

#[derive(Clone, Default)]
pub struct CodeBlock {
    /// The last is the terminator.
    pub instructions: Vec<Instruction>,
    /// Each with the frequency of its edge.
    pub successors: SmallVec<(Block, f32), 2>,
    pub frequency: f32,
    pub innermost_loop: Option<Loop>,
}

/// A declared instruction; or a `move`, a call or a jump, which the target spells out at emission. An `invoke` is here
/// only the terminator behind its `call`, with the number of its handler.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The type of those operands whose type the declaration leaves open. For a call: void if it is direct.
    pub ty: Type,
    /// The instruction of the IR that this one runs, or computes again.
    pub source: PackedOption<Value>,
    /// The first result, the operands, then a second result unless that is in a fixed register.
    pub operands: [Operand; 4],
}

/// Where in [`Instruction::operands`] the port with this index is.
pub const fn operand_index(port: usize, arity: usize) -> usize {
    if port == arity {
        0
    } else if port < arity {
        port + 1
    } else {
        port
    }
}

impl Instruction {
    pub fn new(op: Op, ty: Type, result: Operand, operands: &[Operand]) -> Instruction {
        let operand = |index: usize| operands.get(index).copied().unwrap_or(Operand::None);
        Instruction { op, ty, source: None.into(), operands: [result, operand(0), operand(1), operand(2)] }
    }

    pub fn port_type(&self, port: usize) -> Type {
        self.op.info().ports[port].types.single().unwrap_or(self.ty)
    }

    pub fn reads_flags(&self) -> bool {
        self.operands.iter().any(|operand| matches!(operand, Operand::Condition(_)))
    }

    /// The distance and the reach that a jump has been given.
    pub fn jump(&self) -> (i32, u8) {
        let Operand::Jump { distance, reach } = self.operands[0] else { unreachable!("a jump is given its distance") };
        (distance, reach)
    }

    /// Makes a branch take its other edge. Its last operand is its sense: a condition, or an `i1` immediate.
    pub fn negate(&mut self) {
        match &mut self.operands[self.op.info().arity] {
            Operand::Condition(code) => *code ^= 1,
            Operand::Immediate(sense) => *sense = !*sense,
            other => unreachable!("{other:?} is not the sense of a branch"),
        }
    }

    /// Whether both do the same, wherever they came from.
    pub fn is_like(&self, other: &Instruction) -> bool {
        (self.op, self.ty) == (other.op, other.ty) && self.operands == other.operands
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    None,
    Register(Register),
    /// Sign-extended from its type.
    Immediate(i64),
    Memory(Address),
    /// The code of a condition. Flipping the lowest bit negates it.
    Condition(u8),
    /// In the result's place of a jump: the bytes from its start to its target, and which size of encoding it takes.
    Jump {
        distance: i32,
        reach: u8,
    },
}

impl Operand {
    /// The memory at `offset` from a register.
    pub const fn at(base: Register, offset: i32) -> Operand {
        Operand::Memory(Address { offset, ..Address::of(Base::Register(base)) })
    }

    /// The address in an operand that is declared as a place.
    #[inline]
    pub fn place(self) -> Address {
        let Operand::Memory(address) = self else { unreachable!("a place is an address") };
        address
    }

    /// What an encoding holds of a register, an immediate or a condition.
    #[inline]
    pub fn number(self) -> i64 {
        match self {
            Operand::Register(register) => register.number().into(),
            Operand::Immediate(number) => number,
            Operand::Condition(code) => code.into(),
            other => unreachable!("{other:?} is not a number"),
        }
    }
}

pub fn signed_hex(number: i64) -> String {
    format!("{}{:#x}", if number < 0 { "-" } else { "" }, number.unsigned_abs())
}

impl From<Register> for Operand {
    fn from(register: Register) -> Operand {
        Operand::Register(register)
    }
}

impl From<i64> for Operand {
    fn from(number: i64) -> Operand {
        Operand::Immediate(number)
    }
}

/// `base + (index << shift) + offset`. The operands of an address form fill in the fields of their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Base,
    pub index: Option<Register>,
    pub shift: u8,
    /// The `code` of the form.
    pub code: u8,
    pub offset: i32,
}

impl Address {
    pub const fn of(base: Base) -> Address {
        Address { base, index: None, shift: 0, code: 0, offset: 0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    None,
    Register(Register),
    /// Becomes a register and an offset once the frame is laid out.
    Slot(Slot),
    Symbol(Symbol),
    Table(u32),
    Label(u32),
    Literal(u32),
}
