//! What the stages know of a target, and code on physical registers.

mod code;
mod target;

pub use code::*;
pub use target::*;
