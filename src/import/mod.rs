//! LLVM IR text to the native IR.
//!
//! [`Unit::parse`] reads everything outside the functions' bodies, and only finds where each body ends.
//! [`Unit::functions`] then takes bodies from text to IR, on any thread. Aggregates become their
//! elements, vectors fill registers, and an integer of an odd width lives zero-extended in the next type up. The result
//! is in SSA form and well typed; `support.rs` decides what is refused. The cost is linear in the text.

mod aggregate;
mod assembly;
mod atomics;
mod attributes;
mod binding;
mod bitcast;
mod builtins;
mod call;
mod cells;
mod comparisons;
mod control;
mod conversions;
mod data;
mod debug;
mod directives;
mod exceptions;
mod floats;
mod function;
mod intrinsic;
mod lanes;
mod lexer;
mod lifetimes;
mod lines;
mod locals;
mod masked;
mod math;
mod memory;
mod module;
mod names;
mod numeric;
mod outline;
mod passing;
mod phis;
mod protection;
mod runtime;
mod scalar;
mod shuffle;
mod support;
mod syntax;
mod types;
mod unused;
mod vector;
mod wide;
mod wide_division;

pub use module::Unit;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/llvm.rs"
);
