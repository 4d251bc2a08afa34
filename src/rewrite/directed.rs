//! Rewrites a function in place, one block at a time, until no rule of a stage applies.
//!
//! It needs exact use counts and keeps them: a live instruction holds one use of each operand. What a rule builds is
//! itself offered to the rules. Each instruction is visited once, so the cost is linear.

use std::cell::Cell;

use cranelift_entity::SecondaryMap;

use super::{Compiled, Graph, Matchers, RuleId, RuleLog};
use crate::analysis::memory::Versions;
use crate::analysis::uses::{is_live, release_operands, remove_dead_instructions};
use crate::analysis::{Cfg, Loops};
use crate::dsl::fact::Fact;
use crate::ir::{Block, Function, Kind, Module, Op, Traits, Type, Value};

/// How far back a rule looks for a sibling or for the writer of the flags.
pub(super) const WINDOW: usize = 12;
/// Rules that fire this often on what one instruction became are going round in a circle. One instruction may take a
/// whole chain apart, so each value of the function allows a few more.
const MOST_FIRINGS: u32 = 10_000;
const FIRINGS_PER_VALUE: u32 = 8;
/// Buffers start with room for this many instructions.
const USUAL_BLOCK: usize = 64;

/// The most that any use asks of a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// It is the address of an access.
    #[default]
    Accessed,
    /// A constant is added to it.
    Offset,
    Other,
}

pub struct Rewriter<'a> {
    pub function: &'a mut Function,
    pub module: &'a Module,
    pub(super) loops: Option<&'a Loops>,
    pub cfg: &'a Cfg,
    log: &'a mut RuleLog,
    versions: Option<Versions>,
    /// The instruction that the root has come from, which has a version of memory.
    original: Value,
    pub(super) block: Block,
    pub(super) root: Value,
    /// The block's instructions before the root.
    pub(super) earlier: Vec<Value>,
    built: Vec<Value>,
    /// The sibling that the current rule replaced, and whether what the rule builds goes to its place.
    sibling: Option<(Value, bool)>,
    first_new: Value,
    firings: u32,
    runaway: Option<RuleId>,
    /// The blocks in which an instruction has died after its visit.
    unswept: SecondaryMap<Block, bool>,
    /// While rules may not fire: whether one has wanted to.
    probe: Option<bool>,
    has_aliases: bool,
    /// The root's users expect it in a register, so a leaf cannot simply take its place.
    users_are_selected: bool,
    pub(super) usage: Option<SecondaryMap<Value, Usage>>,
    /// The last block that was asked for the flags that reach it, with their writer.
    pub(super) entry_flags: Cell<Option<(Block, Option<Value>)>>,
    /// How deep the search for known bits is.
    pub(super) depth: Cell<u8>,
}

impl<'a> Rewriter<'a> {
    pub fn new(function: &'a mut Function, module: &'a Module, cfg: &'a Cfg, log: &'a mut RuleLog) -> Self {
        let first_new = function.nodes.next_key();
        let (loops, versions, earlier, built, sibling, firings, runaway, unswept, depth) = Default::default();
        let (block, root, original) = (Block::ENTRY, first_new, first_new);
        Rewriter {
            function,
            module,
            loops,
            cfg,
            log,
            versions,
            original,
            block,
            root,
            earlier,
            built,
            sibling,
            first_new,
            firings,
            runaway,
            unswept,
            probe: None,
            depth,
            has_aliases: false,
            users_are_selected: false,
            usage: None,
            entry_flags: Cell::new(None),
        }
    }

    /// Lets rules ask about loops.
    pub fn with_loops(self, loops: &'a Loops) -> Self {
        Rewriter { loops: Some(loops), ..self }
    }

    /// Lets rules fold loads.
    pub fn with_memory(self) -> Self {
        Rewriter { versions: Some(Versions::new(self.function, self.cfg)), ..self }
    }

    /// With `usage`, leaves alone the ops that wait for placement, and lets rules ask how a value is used.
    pub fn before_placement(self, usage: Option<SecondaryMap<Value, Usage>>) -> Self {
        Rewriter { usage, ..self }
    }

    /// Visits operands before their users, so that a rule sees what its operands have become.
    pub fn forward(mut self, stage: impl Compiled) -> Result<(), String> {
        let rules = self.matchers(stage);
        let mut pending = Vec::new();
        for &block in &self.cfg.order {
            let instructions = &self.function[block].instructions;
            let Some(first) = instructions.iter().position(|&it| rules.has::<Self>(self.function[it].op)) else {
                continue;
            };
            self.block = block;
            self.earlier.reserve(instructions.len().max(USUAL_BLOCK));
            self.earlier.extend_from_slice(&instructions[..first]);
            pending.extend(instructions[first..].iter().rev());
            while let Some(instruction) = pending.pop() {
                if !is_live(self.function, instruction) {
                } else if self.rewrite(instruction, &rules) {
                    pending.extend(self.built.drain(..).rev());
                } else {
                    self.earlier.push(instruction);
                }
            }
            self.function[block].instructions.clear();
            self.function[block].instructions.append(&mut self.earlier);
        }
        self.finish()
    }

    /// Visits users before their operands, so that a rule can take the largest tree. `keep` sees each instruction that
    /// no rule rewrites, and may [`Self::insert`] before it. The blocks must be in reverse postorder.
    pub fn backward(
        mut self,
        stage: impl Compiled,
        blocks: &[Block],
        mut keep: impl FnMut(&mut Self, Value) -> Result<(), String>,
    ) -> Result<(), String> {
        let rules = self.matchers(stage);
        self.users_are_selected = true;
        self.unswept.resize(self.function.blocks.len());
        let mut kept = Vec::with_capacity(USUAL_BLOCK);
        self.earlier.reserve(USUAL_BLOCK);
        for &block in blocks.iter().rev() {
            self.block = block;
            self.earlier.append(&mut self.function[block].instructions);
            while let Some(instruction) = self.earlier.pop() {
                if !is_live(self.function, instruction) {
                } else if self.waits(instruction) {
                    kept.push(instruction);
                } else if self.rewrite(instruction, &rules) {
                    self.built.drain(..).for_each(|built| self.earlier.push(built));
                } else if self.runaway.is_none() {
                    keep(&mut self, instruction)?;
                    kept.push(instruction);
                }
            }
            self.function[block].instructions.extend(kept.drain(..).rev());
            self.unswept[block] = false;
        }
        self.finish()
    }

    /// Whether a rule has built the current instruction in this pass.
    pub fn has_rewritten(&self) -> bool {
        self.firings > 0
    }

    /// Makes an instruction the root of the next match, for a pass that walks the function itself.
    pub fn look_at(&mut self, instruction: Value) {
        (self.root, self.block) = (instruction, self.function[instruction].block);
    }

    /// Whether any of the rules matches. None fires.
    #[inline]
    pub fn would_rewrite(&mut self, instruction: Value, rules: &Matchers<impl Compiled>) -> bool {
        self.probe = Some(false);
        rules.apply(self, self.function[instruction].op, instruction, instruction);
        self.probe.take() == Some(true)
    }

    pub fn matchers<S: Compiled>(&self, stage: S) -> Matchers<S> {
        Matchers::new(stage, self.module.arch, self.log)
    }

    pub fn count_firing(&mut self, rule: RuleId) {
        self.log.firings[rule.0] += 1;
    }

    /// Puts `op(operand)` before the current instruction, to take over one use of `operand`.
    pub fn insert(&mut self, op: Op, operand: Value) -> Value {
        let value = self.function.add(self.block, op, self.function[operand].ty, &[operand]);
        self.function[value].uses = 1;
        self.earlier.push(value);
        value
    }

    fn finish(self) -> Result<(), String> {
        if self.has_aliases {
            self.function.resolve_aliases();
        }
        for (block, _) in self.unswept.iter().filter(|entry| *entry.1) {
            remove_dead_instructions(self.function, block);
        }
        self.runaway
            .map_or(Ok(()), |rule| Err(format!("rules rewrite without end; `{}` is among them", self.log.name(rule))))
    }

    #[inline(always)]
    fn waits(&self, instruction: Value) -> bool {
        self.op(instruction).has(Traits::WAITS) && self.usage.is_some() && self.ty(instruction) >= Type::I32
    }

    #[inline(always)]
    fn rewrite(&mut self, instruction: Value, rules: &Matchers<impl Compiled>) -> bool {
        if instruction < self.first_new && self.root != instruction {
            (self.firings, self.original) = (0, instruction);
        }
        self.root = instruction;
        rules.apply(self, self.function[instruction].op, instruction, instruction)
    }

    fn hold_operands(&mut self, user: Value) {
        let operands = self.function[user].operands;
        for index in 0..operands.len() {
            self.hold(self.function.resolve(self.function.entry(operands, index)), 1);
        }
    }

    #[inline(always)]
    fn hold(&mut self, value: Value, uses: u32) {
        let was_live = is_live(self.function, value);
        self.function[value].uses += uses;
        if !was_live && uses > 0 {
            self.hold_operands(value);
        }
    }

    fn release_operands(&mut self, user: Value) {
        release_operands(self.function, user, |dead| self.unswept[dead.block] = true);
    }

    fn substitute(&mut self, old: Value, new: Value) {
        let node = self.function[old];
        self.hold(new, node.uses);
        self.release_operands(old);
        // The last node that the rule built moves into the old one's place, which spares an alias. Only a sibling or
        // a trace can know it by its own number.
        if self.built.last() == Some(&new) && self.function.nodes.last().is_some_and(|(last, _)| last == new) {
            self.function[old] = self.function[new];
            if self.sibling.is_some() || self.log.trace().is_some() {
                self.function.alias(new, old);
            } else {
                self.function.remove_last_value();
            }
            *self.built.last_mut().expect("checked above") = old;
        } else {
            self.has_aliases = true;
            self.function.alias(old, new);
        }
    }

    /// A rule replaces the first result only, so it must wait if another is in use.
    fn has_other_results(&self, instruction: Value) -> bool {
        self.function[instruction].next_result.is_some()
            && self.function.results(instruction).skip(1).any(|(_, result)| self.function[result].uses > 0)
    }
}

impl Graph for Rewriter<'_> {
    type Id = Value;
    type Node = Value;

    #[inline(always)]
    fn node(&self, value: Value, index: usize) -> Option<Value> {
        (index == 0).then_some(value)
    }

    #[inline(always)]
    fn op(&self, value: Value) -> Op {
        self.function[value].op
    }

    #[inline]
    fn operand(&self, value: Value, index: usize) -> Value {
        self.function.resolve(self.function.entry(self.function[value].operands, index))
    }

    #[inline(always)]
    fn ty(&self, value: Value) -> Type {
        self.function[value].ty
    }

    #[inline(always)]
    fn bits(&self, value: Value) -> u128 {
        self.function.wide_bits(value)
    }

    fn same(&self, left: Value, right: Value) -> bool {
        self.function.are_same(left, right)
    }

    #[inline(always)]
    fn fact(&self, fact: Fact, about: &[Value]) -> u128 {
        self.answer(fact, about)
    }

    fn begin(&mut self, rule: RuleId) -> bool {
        if let Some(has_matched) = &mut self.probe {
            *has_matched |= self.log.enabled[rule.0];
            return false;
        }
        if self.firings >= MOST_FIRINGS && (self.firings - MOST_FIRINGS) / FIRINGS_PER_VALUE >= self.first_new.as_u32()
        {
            self.runaway = Some(rule);
        }
        self.log.enabled[rule.0] && self.runaway.is_none() && !self.has_other_results(self.root)
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Value {
        if ty != Type::I128 {
            return self.function.wide_constant(ty, bits);
        }
        let halves = [bits, bits >> 64].map(|half| self.function.constant(Type::I64, half as u64));
        self.build(Op::Pair, ty, &halves)
    }

    fn build(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.function.fold(op, ty, operands).unwrap_or_else(|| {
            let value = self.function.add(self.block, op, ty, operands);
            if op.has_effect() {
                self.hold_operands(value);
            }
            self.built.push(value);
            value
        })
    }

    fn replace(&mut self, rule: RuleId, replacement: Value) -> bool {
        self.log.firings[rule.0] += 1;
        self.firings += 1;
        let mut replacement = self.function.resolve(replacement);
        if self.users_are_selected && self.op(replacement).has(Traits::LEAF) {
            replacement = self.build(Op::InRegister, self.ty(replacement), &[replacement]);
        }
        self.substitute(self.root, replacement);
        if let Some((sibling, true)) = self.sibling.take() {
            let index = self.earlier.iter().rposition(|&it| it == sibling).expect("a sibling comes earlier");
            self.earlier.splice(index..=index, self.built.drain(..));
        }
        true
    }

    fn number(&self, value: Value) -> Option<usize> {
        Some(value.as_u32() as usize)
    }

    #[inline]
    fn sibling(&self, index: usize) -> Option<(Value, Value)> {
        // A dead instruction may match too: using it brings it back to life where it stands.
        let found = match self.earlier.len().checked_sub(index) {
            _ if index == WINDOW => None,
            Some(0) if matches!(self.ty(self.root), Type::Flags | Type::Condition) => self.flags_at_entry(),
            rest => Some(self.earlier[rest?.checked_sub(1)?]),
        };
        found.map(|found| (found, found))
    }

    fn replace_sibling(&mut self, sibling: Value, replacement: Value, at_sibling: bool) {
        self.hold(replacement, self.function[sibling].uses);
        if is_live(self.function, sibling) {
            self.release_operands(sibling);
        }
        (self.has_aliases, self.unswept[self.function[sibling].block]) = (true, true);
        self.function.alias(sibling, replacement);
        self.sibling = Some((sibling, at_sibling));
    }

    fn no_access_since(&self, sibling: Value) -> bool {
        let mut between = self.earlier.iter().rev().take_while(|&&it| it != sibling);
        // Only between two stores: a store that passed anything else would outdate the versions of memory.
        let is_passed = |access: Value| {
            [sibling, self.root].into_iter().all(|it| self.op(it).has(Traits::WRITES) && self.are_apart(it, access))
        };
        between.all(|&it| !self.op(it).has(Traits::READS | Traits::WRITES | Traits::TRAPS) || is_passed(it))
    }

    fn memory_unchanged(&self, load: Value) -> bool {
        let seen_by = |instruction| self.versions.as_ref()?.seen_by(instruction);
        seen_by(load).is_some_and(|version| Some(version) == seen_by(self.original))
    }

    fn is_folded_load(&self, value: Value) -> bool {
        self.op(value).info().kind == Kind::Form && self.op(value).has(Traits::READS)
    }

    fn result(&mut self, of: Value, number: usize, ty: Type) -> Value {
        self.function.result(of, number, ty)
    }
}
