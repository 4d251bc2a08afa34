//! The rule language and its compiler.
//!
//! [`Program::compile`] takes `.rules` files and checks them; [`generate`] turns the result into Rust. This folder uses
//! nothing else in the crate, so that `build.rs` can include it.

mod check;
mod compile;
pub mod declaration;
mod deferred;
pub mod diagnostic;
pub mod expression;
pub mod fact;
mod finding;
pub mod generate;
mod load;
mod overlap;
pub mod primitive;
mod program;
pub mod rule;
mod source;
pub mod stage;
mod syntax;
pub mod tree;
pub mod types;

pub use finding::Finding;
pub use program::{CLASS_SIZE, Program};
pub use source::SourceFile;
pub use syntax::format;
