//! Finds the size of each jump, and joins the encoded blocks with their jumps and their padding.

use cranelift_entity::EntityRef;

use super::{Assembled, Assembler, Ends, Jump, Note, Piece};
use crate::machine::{Base, Bytes, Operand, Relocation};

impl Assembler<'_> {
    /// Returns the offset of each block. Jumps only grow, so this ends.
    pub(super) fn settle_jumps(&mut self, blocks: usize) -> Result<Vec<u32>, String> {
        let (mut offsets, alignment) = (vec![0; blocks], self.target.description().loop_alignment);
        let size = |jump: &Jump| jump.sizes[usize::from(jump.reach)];
        let mut jump_ends = Vec::with_capacity(self.jumps.len());
        loop {
            let (mut offset, mut before) = (0u32, Ends::default());
            jump_ends.clear();
            for piece in &mut self.pieces {
                piece.offset = if piece.is_aligned { offset.next_multiple_of(alignment) } else { offset };
                offsets[piece.block.index()] = piece.offset;
                offset = piece.offset + (piece.ends.bytes - before.bytes) as u32;
                for jump in &self.jumps[before.jumps..piece.ends.jumps] {
                    offset += u32::from(size(jump).0);
                    jump_ends.push(offset);
                }
                before = piece.ends;
            }
            let mut grew = false;
            for (jump, &end) in self.jumps.iter_mut().zip(&jump_ends) {
                let (distance, farthest) = (offsets[jump.target.index()].wrapping_sub(end) as i32, size(jump).1);
                if !(-farthest - 1..=farthest).contains(&distance) {
                    jump.reach += 1;
                    grew = true;
                    if usize::from(jump.reach) == jump.sizes.len() {
                        return Err("a function that is too long for its own jumps is not supported".into());
                    }
                }
            }
            if !grew {
                return Ok(offsets);
            }
        }
    }

    /// Returns the notes at their final offsets.
    pub(super) fn join(mut self, offsets: &[u32], out: &mut Assembled) -> Vec<(u32, Note)> {
        let (mut before, mut unwind) = (Ends::default(), self.unwind.into_iter());
        out.code.bytes.reserve(self.body.bytes.len() + 6 * self.jumps.len() + 8);
        out.code.relocations.reserve(self.body.relocations.len());
        out.unwind.reserve(unwind.len());
        for Piece { ends, offset, .. } in self.pieces {
            self.target.pad(offset as usize - out.code.bytes.len(), &mut out.code.bytes);
            let moved = |position: u32| position - before.bytes as u32 + offset;
            out.code.bytes.extend_from_slice(&self.body.bytes[before.bytes..ends.bytes]);
            let relocations = &self.body.relocations[before.relocations..ends.relocations];
            out.code.relocations.extend(relocations.iter().map(|it| Relocation { offset: moved(it.offset), ..*it }));
            out.unwind.extend(
                unwind.by_ref().take(ends.unwind - before.unwind).map(|(position, rule)| (moved(position), rule)),
            );
            self.notes[before.notes..ends.notes].iter_mut().for_each(|note| note.0 = moved(note.0));
            let instructions = &self.instructions[before.instructions..ends.instructions];
            out.instructions
                .extend(instructions.iter().map(|&(start, end, instruction)| (moved(start), moved(end), instruction)));
            for &Jump { mut instruction, target, reach, .. } in &self.jumps[before.jumps..ends.jumps] {
                let start = out.code.bytes.len() as u32;
                instruction.operands[0] =
                    Operand::Jump { distance: offsets[target.index()].wrapping_sub(start) as i32, reach };
                self.target.encode(&instruction, &mut out.code);
                out.instructions.extend(self.settings.keep_instructions.then_some((
                    start,
                    out.code.bytes.len() as u32,
                    instruction,
                )));
            }
            before = ends;
        }
        let Bytes { bytes, relocations, .. } = &mut out.code;
        relocations.retain(|relocation| {
            let Base::Label(label) = relocation.target else { return true };
            let distance = i64::from(out.labels[label as usize].1) + relocation.addend - i64::from(relocation.offset);
            !self.target.resolve(relocation.kind, &mut bytes[relocation.offset as usize..], distance)
        });
        self.notes
    }
}
