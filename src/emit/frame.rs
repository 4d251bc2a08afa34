//! Lays out the slots of a frame. The most used for their size go nearest the stack pointer, where offsets are short.

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Op, Properties, STACK_ALIGNMENT, Slot, SlotData};
use crate::machine::{Address, Base, Code, Frame, Operand, PAGE, Target};

const MAX_FRAME: u64 = 1 << 30;

impl Frame {
    pub fn has_epilogue(&self) -> bool {
        self.saved != 0 || self.adjustment != 0 || self.has_frame_pointer || self.has_calls || self.signs_return
    }
}

/// Also turns every slot in the code into a register and an offset.
pub fn lay_out(function: &Function, code: &mut Code, target: &dyn Target) -> Result<Frame, String> {
    let (mut references, mut has_calls) = (SecondaryMap::<Slot, u32>::new(), false);
    let by_calls = target.description().clobbered_by_calls.bit();
    for instruction in code.blocks.values().flat_map(|block| &block.instructions) {
        has_calls |= instruction.op == Op::Call || instruction.op.info().clobbers & by_calls != 0;
        for operand in &instruction.operands {
            if let Operand::Memory(Address { base: Base::Slot(slot), .. }) = *operand {
                references[slot] += 1;
            }
        }
    }
    let mut slots: Vec<_> =
        function.slots.iter().filter(|&(slot, _)| slot > Slot::OUTGOING && references[slot] > 0).collect();
    let density = |(slot, data): (Slot, &SlotData)| references[slot] as f32 / data.size.max(1) as f32;
    slots.sort_by(|&left, &right| density(right).total_cmp(&density(left)));
    if !function.guarded.is_empty() {
        let heights: SecondaryMap<Slot, u32> = function.guarded.iter().copied().zip(1..).collect();
        slots.sort_by_key(|&(slot, _)| heights[slot]);
    }

    let is_dynamic = function.properties.contains(Properties::DYNAMIC_STACK);
    let mut positions = SecondaryMap::<Slot, i32>::new();
    let (mut end, mut alignment) = (function.slots[Slot::OUTGOING].size, 1);
    if is_dynamic {
        end = end.next_multiple_of(STACK_ALIGNMENT);
    }
    for (slot, data) in slots {
        // A large variable is filled and copied a vector at a time, and aligned vectors have the better offsets.
        let wanted = if data.size >= 4 * STACK_ALIGNMENT { STACK_ALIGNMENT } else { data.alignment };
        let start = end.min(MAX_FRAME).next_multiple_of(wanted);
        positions[slot] = start as i32;
        (end, alignment) = (start.saturating_add(data.size.max(1)), data.alignment.max(alignment));
    }
    if end >= MAX_FRAME {
        return Err("a frame of 1 GiB or more is not supported".into());
    }
    let has = |properties| function.properties.intersects(properties);
    let is_leaf = !has_calls && !function.keeps_frame_pointer();
    // The red zone must not take the last bytes of a page that is not probed.
    let nearly_probes = has(Properties::PROBES_STACK) && end > PAGE as u64 / 2;
    let mut frame = Frame {
        saved: code.used_registers & target.description().callee_saved,
        slot_bytes: end as i32,
        alignment: if has_calls || is_dynamic { STACK_ALIGNMENT } else { alignment } as i32,
        has_calls,
        has_frame_pointer: function.keeps_frame_pointer(),
        is_dynamic,
        slots_may_rise: function.slots[Slot::OUTGOING].size == 0 && function.guarded.is_empty() && !is_dynamic,
        may_use_red_zone: !has_calls && !is_dynamic && !has(Properties::NO_RED_ZONE) && !nearly_probes,
        probes: has(Properties::PROBES_STACK),
        signs_return: has(Properties::SIGNS_RETURN) || has(Properties::SIGNS_RETURN_UNLESS_LEAF) && !is_leaf,
        adjustment: 0,
        first_slot: 0,
    };
    target.shape_frame(&mut frame);
    if references.values().any(|&count| count > 0) {
        code.for_each_operand(|operand| {
            if let Operand::Memory(address) = operand
                && let Base::Slot(slot) = address.base
            {
                let (register, offset) = target.locate_slot(&frame, slot, positions[slot]);
                (address.base, address.offset) = (Base::Register(register), address.offset + offset);
            }
        });
        code.blocks.values_mut().for_each(|block| target.reach_slots(&mut block.instructions));
    }
    Ok(frame)
}
