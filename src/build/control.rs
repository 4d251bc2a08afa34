//! Blocks, and the instructions that end them.

use std::panic::Location;

use indexmap::IndexSet;

use super::{Block, Checked, FunctionBuilder, Value, ensure};
use crate::ir::{self, Case, Edge, NEARLY_ALWAYS, Op};

impl FunctionBuilder<'_, '_> {
    /// A new, empty block.
    #[track_caller]
    pub fn block(&mut self) -> Block {
        self.origins.push(Location::caller());
        Block(self.owner.handle(self.function.add_block().as_u32()))
    }

    /// Makes a block the current one. The one that was current must have ended, or be entered again later; the entry
    /// block cannot be.
    #[track_caller]
    pub fn enter(&mut self, block: Block) {
        self.attempt(|this| {
            this.current = this.native_block(block)?;
            this.open_block()
        });
    }

    /// Ends the block with a jump.
    #[track_caller]
    pub fn jump(&mut self, target: Block) {
        self.attempt(|this| this.end(Op::Jump, &[], [Edge::to(this.native_block(target)?)]));
    }

    /// Ends the block with a jump to `yes` if the `I1` holds, and else to `no`.
    #[track_caller]
    pub fn branch(&mut self, test: Value, yes: Block, no: Block) {
        self.attempt(|this| this.weighted_branch(test, [(yes, 0), (no, 0)]));
    }

    /// As [`branch`](Self::branch), for a test that hardly ever holds. `rare` moves out of the way of the other code.
    #[track_caller]
    pub fn branch_unlikely(&mut self, test: Value, rare: Block, usual: Block) {
        self.attempt(|this| this.weighted_branch(test, [(rare, 1), (usual, NEARLY_ALWAYS)]));
    }

    /// Ends the block with a jump to the case that has the integer's value, or else to `otherwise`.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], otherwise: Block) {
        self.attempt(|this| {
            let value = this.operand(value)?;
            let ty = this.function[value].ty;
            ensure!(!ty.is_float() && ty != ir::Type::I1, "`switch` does not work with {ty}");
            let (mut targets, mut table) = (IndexSet::from([this.native_block(otherwise)?]), Vec::new());
            for &(number, target) in cases {
                ensure!(ty.fits(number.into()), "{number} is not an integer of type {ty}");
                let edge = targets.insert_full(this.native_block(target)?).0 as u32;
                table.push(Case { value: number as u64 & ty.mask() as u64, edge });
            }
            table.sort_unstable_by_key(|case| case.value);
            ensure!(table.is_sorted_by(|left, right| left.value < right.value), "two cases have the same value");
            if targets.len() == 1 {
                return this.end(Op::Jump, &[], [Edge::to(targets[0])]);
            }
            let switch = this.end(Op::Switch, &[value], targets.into_iter().map(Edge::to))?;
            this.function[switch].payload = this.function.cases.len() as u64;
            this.function.cases.push(table);
            Ok(switch)
        });
    }

    /// Ends the block with an instruction that stops the program with a signal.
    #[track_caller]
    pub fn trap(&mut self) {
        self.attempt(|this| {
            this.append(Op::Trap, ir::Type::Void, &[])?;
            this.end(Op::Unreachable, &[], [])
        });
    }

    /// The later stages expect one edge for each successor.
    fn weighted_branch(&mut self, test: Value, [yes, no]: [(Block, u32); 2]) -> Checked<ir::Value> {
        let test = self.operand_of(test, ir::Type::I1)?;
        let edge = |(block, weight)| self.native_block(block).map(|block| Edge { weight, ..Edge::to(block) });
        match [edge(yes)?, edge(no)?] {
            [yes, no] if yes.target == no.target => self.end(Op::Jump, &[], [Edge::to(yes.target)]),
            edges => self.end(Op::Branch, &[test], edges),
        }
    }

    pub(super) fn end(
        &mut self,
        op: Op,
        operands: &[ir::Value],
        edges: impl IntoIterator<Item = Edge>,
    ) -> Checked<ir::Value> {
        Ok(self.function.terminate(self.open_block()?, op, operands, edges))
    }
}
