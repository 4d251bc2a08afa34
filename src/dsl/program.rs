//! A set of `.rules` files, checked together. The order of files and of items does not matter.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::declaration::Declaration;
use super::diagnostic::{Diagnostic, Result, fail};
use super::rule::{Rule, Stage};
use super::syntax::{self, Form, Function, Item, Name, Term};
use super::tree;
use super::types::{Type, TypeSet};

/// Registers are numbered within their class, and the float class starts here.
pub const CLASS_SIZE: u8 = 32;

pub struct SourceFile {
    /// The path that messages show.
    pub path: String,
    /// The target to which the file's items belong; without one they are shared.
    pub target: Option<String>,
    pub text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        SourceFile { path: path.into(), target: None, text: text.into() }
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
    fn prefix(&self) -> String {
        let stem = Path::new(&self.path).file_stem().unwrap_or_default().display();
        self.target.as_ref().map_or(stem.to_string(), |target| format!("{target}.{stem}"))
    }
}

#[derive(Default)]
pub struct Program {
    pub ops: IndexMap<String, Declaration>,
    pub rules: Vec<Rule>,
    pub targets: IndexMap<String, Target>,
    pub(super) functions: IndexMap<String, Function>,
    type_sets: IndexMap<String, Vec<Name>>,
}

#[derive(Default)]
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
        let mut faults = Vec::new();
        let mut items = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let target = file.target.clone().map(|name| program.targets.insert_full(name, Target::default()).0);
            match syntax::parse(&file.text) {
                Ok(parsed) => items.extend(parsed.into_iter().map(|item| (index, target, item))),
                Err(fault) => faults.push((index, fault)),
            }
        }
        // Each round uses only what earlier rounds define.
        let round_of = |item: &Item| match item {
            Item::Declaration(_) => 1,
            Item::Cost { .. } | Item::Rewrite(_) => 2,
            _ => 0,
        };
        for round in 0..3 {
            if faults.is_empty() {
                for (file, target, item) in items.iter().filter(|entry| round_of(&entry.2) == round) {
                    faults.extend(program.add(item, *file, &files[*file], *target).err().map(|fault| (*file, fault)));
                }
            }
        }
        if faults.is_empty() {
            faults.extend(program.find_shadowed());
        }
        let mut rendered: Vec<_> =
            faults.iter().map(|(file, fault)| fault.render(&files[*file].path, &files[*file].text)).collect();
        rendered.dedup();
        if rendered.is_empty() { Ok(program) } else { Err(rendered.join("\n\n")) }
    }

    pub fn cost(&self, target: usize, op: usize) -> i32 {
        self.targets[target].costs.get(&op).copied().unwrap_or(self.ops[op].cost)
    }

    fn add(&mut self, item: &Item, index: usize, file: &SourceFile, target: Option<usize>) -> Result<()> {
        match item {
            Item::TypeSet { name, members } => define(&mut self.type_sets, name, members.clone()),
            Item::Function(function) => define(&mut self.functions, &function.name, function.clone()),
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
                let rule = Rule::check(self, index, &file.prefix(), target, source)?;
                if self.rules.iter().any(|other| other.name == rule.name) {
                    fail!(rule.span, "there is a rule `{}` already", rule.name);
                }
                self.rules.push(rule);
                Ok(())
            }
        }
    }

    fn find_shadowed(&self) -> Option<(usize, Diagnostic)> {
        let stages = Stage::ALL.into_iter().filter(|&stage| stage != Stage::Saturate);
        let mut sets = stages.flat_map(|stage| (0..self.targets.len()).map(move |target| (target, stage)));
        let (loser, winner) = sets.find_map(|(target, stage)| tree::find_shadowed(self, target, stage))?;
        let (loser, winner) = (&self.rules[loser], &self.rules[winner]);
        let message = format!("`{}` can never win: `{}` always applies first", loser.name, winner.name);
        Some((loser.file, Diagnostic::new(loser.span.clone(), message)))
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
            None if name.text.starts_with(char::is_alphabetic) => fail!(name.span, "there is no op `{}`", name.text),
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
                _ => fail!(name.span, "there is no type `{text}`"),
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
    if table.insert(name.text.clone(), value).is_some() {
        fail!(name.span, "`{}` is defined twice", name.text);
    }
    Ok(())
}
