//! Lays out a `.rules` file. Tokens and comments stay as they are, and so do the author's line breaks; spaces and
//! indentation follow from the tokens, and a line that is too long is broken at its loosest joint.

use super::reader::item_starts;
use super::recovery::parse;
use super::tokens::{is_letter, tokens};
use crate::dsl::diagnostic::Diagnostic;

const WIDTH: usize = 120;
const INDENT: usize = 4;

/// A token with the place that it gets.
#[derive(Clone, Copy)]
struct Piece<'text> {
    text: &'text str,
    /// How many line breaks the author put before it.
    breaks: usize,
    is_spaced: bool,
    /// The indentation of a line that starts with it.
    indent: usize,
    /// How many parentheses are open.
    depth: usize,
    /// The index of the brace that closes this one.
    closer: Option<usize>,
}

pub fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    let (_, faults) = parse(text);
    if !faults.is_empty() {
        return Err(faults);
    }
    let mut pieces = pieces(text, &item_starts(text));
    let (mut out, mut start) = (String::new(), 0);
    while start < pieces.len() {
        let end = (start + 1..pieces.len()).find(|&index| pieces[index].breaks > 0).unwrap_or(pieces.len());
        if let Some(joint) = joint(&pieces[start..end]) {
            pieces[start + joint].breaks = 1;
            if let Some(closer) = pieces[start + joint - 1].closer {
                pieces[closer].breaks = 1;
            }
            continue;
        }
        // A brace after a continued line stands alone, so that the body does not look like more of that line.
        if pieces[end - 1].text == "{" && pieces[start].indent > pieces[end - 1].indent {
            pieces[end - 1].breaks = 1;
            continue;
        }
        let blank = if start > 0 && pieces[start].breaks > 1 { "\n" } else { "" };
        out.extend([blank, &line(&pieces[start..end]), "\n"]);
        start = end;
    }
    Ok(out)
}

fn pieces<'text>(text: &'text str, item_starts: &[usize]) -> Vec<Piece<'text>> {
    let mut pieces: Vec<Piece> = Vec::new();
    let (mut braces, mut depth, mut end) = (Vec::new(), 0, 0);
    let (mut previous, mut is_after_prefix, mut is_in_attributes) = ("", false, false);
    for (start, token) in tokens(text) {
        let (is_comment, starts_item) = (token.starts_with("//"), item_starts.binary_search(&start).is_ok());
        if token == "}" {
            let opener: Option<usize> = braces.pop();
            let closer = Some(pieces.len());
            opener.into_iter().for_each(|opener| pieces[opener].closer = closer);
        }
        depth -= usize::from(token == ")");
        is_in_attributes = !starts_item && token != "}" && (is_in_attributes || previous == "{" && !is_comment);
        let is_outermost =
            starts_item || matches!(token, "{" | "}") || is_in_attributes && matches!(previous, "{" | ";");
        let indent = INDENT * (braces.len() + usize::from(!is_outermost) + depth.min(1));
        let is_word = |text: &str| text.starts_with(is_letter) && !matches!(text, "if" | "in");
        let follows_term = is_word(previous) || matches!(previous, ")" | "]");
        // The word that starts an attribute is not a term.
        let follows_attribute =
            is_in_attributes && pieces.iter().rev().nth(1).is_some_and(|it| matches!(it.text, "{" | ";"));
        let is_tight = is_after_prefix
            || matches!(previous, "(" | "[")
            || matches!(token, ")" | "]" | "[" | "," | ";" | ":")
            || token == "(" && is_word(previous) && !follows_attribute;
        let breaks = text[end..start].matches('\n').count().max(starts_item.into());
        if !is_comment {
            // A comment on a line of its own stands like what it is about.
            let comments = pieces.iter_mut().rev().take_while(|piece| piece.text.starts_with("//"));
            comments.for_each(|comment| comment.indent = indent + if token == "}" { INDENT } else { 0 });
            is_after_prefix =
                matches!(token, "#" | "!") || matches!(token, "-" | "&") && (!follows_term || follows_attribute);
            previous = token;
        }
        let indent = if is_comment { 0 } else { indent };
        pieces.push(Piece { text: token, breaks, is_spaced: !is_tight || is_comment, indent, depth, closer: None });
        depth += usize::from(token == "(");
        braces.extend((token == "{").then_some(pieces.len() - 1));
        end = start + token.len();
    }
    pieces
}

fn line(pieces: &[Piece]) -> String {
    let mut line = " ".repeat(pieces[0].indent);
    for (index, piece) in pieces.iter().enumerate() {
        line.extend([if index > 0 && piece.is_spaced { " " } else { "" }, piece.text]);
    }
    line
}

/// The piece that must start a new line: of those that leave the line short enough, the last at the loosest joint.
fn joint(pieces: &[Piece]) -> Option<usize> {
    let (mut column, mut best) = (pieces[0].indent + pieces[0].text.len(), None);
    for (index, pair) in pieces.windows(2).enumerate().take_while(|(_, pair)| !pair[1].text.starts_with("//")) {
        let looseness = match (pair[0].text, pair[1].text) {
            ("{", _) => 7,
            (_, "if" | "unproved") => 6,
            ("=>", _) => 5,
            (";" | "=" | "in", next) if next != "}" => 4,
            (_, "||") => 3,
            (_, "&&") => 2,
            (",", _) | (_, "|" | "^" | "+") => 1,
            _ => 0,
        };
        if looseness > 0 && pair[1].is_spaced {
            best = best.max(Some((std::cmp::Reverse(pair[1].depth), looseness, index + 1)));
        }
        column += usize::from(pair[1].is_spaced) + pair[1].text.chars().count();
        if column > WIDTH && best.is_some() {
            return best.map(|best| best.2);
        }
    }
    None
}
