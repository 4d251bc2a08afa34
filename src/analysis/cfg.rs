//! The reachable blocks in order, their predecessors, and dominance (Cooper, Harvey and Kennedy, 2001).

use cranelift_entity::EntityRef;

use super::Groups;
use crate::ir::{Block, Function};

const UNREACHED: u32 = u32::MAX;

pub struct Cfg {
    /// Reverse postorder: a block comes after all that dominate it.
    pub order: Vec<Block>,
    positions: Vec<u32>,
    predecessors: Groups<(Block, u32)>,
    /// By position: the immediate dominator's position, and the range of the subtree in a preorder of the tree.
    parents: Vec<u32>,
    subtrees: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn new(function: &Function) -> Cfg {
        let order = Cfg::reverse_postorder(function);
        let mut positions = vec![UNREACHED; function.blocks.len()];
        order.iter().zip(0..).for_each(|(block, position)| positions[block.index()] = position);
        let edges = order.iter().flat_map(|&block| {
            function[block].edges.iter().zip(0..).map(move |(edge, index)| (edge.target.index(), (block, index)))
        });
        let predecessors = Groups::new(positions.len(), edges);
        let mut parents = vec![UNREACHED; order.len()];
        parents[0] = 0;
        let mut cfg = Cfg { order, positions, predecessors, parents, subtrees: Vec::new() };
        cfg.refine_dominators();
        cfg.number_subtrees();
        // One round is exact unless some cycle has several entries.
        if !cfg.is_reducible() {
            while cfg.refine_dominators() {}
            cfg.number_subtrees();
        }
        cfg
    }

    pub fn reverse_postorder(function: &Function) -> Vec<Block> {
        let mut seen = vec![false; function.blocks.len()];
        let mut order = Vec::with_capacity(seen.len());
        let mut stack = Vec::with_capacity(seen.len());
        stack.push((Block::ENTRY, function[Block::ENTRY].edges.iter()));
        seen[Block::ENTRY.index()] = true;
        while let Some((block, edges)) = stack.last_mut() {
            match edges.rfind(|edge| !std::mem::replace(&mut seen[edge.target.index()], true)) {
                Some(edge) => stack.push((edge.target, function[edge.target].edges.iter())),
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The number of blocks, reachable or not.
    pub fn block_count(&self) -> usize {
        self.positions.len()
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.positions[block.index()] != UNREACHED
    }

    #[inline]
    pub fn position(&self, block: Block) -> usize {
        self.positions[block.index()] as usize
    }

    /// Each edge into the block, as its source and its index there, in the order of the sources.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[(Block, u32)] {
        &self.predecessors[block.index()]
    }

    /// What all predecessors bring alike. Nothing, if one of them comes later in the order.
    #[inline]
    pub fn agreed<T: PartialEq>(&self, block: Block, mut at_exit: impl FnMut(Block) -> Option<T>) -> Option<T> {
        let (last, others) = self.predecessors(block).split_last()?;
        let agreed = (self.position(last.0) < self.position(block)).then(|| at_exit(last.0))??;
        others.iter().all(|edge| at_exit(edge.0).as_ref() == Some(&agreed)).then_some(agreed)
    }

    pub fn immediate_dominator(&self, block: Block) -> Block {
        self.order[self.parents[self.position(block)] as usize]
    }

    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let Some(&(start, end)) = self.subtrees.get(self.position(above)) else { return false };
        (start..end).contains(&self.subtrees[self.position(below)].0)
    }

    /// The blocks in a preorder of the dominator tree that visits siblings in reverse postorder.
    pub fn dominator_preorder(&self) -> Vec<Block> {
        let mut preorder = self.order.clone();
        self.order.iter().zip(&self.subtrees).for_each(|(&block, subtree)| preorder[subtree.0 as usize] = block);
        preorder
    }

    /// Whether each edge that goes back in the order goes to a dominator.
    fn is_reducible(&self) -> bool {
        self.order.iter().enumerate().all(|(position, &block)| {
            let sources = self.predecessors(block).iter().rev().map(|edge| edge.0);
            sources.take_while(|&it| self.position(it) >= position).all(|source| self.dominates(block, source))
        })
    }

    /// Says whether anything has changed.
    fn refine_dominators(&mut self) -> bool {
        let (mut parents, mut changed) = (std::mem::take(&mut self.parents), false);
        for (position, &block) in self.order.iter().enumerate().skip(1) {
            // Latest first: the exits of one long chain then cost one walk up the chain, not one each.
            let sources = self.predecessors(block).iter().rev().map(|edge| self.position(edge.0) as u32);
            let common =
                sources.filter(|&source| parents[source as usize] != UNREACHED).reduce(|mut left, mut right| {
                    while left != right {
                        (left, right) = (parents[left.max(right) as usize], left.min(right));
                    }
                    left
                });
            let parent = common.expect("a predecessor comes earlier in the order");
            changed |= std::mem::replace(&mut parents[position], parent) != parent;
        }
        self.parents = parents;
        changed
    }

    fn number_subtrees(&mut self) {
        let count = self.order.len();
        let mut sizes = vec![1; count];
        (1..count).rev().for_each(|position| sizes[self.parents[position] as usize] += sizes[position]);
        // The end of each range grows as the children take their places.
        self.subtrees = vec![(0, 1); count];
        for (position, size) in sizes.into_iter().enumerate().skip(1) {
            let parent = &mut self.subtrees[self.parents[position] as usize];
            let start = parent.1;
            parent.1 += size;
            self.subtrees[position] = (start, start + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Edge, Symbol};

    /// Whether some path from the entry gets to `goal` without passing `barrier`.
    fn reaches_around(function: &Function, barrier: Block, goal: Block) -> bool {
        let (mut seen, mut pending) = (vec![barrier], vec![Block::ENTRY]);
        while let Some(block) = pending.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                pending.extend(function[block].edges.iter().map(|edge| edge.target));
            }
        }
        seen[1..].contains(&goal)
    }

    #[test]
    fn dominance_agrees_with_its_definition() {
        let (mut random, mut irreducible) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let (mut function, count) = (Function::new(Symbol::new(0), 0), random.usize(2..12));
            (1..count).for_each(|_| _ = function.add_block());
            for block in function.blocks.values_mut() {
                block.edges = (0..random.u8(1..3)).map(|_| Edge::to(Block::new(random.usize(1..count)))).collect();
            }
            let cfg = Cfg::new(&function);
            irreducible += u32::from(!cfg.is_reducible());
            for (&above, &below) in cfg.order.iter().flat_map(|it| std::iter::repeat(it).zip(&cfg.order)) {
                assert_eq!(cfg.dominates(above, below), !reaches_around(&function, above, below));
            }
        }
        assert!((100..1900).contains(&irreducible), "{irreducible} of the graphs are irreducible");
    }
}
