//! Encoded instructions, and the fields in them that refer to other places.

use object::elf::RelocationType;

use super::Base;
use crate::ir::Op;

#[derive(Default)]
pub struct Bytes {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// An instruction whose address has no encoding. Rules build none, but IR that is written by hand may hold one.
    pub misfit: Option<Op>,
}

impl Bytes {
    /// Gives a relocation to the bytes that come next.
    #[inline]
    pub fn relocate(&mut self, kind: RelocationType, target: Base, addend: i64) {
        self.relocations.push(Relocation { offset: self.bytes.len() as u32, kind, target, addend });
    }
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationType,
    pub target: Base,
    pub addend: i64,
}
