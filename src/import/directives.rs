//! Module-level assembly. Only the directives that concern symbols are understood.

use super::syntax::Tree;
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::text::unescape;
use crate::ir::{Linkage, Module, Version};

pub fn apply(tree: &Tree, module: &mut Module) -> Result<()> {
    for &line in &tree.assembly {
        let text = unescape(tree.slice(line));
        let text = String::from_utf8_lossy(&text);
        for statement in text.split(['\n', ';']) {
            let words: Vec<_> = statement.split([' ', '\t', '\r', ',']).filter(|word| !word.is_empty()).collect();
            let mut intern = |name: &str| module.intern(name.trim_matches('"').as_bytes());
            match words[..] {
                _ if statement.contains('\0') => fail!(line.span(), "a symbol's name cannot hold a zero byte"),
                [] => {}
                [".symver", name, versioned, ref rest @ ..] if versioned.contains('@') && rest.len() < 2 => {
                    if rest.iter().any(|&word| word != "remove") {
                        fail!(line.span(), "`.symver` with `{}` is not supported", rest[0]);
                    }
                    let (symbol, name) = (intern(name), versioned.trim_matches('"').as_bytes().into());
                    module.versions.push(Version { symbol, name, replaces: !rest.is_empty() });
                }
                // libstdc++ has this in <iostream>, to link the code that sets up the streams.
                [directive @ (".globl" | ".global" | ".weak"), name] => {
                    let symbol = intern(name);
                    let data = &mut module[symbol];
                    data.retained = true;
                    if directive == ".weak" {
                        (data.linkage, data.near) = (Linkage::Weak, false);
                    } else if matches!(data.linkage, Linkage::Internal | Linkage::Private) {
                        data.linkage = Linkage::External;
                    }
                }
                [first, ..] => fail!(line.span(), "module-level assembly with `{first}` is not supported"),
            }
        }
    }
    Ok(())
}
