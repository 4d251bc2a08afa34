//! What single words and numbers stand for, or why they stand for nothing.

use bitflags::Flags;

use crate::dsl::diagnostic::{Diagnostic, Result, fail};
use crate::ir::Type;
use crate::ir::text::syntax::{Attribute, Word};

pub fn span(word: &Word) -> std::ops::Range<usize> {
    word.0..word.0
}

pub fn known<T>(found: Option<T>, word: &Word, what: &str) -> Result<T> {
    found.ok_or_else(|| Diagnostic::new(span(word), format!("`{}` is not {what}", word.1)))
}

pub fn misplaced<T>(attribute: &Attribute) -> Result<T> {
    fail!(span(&attribute.name), "`{}` with these arguments does not belong here", attribute.name.1)
}

pub fn ranged<T: TryFrom<i128>>(number: i128, attribute: &Attribute) -> Result<T> {
    T::try_from(number).or_else(|_| fail!(span(&attribute.name), "{number} is out of range"))
}

pub fn alignment<T: TryFrom<i128>>(number: i128, attribute: &Attribute) -> Result<T> {
    if !ranged::<u32>(number, attribute)?.is_power_of_two() {
        fail!(span(&attribute.name), "an alignment is a power of two");
    }
    ranged(number, attribute)
}

pub fn flags<'a, F: Flags>(mut words: impl Iterator<Item = &'a Word<'a>>) -> Result<F> {
    words.try_fold(F::empty(), |all, word| {
        Ok(all.union(known(F::from_name(&word.1.to_uppercase()), word, "a flag here")?))
    })
}

pub fn type_named(word: &Word) -> Result<Type> {
    known(Type::named(word.1).filter(|&ty| ty != Type::Void), word, "a type")
}
