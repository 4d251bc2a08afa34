//! What the stages know of a target, and code on physical registers.

mod code;
mod footprint;
mod loader;
mod probes;
mod target;

pub use code::*;
pub use footprint::*;
pub use loader::*;
pub use probes::*;
pub use target::*;
