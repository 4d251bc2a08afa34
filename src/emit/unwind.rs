//! The `.eh_frame` section.

use gimli::write::{Address, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation};
use gimli::{LittleEndian, constants};
use rustc_hash::FxHashMap;

use super::Assembled;
use super::exceptions::INDIRECT;
use crate::machine::Target;

/// A section that gimli writes.
#[derive(Clone)]
pub struct Relocatable {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl Default for Relocatable {
    fn default() -> Self {
        Relocatable { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Relocatable {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// Every relocation is a 32-bit distance. Its symbol is three times the index of a function, plus 0 for the function
/// itself, 1 for its exception table, or 2 for a word that holds the address of its personality.
pub fn table(functions: &[Assembled], target: &dyn Target) -> gimli::write::Result<Relocatable> {
    let distance = constants::DW_EH_PE_pcrel | constants::DW_EH_PE_sdata4;
    let (mut table, mut bases) = (FrameTable::default(), FxHashMap::default());
    for (index, function) in functions.iter().enumerate() {
        let address = |part: usize| Address::Symbol { symbol: 3 * index + part, addend: 0 };
        let personality = function.exceptions.as_ref().map(|it| it.personality);
        let basis = *bases.entry(personality).or_insert_with(|| {
            let mut basis = target.unwind_basis();
            basis.fde_address_encoding = distance;
            basis.lsda_encoding = personality.map(|_| distance);
            basis.personality = personality.map(|_| (INDIRECT, address(2)));
            table.add_cie(basis)
        });
        let mut entry = FrameDescriptionEntry::new(address(0), function.code.bytes.len() as u32);
        entry.lsda = personality.map(|_| address(1));
        function.unwind.iter().for_each(|(offset, rule)| entry.add_instruction(*offset, rule.clone()));
        table.add_fde(basis, entry);
    }
    let mut section = EhFrame(Relocatable::default());
    table.write_eh_frame(&mut section)?;
    Ok(section.0)
}
