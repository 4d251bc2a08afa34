//! Terms as text, and their identity apart from where they stand.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Form, Name, Rewrite, Term};

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 9] = [
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

impl Term {
    /// The tests that `&&` joins, from left to right.
    pub fn clauses(&self) -> Vec<&Term> {
        match &self.form {
            Form::Call(name, sides) if name.text == "&&" => [sides[0].clauses(), vec![&sides[1]]].concat(),
            _ => vec![self],
        }
    }

    /// The names of all that is called in the term.
    pub fn calls(&self) -> Vec<&str> {
        match &self.form {
            Form::Name(_) | Form::Number(_) | Form::Text(_) => Vec::new(),
            Form::Call(name, terms) => terms.iter().flat_map(Term::calls).chain([name.text.as_str()]).collect(),
            Form::Constant(inner) | Form::Bound(_, inner) | Form::Typed(inner, _) | Form::Result(inner, _) => {
                inner.calls()
            }
        }
    }

    /// How tightly the term holds together. Bindings and annotations are the loosest.
    fn level(&self) -> usize {
        match &self.form {
            Form::Bound(..) | Form::Typed(..) => 0,
            Form::Call(name, _) => 1 + LEVELS.iter().take_while(|level| !level.contains(&name.text.as_str())).count(),
            _ => 1 + LEVELS.len(),
        }
    }

    fn at_level(&self, level: usize) -> String {
        if self.level() < level { format!("({self})") } else { self.to_string() }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, tightest) = (self.level(), 1 + LEVELS.len());
        match &self.form {
            Form::Name(name) => out.write_str(name),
            Form::Number(number) if *number > 255 => write!(out, "{number:#x}"),
            Form::Number(number) => write!(out, "{number}"),
            Form::Text(text) => write!(out, "\"{text}\""),
            Form::Call(name, sides) if level < tightest => {
                write!(out, "{} {} {}", sides[0].at_level(level), name.text, sides[1].at_level(level + 1))
            }
            Form::Call(name, terms) => match (name.text.as_str(), terms.as_slice()) {
                ("!", [operand]) => write!(out, "!{}", operand.at_level(tightest)),
                ("negate", [operand]) => write!(out, "-{}", operand.at_level(tightest)),
                (name, _) => {
                    write!(out, "{name}({})", terms.iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
                }
            },
            Form::Constant(inner) => write!(out, "#{}", inner.at_level(tightest)),
            Form::Bound(name, inner) => write!(out, "{} @ {inner}", name.text),
            Form::Typed(inner, ty) => write!(out, "{}: {}", inner.at_level(1), ty.text),
            Form::Result(inner, index) => write!(out, "{inner}[{index}]"),
        }
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.form.hash(state);
    }
}

/// A rule is the same under another name.
impl Hash for Rewrite {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Rewrite {
            doc: _,
            text: _,
            name: _,
            stage,
            pattern,
            sibling,
            statements,
            replacement,
            second_root,
            guard,
            exception,
        } = self;
        (stage, pattern, sibling, statements, replacement, second_root, guard, exception).hash(state);
    }
}
