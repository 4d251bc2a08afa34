//! Simplifies the flow of allocated code: skips empty blocks, shares equal tails, and copies a computed `goto`.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::Groups;
use crate::ir::{Block, Op, Traits, Type};
use crate::machine::{Code, CodeBlock, Instruction, Operand};

/// An interpreter's dispatch is copied to each handler if it has at most this many instructions.
const DISPATCH_LENGTH: usize = 10;
/// How many of the blocks that jump to one place each is compared with.
const MERGE_CANDIDATES: usize = 24;
/// An exit that this share of the calls take, or fewer, may jump to the epilogue of another.
const RARE: f32 = 0.3;

/// Makes edges skip the blocks that only jump. Returns where each block's code now starts, for tables and labels.
pub fn skip_empty_blocks(code: &mut Code) -> Vec<Block> {
    let mut destinations: Vec<_> = code.blocks.keys().collect();
    for &block in code.order.iter().rev().filter(|&&block| block != Block::ENTRY) {
        if let [Instruction { op: Op::Jump, .. }] = code.blocks[block].instructions[..] {
            destinations[block.index()] = follow(&destinations, code.blocks[block].successors[0].0);
        }
    }
    for block in code.blocks.values_mut() {
        block.successors.iter_mut().for_each(|successor| successor.0 = follow(&destinations, successor.0));
    }
    (0..destinations.len()).map(|block| follow(&destinations, Block::new(block))).collect()
}

fn follow(destinations: &[Block], mut block: Block) -> Block {
    while destinations[block.index()] != block {
        block = destinations[block.index()];
    }
    block
}

fn jump_target(block: &CodeBlock) -> Option<Block> {
    (block.instructions.last()?.op == Op::Jump).then(|| block.successors[0].0)
}

/// Where blocks end alike and go on to the same places, one jumps into the other. Says whether any did.
pub fn merge_tails(code: &mut Code, for_size: bool, has_epilogue: bool) -> bool {
    let exit = code.blocks.len();
    let destination = |block: &CodeBlock| match block.instructions.last()?.op {
        Op::Jump => Some(block.successors[0].0.index()),
        Op::Return | Op::TailCall | Op::Unreachable => Some(exit),
        op => op.has(Traits::BRANCHES).then(|| block.successors[0].0.index()),
    };
    let is_reached = code.reached();
    let sources = code.order.iter().filter(|&&it| {
        is_reached.contains(it) && jump_target(&code.blocks[it]).is_none_or(|_| code.blocks[it].instructions.len() > 1)
    });
    let groups = Groups::new(exit + 1, sources.filter_map(|&block| Some((destination(&code.blocks[block])?, block))));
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
    let (mut members, mut kept) = (Vec::new(), Vec::<(Block, Block)>::new());
    let (mut tails, mut has_merged) = (SecondaryMap::<Block, Vec<Block>>::new(), false);
    for group in (0..=exit).map(|key| &groups[key]).filter(|group| group.len() > 1) {
        // The hottest block keeps its tail, and so its way through without a jump.
        members.clear();
        members.extend(group);
        members.sort_by(|&left, &right| code.blocks[right].frequency.total_cmp(&code.blocks[left].frequency));
        kept.clear();
        for &block in &members {
            let candidates = kept.iter().enumerate().rev().take(MERGE_CANDIDATES);
            let lengths = candidates.map(|(index, other)| (common_tail(code, block, other.0), index));
            let Some((length, index)) = lengths.max().filter(|best| best.0 >= least(&code.blocks[block])) else {
                kept.push((block, block));
                continue;
            };
            let (other, anchor) = kept[index];
            let tail = split_tail(code, other, length);
            tails[anchor].extend((tail != other).then_some(tail));
            kept[index].0 = tail;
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
    code.order = code.order.iter().flat_map(|block| [block].into_iter().chain(&tails[*block])).copied().collect();
    has_merged
}

/// The terminators count too.
fn common_tail(code: &Code, left: Block, right: Block) -> usize {
    let targets = |block: Block| code.blocks[block].successors.iter().map(|successor| successor.0);
    if !targets(left).eq(targets(right)) {
        return 0;
    }
    let (left, right) = (&code.blocks[left].instructions, &code.blocks[right].instructions);
    left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left.is_like(right)).count()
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

/// Gives each block that jumps to a short dispatch its own copy, so that the processor predicts each one apart.
pub fn copy_dispatch(code: &mut Code, labels: &[Block]) {
    let is_dispatch = |block: &CodeBlock| {
        block.instructions.len() <= DISPATCH_LENGTH
            && block.successors.len() > 2
            && labels.contains(&block.successors[0].0)
    };
    for index in 0..code.order.len() {
        let block = code.order[index];
        if let Some(target) = jump_target(&code.blocks[block]).filter(|&target| is_dispatch(&code.blocks[target])) {
            let copy = code.blocks[target].instructions.clone();
            let data = &mut code.blocks[block];
            data.instructions.pop();
            data.instructions.extend(copy);
            // The original keeps the edges, and this one edge keeps the original reachable.
            data.successors[0].1 = 0.0;
        }
    }
}
