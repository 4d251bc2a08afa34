//! Stack probes: a prologue goes down a page at a time and touches each, so that it cannot step over the guard page.

use super::{Bytes, Emitted, Encoding, Frame, Instruction, Operand};

pub const PAGE: i32 = 4096;
/// More pages are probed in a loop. That needs a frame pointer, for the unwinder to find its way by.
pub const UNROLLED_PAGES: i32 = 8;

/// A target's instructions for probing.
pub struct Probe<'a> {
    /// Goes down by a page, and touches it.
    pub page: [Instruction; 2],
    /// Sets a counter to the number of pages.
    pub start: &'a [Instruction],
    /// Counts down, and branches unless that gives zero.
    pub repeat: [Instruction; 2],
}

impl Frame {
    pub fn probed_pages(&self) -> i32 {
        if self.probes { self.adjustment / PAGE } else { 0 }
    }

    /// Goes down from `depth` by all probed pages.
    pub fn probe(&self, target: &dyn Encoding, depth: i32, probe: Probe, out: &mut Vec<Emitted>) {
        let Probe { page: [descend, touch], start, repeat: [count, mut branch] } = probe;
        if self.has_frame_pointer && self.probed_pages() > UNROLLED_PAGES {
            let (body, mut encoded) = ([descend, touch, count], Bytes::default());
            body.iter().for_each(|instruction| target.encode(instruction, &mut encoded));
            branch.operands[0] = Operand::Jump { distance: -(encoded.bytes.len() as i32), reach: 0 };
            return out.extend([start, &body, &[branch]].concat().into_iter().map(Emitted::Instruction));
        }
        for page in 1..=self.probed_pages() {
            out.push(Emitted::Instruction(descend));
            out.extend(self.note_depth(depth + page * PAGE));
            out.push(Emitted::Instruction(touch));
        }
    }
}
