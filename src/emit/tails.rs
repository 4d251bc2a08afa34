//! Shares the instructions in which blocks of allocated code end alike.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxBuildHasher;

use crate::analysis::Groups;
use crate::ir::{Block, Op, Traits, Type};
use crate::machine::{Code, CodeBlock, Footprint, Instruction, Operand};

/// How many instructions before a common tail are searched for one that could join it.
const REORDER_WINDOW: usize = 6;
/// How many of the blocks that jump to one place each is compared with.
const MERGE_CANDIDATES: usize = 24;
/// An exit that this share of the calls take, or fewer, may jump to the epilogue of another.
const RARE: f32 = 0.3;

/// A block that later ones may jump into.
#[derive(Clone, Copy)]
struct Kept {
    block: Block,
    /// What is left to share of it.
    tail: Block,
    ending: u64,
}

/// Where blocks end alike and go on to the same places, one jumps into the other. Says whether any did.
pub fn merge_tails(code: &mut Code, for_size: bool, has_epilogue: bool) -> bool {
    let exit = code.blocks.len();
    let is_reached = code.reached();
    let destination = |block: Block| code.blocks[block].successors.first().map_or(exit, |first| first.0.index());
    let sources = code.order.iter().filter(|block| is_reached[block.index()]).map(|&block| (destination(block), block));
    let groups = Groups::new(exit + 1, sources);
    // A block that ends in a jump gets no further one. Any other must share enough to pay for its new jump.
    let least = |block: &CodeBlock| match block.instructions[block.instructions.len() - 1].op {
        Op::Jump => 2,
        Op::Return | Op::TailCall if has_epilogue => {
            if for_size || block.frequency < RARE {
                1
            } else {
                3
            }
        }
        _ if for_size => 2,
        _ if block.frequency < 1.0 => 3,
        _ => usize::MAX,
    };
    let (mut members, mut kept) = (Vec::new(), Vec::<Kept>::new());
    let (mut tails, mut has_merged) = (SecondaryMap::<Block, Vec<Block>>::new(), false);
    for group in (0..=exit).map(|key| &groups[key]).filter(|group| group.len() > 1) {
        // The hottest block keeps its tail, and so its way through without a jump.
        members.clear();
        members.extend(group.iter().filter(|&&block| may_share(&code.blocks[block])));
        members.sort_by(|&left, &right| code.blocks[right].frequency.total_cmp(&code.blocks[left].frequency));
        kept.clear();
        for &block in &members {
            let (least, ending) = (least(&code.blocks[block]), ending(&code.blocks[block]));
            let candidates = kept.iter().enumerate().rev().take(MERGE_CANDIDATES);
            let likely = candidates.filter(|(_, other)| other.ending == ending || for_size || least == 1);
            let lengths = likely.map(|(index, other)| (common_tail(code, [block, other.tail], for_size), index));
            let Some((length, index)) = lengths.max().filter(|best| best.0 >= least) else {
                kept.push(Kept { block, tail: block, ending });
                continue;
            };
            let Kept { tail: other, block: anchor, .. } = kept[index];
            // Later candidates may have put the block in another order.
            let length = if for_size { common_tail(code, [block, other], true) } else { length };
            let tail = split_tail(code, other, length);
            tails[anchor].extend((tail != other).then_some(tail));
            kept[index].tail = tail;
            let data = &mut code.blocks[block];
            data.instructions.truncate(data.instructions.len() - length);
            end_with_jump(data, tail);
            let added = code.blocks[block].frequency;
            let data = &mut code.blocks[tail];
            data.successors.iter_mut().for_each(|successor| successor.1 *= 1.0 + added / data.frequency);
            data.frequency += added;
            has_merged = true;
        }
    }
    if has_merged {
        code.order = code.order.iter().flat_map(|block| [block].into_iter().chain(&tails[*block])).copied().collect();
    }
    has_merged
}

/// An empty block has nothing to share, and an `invoke` or an indirect jump stays where it is.
fn may_share(block: &CodeBlock) -> bool {
    block.instructions.last().is_some_and(|last| match last.op {
        Op::Jump => block.instructions.len() > 1,
        Op::Return | Op::TailCall | Op::Unreachable => true,
        op => op.has(Traits::BRANCHES),
    })
}

/// Equal for blocks that have more than their terminators in common as they stand.
fn ending(block: &CodeBlock) -> u64 {
    let last = block.instructions.iter().nth_back(1).map(|it| (it.op, &it.operands));
    FxBuildHasher.hash_one((last, block.successors.last().map(|successor| successor.0)))
}

/// The terminators count too. With `may_reorder`, instructions move down where that makes the common part longer.
fn common_tail(code: &mut Code, blocks: [Block; 2], may_reorder: bool) -> usize {
    let [left, right] = blocks.map(|block| code.blocks[block].successors.iter().map(|successor| successor.0));
    if !left.eq(right) {
        return 0;
    }
    let [left, right] = code.blocks.get_disjoint_mut(blocks).expect("the blocks differ").map(|it| &mut it.instructions);
    let mut length = 0;
    while length < left.len().min(right.len()) {
        let (left_end, right_end) = (left.len() - length, right.len() - length);
        let (left, right) = (&mut left[..left_end], &mut right[..right_end]);
        let ends_alike = left[left_end - 1].is_like(&right[right_end - 1]);
        if !(ends_alike || may_reorder && length > 0 && align(left, right)) {
            break;
        }
        length += 1;
    }
    length
}

/// Brings two like instructions to the ends, if any can go there.
fn align(left: &mut [Instruction], right: &mut [Instruction]) -> bool {
    let last_few = |list: &[Instruction]| (list.len().saturating_sub(REORDER_WINDOW)..list.len()).rev();
    let pairs = last_few(left).flat_map(|one| last_few(right).map(move |other| (one, other)));
    let mut alike = pairs.filter(|&(one, other)| left[one].is_like(&right[other]));
    let found = alike.find(|&(one, other)| can_go_last(&left[one..]) && can_go_last(&right[other..]));
    found.inspect(|&(one, other)| [&mut left[one..], &mut right[other..]].into_iter().for_each(|it| it.rotate_left(1)));
    found.is_some()
}

fn can_go_last(instructions: &[Instruction]) -> bool {
    let (first, later) = (Footprint::of(&instructions[0]), &instructions[1..]);
    later.iter().all(|it| first.zip(Footprint::of(it)).is_some_and(|(first, it)| first.commutes_with(it)))
}

fn end_with_jump(block: &mut CodeBlock, target: Block) {
    block.instructions.push(Instruction::new(Op::Jump, Type::Void, Operand::None, &[]));
    block.successors = [(target, block.frequency)][..].into();
}

/// The block that holds just the last `length` instructions.
fn split_tail(code: &mut Code, block: Block, length: usize) -> Block {
    let (tail, data) = (code.blocks.next_key(), &mut code.blocks[block]);
    if data.instructions.len() == length && block != Block::ENTRY {
        return block;
    }
    let instructions = data.instructions.split_off(data.instructions.len() - length);
    let moved = CodeBlock { instructions, successors: data.successors.clone(), ..*data };
    end_with_jump(data, tail);
    code.blocks.push(moved)
}
