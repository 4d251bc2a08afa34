//! Turns variables into SSA, after Braun and others (2013), but only once all edges are known.
//!
//! A variable that a block reads before it sets it becomes a join: a parameter of that block to be. Connecting the
//! joins to the predecessors makes further ones. A join that receives only one value besides itself is that value, and
//! the rest become parameters. The cost is linear in the blocks that each variable lives through, for each depth of
//! loops.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Call;
use crate::analysis::Cfg;
use crate::ir::{Block, Function, Op, Type, Value};

#[derive(Default)]
pub struct Variables {
    types: Vec<Type>,
    /// What each variable holds at the end of each block so far.
    latest: FxHashMap<(Block, u32), Value>,
    joins: Vec<Join>,
}

struct Join {
    block: Block,
    variable: u32,
    value: Value,
    /// The read that made it necessary.
    call: Call,
    /// Where its values are, one for each edge into the block.
    inputs: Range<usize>,
}

impl Variables {
    pub fn declare(&mut self, ty: Type) -> u32 {
        self.types.push(ty);
        self.types.len() as u32 - 1
    }

    pub fn ty(&self, variable: u32) -> Type {
        self.types[variable as usize]
    }

    pub fn set(&mut self, block: Block, variable: u32, value: Value) {
        self.latest.insert((block, variable), value);
    }

    pub fn get(&mut self, function: &mut Function, block: Block, variable: u32, call: Call) -> Value {
        *self.latest.entry((block, variable)).or_insert_with(|| {
            let value = function.add(block, Op::Param, self.types[variable as usize], &[]);
            self.joins.push(Join { block, variable, value, call, inputs: 0..0 });
            value
        })
    }

    /// Fails with a read that a path reaches with its variable unset.
    pub fn connect(mut self, function: &mut Function, cfg: &Cfg) -> Result<(), Call> {
        self.joins.retain(|join| cfg.is_reachable(join.block));
        let mut inputs = Vec::new();
        for index in 0.. {
            let Some(&Join { block, variable, call, .. }) = self.joins.get(index) else { break };
            if block == Block::ENTRY {
                return Err(call);
            }
            let start = inputs.len();
            inputs
                .extend(cfg.predecessors(block).iter().map(|&(source, _)| self.get(function, source, variable, call)));
            self.joins[index].inputs = start..inputs.len();
        }
        self.joins.sort_by_key(|join| cfg.position(join.block));
        while remove_trivial(&mut self.joins, &inputs, function) {}
        for joins in self.joins.chunk_by(|left, right| left.block == right.block) {
            let block = joins[0].block;
            function[block].parameters.extend(joins.iter().map(|join| join.value));
            for (way, &(source, edge)) in cfg.predecessors(block).iter().enumerate() {
                let arguments: Vec<_> = joins.iter().map(|join| inputs[join.inputs.start + way]).collect();
                function[source].edges[edge as usize].arguments = function.list(&arguments);
            }
        }
        function.resolve_aliases();
        Ok(())
    }
}

/// Says whether it has found any.
fn remove_trivial(joins: &mut Vec<Join>, inputs: &[Value], function: &mut Function) -> bool {
    let count = joins.len();
    joins.retain(|join| {
        let resolved = inputs[join.inputs.clone()].iter().map(|&input| function.resolve(input));
        let mut others = resolved.filter(|&input| input != join.value);
        let only = others.next().filter(|&first| others.all(|other| other == first));
        only.inspect(|&only| function.alias(join.value, only)).is_none()
    });
    joins.len() < count
}
