//! A body's blocks and edges. Blocks are translated in reverse postorder, so unreachable ones never are.

use std::ops::Range;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::function::{Shape, Translator};
use super::names::Name;
use super::support::Flags;
use super::syntax::{Atom, Constant, Instruction, Opcode, Operand, Parameter, Slice, Statement};
use super::types::Ty;
use crate::analysis::Cfg;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Case, Edge, Label, Op, Type};

/// Lowering puts the arms of a `switch` in the order of their values. Those of one with more cases than this are stored
/// in that order too, or each later pass would miss the cache at each arm.
const MOST_SCATTERED_CASES: usize = 1024;

impl<'a> Translator<'a> {
    pub fn body(&mut self, parameters: &[Parameter]) -> Result<()> {
        let mut next_number = 0;
        self.receive_result_address()?;
        for parameter in parameters {
            let values = self.receive_parameter(parameter)?;
            let written = parameter.name.and_then(|name| self.tree.names.find(self.tree.bare(name)));
            if let Some(name) = self.number(written, &mut next_number) {
                self.define_value(name, Shape::Exactly(parameter.ty), Block::ENTRY, values)?;
            }
        }
        let outline = self.outline(next_number)?;
        let statements = |block: Block| outline.blocks.get(block.index()).cloned().unwrap_or_default();
        self.collect_labels()?;
        let is_indirect = |statement: &&Statement| statement.instruction.opcode == Opcode::IndirectBr;
        let sole_indirect = self.tree.statements.iter().filter(is_indirect).count() == 1;
        let mut edge_to = vec![u32::MAX; outline.blocks.len()];
        for (index, range) in outline.blocks.iter().enumerate() {
            self.block = Block::new(index);
            self.connect(&self.tree.statements[range.end - 1], sole_indirect, &mut edge_to)?;
        }

        let cfg = Cfg::new(&self.function);
        let order = cfg.order.clone();
        self.cfg = Some(cfg);
        for &block in &order {
            self.block = block;
            self.statements(statements(block), &outline.names, sole_indirect)?;
        }
        if order.len() < self.function.blocks.len() {
            let cfg = self.cfg.as_ref().expect("made above");
            let dead: Vec<_> =
                self.function.blocks.keys().filter(|&it| !cfg.is_reachable(it)).flat_map(statements).collect();
            let tree = self.tree;
            self.check_unreachable(dead.iter().map(|&index| (&tree.statements[index], outline.names[index])))?;
        }
        let mut edge_from = vec![None; self.function.blocks.len()];
        for &block in &order {
            if self.function.exceptions.is_some() {
                self.check_landing(block, &self.tree.statements[statements(block)])?;
            }
            let is_phi = |statement: &&Statement| statement.instruction.opcode == Opcode::Phi;
            let count = self.tree.statements[statements(block)].iter().take_while(is_phi).count();
            if count > 0 {
                self.pass_phis(
                    block,
                    &self.tree.statements[statements(block)][..count],
                    outline.blocks.len(),
                    &mut edge_from,
                )?;
            }
        }
        Ok(())
    }

    /// Comes last, since it outdates every number of a block that is kept outside the function.
    pub fn gather_arms(&mut self) {
        if self.function.cases.iter().any(|cases| cases.len() > MOST_SCATTERED_CASES) {
            self.function.renumber_blocks(&Cfg::reverse_postorder(&self.function));
        }
    }

    fn collect_labels(&mut self) -> Result<()> {
        let mut taken: Vec<_> =
            self.unit.labels.get(&self.function.symbol).into_iter().flatten().map(|it| (it.0, Some(it.1))).collect();
        for constant in &self.tree.constants {
            if let Constant::BlockAddress { function, block } = *constant {
                if self.symbol(function)? != self.function.symbol {
                    fail!(function.span(), "in code, the address of another function's block is not supported");
                }
                taken.push((block, None));
            }
        }
        for (name, symbol) in taken {
            let (block, next) = (self.block_with_address(name)?, self.function.labels.len() as u64);
            if *self.labels.entry(block).or_insert(next) == next {
                self.function.labels.push(Label { block: None, symbol });
            }
        }
        Ok(())
    }

    /// Gives the current block one edge for each distinct successor, and a `switch` its cases.
    fn connect(&mut self, terminator: &Statement, sole_indirect: bool, edge_to: &mut [u32]) -> Result<()> {
        let (opcode, operands) = (terminator.instruction.opcode, self.tree.operands_of(&terminator.instruction));
        let (first, step) = match opcode {
            Opcode::Br => (operands.len() / 2, 1),
            Opcode::Switch => (1, 2),
            Opcode::IndirectBr => (1, 1),
            Opcode::Invoke { .. } => return self.connect_invoke(operands),
            _ => return Ok(()),
        };
        let mut weights = self.branch_weights(terminator.profile).into_iter();
        let (mut edges, mut cases) = (SmallVec::<Edge, 2>::new(), Vec::new());
        for index in (first..operands.len()).step_by(step) {
            let target = self.target(operands[index])?;
            if edges.get(edge_to[target.index()] as usize).is_none_or(|edge| edge.target != target) {
                edge_to[target.index()] = edges.len() as u32;
                edges.push(Edge::to(target));
            }
            let edge = edge_to[target.index()];
            edges[edge as usize].weight = edges[edge as usize].weight.saturating_add(weights.next().unwrap_or(0));
            match opcode {
                Opcode::Switch if index > 1 => {
                    cases.push((self.case_value(operands[index - 1], operands[0].ty)?, edge))
                }
                Opcode::IndirectBr => cases.extend(self.labels.get(&target).map(|&label| (label.into(), edge))),
                _ => {}
            }
        }
        cases.sort_unstable();
        cases.dedup_by(|left, right| opcode == Opcode::IndirectBr && left == right);
        if cases.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            fail!(terminator.at.span(), "two cases have the same value");
        }
        if opcode == Opcode::Switch && cases.len() > MOST_SCATTERED_CASES {
            let mut order = IndexSet::<u32, FxBuildHasher>::from_iter([0]);
            cases.iter_mut().for_each(|(_, edge)| *edge = order.insert_full(*edge).0 as u32);
            edges = order.into_iter().map(|edge| edges[edge as usize]).collect();
        }
        if opcode == Opcode::IndirectBr && sole_indirect {
            for edge in &mut edges {
                let landing = self.function.add_block();
                self.function.terminate(landing, Op::Jump, &[], [Edge::to(edge.target)]);
                if let Some(&label) = self.labels.get(&edge.target) {
                    self.function.labels[label as usize].block = Some(landing);
                }
                edge.target = landing;
            }
        } else if opcode != Opcode::Br {
            self.switch_cases.insert(self.block, cases);
        }
        self.function[self.block].edges = edges;
        Ok(())
    }

    #[inline]
    pub fn target(&self, label: Operand) -> Result<Block> {
        if label.ty != Ty::Label || !matches!(label.value, Atom::Local(_)) {
            fail!(label.at.span(), "expected a label");
        }
        match self.block_named(label)? {
            Block::ENTRY => fail!(label.at.span(), "nothing may branch to the entry block"),
            block => Ok(block),
        }
    }

    fn case_value(&self, operand: Operand, ty: Ty) -> Result<u128> {
        if operand.ty != ty || !matches!(ty, Ty::Integer(_)) {
            fail!(operand.at.span(), "a case has the integer type of the value that is tested");
        }
        self.tree.literal(operand)
    }

    fn branch_weights(&self, profile: Slice) -> Vec<u32> {
        let node = self.tree.slice(profile).trim_start_matches([',', ' ', '\t']);
        let Some(node) = node.strip_prefix("!prof") else { return Vec::new() };
        let mut items = self.unit.metadata_items(node.trim()).peekable();
        let weight = |item: &str| item.strip_prefix("i32")?.trim().parse::<i64>().ok().map(|weight| weight as u32);
        items.next_if_eq(&"!\"branch_weights\"").map(|_| items.filter_map(weight).collect()).unwrap_or_default()
    }

    fn statements(&mut self, range: Range<usize>, names: &[Option<Name>], sole_indirect: bool) -> Result<()> {
        self.function[self.block].instructions.reserve(range.len() * 3 / 2 + 4);
        let (mut at_start, last) = (true, range.end.wrapping_sub(1));
        for (index, name) in range.clone().zip(&names[range]) {
            let (statement, first) = (&self.tree.statements[index], self.function.nodes.len());
            let instruction = &statement.instruction;
            self.at = statement.at;
            let (shape, values) = match instruction.opcode {
                _ if index == last => {
                    self.terminator(instruction, *name, sole_indirect)?;
                    self.locate(index, first);
                    break;
                }
                Opcode::Phi if at_start && self.block != Block::ENTRY => {
                    (Shape::Exactly(instruction.ty), self.phi(instruction.ty)?)
                }
                Opcode::LandingPad { is_cleanup } if at_start => {
                    let clauses = self.tree.operands_of(instruction);
                    (Shape::Exactly(instruction.ty), self.landing_pad(instruction.ty, clauses, is_cleanup)?)
                }
                _ => self.instruction(instruction)?,
            };
            at_start &= instruction.opcode == Opcode::Phi;
            self.locate(index, first);
            if instruction.flags.contains(Flags::MUST_TAIL) {
                return self.check_tail_call(&self.tree.statements[index + 1], *name);
            }
            if statement.mark.end != 0 {
                self.note_cell(statement, &values)?;
            }
            if let Some(name) = *name {
                self.define_value(name, shape, self.block, values)?;
            }
        }
        Ok(())
    }

    /// A `musttail` call has ended the block, in place of the `ret` that follows it.
    fn check_tail_call(&mut self, next: &Statement, result: Option<Name>) -> Result<()> {
        let has_jumped =
            self.function[self.block].instructions.last().map(|&it| self.function[it].op) == Some(Op::TailCall);
        let is_returned = match (self.tree.operands_of(&next.instruction), result) {
            ([Operand { value: Atom::Local(returned), .. }], Some(name)) => *returned == name,
            (returned, _) => returned.iter().all(|operand| operand.value == Atom::Zero),
        };
        if !has_jumped || next.instruction.opcode != Opcode::Ret || !is_returned {
            fail!(self.at.span(), "`musttail` stands on the call of a function whose result is returned at once");
        }
        Ok(())
    }

    fn terminator(&mut self, instruction: &Instruction, name: Option<Name>, sole_indirect: bool) -> Result<()> {
        let (opcode, operands) = (instruction.opcode, self.tree.operands_of(instruction));
        let edges = self.function[self.block].edges.len();
        let (op, operand) = match opcode {
            Opcode::Ret => return self.return_values(operands.first().copied()),
            Opcode::Invoke { .. } => return self.invoke(instruction, name),
            Opcode::Resume => return self.resume(operands[0]),
            Opcode::IndirectBr if sole_indirect => (Op::JumpTo, Some(self.scalar_of(operands[0], Ty::Pointer)?)),
            _ if edges == 0 => (Op::Unreachable, None),
            _ if edges == 1 && operands.len() == 1 => (Op::Jump, None),
            _ if edges == 1 => self.check_unused(operands[0]).map(|()| (Op::Jump, None))?,
            Opcode::Br => (Op::Branch, Some(self.scalar_of(operands[0], Ty::Integer(1))?)),
            _ => return self.switch(opcode, operands[0]),
        };
        self.emit(op, Type::Void, operand.as_slice());
        Ok(())
    }

    /// Several `indirectbr`s cannot share landing blocks, so their labels are only numbers to switch on.
    fn switch(&mut self, opcode: Opcode, operand: Operand) -> Result<()> {
        let mut cases = self.switch_cases.remove(&self.block).unwrap_or_default();
        let mut value = self.scalar(operand)?;
        if opcode == Opcode::IndirectBr && !cases.is_empty() {
            let first = self.function.leaf(Op::Label, Type::I64, 0);
            value = self.emit(Op::Sub, Type::I64, &[value, first]);
        } else if self.function[value].ty == Type::I128 {
            let mut found = self.constant(Type::I64, 0);
            for (number, case) in (1..).zip(&mut cases) {
                let (equal, chosen) = (self.emit_with(Op::Eq, value, case.0), self.constant(Type::I64, number));
                (found, case.0) = (self.emit(Op::Select, Type::I64, &[equal, chosen, found]), number);
            }
            value = found;
        }
        let switch = self.emit(Op::Switch, Type::Void, &[value]);
        self.function[switch].payload = self.function.cases.len() as u64;
        self.function.cases.push(cases.into_iter().map(|(value, edge)| Case { value: value as u64, edge }).collect());
        Ok(())
    }
}
