//! What a function does with the exceptions that unwind through it.

use super::{Block, Function, Op, Symbol, Value};

/// The clauses of a function's landing pads, numbered as the Itanium ABI numbers them.
#[derive(Clone)]
pub struct Exceptions {
    pub personality: Symbol,
    /// The types that clauses name, counted from 1. `None` matches any exception.
    pub types: Vec<Option<Symbol>>,
    /// Lists of the numbers of types. A zero ends each.
    pub filters: Vec<u32>,
    /// The clauses of each handler: the number of a type to catch, 0 for a cleanup, or `-1 - n` for the filter at `n`.
    pub handlers: Vec<Vec<i32>>,
}

impl Exceptions {
    pub fn new(personality: Symbol) -> Exceptions {
        Exceptions { personality, types: Vec::new(), filters: Vec::new(), handlers: Vec::new() }
    }

    /// Whether every number stands for a type or a filter.
    pub fn is_consistent(&self) -> bool {
        let exists = |&clause: &i32| match usize::try_from(clause) {
            Ok(number) => number <= self.types.len(),
            Err(_) => (!clause as usize) < self.filters.len(),
        };
        self.handlers.iter().all(|clauses| !clauses.is_empty() && clauses.iter().all(exists))
            && self.filters.iter().all(|&number| number as usize <= self.types.len())
            && self.filters.last().is_none_or(|&last| last == 0)
    }
}

impl Op {
    /// Whether the op takes over what an `invoke` leaves in the result registers. Wherever it stands in its block, it
    /// runs first.
    #[inline]
    pub fn is_arrival(self) -> bool {
        matches!(self, Op::Returned | Op::Landing)
    }
}

impl Function {
    /// The block's `returned` or `landing`.
    #[inline]
    pub fn arrival(&self, block: Block) -> Option<Value> {
        self.exceptions.as_ref()?;
        self[block].instructions.iter().copied().find(|&instruction| self[instruction].op.is_arrival())
    }

    /// The handler of the `invoke` that ends a block.
    pub fn handler(&self, block: Block) -> u64 {
        let landing = self.arrival(self[block].edges[1].target).expect("an `invoke` unwinds to a `landing`");
        self[self.operands(landing)[0]].payload
    }
}
