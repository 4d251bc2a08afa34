//! Turns a checked [`Program`] into the Rust files that the crate includes.

mod expression;
mod matchers;
mod ops;

use super::Program;

/// Appends a formatted line to a `String`.
macro_rules! emit {
    ($out:expr, $($text:tt)*) => {{ $out.push_str(&format!($($text)*)); $out.push('\n'); }};
}
use emit;

/// The name and the text of each generated file.
pub fn files(program: &Program) -> Vec<(String, String)> {
    let mut files = vec![
        ("ops.rs".to_owned(), ops::tables(program)),
        ("meanings.rs".to_owned(), ops::meanings(program)),
        ("matchers.rs".to_owned(), matchers::matchers(program)),
    ];
    for (index, name) in program.targets.keys().enumerate() {
        files.push((format!("{name}_registers.rs"), ops::registers(program, index)));
        files.push((format!("{name}_encodings.rs"), ops::encodings(program, index)));
    }
    files
}

/// `x64.add.i` becomes `X64AddI`.
fn camel_case(name: &str) -> String {
    name.split(['.', '_']).filter(|word| !word.is_empty()).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn op_path(program: &Program, op: usize) -> String {
    format!("Op::{}", camel_case(&program.ops[op].name))
}
