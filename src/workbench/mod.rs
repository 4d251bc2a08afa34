//! The tools around a rule: checking it, explaining it, finding a bad firing, measuring it and pinning it.
//!
//! They use the compiler as any caller can, through traces and observers, so compiling never pays for them.

pub mod bisect;
pub mod check;
pub mod golden;
pub mod impact;
pub mod why;
pub mod witness;

/// Such as `1 rule` and `2 rules`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The lines that differ, with two around each.
pub fn diff(old: &str, new: &str, names: [&str; 2]) -> String {
    similar::TextDiff::from_lines(old, new).unified_diff().context_radius(2).header(names[0], names[1]).to_string()
}
