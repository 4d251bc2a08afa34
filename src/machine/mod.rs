//! What the stages know of a target, and code on physical registers.

mod bytes;
mod code;
mod description;
mod footprint;
mod frame;
mod loader;
mod probes;
mod target;

pub use bytes::*;
pub use code::*;
pub use description::*;
pub use footprint::*;
pub use frame::*;
pub use loader::*;
pub use probes::*;
pub use target::*;
