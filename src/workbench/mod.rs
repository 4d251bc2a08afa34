//! The tools around a rule, as `ocellus rules`, `ocellus test` and `ocellus cells` use them: checking it, proving it,
//! explaining it, finding a bad firing, measuring it and pinning it.
//!
//! They watch the compiler through traces and observers, so compiling never pays for them.

mod bisect;
mod cells;
pub(crate) mod check;
#[cfg(feature = "cli")]
mod golden;
mod impact;
mod layout;
mod listing;
mod proof;
mod selection;
mod why;
pub(crate) mod witness;

pub use bisect::bisect;
pub use cells::CellReport;
#[cfg(feature = "cli")]
pub use golden::Golden;
pub use impact::Impact;
pub use layout::{Reformatted, reformat};
pub use listing::list_ops;
pub use proof::Progress;
pub use selection::{Report, Selection};
pub use why::explain;

/// Such as `1 rule` and `2 rules`.
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The lines that differ, with two around each.
fn diff(old: &str, new: &str, names: [&str; 2]) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().context_radius(2).header(names[0], names[1]).to_string()
}
