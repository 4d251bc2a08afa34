//! The tokens of `.oir` and the tree that its grammar builds.

use std::borrow::Cow;

use lalrpop_util::ParseError;
use logos::Logos;

use crate::dsl::diagnostic::{Diagnostic, Span};

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\u{feff}]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
pub enum Token<'text> {
    #[regex(r"[a-z_][a-z0-9_.]*")]
    Word(&'text str),
    #[regex(r"b[0-9]+", priority = 10)]
    Block(&'text str),
    #[regex(r"%[a-zA-Z0-9_.]+")]
    Value(&'text str),
    #[regex(r#"@([a-zA-Z0-9_.$]+|"[^"\n]*")"#, |lexer| &lexer.slice()[1..])]
    Symbol(&'text str),
    #[regex(r"[$&^][0-9]+")]
    Leaf(&'text str),
    #[regex(r"-?[0-9]+", |lexer| lexer.slice().parse().ok())]
    #[regex(r"0x[0-9a-f]+", |lexer| u128::from_str_radix(&lexer.slice()[2..], 16).ok().map(u128::cast_signed))]
    Number(i128),
    #[regex(r#""[^"\n]*""#)]
    Text(&'text str),
    #[token("function")]
    Function,
    #[regex(r"[\r\n]")]
    Newline,
    #[regex(r"[(){}:,=]|->")]
    Punctuation(&'text str),
}

/// A name, with the position where it starts.
pub type Word<'text> = (usize, &'text str);

/// `name` or `name(arguments)`.
pub struct Attribute<'text> {
    pub name: Word<'text>,
    pub arguments: Vec<Token<'text>>,
}

pub enum Item<'text> {
    /// `data @x size(4)`, or without a symbol `target x86_64`.
    Line(Word<'text>, Option<Word<'text>>, Vec<Attribute<'text>>),
    Function(Word<'text>, Vec<Attribute<'text>>, Vec<Statement<'text>>),
}

pub enum Statement<'text> {
    /// `$2 = size(8) align(8)`.
    Leaf(Word<'text>, Vec<Attribute<'text>>),
    Block(Word<'text>, Vec<(Definition<'text>, Vec<Attribute<'text>>)>),
    Instruction(Instruction<'text>),
}

/// A value's name and type.
pub type Definition<'text> = (Word<'text>, Word<'text>);

pub struct Instruction<'text> {
    pub results: Vec<Definition<'text>>,
    pub op: Word<'text>,
    pub marks: Vec<Word<'text>>,
    pub operands: Vec<(Operand<'text>, Vec<Attribute<'text>>)>,
    pub edges: Vec<(Word<'text>, Vec<Operand<'text>>, Vec<Attribute<'text>>)>,
}

pub enum Operand<'text> {
    Value(Word<'text>),
    Constant(i128, Word<'text>),
    Symbol(Word<'text>),
    Leaf(Word<'text>),
}

/// The bytes that a name or a string stands for, with or without its quotes. `\\` and `\XX` are the escapes.
pub fn unescape(text: &str) -> Cow<'_, [u8]> {
    let Some(text) = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) else {
        return text.as_bytes().into();
    };
    if memchr::memchr(b'\\', text.as_bytes()).is_none() {
        return text.as_bytes().into();
    }
    let (mut bytes, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    let digit = |letter: &u8| char::from(*letter).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                ((high * 16 + low) as u8, 3)
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The message for text that starts no token. It spells out a character that cannot be seen.
#[cold]
pub fn stray_character(text: &str, span: Span) -> Diagnostic {
    let message = match text[span.start..].chars().next().unwrap_or_default() {
        '"' => "this string has no end".to_owned(),
        first if first.is_ascii_graphic() => "this is not a token of the IR".to_owned(),
        first => format!("the character U+{:04X} may stand only in a comment or in quotes", u32::from(first)),
    };
    Diagnostic::new(span, format!("syntax error: {message}"))
}

/// The message for a failed LALRPOP parse.
pub fn syntax_error<T>(error: ParseError<usize, T, Diagnostic>, text: &str) -> Diagnostic {
    let (span, expected) = match error {
        ParseError::User { error } => return error,
        ParseError::UnrecognizedToken { token: (start, _, end), expected } => (start..end, expected),
        ParseError::ExtraToken { token: (start, _, end) } => (start..end, Vec::new()),
        ParseError::UnrecognizedEof { location, expected } => (location..location, expected),
        ParseError::InvalidToken { location } => (location..location, Vec::new()),
    };
    let found = match text[span.clone()].lines().next().unwrap_or_default() {
        "" => "end".to_owned(),
        word => format!("`{}`", &word[..word.floor_char_boundary(40)]),
    };
    let expected = expected.join(" or ").replace('"', "`");
    let hint = if (1..60).contains(&expected.len()) { format!("; expected {expected}") } else { String::new() };
    Diagnostic::new(span, format!("syntax error: unexpected {found}{hint}"))
}
