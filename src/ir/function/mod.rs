//! One function: its values, blocks and frame.

mod changes;

use std::ops::{Index, IndexMut, Range};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::debug::Origins;
use super::{Constants, Exceptions, Marks, Op, Passing, Properties, Symbol, Traits, Type};

/// An instruction, which is also its first result; or a further result, a block parameter or a leaf.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u32);
entity_impl!(Slot, "$");

/// What the stack pointer is aligned to at a call, and so the most that a slot can be.
pub const STACK_ALIGNMENT: u64 = 16;

/// After this many integers their table starts afresh, so that it and the nodes that it leads to stay in the cache.
const REMEMBERED_INTEGERS: usize = 7000;

impl Block {
    /// It has no predecessors, and its parameters are the function's.
    pub const ENTRY: Block = Block(0);
}

impl Slot {
    /// The arguments that the caller put on the stack.
    pub const INCOMING: Slot = Slot(0);
    /// Where calls take their stack arguments from.
    pub const OUTGOING: Slot = Slot(1);
}

#[derive(Clone)]
pub struct Function {
    pub symbol: Symbol,
    pub properties: Properties,
    /// How each parameter of the entry block arrives.
    pub parameters: Vec<Passing>,
    pub nodes: PrimaryMap<Value, Node>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub slots: PrimaryMap<Slot, SlotData>,
    /// The cases of each `switch`; its first edge is the default.
    pub cases: Vec<Vec<Case>>,
    /// The blocks of each jump table, which holds their 32-bit distances from its own start.
    pub tables: Vec<Vec<Block>>,
    pub labels: Vec<Label>,
    pub constants: Constants,
    /// The slots that lie above all others, lowest first. The last holds the guard of the stack protector.
    pub guarded: Vec<Slot>,
    /// The registers that the code must leave alone.
    pub reserved: u64,
    pub exceptions: Option<Box<Exceptions>>,
    pub origins: Option<Box<Origins>>,
    passings: Vec<Passing>,
    lists: Vec<Value>,
    integers: FxHashMap<(Op, Type, u64), Value>,
    leaves: FxHashMap<(Op, Type, u64), Value>,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub op: Op,
    pub ty: Type,
    pub marks: Marks,
    pub block: Block,
    pub operands: List,
    /// A constant's bits or number, the number of another leaf or of a result, an alias's value, or an index into a
    /// side table.
    pub payload: u64,
    pub next_result: PackedOption<Value>,
    /// Kept by `analysis::uses` and the rewriter; stale elsewhere.
    pub uses: u32,
}

/// A run of values in the function's pool.
#[derive(Clone, Copy, Default)]
pub struct List {
    start: u32,
    end: u32,
}

impl List {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Default)]
pub struct BlockData {
    pub parameters: Vec<Value>,
    /// The last is the terminator.
    pub instructions: Vec<Value>,
    pub edges: SmallVec<Edge, 2>,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub target: Block,
    pub arguments: List,
    /// Relative to the block's other edges; all zero where nothing is known.
    pub weight: u32,
}

impl Edge {
    pub fn to(target: Block) -> Edge {
        Edge { target, arguments: List::default(), weight: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct SlotData {
    pub size: u64,
    pub alignment: u64,
}

#[derive(Clone, Copy)]
pub struct Case {
    pub value: u64,
    pub edge: u32,
}

/// An address in the code.
#[derive(Clone, Copy)]
pub struct Label {
    /// Its only predecessor is a `jump_to`, so code for that edge can go at its start. Without a block, label `n` is
    /// `n` bytes into the function, and cannot be jumped to.
    pub block: Option<Block>,
    /// The name by which data refers to it.
    pub symbol: Option<Symbol>,
}

impl Function {
    /// A function with an empty entry block. `capacity` is a guess at the number of values.
    pub fn new(symbol: Symbol, capacity: usize) -> Function {
        let argument_area = SlotData { size: 0, alignment: STACK_ALIGNMENT };
        Function {
            symbol,
            properties: Properties::empty(),
            parameters: Vec::new(),
            nodes: PrimaryMap::with_capacity(capacity),
            blocks: [BlockData::default()].into_iter().collect(),
            slots: [argument_area; 2].into_iter().collect(),
            cases: Vec::new(),
            tables: Vec::new(),
            labels: Vec::new(),
            constants: Constants::default(),
            guarded: Vec::new(),
            reserved: 0,
            exceptions: None,
            origins: None,
            passings: Vec::new(),
            lists: Vec::with_capacity(2 * capacity),
            integers: FxHashMap::with_capacity_and_hasher((capacity / 32).min(REMEMBERED_INTEGERS), Default::default()),
            leaves: FxHashMap::with_capacity_and_hasher((capacity / 64).min(REMEMBERED_INTEGERS), Default::default()),
        }
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self[self[value].operands]
    }

    /// The same as `self[list][index]`, with one test of bounds in place of three.
    #[inline(always)]
    pub fn entry(&self, list: List, index: usize) -> Value {
        debug_assert!(index < list.len());
        self.lists[list.start as usize + index]
    }

    /// Whether both are one value, or one constant.
    #[inline]
    pub fn are_same(&self, left: Value, right: Value) -> bool {
        let constant = |value: Value| self.bits(value).map(|bits| (self[value].ty, bits));
        left == right || constant(left).is_some_and(|left| Some(left) == constant(right))
    }

    /// The bits of a scalar constant.
    #[inline]
    pub fn bits(&self, value: Value) -> Option<u64> {
        (self[value].op == Op::Const && self[value].ty != Type::V128).then_some(self[value].payload)
    }

    /// The bits of what is known to be a constant, which may be a vector.
    #[inline]
    pub fn wide_bits(&self, constant: Value) -> u128 {
        self.constants.bits(self[constant].ty, self[constant].payload)
    }

    /// The symbol whose address a leaf is.
    #[inline]
    pub fn symbol(&self, value: Value) -> Option<Symbol> {
        (self[value].op == Op::Symbol).then(|| Symbol::from_u32(self[value].payload as u32))
    }

    /// What is left of an address without the constant that was added to it last.
    #[inline]
    pub fn without_offset(&self, address: Value) -> Value {
        match (self[address].op, self.operands(address)) {
            (Op::Add, &[base, offset]) if self[offset].op == Op::Const => base,
            _ => address,
        }
    }

    /// The value whose register a view reads.
    #[inline]
    pub fn without_views(&self, mut value: Value) -> Value {
        while self[value].op.has(Traits::VIEW) {
            value = self.operands(value)[0];
        }
        value
    }

    pub fn keeps_frame_pointer(&self) -> bool {
        self.properties.intersects(Properties::FRAME_POINTER | Properties::DYNAMIC_STACK)
    }

    pub fn terminator(&self, block: Block) -> Value {
        *self[block].instructions.last().expect("a block ends in a terminator")
    }

    /// The results that exist as values, each with its number. A void instruction has none.
    pub fn results(&self, instruction: Value) -> impl Iterator<Item = (usize, Value)> {
        let first = (self[instruction].ty != Type::Void).then_some(instruction);
        let number = |value: Value| if self[value].op == Op::Result { self[value].payload as usize } else { 0 };
        std::iter::successors(first, |&value| self[value].next_result.expand()).map(move |value| (number(value), value))
    }

    /// How a call passes each operand after the callee, or a `return` each of its operands.
    pub fn passings(&self, instruction: Value) -> &[Passing] {
        let count = self[instruction].operands.len() - usize::from(self[instruction].op != Op::Return);
        &self.passings[self[instruction].payload as usize..][..count]
    }
}

macro_rules! index {
    ($key:ty => $output:ty, |$function:ident, $index:ident| $place:expr) => {
        impl Index<$key> for Function {
            type Output = $output;

            #[inline]
            fn index(&self, $index: $key) -> &$output {
                let $function = self;
                &$place
            }
        }

        impl IndexMut<$key> for Function {
            #[inline]
            fn index_mut(&mut self, $index: $key) -> &mut $output {
                let $function = self;
                &mut $place
            }
        }
    };
}

index!(Value => Node, |function, value| function.nodes[value]);
index!(Block => BlockData, |function, block| function.blocks[block]);
index!(List => [Value], |function, list| function.lists[list.range()]);
