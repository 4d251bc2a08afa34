//! Applies the `finish` rules to each instruction on physical registers, and adds the copy that a tied operand needs.

use cranelift_entity::EntitySet;

use crate::dsl::fact::Fact;
use crate::ir::{Arch, Op, Traits, Type};
use crate::machine::{Code, Footprint, Instruction, Operand};
use crate::rewrite::{self, Graph, Matchers, RuleId, RuleLog};

/// One instruction as a graph. Value 0 is the instruction, the next are its operands, and the rest are new constants.
struct Finisher<'a> {
    instruction: Instruction,
    constants: Vec<(Operand, Type)>,
    flags_are_live: bool,
    for_size: bool,
    /// `None` with the optional stages off.
    log: Option<&'a mut RuleLog>,
}

pub fn finish(code: &mut Code, arch: Arch, for_size: bool, log: Option<&mut RuleLog>) {
    let instruction = Instruction::new(Op::Nothing, Type::Void, Operand::None, &[]);
    let rules = log.as_ref().map(|log| Matchers::new(rewrite::Finish, arch, log));
    let mut finisher = Finisher { instruction, constants: Vec::new(), flags_are_live: false, for_size, log };
    // Flags never go round a cycle, so one pass backwards finds where they are live.
    let mut needs_flags = EntitySet::new();
    for &number in code.order.iter().rev() {
        let (block, mut copies) = (&mut code.blocks[number], 0);
        if let Some(rules) = &rules {
            lift_constants(&mut block.instructions, |op| rules.has::<Finisher>(op));
        }
        finisher.flags_are_live = block.successors.iter().any(|successor| needs_flags.contains(successor.0));
        for instruction in block.instructions.iter_mut().rev() {
            if instruction.op.has(Traits::COMMUTATIVE | Traits::SWAPS)
                && instruction.operands[2] == instruction.operands[0]
            {
                instruction.operands.swap(1, 2);
                if instruction.op.has(Traits::SWAPS) {
                    instruction.negate();
                }
            }
            if let Some(rules) = rules.as_ref().filter(|rules| rules.has::<Finisher>(instruction.op)) {
                finisher.instruction = *instruction;
                finisher.constants.clear();
                rules.apply(&mut finisher, instruction.op, 0, 0);
                *instruction = finisher.instruction;
            }
            copies += usize::from(copy_for(instruction).is_some());
            finisher.flags_are_live =
                finisher.flags_are_live && !instruction.op.has(Traits::CLOBBERS_FLAGS) || instruction.reads_flags();
        }
        if finisher.flags_are_live {
            needs_flags.insert(number);
        }
        if copies > 0 {
            let mut with_copies = Vec::with_capacity(block.instructions.len() + copies);
            for mut instruction in block.instructions.drain(..) {
                if let Some((tied, copy)) = copy_for(&instruction) {
                    with_copies.push(copy);
                    instruction.operands[tied] = instruction.operands[0];
                }
                with_copies.push(instruction);
            }
            block.instructions = with_copies;
        }
    }
}

/// Moves a constant from behind a comparison to before it, where a rule may clobber the flags to make it. The
/// comparison can then fuse with its branch, too.
#[inline]
fn lift_constants(instructions: &mut [Instruction], has_rules: impl Fn(Op) -> bool) {
    for index in 1..instructions.len() {
        let [before, constant] = instructions[index - 1..].first_chunk().expect("both are in the block");
        if matches!(constant.operands, [_, Operand::Immediate(_), Operand::None, _])
            && before.op.has(Traits::CLOBBERS_FLAGS)
            && has_rules(constant.op)
            && Footprint::of(before).zip(Footprint::of(constant)).is_some_and(|(left, right)| left.commutes_with(right))
        {
            instructions.swap(index - 1, index);
        }
    }
}

/// The index of a tied operand that is not in the result's register, and the move that puts it there.
#[inline]
fn copy_for(instruction: &Instruction) -> Option<(usize, Instruction)> {
    let tied = instruction.op.info().tied.filter(|tied| instruction.operands[tied + 1] != instruction.operands[0])?;
    let ty = instruction.port_type(tied).max(Type::I32);
    Some((tied + 1, Instruction::new(Op::Move, ty, instruction.operands[0], &[instruction.operands[tied + 1]])))
}

impl Finisher<'_> {
    fn value(&self, id: usize) -> Operand {
        self.instruction
            .operands
            .get(id)
            .copied()
            .unwrap_or_else(|| self.constants[id - self.instruction.operands.len()].0)
    }
}

impl Graph for Finisher<'_> {
    type Id = usize;
    type Node = usize;

    fn node(&self, id: usize, index: usize) -> Option<usize> {
        (index == 0).then_some(id)
    }

    fn op(&self, id: usize) -> Op {
        if matches!(self.value(id), Operand::Immediate(_)) { Op::Const } else { Op::Param }
    }

    fn operand(&self, _: usize, index: usize) -> usize {
        index + 1
    }

    fn ty(&self, id: usize) -> Type {
        let info = self.instruction.op.info();
        match id {
            0 if info.results().is_empty() => Type::Void,
            0 => self.instruction.port_type(info.arity),
            _ if id <= info.arity => self.instruction.port_type(id - 1),
            _ => self.constants[id - self.instruction.operands.len()].1,
        }
    }

    fn bits(&self, id: usize) -> u128 {
        if let Operand::Immediate(number) = self.value(id) { number as u128 & self.ty(id).mask() } else { 0 }
    }

    fn same(&self, left: usize, right: usize) -> bool {
        self.value(left) == self.value(right)
    }

    #[inline]
    fn fact(&self, fact: Fact, about: &[usize]) -> u128 {
        u128::from(match fact {
            Fact::InRegister => matches!(self.value(about[0]), Operand::Register(_)),
            Fact::SamePlace => self.same(about[0], about[1]),
            Fact::FlagsAreDead => !self.flags_are_live,
            Fact::ForSize => self.for_size,
            _ => unreachable!("finish rules cannot ask {fact:?}"),
        })
    }

    fn begin(&mut self, rule: RuleId) -> bool {
        self.log.as_ref().is_some_and(|log| log.enabled[rule.0])
    }

    fn constant(&mut self, ty: Type, bits: u128) -> usize {
        self.constants.push((Operand::Immediate(ty.signed(bits) as i64), ty));
        self.instruction.operands.len() + self.constants.len() - 1
    }

    fn build(&mut self, op: Op, ty: Type, ids: &[usize]) -> usize {
        let ty = op.info().open_port.map_or(Type::Void, |port| ids.get(port).map_or(ty, |&id| self.ty(id)));
        let operands: smallvec::SmallVec<Operand, 3> = ids.iter().map(|&id| self.value(id)).collect();
        self.instruction =
            Instruction { source: self.instruction.source, ..Instruction::new(op, ty, self.value(0), &operands) };
        0
    }

    fn replace(&mut self, rule: RuleId, _: usize) -> bool {
        self.log.iter_mut().for_each(|log| log.firings[rule.0] += 1);
        true
    }
}
