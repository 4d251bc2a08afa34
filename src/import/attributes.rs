//! What a function's attributes ask of its frame and its registers.

use super::function::Translator;
use super::support::Flags;
use super::syntax::Slice;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::Properties;

const PROPERTIES: [(Flags, Properties); 10] = [
    (Flags::FOR_SIZE, Properties::FOR_SIZE),
    (Flags::FRAME_POINTER, Properties::FRAME_POINTER),
    (Flags::FRAME_POINTER_UNLESS_LEAF, Properties::FRAME_POINTER_UNLESS_LEAF),
    (Flags::NO_RED_ZONE, Properties::NO_RED_ZONE),
    (Flags::NO_JUMP_TABLES, Properties::NO_JUMP_TABLES),
    (Flags::PROBES_STACK, Properties::PROBES_STACK),
    (Flags::MARKS_TARGETS, Properties::MARKS_TARGETS),
    (Flags::SIGNS_RETURN, Properties::SIGNS_RETURN),
    (Flags::SIGNS_RETURN_UNLESS_LEAF, Properties::SIGNS_RETURN_UNLESS_LEAF),
    (Flags::SHADOW_STACK, Properties::SHADOW_STACK),
];

pub fn properties(flags: Flags) -> Properties {
    PROPERTIES.iter().filter(|entry| flags.contains(entry.0)).map(|entry| entry.1).collect()
}

impl Translator<'_> {
    pub fn apply_attributes(&mut self) -> Result<()> {
        self.function.properties |= properties(self.flags);
        if self.flags.intersects(Flags::SIGNS_RETURN | Flags::SIGNS_RETURN_UNLESS_LEAF)
            && !self.description.signs_return_addresses
        {
            fail!(self.at.span(), "`sign-return-address` is not supported on this target");
        }
        if self.flags.contains(Flags::RESERVES_REGISTERS) {
            let group = self.unit.group_extras(self.global.attributes);
            [Some(&self.global.extras), group].into_iter().flatten().try_for_each(|it| self.reserve(it.features))?;
        }
        Ok(())
    }

    fn reserve(&mut self, features: Slice) -> Result<()> {
        for name in self.tree.quoted(features).split(',').filter_map(|feature| feature.strip_prefix("+reserve-")) {
            match self.description.arch.register_named(name).filter(|it| self.description.can_reserve(*it)) {
                Some(register) => self.function.reserved |= register.bit(),
                None => fail!(features.span(), "the target feature `+reserve-{name}` is not supported"),
            }
        }
        Ok(())
    }
}
