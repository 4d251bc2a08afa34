//! Finds, checks and proves the rules that are not built in.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Error, Options};
use crate::dsl::{Program, SourceFile};
use crate::ir::Arch;
use crate::rewrite::{RuleLog, RuleSet, built_in};

/// The rules that the options ask for, with any notes on them for the user.
pub fn rules(options: &Options) -> Result<(RuleLog, String), Error> {
    let (mut log, mut notes) = (RuleLog::default(), String::new());
    if !options.rules.is_empty() {
        let program;
        (program, notes) = admit(&options.rules)?;
        log = RuleLog::of(RuleSet::new(Arc::new(program), None));
    }
    disable(&mut log, &options.disable_rule)?;
    Ok((log, notes))
}

pub fn disable(log: &mut RuleLog, patterns: &[String]) -> Result<(), Error> {
    for pattern in patterns {
        let rules = log.matching(pattern);
        if rules.is_empty() {
            return Err(Error::Usage(format!("--disable-rule {pattern}: no rule has such a name")));
        }
        rules.into_iter().for_each(|rule| log.enabled[rule.0] = false);
    }
    Ok(())
}

/// The built-in rules with those of the files, which must be right.
pub fn admit(paths: &[PathBuf]) -> Result<(Program, String), Error> {
    Ok((program(paths)?, String::new()))
}

/// The built-in rules with those of the files, which must be well formed.
pub fn program(paths: &[PathBuf]) -> Result<Program, Error> {
    let mut program = built_in();
    let faults = program.load(files(paths)?);
    if faults.is_empty() { Ok(program) } else { Err(Error::Fault(program.render(&faults))) }
}

/// Each file once, and those in a folder with the shared ones first.
pub fn files(paths: &[PathBuf]) -> Result<Vec<SourceFile>, Error> {
    let mut files = IndexMap::new();
    for path in paths {
        let mut found = Vec::new();
        for entry in walkdir::WalkDir::new(path).follow_links(true) {
            let entry = entry.map_err(|fault| Error::about(path, std::io::Error::from(fault)))?;
            let is_wanted = entry.depth() == 0 || entry.path().extension().is_some_and(|it| it == "rules");
            if is_wanted && !entry.file_type().is_dir() {
                found.push(read(entry.path()).map_err(|fault| Error::about(entry.path(), fault))?);
            }
        }
        if found.is_empty() {
            return Err(Error::about(path, "this folder has no .rules files"));
        }
        found.sort_by(|(_, left), (_, right)| (&left.target, &left.path).cmp(&(&right.target, &right.path)));
        files.extend(found);
    }
    Ok(files.into_values().collect())
}

/// A file in a folder with a target's name belongs to that target. One in a copy of the built-in folder, which is
/// known by its `ops.rules` and `prelude.rules`, stands for the built-in file of its name.
fn read(path: &Path) -> std::io::Result<(PathBuf, SourceFile)> {
    let (text, whole) = (fs::read_to_string(path)?, path.canonicalize().unwrap_or_else(|_| path.to_owned()));
    let folder = whole.parent().unwrap_or(&whole);
    let target = folder.file_name().and_then(|name| Arch::named(name.to_str()?));
    let top = target.and(folder.parent()).unwrap_or(folder);
    let is_library = ["ops.rules", "prelude.rules"].iter().all(|name| top.join(name).exists());
    let target = target.map(|arch| arch.name().to_owned());
    Ok((whole, SourceFile { path: path.display().to_string(), target, is_library, text }))
}
