//! Lays out files of rules.

use super::diff;
use crate::driver::load;
use crate::dsl::{SourceFile, format};
use crate::rewrite::built_in;
use crate::{Error, ErrorKind, Rules};

/// A file of rules whose layout differs from the standard one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reformatted {
    /// The file, as it was named.
    pub path: String,
    /// Its text in the standard layout.
    pub text: String,
    /// The lines that change.
    pub difference: String,
}

/// The files that would change, and an error for each fault of syntax. Without sources, it takes the built-in rules.
pub fn reformat(sources: &[Rules]) -> Result<Vec<Result<Reformatted, Error>>, Error> {
    let files = if sources.is_empty() { built_in().files } else { load::files(sources)? };
    let mut outcomes = Vec::new();
    for SourceFile { path, text: old, .. } in files {
        match format(&old) {
            Ok(text) if text == old => {}
            Ok(text) => {
                outcomes.push(Ok(Reformatted { difference: diff(&old, &text, [&path, "formatted"]), path, text }))
            }
            Err(faults) => {
                outcomes.extend(faults.iter().map(|it| Err(Error::in_text(ErrorKind::Rule, it, &path, &old))))
            }
        }
    }
    Ok(outcomes)
}
