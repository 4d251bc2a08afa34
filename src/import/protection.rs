//! The stack protector.

use super::function::Translator;
use super::support::Flags;
use crate::dsl::diagnostic::Result;
use crate::ir::{Block, Edge, NEARLY_ALWAYS, Op, Properties, Slot, Type, Value};

impl Translator<'_> {
    /// Puts the guard above all that the function allocates, and compares it before each way out.
    pub fn protect_stack(&mut self) -> Result<()> {
        let mut guarded: Vec<_> = self.function.slots.keys().filter(|&slot| slot > Slot::OUTGOING).collect();
        let allocates = !guarded.is_empty() || self.function.properties.contains(Properties::DYNAMIC_STACK);
        if !allocates && !self.flags.contains(Flags::ALWAYS_PROTECTS_STACK) {
            return Ok(());
        }
        // An overflow runs upwards, and the largest are the likeliest to be buffers.
        guarded.sort_by_key(|&slot| self.function.slots[slot].size);
        guarded.push(self.function.slots.next_key());
        self.function.guarded = guarded;

        self.block = Block::ENTRY;
        let mut rest = std::mem::take(&mut self.function[Block::ENTRY].instructions);
        let (copy, guard) = (self.slot(8, 8), self.guard());
        self.emit(Op::StoreVolatile, Type::Void, &[guard, copy]);
        self.function[Block::ENTRY].instructions.append(&mut rest);

        let smashed = self.function.add_block();
        self.block = smashed;
        self.call_runtime("__stack_chk_fail", &[])?;
        self.emit(Op::Unreachable, Type::Void, &[]);
        for block in self.function.blocks.keys() {
            let instructions = &self.function[block].instructions;
            if instructions.last().is_some_and(|&it| matches!(self.function[it].op, Op::Return | Op::TailCall)) {
                let exit = self.function.split_block(block, instructions.len() - 1);
                self.block = block;
                let both = [self.guard(), self.emit(Op::LoadVolatile, Type::I64, &[copy])];
                let is_intact = self.emit(Op::Eq, Type::I1, &both);
                let edges = [Edge { weight: NEARLY_ALWAYS, ..Edge::to(exit) }, Edge { weight: 1, ..Edge::to(smashed) }];
                self.function.terminate(block, Op::Branch, &[is_intact], edges);
            }
        }
        Ok(())
    }

    /// It is read anew each time, so that no copy of it is ever spilled where an overflow could reach.
    fn guard(&mut self) -> Value {
        let address = match self.description.guard_in_thread {
            Some(offset) => {
                let thread = self.emit(Op::ThreadPointer, Type::I64, &[]);
                self.function.offset(self.block, thread, offset)
            }
            None => self.runtime_symbol("__stack_chk_guard"),
        };
        self.emit(Op::LoadVolatile, Type::I64, &[address])
    }
}
