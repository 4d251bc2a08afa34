//! The native IR: SSA with block parameters, in flat tables.
//!
//! Generic ops and machine instructions share one structure, so one printer, verifier, interpreter and matcher serve
//! every stage before allocation. docs/ir.md describes the text form.

mod attributes;
mod constants;
pub mod debug;
pub mod evaluate;
mod exceptions;
mod freeze;
mod function;
// Only golden files and the tests run it.
#[cfg(feature = "cli")]
pub mod interpret;
mod module;
mod op;
mod surgery;
pub mod text;

pub use crate::dsl::declaration::{Kind, Role, Traits};
pub use crate::dsl::types::Type;
pub use attributes::*;
pub use constants::Constants;
pub use exceptions::Exceptions;
pub use function::*;
pub use module::*;
pub use op::*;
pub use surgery::*;
