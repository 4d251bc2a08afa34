//! What the stages know of a target, and code on physical registers.

mod code;
mod loader;
mod probes;
mod target;

pub use code::*;
pub use loader::*;
pub use probes::*;
pub use target::*;
