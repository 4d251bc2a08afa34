//! A body's blocks, edges and phis. Blocks are translated in reverse postorder, so unreachable ones never are.

use std::ops::Range;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::function::{Shape, Translator, Values};
use super::locals::Local;
use super::names::Name;
use super::support::Flags;
use super::syntax::{Atom, Constant, Instruction, Opcode, Operand, Parameter, Slice, Statement};
use super::types::Ty;
use crate::analysis::Cfg;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Case, Edge, Label, Op, Type, Value};

/// The statements of each block of the text, and the name of each statement's result.
struct Outline {
    blocks: Vec<Range<usize>>,
    names: Vec<Option<Name>>,
}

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
        self.lifetimes.first_slot = self.function.slots.len();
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

    /// What has no name takes the next number, and may stay without one if nothing mentions that.
    #[inline]
    fn number(&self, written: Option<Name>, next: &mut u64) -> Option<Name> {
        let number = written.map_or(Some(*next), |name| self.tree.names.number_of(name));
        *next = number.map_or(*next, |number| number.saturating_add(1));
        written.or_else(|| self.tree.names.find_number(number?))
    }

    fn outline(&mut self, mut next_number: u64) -> Result<Outline> {
        let tree = self.tree;
        let mut outline = Outline {
            blocks: Vec::with_capacity(tree.labels.len() + 1),
            names: Vec::with_capacity(tree.statements.len()),
        };
        let mut labels = tree.labels.iter().peekable();
        let mut start = 0;
        for (index, statement) in tree.statements.iter().enumerate() {
            if index == start {
                let label = labels.next_if(|label| label.statements as usize == index);
                let block = if index == 0 { Block::ENTRY } else { self.function.add_block() };
                self.at = label.map_or(statement.at, |label| label.at);
                if let Some(name) = self.number(label.map(|label| label.name), &mut next_number) {
                    self.define(name, Local::Block(block))?;
                }
            }
            if let Some(label) = labels.peek().filter(|label| label.statements as usize == index) {
                fail!(label.at.span(), "the block before this label has no terminator");
            }
            let opcode = statement.instruction.opcode;
            let has_result =
                !matches!(opcode, Opcode::Store | Opcode::Ret | Opcode::Switch) && statement.instruction.ty != Ty::Void;
            if statement.result.is_some() && !has_result {
                fail!(statement.at.span(), "this instruction has no result to name");
            }
            outline.names.push(has_result.then(|| self.number(statement.result, &mut next_number)).flatten());
            if opcode.is_terminator() {
                outline.blocks.push(start..index + 1);
                start = index + 1;
            }
        }
        if start == 0 || start < tree.statements.len() || labels.peek().is_some() {
            fail!(labels.next().map_or(self.at, |label| label.at).span(), "this block has no terminator");
        }
        Ok(outline)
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
        let (mut edges, mut cases) = (SmallVec::<[Edge; 2]>::new(), Vec::new());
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

    fn phi(&mut self, ty: Ty) -> Result<Values> {
        let parts = self.check(self.types().parts(ty, false))?;
        Ok(parts
            .iter()
            .map(|(_, scalar)| self.join_words(scalar.ty, |this, ty| this.function.add_parameter(this.block, ty)))
            .collect())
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

    /// A phi's entry has no edge if its block is unreachable, or invokes what never unwinds.
    fn check_absent_edge(&self, source: Block, entry: &[Operand]) -> Result<()> {
        if self.function.exceptions.is_none() && self.cfg.as_ref().is_some_and(|cfg| cfg.is_reachable(source)) {
            fail!(entry[1].at.span(), "`{}` does not lead to this block", self.tree.slice(entry[1].at));
        }
        self.check_unused(entry[0])
    }

    /// Fills in the arguments of the edges into a block. `edge_from` is scratch space.
    fn pass_phis(
        &mut self,
        block: Block,
        phis: &[Statement],
        written: usize,
        edge_from: &mut [Option<usize>],
    ) -> Result<()> {
        let cfg = self.cfg.as_ref().expect("made before translation");
        let edges: SmallVec<[_; 4]> = cfg.predecessors(block).into();
        // Blocks past those that the text has written pass on the values of an `indirectbr` or an `invoke`.
        let origin =
            |&(source, _): &(Block, u32)| if source.index() < written { source } else { cfg.predecessors(source)[0].0 };
        let origins: SmallVec<[_; 4]> = edges.iter().map(origin).collect();
        origins.iter().enumerate().for_each(|(index, origin)| edge_from[origin.index()] = Some(index));
        let mut arguments: SmallVec<[SmallVec<[Value; 4]>; 4]> = smallvec::smallvec![SmallVec::new(); edges.len()];
        let mut entries: SmallVec<[Option<Operand>; 4]> = SmallVec::new();
        for phi in phis {
            self.at = phi.at;
            entries.clear();
            entries.resize(edges.len(), None);
            for entry in self.tree.operands_of(&phi.instruction).chunks_exact(2) {
                let source = self.block_named(entry[1])?;
                let Some(index) = edge_from[source.index()] else {
                    self.check_absent_edge(source, entry)?;
                    continue;
                };
                if entries[index]
                    .replace(entry[0])
                    .is_some_and(|other| self.tree.slice(other.at) != self.tree.slice(entry[0].at))
                {
                    fail!(entry[0].at.span(), "two entries for one block disagree");
                }
            }
            for ((entry, &(source, _)), arguments) in entries.iter().zip(&edges).zip(&mut arguments) {
                let Some(entry) = *entry else {
                    fail!(phi.at.span(), "this phi lacks an entry for one of the block's predecessors")
                };
                self.block = source;
                let terminator = self.function[source].instructions.pop();
                for &value in &self.values(entry)? {
                    self.split_words(value).iter().for_each(|&word| arguments.push(word));
                }
                self.function[source].instructions.extend(terminator);
            }
        }
        for ((source, edge), arguments) in edges.into_iter().zip(arguments) {
            self.function[source].edges[edge as usize].arguments = self.function.list(&arguments);
        }
        origins.iter().for_each(|origin| edge_from[origin.index()] = None);
        Ok(())
    }
}
