//! Finds, checks and proves the rules that are not built in.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::{Options, Rules};
use crate::dsl::rule::Origin;
use crate::dsl::{Program, SourceFile};
use crate::ir::Arch;
use crate::prove::{Prover, Proving};
use crate::rewrite::{RuleId, RuleLog, RuleSet, built_in};
use crate::{Error, ErrorKind};

/// The rules that the options ask for, with any notes on them for the user.
pub fn rules(options: &Options) -> Result<(RuleLog, String), Error> {
    let (mut log, mut notes) = (RuleLog::default(), String::new());
    if !options.rules.is_empty() {
        let program;
        (program, notes) = admit(&options.rules, &options.proving)?;
        log = RuleLog::of(RuleSet::new(Arc::new(program), None));
    }
    disable(&mut log, &options.disabled_rules)?;
    Ok((log, notes))
}

fn disable(log: &mut RuleLog, patterns: &[String]) -> Result<(), Error> {
    named(log, patterns)?.into_iter().for_each(|rule| log.enabled[rule.0] = false);
    Ok(())
}

/// The rules that match any of the patterns. Each pattern must match some.
pub fn named(log: &RuleLog, patterns: &[String]) -> Result<Vec<RuleId>, Error> {
    let mut all = Vec::new();
    for pattern in patterns {
        let rules = log.matching(pattern);
        if rules.is_empty() {
            let help = log.matching(&format!("*.{pattern}")).first().map_or_else(
                || "`ocellus rules list` shows the names, and --rules loads more".into(),
                |&rule| format!("did you mean `{}`?", log.name(rule)),
            );
            return Err(Error::new(ErrorKind::Options, format!("`{pattern}`: no rule has such a name; {help}")));
        }
        all.extend(rules);
    }
    Ok(all)
}

/// The built-in rules with those of the files, which must be proved, or tested where there is no solver. The text has a
/// note on each that is not wholly proved.
fn admit(sources: &[Rules], settings: &Proving) -> Result<(Program, String), Error> {
    let (program, prover) = (program(sources)?, prover(settings)?);
    let rules: Vec<_> = program.rules.iter().filter(|rule| rule.origin == Origin::Loaded).collect();
    let verdicts: Vec<_> = rules.into_par_iter().map(|rule| (rule, prover.rule(&program, rule))).collect();
    let faults: Vec<_> = verdicts.iter().filter_map(|(rule, verdict)| verdict.fault(rule)).collect();
    Error::unless_sound(&program, &faults)?;
    let caveats = verdicts.iter().filter_map(|(rule, verdict)| verdict.caveat(rule));
    let mut notes: String = caveats.map(|caveat| format!("note: {caveat}\n")).collect();
    if !notes.is_empty() && !prover.has_solver() {
        notes += "note: no solver is installed; install the package z3 to have rules proved\n";
    }
    Ok((program, notes))
}

pub fn prover(settings: &Proving) -> Result<Prover, Error> {
    Prover::new(settings).map_err(|fault| Error::new(ErrorKind::System, fault))
}

/// The built-in rules with those of the files, which must be well formed.
pub fn program(sources: &[Rules]) -> Result<Program, Error> {
    let mut program = built_in();
    let faults = program.load(files(sources)?);
    Error::unless_sound(&program, &faults).map(|()| program)
}

/// Each file once, and those in a folder with the shared ones first.
pub fn files(sources: &[Rules]) -> Result<Vec<SourceFile>, Error> {
    let (mut files, mut texts) = (IndexMap::new(), Vec::new());
    for source in sources {
        let path = match source {
            Rules::Path(path) => path,
            Rules::Text { name, text } => {
                texts.push(SourceFile { is_library: false, ..SourceFile::new(name, text) });
                continue;
            }
        };
        let found =
            walk(path, &["rules"])?.into_iter().map(|path| read(&path).map_err(|fault| Error::in_file(&path, fault)));
        let mut found = found.collect::<Result<Vec<_>, _>>()?;
        found.sort_by(|(_, left), (_, right)| (&left.target, &left.path).cmp(&(&right.target, &right.path)));
        files.extend(found);
    }
    Ok(files.into_values().chain(texts).collect())
}

/// The file at the path, or those with these extensions anywhere in the folder at the path.
pub fn walk(path: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name() {
        let entry = entry
            .map_err(|fault| Error::in_file(path, fault.io_error().map_or(fault.to_string(), |it| it.to_string())))?;
        let is_wanted = entry.depth() == 0 || extensions.iter().any(|it| entry.path().extension() == Some(it.as_ref()));
        found.extend((is_wanted && !entry.file_type().is_dir()).then(|| entry.into_path()));
    }
    if found.is_empty() {
        return Err(Error::in_file(path, format!("this folder has no .{} files", extensions.join(" or ."))));
    }
    Ok(found)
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
