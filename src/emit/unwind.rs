//! The `.eh_frame` section.

use gimli::write::{Address, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable, RelocateWriter, Relocation};
use gimli::{LittleEndian, constants};

use super::Assembled;
use crate::machine::Target;

/// The section's bytes, with a 32-bit distance to each function. Their symbols are the functions' indices.
pub struct UnwindTable {
    pub bytes: EndianVec<LittleEndian>,
    pub relocations: Vec<Relocation>,
}

impl RelocateWriter for UnwindTable {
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

pub fn table(functions: &[Assembled], target: &dyn Target) -> gimli::write::Result<UnwindTable> {
    let mut basis = target.unwind_basis();
    basis.fde_address_encoding = constants::DW_EH_PE_pcrel | constants::DW_EH_PE_sdata4;
    let mut table = FrameTable::default();
    let basis = table.add_cie(basis);
    for (symbol, function) in functions.iter().enumerate() {
        let mut entry =
            FrameDescriptionEntry::new(Address::Symbol { symbol, addend: 0 }, function.code.bytes.len() as u32);
        function.unwind.iter().for_each(|(offset, rule)| entry.add_instruction(*offset, rule.clone()));
        table.add_fde(basis, entry);
    }
    let mut section = EhFrame(UnwindTable { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() });
    table.write_eh_frame(&mut section)?;
    Ok(section.0)
}
