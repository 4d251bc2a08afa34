//! Lists of rules and of ops.

use super::Selection;
use crate::Error;
use crate::driver::load;
use crate::dsl::declaration::{Declaration, Port, Role, Traits};
use crate::dsl::format;
use crate::rewrite::built_in;

impl Selection {
    /// A line for each rule with its documentation, and with `source` also its text and where that stands.
    pub fn list(&self, source: bool) -> Result<String, Error> {
        let (program, mut list) = (load::program(&self.sources)?, String::new());
        for rule in self.rules(&program)? {
            list += format!("{:<48} {:<9} {}", rule.name, rule.stage.keyword(), rule.doc).trim_end();
            list.push('\n');
            if source {
                let text = format(&rule.text).unwrap_or_else(|_| rule.text.clone());
                list += &format!("    // {}\n", program.place_of(rule));
                list.extend(text.lines().map(|line| format!("    {line}\n")).chain(["\n".into()]));
            }
        }
        Ok(list)
    }
}

/// A line for each op and instruction that rules can use, with its signature.
pub fn list_ops() -> String {
    built_in().ops.values().filter(|op| !op.traits.contains(Traits::VARIADIC)).map(signature).collect()
}

fn signature(op: &Declaration) -> String {
    let operand = |port: &Port| {
        let sigil = match port.role {
            Role::Value => "",
            Role::Immediate => "#",
            Role::Place => "&",
        };
        format!("{sigil}{}: {}", port.name, port.types)
    };
    let operands: Vec<_> = op.operands().iter().map(operand).collect();
    let results: Vec<_> = op.results().iter().map(|port| port.types.to_string()).collect();
    format!(
        "{}({}){}{}\n",
        op.name,
        operands.join(", "),
        if results.is_empty() { "" } else { ": " },
        results.join(", ")
    )
}
