//! Builds a module from `.oir` text. It checks names and attributes; the verifier checks the rest.

mod body;
mod globals;
mod words;

use logos::Logos;
use rustc_hash::FxHashSet;
use words::{flags, known, span};

use super::syntax::{Item, Token};
use super::{grammar, stray_character, syntax_error, unescape};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Arch, Function, MAX_DATA_SIZE, Module};

pub struct Parsed<'text> {
    pub module: Module,
    /// Each function with the position of its name.
    pub functions: Vec<(usize, Function)>,
    /// The last stage that has run, and where the text says so.
    pub after: Option<(usize, &'text str)>,
}

/// `arch` applies unless the text names a target.
pub fn parse(text: &str, arch: Arch) -> Result<Parsed<'_>> {
    let tokens = Token::lexer(text).spanned().map(|(token, span)| match token {
        Ok(token) => Ok((span.start, token, span.end)),
        Err(()) => Err(stray_character(text, span)),
    });
    let items = grammar::ModuleParser::new().parse(tokens).map_err(|error| syntax_error(error, text))?;
    let mut parsed = Parsed { module: Module::new(arch), functions: Vec::new(), after: None };
    let mut defined = FxHashSet::default();
    for item in &items {
        let module = &mut parsed.module;
        if let Item::Function(name, ..) | Item::Line((_, "data" | "alias"), Some(name), _) = item
            && !defined.insert(unescape(name.1))
        {
            fail!(span(name), "@{} is defined twice", name.1);
        }
        match item {
            Item::Function(name, attributes, body) => {
                let (symbol, rest) = globals::heading(module, name, attributes)?;
                parsed.functions.push((name.0, body::read(module, symbol, &rest, body)?));
            }
            Item::Line((_, "after"), None, words) if words.len() == 1 => parsed.after = Some(words[0].name),
            Item::Line((_, "protections"), None, words) => module.protections = flags(words.iter().map(|it| &it.name))?,
            Item::Line((_, "target"), None, words) if words.len() == 1 => {
                module.arch = known(Arch::named(words[0].name.1), &words[0].name, "a supported target")?;
            }
            Item::Line(kind, Some(name), attributes) => globals::read(module, kind, name, attributes)?,
            Item::Line(kind, ..) => fail!(span(kind), "this line is not an item of a module"),
        }
    }
    let module = &parsed.module;
    let sizes = module.data.iter().map(|data| data.size).chain(module.symbols().map(|it| module[it].alignment));
    if sizes.sum::<u64>() >= MAX_DATA_SIZE {
        fail!(0..0, "variables of 2 GiB or more in all are not supported");
    }
    Ok(parsed)
}
