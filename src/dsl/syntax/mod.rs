//! The items of a `.rules` file, as [`parse`] gives them: with the `for` families already repeated.

mod format;
mod reader;
mod recovery;
mod term;
mod tokens;

pub use format::format;
pub use recovery::parse;
use serde::{Deserialize, Serialize};

use super::diagnostic::Span;

#[derive(Hash)]
pub enum Item {
    TypeSet { name: Name, members: Vec<Name> },
    Registers { class: Name, names: Vec<Name> },
    Function(Function),
    Encoding { name: Name, arity: usize },
    Cost { ops: Vec<Name>, cost: i128 },
    Declaration(Declaration),
    Rewrite(Box<Rewrite>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Name {
    pub text: String,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Term,
}

#[derive(Hash)]
pub struct Declaration {
    pub kind: String,
    pub name: Name,
    /// The sigil, the name and the type of each operand.
    pub operands: Vec<(String, Name, Name)>,
    pub results: Vec<Name>,
    pub meaning: Vec<Term>,
    pub attributes: Vec<(Name, Vec<Term>)>,
}

pub struct Rewrite {
    pub doc: String,
    pub text: String,
    pub stage: String,
    pub name: Name,
    pub pattern: Term,
    pub sibling: Option<Term>,
    pub statements: Vec<(Option<Name>, Term)>,
    pub replacement: Term,
    /// `name = term`, with or without `at place`.
    pub second_root: Option<(Name, Term, Option<Name>)>,
    pub guard: Option<Term>,
    pub exception: Option<Exception>,
}

/// `unproved above 16 "reason"`: where a value is wider than that, the rule is only tested.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Exception {
    pub above: Option<u32>,
    pub reason: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Term {
    pub form: Form,
    #[serde(skip)]
    pub span: Span,
}

#[derive(Clone, Hash, Serialize, Deserialize)]
pub enum Form {
    Name(String),
    Number(i128),
    Text(String),
    /// Operators are calls too, named by their symbol.
    Call(Name, Vec<Term>),
    Constant(Box<Term>),
    Bound(Name, Box<Term>),
    Typed(Box<Term>, Name),
    Result(Box<Term>, usize),
}
