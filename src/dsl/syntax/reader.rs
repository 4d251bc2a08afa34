//! Turns what pest has parsed into items, and repeats those of each `for` family.

use std::sync::LazyLock;

use pest::iterators::{Pair, Pairs};
use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::tokens::tokens;
use super::{Declaration, Exception, Form, Function, Item, Name, Rewrite, Term};
use crate::dsl::diagnostic::{Diagnostic, Result, Span, fail};

/// How many items one file may hold once its families are repeated, and how many operators one expression.
const MOST_ITEMS: usize = 20_000;
const MOST_OPERATORS: usize = 64;
const LONGEST_TOKEN: usize = 1000;

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/rules.pest"]
pub struct Grammar;

/// Where each item and each doc comment of a well-formed file starts, in order.
pub fn item_starts(text: &str) -> Vec<usize> {
    let pairs = <Grammar as pest::Parser<_>>::parse(Rule::file, text).into_iter().flat_map(Pairs::flatten);
    let parts = pairs.filter(|pair| pair.as_rule() == Rule::item).flat_map(Pair::into_inner);
    let mut starts: Vec<_> = parts.map(|part| part.as_span().start()).collect();
    starts.sort_unstable();
    starts
}

static OPERATORS: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    use Rule::*;
    [either, both, comparison, bit_or, bit_xor, bit_and, shift, sum, product]
        .into_iter()
        .fold(PrattParser::new(), |parser, level| parser.op(Op::infix(level, Assoc::Left)))
        .op(Op::prefix(prefix))
        .op(Op::postfix(result_index))
});

#[derive(Default)]
pub struct Reader {
    pub items: Vec<Item>,
    visited: usize,
    /// The text for each `$name` of the enclosing families.
    substitutions: Vec<(String, String)>,
}

impl Reader {
    /// Adds an item of the file, or all those of a family.
    pub fn read(&mut self, item: Pair<Rule>) -> Result<()> {
        self.substitutions.clear();
        self.item(item)
    }

    fn item(&mut self, item: Pair<Rule>) -> Result<()> {
        let mut parts = item.into_inner();
        let body = parts.next_back().expect("the grammar ends an item with its body");
        let doc = parts.map(|line| line.as_str()["///".len()..].trim()).collect::<Vec<_>>().join(" ");
        let kind = body.as_rule();
        self.visited += 1;
        if self.visited > MOST_ITEMS {
            fail!(span(&body), "a file may hold at most {MOST_ITEMS} items"; "give its families fewer rows");
        }
        let text = if kind == Rule::rewrite { self.substitute(written(&body)) } else { String::new() };
        let mut parts = body.into_inner();
        let parts = &mut parts;
        let item = match kind {
            Rule::family => return self.family(parts),
            Rule::type_set => Item::TypeSet { name: self.name(take(parts))?, members: self.names(parts)? },
            Rule::registers => Item::Registers { class: self.name(take(parts))?, names: self.name_list(parts)? },
            Rule::function => Item::Function(Function {
                name: self.name(take(parts))?,
                parameters: self.name_list(parts)?,
                body: self.term(take(parts))?,
            }),
            Rule::encoding => Item::Encoding { name: self.name(take(parts))?, arity: self.name_list(parts)?.len() },
            Rule::cost => Item::Cost { ops: self.name_list(parts)?, cost: number(&self.name(take(parts))?)? },
            Rule::declaration => Item::Declaration(self.declaration(parts)?),
            _ => Item::Rewrite(Box::new(self.rewrite(doc, text, parts)?)),
        };
        self.items.push(item);
        Ok(())
    }

    fn family(&mut self, parts: &mut Pairs<Rule>) -> Result<()> {
        let variables = self.name_list(parts)?;
        let (rows, items): (Vec<_>, Vec<_>) = parts.partition(|part| part.as_rule() == Rule::row);
        for row in rows {
            let span = span(&row);
            let cells = self.names(row.into_inner())?;
            if cells.len() != variables.len() {
                fail!(span, "this row has {} entries for {} names", cells.len(), variables.len();
                    "write each row in parentheses, with one entry for each name");
            }
            self.visited += 1;
            let outer = self.substitutions.len();
            let texts = cells.iter().map(|cell| cell.text.trim_matches('"').to_owned());
            self.substitutions.extend(variables.iter().map(|variable| variable.text.clone()).zip(texts));
            items.iter().try_for_each(|item| self.item(item.clone()))?;
            self.substitutions.truncate(outer);
        }
        Ok(())
    }

    fn declaration(&self, parts: &mut Pairs<Rule>) -> Result<Declaration> {
        let operand = |operand: Pair<Rule>| {
            let parts = &mut operand.into_inner();
            Ok((take(parts).as_str().to_owned(), self.name(take(parts))?, self.name(take(parts))?))
        };
        let attribute = |attribute: Pair<Rule>| {
            let parts = &mut attribute.into_inner();
            Ok((self.name(take(parts))?, self.terms(parts)?))
        };
        Ok(Declaration {
            kind: take(parts).as_str().to_owned(),
            name: self.name(take(parts))?,
            operands: take(parts).into_inner().map(operand).collect::<Result<_>>()?,
            results: self.names(take(parts).into_inner())?,
            meaning: self.terms(take(parts).into_inner())?,
            attributes: take(parts).into_inner().map(attribute).collect::<Result<_>>()?,
        })
    }

    fn rewrite(&self, doc: String, text: String, parts: &mut Pairs<Rule>) -> Result<Rewrite> {
        let statement = |statement: Pair<Rule>| {
            let parts = &mut statement.into_inner();
            Ok((optional(parts, Rule::name).map(|name| self.name(name)).transpose()?, self.term(take(parts))?))
        };
        let second_root = |root: Pair<Rule>| {
            let parts = &mut root.into_inner();
            Ok((self.name(take(parts))?, self.term(take(parts))?, self.names(parts)?.pop()))
        };
        let exception = |exception: Pair<Rule>| {
            let parts = &mut exception.into_inner();
            let above = optional(parts, Rule::number).map(|bits| number(&self.name(bits)?)).transpose()?;
            let reason = self.name(take(parts))?;
            match reason.text.trim_matches('"').trim() {
                "" => fail!(reason.span, "an exception needs its reason"; "say why no solver can prove the rule"),
                text => Ok(Exception { above: above.map(|bits| bits.min(128) as u32), reason: text.to_owned() }),
            }
        };
        let (stage, name) = (take(parts).as_str().to_owned(), self.name(take(parts))?);
        let patterns = &mut take(parts).into_inner();
        Ok(Rewrite {
            doc,
            text,
            stage,
            name,
            pattern: self.term(take(patterns))?,
            sibling: self.terms(patterns)?.pop(),
            statements: take(parts).into_inner().map(statement).collect::<Result<_>>()?,
            replacement: self.term(take(parts))?,
            second_root: optional(parts, Rule::second_root).map(second_root).transpose()?,
            guard: self.terms(optional(parts, Rule::guard).into_iter().flat_map(Pair::into_inner))?.pop(),
            exception: parts.next().map(exception).transpose()?,
        })
    }

    fn term(&self, pair: Pair<Rule>) -> Result<Term> {
        let span = span(&pair);
        let form = match pair.as_rule() {
            Rule::expression => {
                let parts = &mut pair.into_inner();
                let binding = optional(parts, Rule::binding);
                let mut term = self.operation(take(parts))?;
                if let Some(ty) = self.names(parts.flat_map(Pair::into_inner))?.pop() {
                    term = Term { form: Form::Typed(Box::new(term), ty), span: span.clone() };
                }
                let Some(binding) = binding else { return Ok(term) };
                Form::Bound(self.name(take(&mut binding.into_inner()))?, Box::new(term))
            }
            Rule::call => {
                let parts = &mut pair.into_inner();
                Form::Call(self.name(take(parts))?, self.terms(parts)?)
            }
            Rule::string => Form::Text(self.name(pair)?.text.trim_matches('"').to_owned()),
            _ => match self.name(pair)? {
                word if word.text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                    Form::Number(number(&word)?)
                }
                word => Form::Name(word.text),
            },
        };
        Ok(Term { form, span })
    }

    fn operation(&self, operation: Pair<Rule>) -> Result<Term> {
        if operation.clone().into_inner().len() > 2 * MOST_OPERATORS {
            fail!(span(&operation), "this has more than {MOST_OPERATORS} operators"; "name its parts with `fn`");
        }
        OPERATORS
            .map_primary(|atom| self.term(atom))
            .map_prefix(|operator, operand| {
                let (mut operator, operand) = (self.name(operator)?, operand?);
                let span = operator.span.start..operand.span.end;
                let form = match (operator.text.as_str(), &operand.form) {
                    ("#", _) => Form::Constant(Box::new(operand)),
                    ("-", Form::Number(number)) => Form::Number(-number),
                    _ => {
                        operator.text = operator.text.replace('-', "negate");
                        Form::Call(operator, vec![operand])
                    }
                };
                Ok(Term { form, span })
            })
            .map_postfix(|operand, index| {
                let operand = operand?;
                let span = operand.span.start..index.as_span().end();
                let index = number(&self.name(take(&mut index.into_inner()))?)?;
                Ok(Term { form: Form::Result(Box::new(operand), index as usize), span })
            })
            .map_infix(|left, operator, right| {
                let (left, right) = (left?, right?);
                let span = left.span.start..right.span.end;
                Ok(Term { form: Form::Call(self.name(operator)?, vec![left, right]), span })
            })
            .parse(operation.into_inner())
    }

    fn terms<'text>(&self, pairs: impl Iterator<Item = Pair<'text, Rule>>) -> Result<Vec<Term>> {
        pairs.map(|pair| self.term(pair)).collect()
    }

    fn names<'text>(&self, pairs: impl Iterator<Item = Pair<'text, Rule>>) -> Result<Vec<Name>> {
        pairs.map(|pair| self.name(pair)).collect()
    }

    fn name_list(&self, parts: &mut Pairs<Rule>) -> Result<Vec<Name>> {
        self.names(optional(parts, Rule::names).into_iter().flat_map(Pair::into_inner))
    }

    /// The text of a token, with each `$name` replaced.
    fn name(&self, pair: Pair<Rule>) -> Result<Name> {
        let (span, text) = (span(&pair), self.substitute(pair.as_str()));
        if let Some((_, rest)) = text.split_once('$') {
            let variable = split_variable(rest).0;
            fail!(span, "no enclosing `for` gives `${variable}` a value"; "write `for {variable} in a, b {{ ... }}`");
        }
        if text.len() > LONGEST_TOKEN {
            fail!(span, "this is longer than {LONGEST_TOKEN} bytes"; "shorten it");
        }
        Ok(Name { text, span })
    }

    /// Replaces each `$name` that has a value.
    fn substitute(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (variable, rest) in pieces.map(split_variable) {
            match self.substitutions.iter().rfind(|(name, _)| name == variable) {
                Some((_, value)) => text.extend([value, rest]),
                None => text.extend(["$", variable, rest]),
            }
        }
        text
    }
}

fn split_variable(text: &str) -> (&str, &str) {
    text.split_at(text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').unwrap_or(text.len()))
}

fn take<'text>(parts: &mut Pairs<'text, Rule>) -> Pair<'text, Rule> {
    parts.next().expect("the grammar requires this part")
}

fn optional<'text>(parts: &mut Pairs<'text, Rule>, rule: Rule) -> Option<Pair<'text, Rule>> {
    parts.peek().filter(|part| part.as_rule() == rule).and_then(|_| parts.next())
}

/// The text up to the last token, without the comments that the parser has skipped after it.
fn written<'text>(pair: &Pair<'text, Rule>) -> &'text str {
    let last = tokens(pair.as_str()).filter(|token| !token.1.starts_with("//")).last();
    &pair.as_str()[..last.map_or(0, |(start, text)| start + text.len())]
}

fn span(pair: &Pair<Rule>) -> Span {
    pair.as_span().start()..pair.as_span().end()
}

fn number(word: &Name) -> Result<i128> {
    let digits = word.text.replace('_', "");
    let parsed = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
    parsed.map_err(|_| Diagnostic::new(word.span.clone(), format!("`{}` is not a number", word.text)))
}
