//! A phi becomes parameters of its block, and arguments of the edges into it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::syntax::{Operand, Statement};
use super::types::Ty;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Block, Value};

impl Translator<'_> {
    pub fn phi(&mut self, ty: Ty) -> Result<Values> {
        let parts = self.check(self.types().parts(ty, false))?;
        Ok(parts
            .iter()
            .map(|(_, scalar)| self.join_words(scalar.ty, |this, ty| this.function.add_parameter(this.block, ty)))
            .collect())
    }

    /// A phi's entry has no edge if its block is unreachable, or invokes what never unwinds.
    fn check_absent_edge(&self, source: Block, entry: &[Operand]) -> Result<()> {
        if self.function.exceptions.is_none() && self.cfg.as_ref().is_some_and(|cfg| cfg.is_reachable(source)) {
            fail!(entry[1].at.span(), "`{}` does not lead to this block", self.tree.slice(entry[1].at));
        }
        self.check_unused(entry[0])
    }

    /// Fills in the arguments of the edges into a block. `edge_from` is scratch space.
    pub fn pass_phis(
        &mut self,
        block: Block,
        phis: &[Statement],
        written: usize,
        edge_from: &mut [Option<usize>],
    ) -> Result<()> {
        let cfg = self.cfg.as_ref().expect("made before translation");
        let edges: SmallVec<_, 4> = cfg.predecessors(block).into();
        // Blocks past those that the text has written pass on the values of an `indirectbr` or an `invoke`.
        let origin =
            |&(source, _): &(Block, u32)| if source.index() < written { source } else { cfg.predecessors(source)[0].0 };
        let origins: SmallVec<_, 4> = edges.iter().map(origin).collect();
        origins.iter().enumerate().for_each(|(index, origin)| edge_from[origin.index()] = Some(index));
        let mut arguments: SmallVec<SmallVec<Value, 4>, 4> = smallvec::from_elem(SmallVec::new(), edges.len());
        let mut entries: SmallVec<Option<Operand>, 4> = SmallVec::new();
        for phi in phis {
            self.at = phi.at;
            entries.clear();
            entries.resize(edges.len(), None);
            for entry in self.tree.operands_of(&phi.instruction).as_chunks::<2>().0 {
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
