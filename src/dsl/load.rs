//! Adds files to a program whose ops are compiled already.

use super::compile::Entry;
use super::diagnostic::{Result, fail};
use super::rule::{Origin, Rule};
use super::syntax::{Declaration, Item, Rewrite};
use super::{Finding, Program, SourceFile};

/// Loaded rules need no rustc, so their matchers may be larger than the built-in ones. But ordering them is quadratic.
const LARGEST_MATCHER: usize = 200_000;

impl Program {
    /// Adds each item that is right, and gives the faults of the others.
    pub fn load(&mut self, files: Vec<SourceFile>) -> Vec<Finding> {
        let replaced: Vec<_> = files.iter().filter(|file| file.is_library).map(SourceFile::prefix).collect();
        let is_replaced: Vec<_> = self.files.iter().map(|file| replaced.contains(&file.prefix())).collect();
        self.rules.iter_mut().filter(|rule| is_replaced[rule.file]).for_each(|rule| rule.origin = Origin::Replaced);
        let (entries, mut faults) = self.parse(files);
        for entry in entries {
            let file = entry.file;
            faults.extend(self.load_item(entry).err().map(|fault| Finding::error(file, fault)));
        }
        faults.extend(self.find_shadowed(Rule::is_loaded).into_iter().map(|pair| self.never_wins(pair)));
        faults
    }

    fn load_item(&mut self, mut entry: Entry) -> Result<()> {
        let is_copy = self.fingerprints.contains(&entry.fingerprint());
        match &entry.item {
            Item::Rewrite(source) => {
                entry.target = entry.target.or_else(|| self.target_of(source));
                self.add(&entry, LARGEST_MATCHER)?;
                self.rules.last_mut().expect("just added").origin =
                    if is_copy { Origin::Copied } else { Origin::Loaded };
                Ok(())
            }
            _ if is_copy => Ok(()),
            Item::TypeSet { .. } | Item::Function(_) => self.add(&entry, LARGEST_MATCHER),
            Item::Declaration(Declaration { name, .. })
            | Item::Encoding { name, .. }
            | Item::Registers { class: name, .. } => {
                fail!(name.span, "a declaration cannot be loaded";
                    "put it in Ocellus's `rules` folder, and build again")
            }
            Item::Cost { ops, .. } => {
                fail!(ops[0].span, "a cost cannot be loaded"; "put it in Ocellus's `rules` folder, and build again")
            }
        }
    }

    /// A loaded rule belongs to the target whose ops it uses.
    fn target_of(&self, source: &Rewrite) -> Option<usize> {
        let steps = source.statements.iter().map(|statement| &statement.1);
        let terms = [&source.pattern, &source.replacement].into_iter().chain(&source.sibling).chain(steps);
        terms.flat_map(|term| term.calls()).find_map(|name| self.ops.get(name)?.target)
    }
}
