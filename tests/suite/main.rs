//! All tests of the command and of the public interface, in one binary so that they are linked once.
//! `scripts/test` installs the tools they need.

mod driver;
#[allow(dead_code, reason = "the tests of internals use the rest")]
mod generator;
mod support;

mod builder;
mod cells;
mod command_line;
mod compiler_driver;
mod exceptions;
mod faults;
mod golden;
mod in_process;
mod large_inputs;
mod library;
mod linking;
mod listing;
mod lua;
mod native_text;
mod operations;
mod programs;
mod protections;
mod refusals;
mod robustness;
mod rule_tools;
mod signatures;
mod spellings;
