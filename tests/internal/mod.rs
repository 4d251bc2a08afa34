//! The tests that need the crate's private modules. `src/lib.rs` includes them as its unit tests.

#[allow(dead_code, reason = "the suite uses the rest")]
#[path = "../suite/generator/mod.rs"]
mod generator;
#[allow(dead_code, unused_imports, reason = "the suite uses the rest")]
#[path = "../suite/support/mod.rs"]
mod support;

mod built_in_rules;
mod checker;
mod instructions;
mod loader;
mod properties;
mod rule_language;
