//! The names of a body's values and blocks. Each is looked up once, as it is read, and is an index from then on.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::ir::text::unescape;

/// Twice the index, from 1, and one more for a name that is spelt out.
#[derive(Clone, Copy, PartialEq)]
pub struct Name(NonZeroU32);

impl Name {
    #[inline(always)]
    fn new(index: usize, is_spelt: bool) -> Name {
        Name(NonZeroU32::MIN.saturating_add(1 + 2 * index as u32 + u32::from(is_spelt)))
    }

    /// The table, and the index in it.
    #[inline(always)]
    fn place(self) -> (usize, usize) {
        (self.0.get() as usize % 2, self.0.get() as usize / 2 - 1)
    }
}

/// LLVM numbers what has no name densely, so a number is its own index. One that is too large for that is spelt out.
#[derive(Default)]
pub struct Names<'text> {
    /// A guess at how many names there are.
    expected: usize,
    /// One more than the highest number that is its own index.
    numbers: usize,
    spelt: IndexSet<Cow<'text, [u8]>, BuildHasherDefault<Neighbourly>>,
}

impl<'text> Names<'text> {
    pub fn expecting(expected: usize) -> Self {
        Names { expected, ..Names::default() }
    }

    /// `bare` has no sigil, and may have quotes.
    pub fn add(&mut self, bare: &'text str) -> Name {
        match bare.parse() {
            Ok(number) => self.add_number(number),
            Err(_) => self.add_spelt(unescape(bare)),
        }
    }

    #[inline(always)]
    pub fn add_number(&mut self, number: u64) -> Name {
        if !self.is_dense(number) {
            return self.add_spelt(spell(number));
        }
        self.numbers = self.numbers.max(number as usize + 1);
        Name::new(number as usize, false)
    }

    #[inline(never)]
    pub fn add_spelt(&mut self, text: Cow<'text, [u8]>) -> Name {
        if self.spelt.is_empty() {
            // Where one value has a name, most have.
            self.spelt.reserve(self.expected);
        }
        Name::new(self.spelt.insert_full(text).0, true)
    }

    /// `None` only if the body never mentions it.
    pub fn find(&self, bare: &str) -> Option<Name> {
        bare.parse().map_or_else(|_| self.find_spelt(&unescape(bare)), |number| self.find_number(number))
    }

    /// `None` only if the body never mentions it.
    #[inline]
    pub fn find_number(&self, number: u64) -> Option<Name> {
        if !self.is_dense(number) {
            return self.find_spelt(&spell(number));
        }
        (number < self.numbers as u64).then(|| Name::new(number as usize, false))
    }

    #[inline]
    pub fn number_of(&self, name: Name) -> Option<u64> {
        match name.place() {
            (0, number) => Some(number as u64),
            (_, index) => Some(u64::from_le_bytes(self.spelt[index].strip_prefix(b"\0")?.try_into().ok()?)),
        }
    }

    /// A table with a place for each name.
    pub fn table<T: Clone>(&self, filler: T) -> ByName<T> {
        ByName([self.numbers, self.spelt.len()].map(|count| vec![filler.clone(); count]))
    }

    fn find_spelt(&self, text: &[u8]) -> Option<Name> {
        self.spelt.get_index_of(text).map(|index| Name::new(index, true))
    }

    /// The limit keeps a table in proportion to the text.
    #[inline(always)]
    fn is_dense(&self, number: u64) -> bool {
        number < 4 * self.expected as u64
    }
}

/// LLVM allows no zero byte in a name.
#[cold]
fn spell(number: u64) -> Cow<'static, [u8]> {
    [b"\0", &number.to_le_bytes()[..]].concat().into()
}

/// Front ends count names up at their ends. This puts `%t10` to `%t19` side by side in the table, so that in a huge
/// function they cost one miss in the cache and not ten.
#[derive(Default)]
struct Neighbourly(u64);

impl Hasher for Neighbourly {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let Some((&last, rest)) = bytes.split_last() else { return };
        // The table takes the place from the lowest bits, and tells neighbours apart by the highest seven.
        self.0 = FxBuildHasher.hash_one(rest).wrapping_add(u64::from(last) << 57 | u64::from(last));
    }

    /// The length has gone into the hash of the bytes.
    fn write_usize(&mut self, _: usize) {}

    fn finish(&self) -> u64 {
        self.0
    }
}

pub struct ByName<T>([Vec<T>; 2]);

impl<T> Index<Name> for ByName<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, name: Name) -> &T {
        &self.0[name.place().0][name.place().1]
    }
}

impl<T> IndexMut<Name> for ByName<T> {
    #[inline(always)]
    fn index_mut(&mut self, name: Name) -> &mut T {
        &mut self.0[name.place().0][name.place().1]
    }
}
