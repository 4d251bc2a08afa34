//! All that a set of `.rules` files declares, and the search for its names.

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use super::SourceFile;
use super::declaration::Declaration;
use super::deferred::Deferred;
use super::diagnostic::{Diagnostic, Result, fail};
use super::rule::Rule;
use super::syntax::{Form, Function, Name, Term};
use super::types::{Type, TypeSet};

/// Registers are numbered within their class, and the float class starts here.
pub const CLASS_SIZE: u8 = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub ops: IndexMap<String, Declaration>,
    pub rules: Vec<Rule>,
    pub targets: IndexMap<String, Target>,
    pub(super) functions: IndexMap<String, Deferred<Function>>,
    pub files: Vec<SourceFile>,
    pub(super) type_sets: IndexMap<String, Vec<Name>>,
    /// Of the built-in items.
    pub(super) fingerprints: IndexSet<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Target {
    pub registers: IndexMap<String, u8>,
    /// The encoding forms that the target's Rust provides, with their arities.
    pub(super) encodings: IndexMap<String, usize>,
    pub(super) costs: IndexMap<usize, i32>,
}

impl Program {
    pub fn cost(&self, target: usize, op: usize) -> i32 {
        self.targets[target].costs.get(&op).copied().unwrap_or(self.ops[op].cost)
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
