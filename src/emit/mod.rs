//! From allocated code to bytes: the `finish` rules, block layout, the frame, short branches, and the object file.
//!
//! [`Layout`] and [`assemble`] work on one function, on any thread. [`elf`] then puts all functions and data into an
//! object, and [`listing`] prints what is in it. The cost is linear, apart from the few rounds that branches need to
//! settle.

mod assemble;
mod dwarf;
pub mod elf;
mod exceptions;
mod finish;
mod frame;
mod layout;
mod lines;
pub mod listing;
mod order;
mod simplify;
pub mod spelling;
mod tails;
mod unwind;

pub use assemble::{Assembled, Settings, assemble};
pub use finish::finish;
pub use layout::Layout;
