//! A set of `.rules` files, checked together. The order of files and of items does not matter.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use annotate_snippets::Level;
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::declaration::Declaration;
use super::deferred::Deferred;
use super::diagnostic::{Diagnostic, Result, fail};
use super::rule::{Origin, Rule, Stage};
use super::syntax::{self, Form, Function, Item, Name, Term};
use super::tree;
use super::types::{Type, TypeSet};

/// Registers are numbered within their class, and the float class starts here.
pub const CLASS_SIZE: u8 = 32;

#[derive(Clone, Serialize, Deserialize)]
pub struct SourceFile {
    /// The path that messages show.
    pub path: String,
    /// The target to which the file's items belong; without one they are shared.
    pub target: Option<String>,
    /// Whether it is a built-in file or stands for one, so that the names of its rules start with its own.
    pub is_library: bool,
    pub text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        SourceFile { path: path.into(), target: None, is_library: true, text: text.into() }
    }

    /// The `.rules` files in a folder, and those of each target in the folder of its name.
    pub fn read_folder(folder: &Path) -> std::io::Result<Vec<SourceFile>> {
        let mut files = Vec::new();
        for entry in folder.read_dir()? {
            let path = entry?.path();
            if path.is_dir() {
                let target = path.file_name().map(|name| name.display().to_string());
                files.extend(Self::read_folder(&path)?.into_iter().map(|file| Self { target: target.clone(), ..file }));
            } else if path.extension().is_some_and(|extension| extension == "rules") {
                files.push(SourceFile::new(path.display().to_string(), std::fs::read_to_string(&path)?));
            }
        }
        files.sort_by(|left, right| (&left.target, &left.path).cmp(&(&right.target, &right.path)));
        Ok(files)
    }

    /// What the names of the file's rules start with.
    pub(super) fn prefix(&self) -> String {
        let stem = Path::new(&self.path).file_stem().unwrap_or_default().display();
        match &self.target {
            _ if !self.is_library => String::new(),
            Some(target) => format!("{target}.{stem}."),
            None => format!("{stem}."),
        }
    }
}

/// A fault in one of a program's files, or a note on it.
pub struct Finding {
    pub file: usize,
    pub diagnostic: Diagnostic,
    pub is_error: bool,
}

impl Finding {
    pub fn error(file: usize, diagnostic: Diagnostic) -> Finding {
        Finding { file, diagnostic, is_error: true }
    }

    pub fn at(rule: &Rule, message: impl Into<String>, help: impl Into<String>) -> Finding {
        Finding::error(rule.file, Diagnostic::new(rule.span.clone(), message).with_help(help))
    }

    pub fn into_note(self) -> Finding {
        Finding { is_error: false, ..self }
    }
}

pub(super) struct Entry {
    pub file: usize,
    pub target: Option<usize>,
    pub item: Item,
}

impl Entry {
    /// Equal for items that are written alike.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.item.hash(&mut hasher);
        hasher.finish()
    }
}

impl Item {
    /// Each round uses only what earlier rounds define.
    fn round(&self) -> u8 {
        match self {
            Item::Declaration(_) => 1,
            Item::Cost { .. } | Item::Rewrite(_) => 2,
            _ => 0,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub ops: IndexMap<String, Declaration>,
    pub rules: Vec<Rule>,
    pub targets: IndexMap<String, Target>,
    pub(super) functions: IndexMap<String, Deferred<Function>>,
    pub files: Vec<SourceFile>,
    type_sets: IndexMap<String, Vec<Name>>,
    /// Of the built-in items.
    pub(super) fingerprints: IndexSet<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Target {
    pub registers: IndexMap<String, u8>,
    /// The encoding forms that the target's Rust provides, with their arities.
    pub(super) encodings: IndexMap<String, usize>,
    costs: IndexMap<usize, i32>,
}

impl Program {
    /// Checks the files. The error is the rendered text of every fault of the first round that has any.
    pub fn compile(files: &[SourceFile]) -> std::result::Result<Program, String> {
        let mut program = Program::default();
        for name in files.iter().filter_map(|file| file.target.clone()) {
            program.targets.insert(name, Target::default());
        }
        let (items, mut faults) = program.parse(files.to_vec());
        for round in items.chunk_by(|left, right| left.item.round() == right.item.round()) {
            if faults.is_empty() {
                for entry in round {
                    program.fingerprints.insert(entry.fingerprint());
                    faults.extend(program.add(entry).err().map(|fault| Finding::error(entry.file, fault)));
                }
            }
        }
        if faults.is_empty() {
            faults.extend(program.find_shadowed(|_| true).into_iter().map(|pair| program.never_wins(pair)));
        }
        if faults.is_empty() { Ok(program) } else { Err(program.render(&faults)) }
    }

    /// In the order of the files, with a blank line between two. A family's rows may all give the same one.
    pub fn render(&self, findings: &[Finding]) -> String {
        let mut findings: Vec<_> = findings.iter().collect();
        findings.sort_by_key(|finding| (finding.file, finding.diagnostic.start()));
        let render = |finding: &Finding| {
            let (file, level) = (&self.files[finding.file], if finding.is_error { Level::ERROR } else { Level::NOTE });
            finding.diagnostic.render_as(level, &file.path, &file.text)
        };
        Vec::from_iter(findings.into_iter().map(render).collect::<IndexSet<_>>()).join("\n\n")
    }

    /// `path:line`.
    pub fn place_of(&self, rule: &Rule) -> String {
        let file = &self.files[rule.file];
        format!("{}:{}", file.path, file.text[..rule.span.start].matches('\n').count() + 1)
    }

    /// Takes the files in, and gives their items round by round.
    pub(super) fn parse(&mut self, files: Vec<SourceFile>) -> (Vec<Entry>, Vec<Finding>) {
        let (mut entries, mut faults) = (Vec::new(), Vec::new());
        for source in files {
            let (file, (items, errors)) = (self.files.len(), syntax::parse(&source.text));
            let target = source.target.as_ref().and_then(|name| self.targets.get_index_of(name));
            entries.extend(items.into_iter().map(|item| Entry { file, target, item }));
            faults.extend(errors.into_iter().map(|fault| Finding::error(file, fault)));
            self.files.push(source);
        }
        entries.sort_by_key(|entry| entry.item.round());
        (entries, faults)
    }

    pub fn cost(&self, target: usize, op: usize) -> i32 {
        self.targets[target].costs.get(&op).copied().unwrap_or(self.ops[op].cost)
    }

    pub(super) fn add(&mut self, &Entry { file, target, ref item }: &Entry) -> Result<()> {
        match item {
            Item::TypeSet { name, members } => define(&mut self.type_sets, name, members.clone()),
            Item::Function(function) => define(&mut self.functions, &function.name, function.clone().into()),
            Item::Encoding { name, arity } => define(&mut self.target(target, name)?.encodings, name, *arity),
            Item::Registers { class, names } => {
                let first = match class.text.as_str() {
                    "integer" => 0,
                    "float" => CLASS_SIZE,
                    _ => fail!(class.span, "the classes of register are `integer` and `float`"),
                };
                let registers = &mut self.target(target, class)?.registers;
                names.iter().zip(first..).try_for_each(|(name, number)| define(registers, name, number))
            }
            Item::Cost { ops, cost } => ops.iter().try_for_each(|name| {
                let (op, _) = self.op(name)?;
                self.target(target, name)?.costs.insert(op, *cost as i32);
                Ok(())
            }),
            Item::Declaration(source) => {
                let declaration = Declaration::check(self, target, source)?;
                define(&mut self.ops, &source.name, declaration)
            }
            Item::Rewrite(source) => {
                let rule = Rule::check(self, file, &self.files[file].prefix(), target, source)?;
                if let Some(other) = self.rules.iter().find(|it| it.name == rule.name && it.origin != Origin::Replaced)
                {
                    fail!(rule.span, "there is a rule `{}` already", rule.name;
                        "rename this one; the other is at {}", self.place_of(other));
                }
                self.rules.push(rule);
                Ok(())
            }
        }
    }

    /// Among the rules for which `keep` holds: each that never applies, with the one that comes first.
    pub(super) fn find_shadowed(&self, keep: impl Fn(&Rule) -> bool) -> IndexSet<(usize, usize)> {
        let stages = Stage::ALL.into_iter().filter(|&stage| stage != Stage::Saturate);
        let sets = stages.flat_map(|stage| (0..self.targets.len()).map(move |target| (target, stage)));
        sets.flat_map(|(target, stage)| tree::find_shadowed(self, target, stage, &keep)).collect()
    }

    pub(super) fn never_wins(&self, (loser, winner): (usize, usize)) -> Finding {
        let (loser, winner) = (&self.rules[loser], &self.rules[winner]);
        let message = format!("`{}` can never win: `{}` always applies first", loser.name, winner.name);
        let help =
            format!("the cheaper rule wins, then the more specific; `{}` is at {}", winner.name, self.place_of(winner));
        Finding::at(loser, message, help)
    }

    fn target(&mut self, target: Option<usize>, name: &Name) -> Result<&mut Target> {
        match target {
            Some(target) => Ok(&mut self.targets[target]),
            None => fail!(name.span, "this belongs in a target's folder"),
        }
    }

    pub(super) fn op(&self, name: &Name) -> Result<(usize, &Declaration)> {
        match self.ops.get_full(&name.text) {
            Some((index, _, declaration)) => Ok((index, declaration)),
            None if name.text.starts_with(char::is_alphabetic) => {
                let fault = Diagnostic::new(name.span.clone(), format!("there is no op `{}`", name.text));
                if self.functions.contains_key(&name.text) {
                    return Err(fault.with_help(format!("to compute a constant, write `#{}(...)`", name.text)));
                }
                Err(fault.suggesting(
                    &name.text,
                    self.ops.keys().map(String::as_str),
                    "`ocellus rules list --ops` shows the ops",
                ))
            }
            None => fail!(name.span, "`{}` works on constants only, inside `#(...)` or after `if`", name.text),
        }
    }

    /// A prime after the name makes a second type variable over the same set.
    pub(super) fn type_set(&self, name: &Name) -> Result<TypeSet> {
        let mut names = IndexSet::from([name.text.trim_end_matches('\'')]);
        let mut types = Vec::new();
        for index in 0.. {
            let Some(&text) = names.get_index(index) else { break };
            match (Type::named(text), self.type_sets.get(text)) {
                (Some(ty), _) => types.push(ty),
                (_, Some(members)) => names.extend(members.iter().map(|member| member.text.as_str())),
                _ => {
                    let types: Vec<_> = TypeSet::ALL.iter().map(|ty| ty.to_string()).collect();
                    let known = types.iter().chain(self.type_sets.keys()).map(String::as_str);
                    let fault = Diagnostic::new(name.span.clone(), format!("there is no type `{text}`"));
                    return Err(fault.suggesting(text, known, &format!("the types are {}", types.join(", "))));
                }
            }
        }
        Ok(types.into_iter().collect())
    }

    pub(super) fn register(&self, target: Option<usize>, term: &Term) -> Result<u8> {
        if let (Some(target), Form::Name(name)) = (target, &term.form)
            && let Some(&number) = self.targets[target].registers.get(name)
        {
            return Ok(number);
        }
        fail!(term.span, "this is not a register of the target")
    }
}

fn define<T>(table: &mut IndexMap<String, T>, name: &Name, value: T) -> Result<()> {
    if table.contains_key(&name.text) {
        fail!(name.span, "`{}` is defined twice", name.text; "give this one another name");
    }
    table.insert(name.text.clone(), value);
    Ok(())
}
