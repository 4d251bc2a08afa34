//! The rule language and its compiler.
//!
//! [`Program::compile`] takes `.rules` files and checks them; [`generate`] turns the result into Rust. This folder uses
//! nothing else in the crate, so that `build.rs` can include it.

mod check;
pub mod declaration;
mod deferred;
pub mod diagnostic;
pub mod expression;
pub mod fact;
pub mod generate;
mod inference;
mod load;
pub mod primitive;
mod program;
pub mod rule;
mod syntax;
pub mod tree;
pub mod types;

pub use program::{CLASS_SIZE, Finding, Program, SourceFile};
pub use syntax::format;
