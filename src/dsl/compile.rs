//! Checks a set of `.rules` files together. The order of files and of items does not matter.

use std::hash::{DefaultHasher, Hash, Hasher};

use indexmap::IndexMap;

use super::declaration::Declaration;
use super::diagnostic::{Result, fail};
use super::program::Target;
use super::rule::{Origin, Rule};
use super::syntax::{self, Item, Name};
use super::{CLASS_SIZE, Finding, Program, SourceFile};

/// The most that [`Rule::size`] may add up to in one matcher, which has the rules of one stage, target and root op. A
/// built-in matcher is one Rust function, and rustc is quadratic in that.
const LARGEST_MATCHER: usize = 2_000;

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
                    faults.extend(
                        program.add(entry, LARGEST_MATCHER).err().map(|fault| Finding::error(entry.file, fault)),
                    );
                }
            }
        }
        if faults.is_empty() {
            faults.extend(program.find_shadowed(|_| true).into_iter().map(|pair| program.never_wins(pair)));
        }
        if faults.is_empty() { Ok(program) } else { Err(program.render(&faults)) }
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

    pub(super) fn add(&mut self, &Entry { file, target, ref item }: &Entry, largest_matcher: usize) -> Result<()> {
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
                self.add_rule(rule, largest_matcher)
            }
        }
    }

    fn add_rule(&mut self, rule: Rule, largest_matcher: usize) -> Result<()> {
        let in_force = || self.rules.iter().filter(|other| other.origin != Origin::Replaced);
        if let Some(other) = in_force().find(|other| other.name == rule.name) {
            fail!(rule.span, "there is a rule `{}` already", rule.name;
                "rename this one; the other is at {}", self.place_of(other));
        }
        let shares_matcher = |other: &&Rule| {
            (other.stage, other.root()) == (rule.stage, rule.root())
                && rule.target.is_none_or(|it| other.applies_to(it))
        };
        if rule.size + in_force().filter(shares_matcher).map(|other| other.size).sum::<usize>() > largest_matcher {
            let (stage, root) = (rule.stage.name(), &self.ops[rule.root()].name);
            fail!(rule.span, "the {stage} rules that start with `{root}` match more than {largest_matcher} ops in all";
                "each commutative op doubles the count of its rule; rewrite in several steps");
        }
        self.rules.push(rule);
        Ok(())
    }

    fn target(&mut self, target: Option<usize>, name: &Name) -> Result<&mut Target> {
        match target {
            Some(target) => Ok(&mut self.targets[target]),
            None => fail!(name.span, "this belongs in a target's folder"),
        }
    }
}

fn define<T>(table: &mut IndexMap<String, T>, name: &Name, value: T) -> Result<()> {
    if table.contains_key(&name.text) {
        fail!(name.span, "`{}` is defined twice", name.text; "give this one another name");
    }
    table.insert(name.text.clone(), value);
    Ok(())
}
