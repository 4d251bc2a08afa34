//! The rule language and its compiler.
//!
//! [`Program::compile`] takes `.rules` files and checks them; [`generate`] turns the result into Rust. This folder uses
//! nothing else in the crate, so that `build.rs` can include it.
//!
//! `syntax` reads a file into items. `check` makes a [`declaration`] or a [`rule`] of each, and [`tree`] merges the
//! rules of a stage into the decision tree that both the generated matchers and the loaded rules follow.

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
