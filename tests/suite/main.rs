//! All integration tests, in one binary so that they are linked once. `scripts/test` installs the tools they need.

mod generator;
mod support;

mod checker;
mod command_line;
mod faults;
mod golden;
mod linking;
mod listing;
mod lua;
mod native_text;
mod programs;
mod properties;
mod refusals;
mod rule_language;
mod signatures;
