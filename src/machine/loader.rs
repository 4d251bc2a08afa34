//! What it takes to do a linker's work on a target's code, in memory.

use object::elf::RelocationType;

pub struct Loader {
    /// Nothing for a kind that only a real linker can deal with.
    pub route: fn(RelocationType) -> Option<Route>,
    /// Fills in the field that will lie at the first address so that it refers to the second, if it can reach that.
    pub relocate: fn(RelocationType, &mut [u8], u64, u64) -> bool,
    /// Code that jumps to the address in the word behind it, and keeps every register that a call passes.
    pub jump_through_next_word: [u8; 8],
}

/// How a relocation in code gets to its symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Direct,
    /// Any code that jumps on to the symbol will do.
    Call,
    /// It refers to a word that holds the symbol's address.
    Table,
}
