//! Gives one slot to variables that `llvm.lifetime.start` and `llvm.lifetime.end` show are never alive together.
//!
//! Inlining leaves a function with the variables of all its callees, so without this a frame can be many times what it
//! needs to be. The variables become one slot before any pass has moved an access, so no later pass can mistake them.
//! Nothing is shared if a marker stands on anything but an `alloca`. The cost is a bounded number of passes over the
//! blocks.
//!
//! `start a; end a; start b; end b` leaves one slot, as large as the larger of the two.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::Cfg;
use crate::ir::{Block, Function, Op, Properties, Slot, Value};

/// The variables are taken largest first, in groups that fit a set. Only those of one group share.
type Set = u128;
const MOST_GROUPS: usize = 16;
/// Each round takes the sets once more around the loops. Flow that needs more shares nothing.
const MOST_ROUNDS: usize = 16;

#[derive(Default)]
pub struct Lifetimes {
    /// The address that each `alloca` has given. They rise.
    pub variables: Vec<Value>,
    /// In the order of the blocks.
    pub markers: Vec<Marker>,
}

#[derive(Clone, Copy)]
pub struct Marker {
    pub block: Block,
    pub address: Value,
    pub starts: bool,
}

pub fn share_slots(function: &mut Function, cfg: &Cfg, Lifetimes { variables, markers }: &Lifetimes) {
    // Any other address could be that of any variable, or of an argument, which is alive from the start.
    let is_clear =
        markers.iter().all(|it| variables.binary_search(&it.address).is_ok() || function[it.address].op == Op::Const);
    if markers.len() < 2 || !is_clear || function.properties.contains(Properties::CALLS_SETJMP) {
        return;
    }
    // A variable without a start is alive throughout.
    let started = markers.iter().filter(|it| it.starts && function[it.address].op == Op::Slot);
    let mut slots: Vec<_> = started.map(|it| (Slot::new(function[it.address].payload as usize), it.address)).collect();
    slots.sort_unstable_by_key(|&(slot, _)| (std::cmp::Reverse(function.slots[slot].size), slot));
    slots.dedup();
    let mut has_shared = false;
    for group in slots.chunks(Set::BITS as usize).take(MOST_GROUPS).filter(|group| group.len() > 1) {
        if let Some(conflicts) = conflicts(cfg, markers, group) {
            has_shared |= share(function, group, &conflicts);
        }
    }
    if has_shared {
        function.resolve_aliases();
    }
}

/// For each variable of the group: those that may be alive where it starts.
fn conflicts(cfg: &Cfg, markers: &[Marker], group: &[(Slot, Value)]) -> Option<Vec<Set>> {
    let numbers: SecondaryMap<Value, Option<u8>> =
        group.iter().zip(0..).map(|(it, number)| (it.1, Some(number))).collect();
    let (mut conflicts, mut at_exit) = (vec![0; group.len()], vec![0; cfg.block_count()]);
    for _ in 0..MOST_ROUNDS {
        let (mut rest, mut has_grown) = (markers.iter().peekable(), false);
        for &block in &cfg.order {
            let mut alive: Set = cfg.predecessors(block).iter().fold(0, |all, edge| all | at_exit[edge.0.index()]);
            while let Some(marker) = rest.next_if(|marker| marker.block == block) {
                match numbers[marker.address] {
                    Some(number) if marker.starts => {
                        conflicts[usize::from(number)] |= alive;
                        alive |= 1 << number;
                    }
                    Some(number) => alive &= !(1 << number),
                    None => {}
                }
            }
            has_grown |= std::mem::replace(&mut at_exit[block.index()], alive) != alive;
        }
        assert!(rest.next().is_none(), "a marker is out of order");
        if !has_grown {
            return Some(conflicts);
        }
    }
    None
}

/// Puts each variable into the first slot that it can join, and says whether any could.
fn share(function: &mut Function, group: &[(Slot, Value)], conflicts: &[Set]) -> bool {
    // Each with the variables that are in it, and their conflicts.
    let mut hosts = Vec::<(Slot, Value, Set, Set)>::new();
    for (number, (&(slot, address), &own)) in group.iter().zip(conflicts).enumerate() {
        match hosts.iter_mut().find(|(.., members, theirs)| members & own == 0 && theirs >> number & 1 == 0) {
            Some((host, host_address, members, theirs)) => {
                (*members, *theirs) = (*members | 1 << number, *theirs | own);
                function.slots[*host].alignment = function.slots[*host].alignment.max(function.slots[slot].alignment);
                function.alias(address, *host_address);
            }
            None => hosts.push((slot, address, 1 << number, own)),
        }
    }
    hosts.len() < group.len()
}
