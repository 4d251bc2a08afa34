//! Drops the moves and the constants whose destination holds their value already, and takes a reload from a register
//! where one has it.
//!
//! It numbers the contents of the registers and of the first spill slots, forwards through the blocks. A cycle starts
//! with nothing known.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{Block, Op, Register, Traits, Type};
use crate::machine::{Address, Base, Code, Description, Instruction, Operand, operand_index};

const REGISTERS: usize = 64;
const PLACES: usize = REGISTERS + 32;
/// The low bits of a content say how many of its bytes are there, and the rest are its number.
const BYTES: u32 = 0x1f;
const WHOLE: u32 = 16;
/// What a call keeps of a callee-saved register.
const SAVED_BYTES: u32 = 8;
const UNKNOWN: u32 = 0;

type Contents = [u32; PLACES];

#[derive(Default)]
pub struct Copies {
    /// The states at the starts of the blocks that are still to come, each with the number of those blocks.
    states: Vec<(Contents, u32)>,
    unused: Vec<usize>,
    newest: u32,
    /// The number of what each instruction makes of an immediate.
    constants: FxHashMap<(Op, Type, i64), u32>,
}

impl Copies {
    pub fn remove(&mut self, code: &mut Code, description: &Description) {
        let first_spill_slot = code.first_spill_slot;
        let (mut ranks, mut ends_cycle) = (SecondaryMap::with_capacity(code.blocks.len()), SecondaryMap::new());
        code.order.iter().zip(0u32..).for_each(|(&block, rank)| ranks[block] = rank);
        for &block in &code.order {
            let targets = code.blocks[block].successors.iter().map(|successor| successor.0);
            targets.filter(|&target| ranks[target] <= ranks[block]).for_each(|target| ends_cycle[target] = true);
        }
        self.newest = 0;
        self.constants.clear();
        let mut entries = SecondaryMap::<Block, Option<usize>>::with_capacity(code.blocks.len());
        for &block in &code.order {
            let mut contents = entries[block].map_or([UNKNOWN; PLACES], |entry| self.take(entry));
            let data = &mut code.blocks[block];
            data.instructions.retain_mut(|instruction| {
                if instruction.op == Op::Move {
                    return self.copy(instruction, &mut contents, first_spill_slot);
                }
                if let [Operand::Register(to), Operand::Immediate(number), Operand::None, _] = instruction.operands
                    && only_sets_its_result(instruction.op)
                {
                    return self.set(to, (instruction.op, instruction.ty, number), &mut contents);
                }
                overwrite(instruction, &mut contents, description);
                true
            });
            // The result registers of an `invoke` and the unwinder are among those that its call has overwritten.
            let mut at_exit = None;
            for &(target, _) in data.successors.iter().filter(|successor| !ends_cycle[successor.0]) {
                let entry = match entries[target] {
                    Some(entry) if self.states[entry].1 == 1 => {
                        meet(&mut self.states[entry].0, &contents);
                        continue;
                    }
                    Some(shared) => {
                        let mut own = self.take(shared);
                        meet(&mut own, &contents);
                        self.store(&own)
                    }
                    None => *at_exit.get_or_insert_with(|| self.store(&contents)),
                };
                self.states[entry].1 += 1;
                entries[target] = Some(entry);
            }
        }
    }

    fn store(&mut self, contents: &Contents) -> usize {
        let entry = self.unused.pop().unwrap_or(self.states.len());
        self.states.resize(self.states.len().max(entry + 1), (*contents, 0));
        self.states[entry].0 = *contents;
        entry
    }

    #[inline(always)]
    fn take(&mut self, entry: usize) -> Contents {
        self.states[entry].1 -= 1;
        self.unused.extend((self.states[entry].1 == 0).then_some(entry));
        self.states[entry].0
    }

    /// Says whether the instruction is needed.
    fn set(&mut self, to: Register, constant: (Op, Type, i64), contents: &mut Contents) -> bool {
        let number = *self.constants.entry(constant).or_insert_with(|| {
            self.newest += BYTES + 1;
            self.newest
        });
        let content = number | if to.is_float() { WHOLE } else { SAVED_BYTES };
        std::mem::replace(&mut contents[usize::from(to.0)], content) != content
    }

    /// Says whether the move is needed.
    fn copy(&mut self, instruction: &mut Instruction, contents: &mut Contents, first_spill_slot: usize) -> bool {
        let place = |operand: Operand| match operand {
            Operand::Register(register) => Some(usize::from(register.0)),
            Operand::Memory(Address { base: Base::Slot(slot), .. }) => {
                Some(REGISTERS + slot.index().checked_sub(first_spill_slot)?).filter(|&place| place < PLACES)
            }
            _ => None,
        };
        let (to, from, ty) = (place(instruction.operands[0]), place(instruction.operands[1]), instruction.ty);
        let Some(from) = from else {
            to.inspect(|&to| contents[to] = UNKNOWN);
            return true;
        };
        if contents[from] == UNKNOWN {
            self.newest += BYTES + 1;
            contents[from] = self.newest | WHOLE;
        }
        let copied = contents[from] & !BYTES | (contents[from] & BYTES).min(ty.bytes());
        let holds = |content: u32| content & !BYTES == copied & !BYTES && content >= copied;
        let Some(to) = to else { return true };
        if holds(contents[to]) && copied & BYTES == ty.bytes() {
            return false;
        }
        if from >= REGISTERS && copied & BYTES == ty.bytes() {
            let holder = Register::members(Register::class_of(ty)).find(|it| holds(contents[usize::from(it.0)]));
            instruction.operands[1] = holder.map_or(instruction.operands[1], Operand::from);
        }
        contents[to] = copied;
        true
    }
}

fn only_sets_its_result(op: Op) -> bool {
    !op.has(Traits::READS | Traits::WRITES | Traits::CLOBBERS_FLAGS) && op.info().clobbers == 0
}

#[inline]
fn overwrite(instruction: &Instruction, contents: &mut Contents, description: &Description) {
    let info = instruction.op.info();
    let mut written = info.clobbers;
    if instruction.op == Op::Call {
        for (register, content) in contents[..REGISTERS].iter_mut().enumerate() {
            let kept = *content & !BYTES | (*content & BYTES).min(SAVED_BYTES);
            *content = if description.callee_saved >> register & 1 != 0 { kept } else { UNKNOWN };
        }
    }
    for (number, port) in info.results().iter().enumerate() {
        written |= match (port.fixed, instruction.operands.get(operand_index(info.arity + number, info.arity))) {
            (Some(register), _) | (_, Some(&Operand::Register(register))) => register.bit(),
            _ => 0,
        };
    }
    Register::members(written).for_each(|register| contents[usize::from(register.0)] = UNKNOWN);
}

fn meet(known: &mut Contents, other: &Contents) {
    known.iter_mut().zip(other).for_each(|(known, &other)| *known = if *known == other { other } else { UNKNOWN });
}
