//! Symbols, and the items of a module that are no functions.

use super::words::{alignment, misplaced, ranged, span, type_named};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::syntax::{Attribute, Token, Word, unescape};
use crate::ir::text::{LINKAGES, THREAD_LOCALS, VISIBILITIES};
use crate::ir::*;

/// Applies the attributes that any symbol may have, and returns the others.
pub fn heading<'a>(
    module: &mut Module,
    name: &Word,
    attributes: &'a [Attribute<'a>],
) -> Result<(Symbol, Vec<&'a Attribute<'a>>)> {
    let symbol = module.intern(&unescape(name.1));
    let mut rest = Vec::new();
    for attribute in attributes {
        let data = &mut module[symbol];
        match (attribute.name.1, attribute.arguments.as_slice()) {
            ("near", []) => data.near = true,
            ("retained", []) => data.retained = true,
            ("ifunc", []) => data.ifunc = true,
            ("comdat", [Token::Symbol(name)]) => module[symbol].comdat = Some(module.intern(&unescape(name))),
            (word, []) if let Some(entry) = THREAD_LOCALS.iter().find(|entry| entry.0 == word) => {
                data.thread_local = Some(entry.1)
            }
            ("align", &[Token::Number(number)]) => data.alignment = alignment(number, attribute)?,
            ("section", [Token::Text(name)]) => data.section = Some(unescape(name).into()),
            (word, []) if let Some(entry) = LINKAGES.iter().find(|entry| entry.0 == word) => data.linkage = entry.1,
            (word, []) if let Some(entry) = VISIBILITIES.iter().find(|entry| entry.0 == word) => {
                data.visibility = entry.1
            }
            _ => rest.push(attribute),
        }
    }
    Ok((symbol, rest))
}

pub fn read(module: &mut Module, kind: &Word, name: &Word, attributes: &[Attribute]) -> Result<()> {
    use Token::Number;
    let (symbol, rest) = heading(module, name, attributes)?;
    let mut data = Data { symbol, constant: false, size: 0, bytes: Vec::new(), references: Vec::new() };
    let mut hook = Hook { at_exit: kind.1 == "destructor", priority: u16::MAX, function: symbol, comdat: None };
    for attribute in rest {
        let mut intern = |name| module.intern(&unescape(name));
        match (kind.1, attribute.name.1, attribute.arguments.as_slice()) {
            ("data", "constant", []) => data.constant = true,
            ("data", "size", &[Number(size)]) => data.size = ranged::<u32>(size, attribute)?.into(),
            ("data", "bytes", [Token::Text(bytes)]) => data.bytes = unescape(bytes).into(),
            ("data", "field", _) => data.references.push(field(module, attribute)?),
            ("alias", "of", &[Token::Symbol(target), Number(offset), Number(size)]) => {
                let (target, offset, size) = (intern(target), ranged(offset, attribute)?, ranged(size, attribute)?);
                module.aliases.push(Alias { symbol, target, offset, size });
            }
            ("version", verb @ ("name" | "rename"), [Token::Text(name)]) if !unescape(name).contains(&0) => {
                module.versions.push(Version { symbol, name: unescape(name).into(), replaces: verb == "rename" })
            }
            ("constructor" | "destructor", "with", [Token::Symbol(comdat)]) => hook.comdat = Some(intern(comdat)),
            ("constructor" | "destructor", "priority", &[Number(priority)]) => {
                hook.priority = ranged(priority, attribute)?
            }
            _ => return misplaced(attribute),
        }
    }
    let ends = data.references.iter().map(|reference| reference.offset + u64::from(reference.ty.bytes()));
    match kind.1 {
        "data" if ends.chain([data.bytes.len() as u64]).any(|end| end > data.size) => {
            fail!(span(name), "the content is larger than the size")
        }
        "data" => module.data.push(data),
        "constructor" | "destructor" => module.hooks.push(hook),
        "declare" | "alias" | "version" => {}
        _ => fail!(span(kind), "this line is not an item of a module"),
    }
    Ok(())
}

/// `field(OFFSET, TYPE, @target, ADDEND)`, and maybe the symbol that it is relative to.
fn field(module: &mut Module, attribute: &Attribute) -> Result<Reference> {
    use Token::Number;
    let [Number(offset), Token::Word(ty), Token::Symbol(target), Number(addend), ref origin @ ..] =
        attribute.arguments[..]
    else {
        return misplaced(attribute);
    };
    let relative_to = match origin {
        [] => None,
        [Token::Symbol(origin)] => Some(module.intern(&unescape(origin))),
        _ => return misplaced(attribute),
    };
    let (offset, ty) = (ranged::<u32>(offset, attribute)?.into(), type_named(&(attribute.name.0, ty))?);
    let target = module.intern(&unescape(target));
    Ok(Reference { offset, ty, target, addend: ranged(addend, attribute)?, relative_to })
}
