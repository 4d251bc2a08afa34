//! Lays out the slots of a frame. The most used for their size go where offsets are short: nearest the frame pointer,
//! if that pays, and then nearest the stack pointer.

use cranelift_entity::SecondaryMap;

use crate::ir::{Function, Op, Properties, STACK_ALIGNMENT, Slot, SlotData};
use crate::machine::{Address, Base, Code, Description, Frame, Operand, PAGE, Target};

const MAX_FRAME: u64 = 1 << 30;

impl Frame {
    pub fn has_epilogue(&self) -> bool {
        self.saved != 0 || self.adjustment != 0 || self.has_frame_pointer || self.has_calls || self.signs_return
    }
}

/// Also turns every slot in the code into a register and an offset.
pub fn lay_out(function: &Function, code: &mut Code, target: &dyn Target) -> Result<Frame, String> {
    let (references, has_calls) = count_references(code, target.description());
    let saved = code.used_registers & target.description().callee_saved;
    let is_dynamic = function.properties.contains(Properties::DYNAMIC_STACK);
    let mut positions = SecondaryMap::<Slot, i32>::new();
    let (mut end, mut alignment) = (function.slots[Slot::OUTGOING].size, 1);
    if is_dynamic {
        end = end.next_multiple_of(STACK_ALIGNMENT);
    }
    for (slot, data) in order(function, &references, saved, target.description()) {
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
        saved,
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
                let (register, offset) = target.locate_slot(&frame, slot, positions[slot] + address.offset);
                (address.base, address.offset) = (Base::Register(register), offset);
            }
        });
        code.blocks.values_mut().for_each(|block| target.reach_slots(&mut block.instructions));
    }
    Ok(frame)
}

/// Also says whether anything makes a call.
fn count_references(code: &Code, description: &Description) -> (SecondaryMap<Slot, u32>, bool) {
    let (mut references, mut has_calls) = (SecondaryMap::<Slot, u32>::new(), false);
    let by_calls = description.clobbered_by_calls.bit();
    for instruction in code.blocks.values().flat_map(|block| &block.instructions) {
        has_calls |= instruction.op == Op::Call || instruction.op.info().clobbers & by_calls != 0;
        for operand in &instruction.operands {
            if let Operand::Memory(Address { base: Base::Slot(slot), .. }) = *operand {
                references[slot] += 1;
            }
        }
    }
    (references, has_calls)
}

/// The slots in use, from the lowest up.
fn order<'a>(
    function: &'a Function,
    references: &SecondaryMap<Slot, u32>,
    saved: u64,
    description: &Description,
) -> Vec<(Slot, &'a SlotData)> {
    let mut slots: Vec<_> =
        function.slots.iter().filter(|&(slot, _)| slot > Slot::OUTGOING && references[slot] > 0).collect();
    let density = |(slot, data): (Slot, &SlotData)| references[slot] as f32 / data.size.max(1) as f32;
    slots.sort_by(|&left, &right| density(right).total_cmp(&density(left)));
    if function.properties.contains(Properties::DYNAMIC_STACK) {
        slots.reverse();
    } else if function.keeps_frame_pointer() {
        let room = description.frame_pointer_reach.saturating_sub(8 * u64::from(saved.count_ones()));
        let fits = |left: &mut u64, (_, data): &(Slot, &SlotData)| left.checked_sub(data.size).map(|rest| *left = rest);
        let count = slots.iter().scan(room, fits).count();
        slots[..count].reverse();
        slots.rotate_left(count);
    }
    if !function.guarded.is_empty() {
        let heights: SecondaryMap<Slot, u32> = function.guarded.iter().copied().zip(1..).collect();
        slots.sort_by_key(|&(slot, _)| heights[slot]);
    }
    slots
}
