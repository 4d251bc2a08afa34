//! Goes on after a syntax error, so that one run finds all of a file's faults.

use pest::Parser;
use pest::error::{Error, ErrorVariant, InputLocation};

use super::Item;
use super::reader::{Grammar, Reader, Rule};
use super::tokens::tokens;
use crate::dsl::diagnostic::{Diagnostic, Result, Span, fail};
use crate::dsl::stage::Stage;

const MOST_SYNTAX_ERRORS: usize = 50;
const DEEPEST_NESTING: usize = 48;

/// The items that are well formed, and a fault for each that is not.
pub fn parse(text: &str) -> (Vec<Item>, Vec<Diagnostic>) {
    if let Err(fault) = check_nesting(text) {
        return (Vec::new(), vec![fault]);
    }
    let (mut text, mut faults, mut reader) = (text.to_owned(), Vec::new(), Reader::default());
    while faults.len() < MOST_SYNTAX_ERRORS {
        let error = match Grammar::parse(Rule::file, &text) {
            Ok(pairs) => {
                for item in pairs.filter(|pair| pair.as_rule() == Rule::item) {
                    faults.extend(reader.read(item).err());
                }
                break;
            }
            Err(error) => error,
        };
        let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
        let item = item_around(&text, position);
        let last = tokens(&text[item.clone()]).filter(|token| !token.1.starts_with("//")).last();
        let last = last.map_or(item.start, |token| item.start + token.0);
        faults.push(syntax_error(&error, &text, &item, position.min(last), position > last));
        if text[item.clone()].trim().is_empty() {
            break;
        }
        text.replace_range(item.clone(), &" ".repeat(item.len()));
    }
    (reader.items, faults)
}

/// The parser and all that walks a term use the stack.
fn check_nesting(text: &str) -> Result<()> {
    let mut depth = 0usize;
    for (start, token) in tokens(text) {
        depth = (depth + usize::from(matches!(token, "(" | "{"))).saturating_sub(matches!(token, ")" | "}").into());
        if depth > DEEPEST_NESTING {
            fail!(start..start + 1, "this nests deeper than {DEEPEST_NESTING}"; "name parts of it with `let` or `fn`");
        }
    }
    Ok(())
}

fn syntax_error(error: &Error<Rule>, text: &str, item: &Span, position: usize, is_cut_short: bool) -> Diagnostic {
    let mut expected = Vec::new();
    if let ErrorVariant::ParsingError { positives, .. } = &error.variant {
        expected.extend(positives.iter().map(|&rule| describe(rule)));
    }
    expected.sort_unstable();
    expected.dedup();
    let (before, rest) = text.split_at(position);
    let word = tokens(rest).next().map_or("", |token| token.1);
    let cause = if is_cut_short {
        "the item is cut short after this".into()
    } else {
        format!("expected {}", expected.join(", or "))
    };
    let fault = Diagnostic::new(position..position + word.len(), format!("syntax error: {cause}"));
    let count = |wanted| tokens(&text[item.clone()]).filter(|token| token.1 == wanted).count();
    if let Some((open, close)) = [("(", ")"), ("{", "}")].into_iter().find(|pair| count(pair.0) != count(pair.1)) {
        return fault.with_help(format!("a `{}` is missing", if count(open) > count(close) { close } else { open }));
    }
    if word == ">" && before.ends_with('-') || word == "=" {
        return fault.with_help("a rule's arrow is `=>`, and equality is `==`");
    }
    let known = keywords().filter(|&keyword| keyword != word).chain(["unproved"]).map(|word| -> &str { word });
    fault.suggesting(word, known, "a rule reads `rule NAME: PATTERN => REPLACEMENT`, with an optional `if GUARD`")
}

fn describe(rule: Rule) -> &'static str {
    match rule {
        Rule::EOI | Rule::item | Rule::doc | Rule::op_kind | Rule::stage => "a rule or a declaration",
        Rule::name | Rule::names | Rule::operand | Rule::attribute | Rule::row => "a name",
        Rule::number => "a number",
        Rule::guard | Rule::exception => "`if`",
        Rule::operands => "`(`",
        Rule::expression | Rule::operation | Rule::prefix | Rule::string | Rule::call | Rule::patterns => "a term",
        _ => "an operator or punctuation",
    }
}

fn keywords() -> impl Iterator<Item = &'static str> {
    const OTHERS: [&str; 8] = ["for", "fn", "types", "op", "inst", "form", "registers", "encoding"];
    Stage::ALL.map(Stage::keyword).into_iter().chain(OTHERS)
}

/// The lines of the item that is faulty at this position, by their first words and their indentation.
fn item_around(text: &str, position: usize) -> Span {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let (rest, words) = (line.trim_start(), line.split_whitespace().collect::<Vec<_>>());
        // A word and then a name with a colon is a rule too, whose keyword is misspelt.
        let starts_item = rest.starts_with("///")
            || words.len() > 1 && keywords().any(|it| it == words[0])
            || words.len() > 1
                && words[1].ends_with(':')
                && words[0].chars().all(char::is_alphabetic)
                && words[0] != "if";
        if !rest.is_empty() {
            lines.push((start, line.len() - rest.len(), starts_item, rest.starts_with('}')));
        }
        start += line.len();
    }
    let around = |first: usize| {
        let (start, indent, ..) = lines[first];
        let ends = |line: &&(usize, usize, bool, bool)| line.2 && line.1 <= indent || line.3 && line.1 < indent;
        start..lines[first + 1..].iter().find(ends).map_or(text.len(), |line| line.0)
    };
    // An item that is cut short fails only in the next one, so that is the culprit only if it fails by itself.
    let fails = |span: &Span| Grammar::parse(Rule::file, &text[span.clone()]).is_err();
    let starts = (0..lines.len()).rev().filter(|&line| lines[line].2 && lines[line].0 <= position);
    let is_doc = |span: &Span| text[span.clone()].trim_start().starts_with("///");
    starts.map(around).filter(|span| !is_doc(span)).take(8).find(fails).unwrap_or(0..text.len())
}
