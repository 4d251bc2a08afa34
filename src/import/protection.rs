//! What a function's attributes ask of its frame and registers, and the stack protector.

use super::function::Translator;
use super::support::Flags;
use super::syntax::Slice;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Edge, NEARLY_ALWAYS, Op, Properties, Slot, Type, Value};

const PROPERTIES: [(Flags, Properties); 10] = [
    (Flags::FOR_SIZE, Properties::FOR_SIZE),
    (Flags::FRAME_POINTER, Properties::FRAME_POINTER),
    (Flags::FRAME_POINTER_UNLESS_LEAF, Properties::FRAME_POINTER_UNLESS_LEAF),
    (Flags::NO_RED_ZONE, Properties::NO_RED_ZONE),
    (Flags::NO_JUMP_TABLES, Properties::NO_JUMP_TABLES),
    (Flags::PROBES_STACK, Properties::PROBES_STACK),
    (Flags::MARKS_TARGETS, Properties::MARKS_TARGETS),
    (Flags::SIGNS_RETURN, Properties::SIGNS_RETURN),
    (Flags::SIGNS_RETURN_UNLESS_LEAF, Properties::SIGNS_RETURN_UNLESS_LEAF),
    (Flags::SHADOW_STACK, Properties::SHADOW_STACK),
];

pub fn properties(flags: Flags) -> Properties {
    PROPERTIES.iter().filter(|entry| flags.contains(entry.0)).map(|entry| entry.1).collect()
}

impl Translator<'_> {
    pub fn apply_attributes(&mut self) -> Result<()> {
        self.function.properties |= properties(self.flags);
        if self.flags.intersects(Flags::SIGNS_RETURN | Flags::SIGNS_RETURN_UNLESS_LEAF)
            && !self.description.signs_return_addresses
        {
            fail!(self.at.span(), "`sign-return-address` is not supported on this target");
        }
        if self.flags.contains(Flags::RESERVES_REGISTERS) {
            let group = self.unit.group_extras(self.global.attributes);
            [Some(&self.global.extras), group].into_iter().flatten().try_for_each(|it| self.reserve(it.features))?;
        }
        Ok(())
    }

    fn reserve(&mut self, features: Slice) -> Result<()> {
        for name in self.tree.quoted(features).split(',').filter_map(|feature| feature.strip_prefix("+reserve-")) {
            match self.description.arch.register_named(name).filter(|it| self.description.can_reserve(*it)) {
                Some(register) => self.function.reserved |= register.bit(),
                None => fail!(features.span(), "the target feature `+reserve-{name}` is not supported"),
            }
        }
        Ok(())
    }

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
