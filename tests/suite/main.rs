//! All integration tests, in one binary so that they are linked once. `scripts/test` installs the tools they need.

mod generator;
mod support;

mod cells;
mod checker;
mod command_line;
mod compiler_driver;
mod exceptions;
mod faults;
mod golden;
mod linking;
mod listing;
mod lua;
mod native_text;
mod operations;
mod programs;
mod properties;
mod protections;
mod refusals;
mod robustness;
mod rule_language;
mod rule_tools;
mod signatures;
