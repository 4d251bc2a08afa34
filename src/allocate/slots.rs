//! Gives each spilled web a slot, the same one to webs that are never live together.

use super::placement::Placement;
use super::steps::Steps;
use super::{Location, Range};
use crate::ir::{Function, Properties, SlotData};

/// Ranges are rounded outwards to whole steps, or in a long function to this many stretches of it.
const MOST_STRETCHES: usize = 2048;

pub fn share(function: &mut Function, steps: &Steps, placement: &mut Placement) {
    if placement.spilled.is_empty() {
        return;
    }
    let may_share = !function.properties.contains(Properties::CALLS_SETJMP);
    let grain = 3 * steps.steps.len().div_ceil(MOST_STRETCHES) as u32;
    let stretches = |range: &Range| (range.start / grain) as usize..range.end.div_ceil(grain) as usize;
    let (mut busy, mut shared) = (vec![0u64; steps.steps.len().min(MOST_STRETCHES) + 1], Vec::new());
    let mut slot_of = vec![0; steps.variables.len()];
    for &web in &placement.spilled {
        let variable = &steps.variables[web as usize];
        let size = u64::from(variable.ty.bytes()).max(8);
        let mut fresh = || function.slots.push(SlotData { size, alignment: size }).as_u32();
        let free = !variable.ranges.iter().flat_map(|range| &busy[stretches(range)]).fold(0, |all, busy| all | busy);
        slot_of[web as usize] = if free == 0 || size > 8 || !may_share || variable.is_in_memory {
            fresh()
        } else {
            let number = free.trailing_zeros() as usize;
            for range in &variable.ranges {
                busy[stretches(range)].iter_mut().for_each(|busy| *busy |= 1 << number);
            }
            if number == shared.len() {
                shared.push(fresh());
            }
            shared[number]
        };
    }
    let in_moves = placement.moves.iter_mut().flat_map(|(_, it)| [&mut it.from, &mut it.to]);
    for location in in_moves.chain(&mut placement.operands) {
        if let Location::Stack(web) = location {
            *web = slot_of[*web as usize];
        }
    }
}
