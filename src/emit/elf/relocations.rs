//! Fills in the references that stay within a section, and leaves the others to the linker.

use object::{RelocationFlags, SectionKind, elf, write};

use super::{Linked, Outcome, Place};
use crate::emit::Assembled;
use crate::ir::text::SymbolName;
use crate::ir::{Data, Reference, Symbol, Type};
use crate::machine::Base;

impl Linked<'_> {
    pub(super) fn relocate_to_place(
        &mut self,
        at: Place,
        r_type: elf::RelocationType,
        target: Place,
        addend: i64,
    ) -> Outcome {
        let addend = addend.wrapping_add_unsigned(target.offset);
        if at.section == target.section {
            let field = &mut self.object.section_mut(at.section).data_mut()[at.offset as usize..];
            if self.target.resolve(r_type, field, addend - at.offset as i64) {
                return Ok(());
            }
        }
        let symbol = self.object.section_symbol(target.section);
        Ok(self.object.add_relocation(
            at.section,
            write::Relocation { offset: at.offset, symbol, addend, flags: RelocationFlags::Elf { r_type } },
        )?)
    }

    pub(super) fn relocate_to_symbol(
        &mut self,
        at: Place,
        r_type: elf::RelocationType,
        target: Symbol,
        addend: i64,
    ) -> Outcome {
        if let Some(place) = self.local_place(target) {
            return self.relocate_to_place(at, r_type, place, addend);
        }
        let symbol = self.reference(target);
        Ok(self.object.add_relocation(
            at.section,
            write::Relocation { offset: at.offset, symbol, addend, flags: RelocationFlags::Elf { r_type } },
        )?)
    }

    pub(super) fn relocate_function(&mut self, function: &Assembled) -> Outcome {
        let start = self.places[function.symbol].expect("every function has been added");
        let mut tables = Vec::new();
        for entries in &function.tables {
            let section = self.beside(function.symbol, b".rodata");
            let table = self.append(section, &vec![0; 4 * entries.len()], 4);
            for (position, &offset) in (0..).step_by(4).zip(entries) {
                self.relocate_to_place(
                    table.plus(position),
                    self.target.description().data_relocations[1],
                    start.plus(offset.into()),
                    position as i64,
                )?;
            }
            tables.push(table);
        }
        for relocation in &function.code.relocations {
            let at = start.plus(relocation.offset.into());
            let place = match relocation.target {
                Base::Symbol(symbol) => {
                    self.relocate_to_symbol(at, relocation.kind, symbol, relocation.addend)?;
                    continue;
                }
                Base::Table(table) => tables[table as usize],
                Base::Label(label) => start.plus(function.labels[label as usize].1.into()),
                Base::Literal(literal) => self.literal(function.literals[literal as usize]),
                other => unreachable!("{other:?} needs no relocation"),
            };
            self.relocate_to_place(at, relocation.kind, place, relocation.addend)?;
        }
        Ok(())
    }

    fn literal(&mut self, (ty, bits): (Type, u128)) -> Place {
        self.literals.get(&(ty, bits)).copied().unwrap_or_else(|| {
            let section = self.shared(b".rodata", SectionKind::ReadOnlyData);
            let place = self.append(section, &bits.to_le_bytes()[..ty.bytes() as usize], ty.bytes().into());
            self.literals.insert((ty, bits), place);
            place
        })
    }

    pub(super) fn relocate_data(&mut self, data: &Data, reference: &Reference) -> Outcome {
        let unsupported = || {
            format!(
                "in `@{}`: the linker cannot compute this address or difference",
                SymbolName(self.module, data.symbol)
            )
        };
        let at = self.places[data.symbol].ok_or_else(unsupported)?.plus(reference.offset);
        let [absolute, near, far] = self.target.description().data_relocations;
        let Some(origin) = reference.relative_to else {
            return if reference.ty == Type::I64 {
                self.relocate_to_symbol(at, absolute, reference.target, reference.addend)
            } else {
                Err(unsupported().into())
            };
        };
        let origin = self.places[origin].ok_or_else(unsupported)?;
        match self.local_place(reference.target) {
            Some(target) if target.section == origin.section => {
                let distance = target.offset.wrapping_sub(origin.offset).wrapping_add_signed(reference.addend);
                let size = reference.ty.bytes().min(8) as usize;
                self.object.section_mut(at.section).data_mut()[at.offset as usize..][..size]
                    .copy_from_slice(&distance.to_le_bytes()[..size]);
                Ok(())
            }
            _ if origin.section == at.section && reference.ty >= Type::I32 => {
                let addend = reference.addend.wrapping_add_unsigned(at.offset.wrapping_sub(origin.offset));
                self.relocate_to_symbol(
                    at,
                    if reference.ty == Type::I32 { near } else { far },
                    reference.target,
                    addend,
                )
            }
            _ => Err(unsupported().into()),
        }
    }
}
