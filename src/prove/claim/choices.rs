//! The types at which a rule applies. Each choice of them is a claim of its own.

use crate::dsl::Program;
use crate::dsl::rule::{Condition, Head, Rule};
use crate::dsl::types::Type;

/// How many choices of types one rule may have.
const MOST_CHOICES: usize = 4096;

/// The types of the matched values, in each way that the rule allows, narrow ones first. Nothing if they are too many.
pub fn type_choices(program: &Program, rule: &Rule) -> Option<Vec<Vec<Type>>> {
    let (mut equal, mut conversions) = (Vec::new(), Vec::new());
    for node in rule.nodes() {
        let Head::Op(op) = node.head else { continue };
        let values: Vec<_> = node.operands.iter().chain([node]).map(|it| it.value).collect();
        equal.extend(program.ops[op].ports.iter().zip(&values).map(|(port, &value)| (values[port.like], value)));
        conversions.push((op, values[0], node.value));
    }
    for condition in &rule.conditions {
        if let Condition::Same(left, right) | Condition::SameType(left, right) = *condition {
            equal.push((left, right));
        }
    }
    let mut leaders: Vec<_> = (0..rule.types.len()).collect();
    for (left, right) in equal {
        let (kept, merged) = (leaders[left].min(leaders[right]), leaders[left].max(leaders[right]));
        leaders.iter_mut().filter(|leader| **leader == merged).for_each(|leader| *leader = kept);
    }
    let mut choices = vec![Vec::new()];
    for (value, &leader) in leaders.iter().enumerate() {
        let extend = |start: &Vec<Type>| {
            let allowed = rule.types[value].filter(|ty| leader == value || ty == start[leader]);
            allowed.iter().map(|ty| [start.as_slice(), &[ty]].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
        if choices.len() > MOST_CHOICES {
            return None;
        }
    }
    choices.retain(|types| {
        let converts = |op: usize, from, to| program.ops[op].traits.allows_conversion(from, to);
        let is_met = |condition: &Condition| match *condition {
            Condition::Converts(op, from, to) => converts(op, from.resolve(|it| types[it]), to.resolve(|it| types[it])),
            _ => true,
        };
        conversions.iter().all(|&(op, from, to)| converts(op, types[from], types[to]))
            && rule.conditions.iter().all(is_met)
    });
    // A counterexample reads best at eight bits.
    choices.sort_by_key(|types| types.iter().map(|ty| ty.bits()).max().map(|bits| if bits == 1 { 12 } else { bits }));
    Some(choices)
}
