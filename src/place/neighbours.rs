//! Orders the cells so that those which one function uses lie within a short displacement of each other.
//!
//! The table grows from its most used cell. The next is always the one whose functions make most use of the last few.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::Groups;
use crate::ir::Symbol;

/// How many cells are ordered with care, since each takes a pass over the rest. The others follow by first use.
const MOST_CELLS: usize = 512;
/// How many of the last cells count as near.
const WINDOW: usize = 20;
/// A function with fewer loads than this has no use for an anchor.
const FEWEST_LOADS: usize = 4;
/// What a function's pull comes to at the most, in near loads.
const STRONGEST_PULL: u32 = 6;

/// Counts from 1. A symbol that is never loaded has rank 0.
pub fn rank(loads: &[(usize, Symbol)]) -> SecondaryMap<Symbol, u32> {
    let (mut ranks, mut counts) = (SecondaryMap::<Symbol, u32>::new(), SecondaryMap::<Symbol, u32>::new());
    let functions: Vec<_> =
        loads.chunk_by(|left, right| left.0 == right.0).filter(|it| it.len() >= FEWEST_LOADS).collect();
    functions.iter().copied().flatten().for_each(|load| counts[load.1] += 1);
    let mut cells: Vec<_> = counts.iter().filter(|entry| *entry.1 > 0).map(|entry| entry.0).collect();
    cells.sort_by_key(|&cell| std::cmp::Reverse(counts[cell]));
    cells.truncate(MOST_CELLS);
    let users =
        functions.iter().enumerate().flat_map(|(number, loads)| loads.iter().map(move |it| (it.1.index(), number)));
    let users = Groups::new(counts.keys().len(), users);

    let (mut near, mut pulls) = (vec![0u32; functions.len()], SecondaryMap::<Symbol, i64>::new());
    let mut order: Vec<Symbol> = Vec::new();
    while let Some(next) = (0..cells.len()).rev().max_by_key(|&index| pulls[cells[index]]) {
        order.push(cells.remove(next));
        let leaving = order.len().checked_sub(WINDOW + 1).map(|index| (order[index], -1));
        for (cell, change) in [(order[order.len() - 1], 1)].into_iter().chain(leaving) {
            for &function in &users[cell.index()] {
                let before = near[function].min(STRONGEST_PULL);
                near[function] = near[function].wrapping_add_signed(change);
                if near[function].min(STRONGEST_PULL) != before {
                    functions[function].iter().for_each(|load| pulls[load.1] += i64::from(change));
                }
            }
        }
    }
    let mut last = 0;
    for cell in order.into_iter().chain(loads.iter().map(|load| load.1)) {
        if ranks[cell] == 0 {
            last += 1;
            ranks[cell] = last;
        }
    }
    ranks
}
