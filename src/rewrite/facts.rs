//! The answers to what guards ask about the values of a function.

use super::directed::{Rewriter, Usage, WINDOW};
use super::{Graph, KNOWN_BITS_DEPTH, known_zeros};
use crate::analysis::uses::is_live;
use crate::dsl::fact::Fact;
use crate::ir::{Block, Kind, Marks, Op, Properties, Symbol, Traits, Type, Value};

/// A parameter with more edges than this is not looked into.
const WIDEST_JOIN: usize = 32;

impl Rewriter<'_> {
    #[inline(always)]
    pub(super) fn answer(&self, fact: Fact, about: &[Value]) -> u128 {
        let node = || &self.function[about[0]];
        let holds = match fact {
            Fact::KnownZero => return self.known_zero(about[0]),
            Fact::KnownOne => return if node().op == Op::Const { self.function.wide_bits(about[0]) } else { 0 },
            Fact::IsConstant => node().op == Op::Const,
            Fact::Nsw => node().marks.contains(Marks::NSW),
            Fact::Nuw => node().marks.contains(Marks::NUW),
            Fact::Exact => node().marks.contains(Marks::EXACT),
            Fact::Disjoint => node().marks.contains(Marks::DISJOINT),
            Fact::Nneg => node().marks.contains(Marks::NNEG),
            Fact::SingleUse => node().uses == 1,
            Fact::SameBlock => node().block == self.block,
            Fact::SameLoop => {
                self.loops.is_some_and(|loops| loops.innermost(node().block) == loops.innermost(self.block))
            }
            Fact::IsNear => match node().op {
                Op::Symbol => self.module[Symbol::from_u32(node().payload as u32)].near,
                op => matches!(op, Op::Slot | Op::Table | Op::Label),
            },
            Fact::OnlyAddresses => self.usage.as_ref().is_some_and(|usage| usage[about[0]] <= Usage::Offset),
            Fact::OnlyAccessed => self.usage.as_ref().is_some_and(|usage| usage[about[0]] == Usage::Accessed),
            Fact::ConvertsFreely => node().op == Op::Param && self.converts_freely(about[0], 0),
            Fact::IsReceived => matches!(node().op, Op::Param | Op::Call),
            Fact::IsPassed => self.function[self.block].edges.iter().any(|edge| {
                self.function[edge.arguments].iter().any(|&argument| self.function.resolve(argument) == about[0])
            }),
            Fact::UpperHalfIsZero => {
                let op = self.op(self.origin(about[0]).0);
                node().ty == Type::I32 && op.info().kind == Kind::Instruction && !op.has(Traits::KEEPS_UPPER_HALF)
            }
            Fact::FlagsSurvive => self.flags_survive(about[0], about[1]),
            Fact::ForSize => self.function.properties.contains(Properties::FOR_SIZE),
            Fact::InRegister | Fact::SamePlace | Fact::FlagsAreDead => unreachable!("only finish rules may ask"),
        };
        holds.into()
    }

    /// The instruction that gives a value, and which of its results that is.
    #[inline]
    fn origin(&self, value: Value) -> (Value, u64) {
        if self.op(value) == Op::Result { (self.operand(value, 0), self.function[value].payload) } else { (value, 0) }
    }

    /// Whether two instructions are ordinary accesses to different bytes from one base.
    pub(super) fn are_apart(&self, left: Value, right: Value) -> bool {
        self.extent(left).zip(self.extent(right)).is_some_and(|(left, right)| {
            left.0 == right.0 && right.1.wrapping_sub(left.1) >= left.2 && left.1.wrapping_sub(right.1) >= right.2
        })
    }

    /// The base, the offset and the size of an ordinary access.
    fn extent(&self, access: Value) -> Option<(Value, u64, u64)> {
        let info = self.op(access).info();
        let size = match info.op {
            Op::Load => self.ty(access).bytes(),
            Op::Store => self.ty(self.operand(access, 0)).bytes(),
            _ if info.spans > 0 => info.spans.into(),
            _ => return None,
        };
        let at = self.operand(access, info.arity - 1);
        let is_sum = match self.op(at).info().operands() {
            [base, offset] => self.op(at) == Op::Add || (base.name, offset.name) == ("base", "offset"),
            _ => false,
        };
        let offset = is_sum.then(|| self.function.bits(self.operand(at, 1))).flatten();
        Some((offset.map_or(at, |_| self.operand(at, 0)), offset.unwrap_or(0), size.into()))
    }

    fn known_zero(&self, value: Value) -> u128 {
        let (node, depth) = (&self.function[value], self.depth.get());
        if node.op == Op::Const {
            return !self.function.wide_bits(value) & node.ty.mask();
        }
        if let Some(symbol) = self.function.symbol(value) {
            return self.module[symbol].alignment.saturating_sub(1).into();
        }
        let (ty, (value, result)) = (node.ty, self.origin(value));
        let node = &self.function[value];
        if depth == KNOWN_BITS_DEPTH || node.op.has(Traits::VARIADIC) {
            return 0;
        }
        let operands: smallvec::SmallVec<_, 4> =
            (0..node.operands.len()).map(|index| self.operand(value, index)).collect();
        self.depth.set(depth + 1);
        let zeros = known_zeros(self, node.op, result, ty, &operands);
        self.depth.set(depth);
        zeros
    }

    fn converts_freely(&self, parameter: Value, depth: u8) -> bool {
        let (function, block) = (&*self.function, self.function[parameter].block);
        let (edges, index) = (self.cfg.predecessors(block), function[parameter].payload as usize);
        let is_free = |&(source, edge): &(Block, u32)| {
            let argument = function.resolve(function[function[source].edges[edge as usize].arguments][index]);
            match function[argument].op {
                Op::Const | Op::Load | Op::Bitcast => true,
                Op::Param => argument == parameter || depth == 0 && self.converts_freely(argument, 1),
                op => {
                    function[argument].ty == Type::I1 && op.info().results().iter().all(|it| it.like >= op.info().arity)
                }
            }
        };
        (1..=WIDEST_JOIN).contains(&edges.len()) && edges.iter().all(is_free)
    }

    fn flags_survive(&self, from: Value, to: Value) -> bool {
        let before = [&self.root].into_iter().chain(self.earlier.iter().rev()).take(2 * WINDOW);
        let mut between = before.skip_while(|&&it| it != to);
        if between.next().is_none() {
            return false;
        }
        match between.find(|&&it| it == from || self.writes_flags(it)) {
            Some(&found) => found == from,
            None => self.earlier.len() < 2 * WINDOW && self.flags_at_entry() == Some(from),
        }
    }

    fn writes_flags(&self, instruction: Value) -> bool {
        self.op(instruction).has(Traits::CLOBBERS_FLAGS) && is_live(self.function, instruction)
    }

    /// The instruction whose flags reach the current block on every path.
    pub(super) fn flags_at_entry(&self) -> Option<Value> {
        let known = self.entry_flags.get().filter(|known| known.0 == self.block);
        let writer = known.map_or_else(|| self.flags_into(self.block, &mut (4 * WINDOW)), |known| known.1);
        self.entry_flags.set(Some((self.block, writer)));
        writer
    }

    fn flags_into(&self, block: Block, steps: &mut usize) -> Option<Value> {
        self.cfg.agreed(block, |source| {
            for &instruction in self.function[source].instructions.iter().rev() {
                *steps = steps.checked_sub(1)?;
                if self.writes_flags(instruction) {
                    return Some(instruction);
                }
            }
            self.flags_into(source, steps)
        })
    }
}
