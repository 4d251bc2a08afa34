//! Moves cheap computations down to their users before selection, so that their results are not held on the way.

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::terms::Terms;
use crate::analysis::Flow;
use crate::ir::{Block, Op, Traits, Type, Value};
use crate::rewrite::directed::{Rewriter, Usage};
use crate::rewrite::{self, Matchers, RuleId};

/// How many operations may come along behind one.
const LONGEST_CHAIN: u32 = 4;
/// How many instructions of its block a sum may pass.
const LONGEST_DELAY: usize = 32;

struct Sinker<'a, 'function> {
    rewriter: &'a mut Rewriter<'function>,
    rules: Matchers<rewrite::Hoist>,
    flow: &'a Flow,
    block: Block,
    region: u32,
    /// The region in which each of the original values is computed.
    regions: Vec<u32>,
    /// The last copy of each value, with its region.
    copies: FxHashMap<Value, (Value, u32)>,
    /// The extension that may stand for each narrow value, with its rule.
    extensions: FxHashMap<Value, (Value, usize)>,
    instructions: Vec<Value>,
    /// Where among the instructions a constant is added to a parameter that has other uses.
    sums: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// An addressing mode can take the value in, or the sum that the user makes of it.
    Address,
    Argument,
    Other,
}

/// Returns how each value is used.
pub fn sink(rewriter: &mut Rewriter, flow: &Flow) -> SecondaryMap<Value, Usage> {
    let (count, calls) = (rewriter.function.nodes.len(), flow.regions(rewriter.function));
    let (mut usage, rules) = (SecondaryMap::new(), rewriter.matchers(rewrite::Hoist));
    usage.resize(count);
    let (copies, extensions, instructions) = (FxHashMap::default(), FxHashMap::default(), Vec::with_capacity(64));
    let (block, regions, sums) = (Block::ENTRY, vec![0; count], Vec::new());
    let mut sinker =
        Sinker { rewriter, rules, flow, block, region: 0, regions, copies, extensions, instructions, sums };
    for &block in &flow.cfg.order {
        let mut passed = 0;
        (sinker.block, sinker.region) = (block, calls.after(block, 0));
        sinker.rewriter.function[block].parameters.iter().for_each(|it| sinker.regions[it.index()] = sinker.region);
        for index in 0..sinker.rewriter.function[block].instructions.len() {
            let user = sinker.rewriter.function[block].instructions[index];
            sinker.visit(user, &mut usage);
            if sinker.rewriter.function[user].op.is_call() {
                passed += 1;
                sinker.region = calls.after(block, passed);
            }
            sinker.regions[user.index()] = sinker.region;
        }
        let has_moved = sinker.delay_sums();
        let function = &mut *sinker.rewriter.function;
        for edge in &function[block].edges {
            function[edge.arguments].iter().for_each(|&argument| usage[argument] = Usage::Other);
        }
        if has_moved || sinker.instructions.len() > function[block].instructions.len() {
            function[block].instructions.clone_from(&sinker.instructions);
        }
        sinker.instructions.clear();
    }
    usage
}

impl Sinker<'_, '_> {
    #[inline]
    fn visit(&mut self, user: Value, usage: &mut SecondaryMap<Value, Usage>) {
        let function = &*self.rewriter.function;
        let (op, operands) = (function[user].op, function[user].operands);
        let is_sum = function.without_offset(user) != user;
        for index in 0..operands.len() {
            let role = match (op, index) {
                (Op::Load, _) | (Op::Store, 1) => Role::Address,
                _ if is_sum => Role::Address,
                _ if op.passes_values() => Role::Argument,
                _ => Role::Other,
            };
            let old = self.rewriter.function.entry(operands, index);
            let new = self.bring(old, role, 0);
            if new != old {
                self.rewriter.function[operands][index] = new;
            }
            if role != Role::Address {
                usage[new] = Usage::Other;
            } else if is_sum {
                usage[new] = usage[new].max(Usage::Offset);
            }
        }
        if op.has(Traits::TERMINATOR) {
            self.bring_arguments();
        }
        self.instructions.push(user);
        let base = &self.rewriter.function[self.rewriter.function.without_offset(user)];
        if base.op == Op::Param && base.uses > 1 {
            self.sums.push(self.instructions.len() - 1);
        }
        if op.has(Traits::WIDENS)
            && let narrow = self.rewriter.function[operands][0]
            && self.rewriter.function[narrow].uses > 1
            && let Some(terms) = Terms::of(self.rewriter, user).filter(|terms| terms.stands_for_operand)
        {
            self.extensions.insert(narrow, (user, terms.rule));
        }
    }

    fn bring_arguments(&mut self) {
        for edge in 0..self.rewriter.function[self.block].edges.len() {
            let arguments = self.rewriter.function[self.block].edges[edge].arguments;
            for index in 0..arguments.len() {
                let old = self.rewriter.function.entry(arguments, index);
                self.rewriter.function[arguments][index] = self.bring(old, Role::Other, 0);
            }
        }
    }

    /// Moves each sum behind the later uses of its operand, so that it can take that one's register, or become part of
    /// an access. Says whether any moved.
    fn delay_sums(&mut self) -> bool {
        let mut has_moved = false;
        while let Some(index) = self.sums.pop() {
            let (function, sum) = (&*self.rewriter.function, self.instructions[index]);
            let base = function.operands(sum)[0];
            let later = self.instructions[index + 1..self.instructions.len() - 1].iter().take(LONGEST_DELAY);
            let passed = later.map(|&it| function.operands(it)).take_while(|operands| !operands.contains(&sum));
            let reads_base = |operands: &[Value]| operands.iter().any(|&it| function.without_offset(it) == base);
            if let Some((_, last)) = passed.zip(index + 1..).filter(|it| reads_base(it.0)).last()
                && let Some(terms) = Terms::of(self.rewriter, sum).filter(|terms| terms.sinks)
            {
                self.instructions[index..=last].rotate_left(1);
                self.rewriter.count_firing(RuleId(terms.rule));
                has_moved = true;
            }
        }
        has_moved
    }

    /// The value that the current user is to read: the old one, or a copy of it that has been put before the user.
    #[inline(always)]
    fn bring(&mut self, value: Value, role: Role, depth: u32) -> Value {
        let node = &self.rewriter.function[value];
        let Some(&region) = self.regions.get(value.index()) else { return value };
        if node.op.has(Traits::LEAF) || node.block == self.block && region == self.region {
            return value;
        }
        self.bring_from_afar(value, region, role, depth)
    }

    fn bring_from_afar(&mut self, value: Value, region: u32, role: Role, depth: u32) -> Value {
        let node = &self.rewriter.function[value];
        let is_pure = !node.op.has(Traits::READS | Traits::WRITES | Traits::TRAPS | Traits::VARIADIC);
        let may_move = is_pure && depth < LONGEST_CHAIN && self.rules.has::<Rewriter>(node.op);
        let moved = if may_move { self.copy(value, role, region != self.region, depth) } else { None };
        moved.or_else(|| self.narrow_again(value, region)).unwrap_or(value)
    }

    fn copy(&mut self, value: Value, role: Role, is_past_call: bool, depth: u32) -> Option<Value> {
        let (terms, node) = (Terms::of(self.rewriter, value)?, self.rewriter.function[value]);
        let is_no_deeper =
            self.flow.loops.innermost(self.block).is_none_or(|inner| self.flow.loops.contains(inner, node.block));
        let is_due = terms.everywhere
            || terms.sinks && node.uses == 1 && role != Role::Address && is_no_deeper
            || terms.per_call && role == Role::Argument && is_past_call;
        if !is_due {
            return None;
        }
        let function = &mut *self.rewriter.function;
        let mut operands: smallvec::SmallVec<Value, 3> = function[node.operands].into();
        function[value].uses -= 1;
        let known = self.copies.get(&value).filter(|it| it.1 == self.region && function[it.0].block == self.block);
        // Each live instruction holds one use of each operand.
        let change = i32::from(known.is_none()) - i32::from(node.uses == 1);
        operands.iter().for_each(|&it| function[it].uses = function[it].uses.wrapping_add_signed(change));
        let copy = known.map(|known| known.0).unwrap_or_else(|| {
            operands.iter_mut().for_each(|operand| *operand = self.bring(*operand, Role::Other, depth + 1));
            self.append(node.op, value, &operands, terms.rule)
        });
        if node.uses > 1 {
            self.copies.insert(value, (copy, self.region));
        }
        self.rewriter.function[copy].uses += 1;
        Some(copy)
    }

    /// Past a call, the low part of an extension serves for the narrow value, so that only one of the two is saved.
    #[inline]
    fn narrow_again(&mut self, value: Value, region: u32) -> Option<Value> {
        if region == self.region || self.extensions.is_empty() {
            return None;
        }
        let &(wide, rule) = self.extensions.get(&value)?;
        let function = &mut *self.rewriter.function;
        if function[wide].uses == 0 || !self.flow.cfg.dominates(function[wide].block, self.block) {
            return None;
        }
        function[wide].uses += 1;
        function[value].uses -= 1;
        // Selection would otherwise see through the pair, and read the narrow value after all.
        let (gain, recomputed) = (function.constant(Type::I64, 0), function.constant(Type::I1, 1));
        [gain, recomputed].into_iter().for_each(|it| function[it].uses += 1);
        let hidden = function.add(self.block, Op::Held, function[wide].ty, &[wide, gain, recomputed]);
        function[hidden].uses = 1;
        self.instructions.push(hidden);
        let narrow = self.append(Op::Trunc, value, &[hidden], rule);
        self.rewriter.function[narrow].uses = 1;
        Some(narrow)
    }

    fn append(&mut self, op: Op, like: Value, operands: &[Value], rule: usize) -> Value {
        let function = &mut *self.rewriter.function;
        let value = function.add(self.block, op, function[like].ty, operands);
        self.instructions.push(value);
        self.rewriter.count_firing(RuleId(rule));
        value
    }
}
