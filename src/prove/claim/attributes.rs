//! What the proofs of rules take from a declaration: that operands commute, and that known zeros are zero.

use super::{Claim, Fault, Shown};
use crate::dsl::declaration::{Declaration, Role, Traits};
use crate::dsl::primitive::Primitive::NotEqual;
use crate::dsl::types::Type;
use crate::prove::formula::TRUE;
use crate::prove::machine::{Machine, Operand, World, ports};

/// One for each choice of types, or none if the op claims nothing.
pub fn attribute_claims(op: &Declaration) -> Vec<Claim> {
    if op.meaning.is_empty() || op.zeros.is_none() && !op.traits.contains(Traits::COMMUTATIVE) {
        return Vec::new();
    }
    let mut choices: Vec<Vec<Type>> = vec![Vec::new()];
    for port in &op.ports {
        let extend = |start: &Vec<Type>| {
            let allowed = port.types.filter(|ty| start.get(port.like).is_none_or(|&first| first == ty));
            allowed.iter().map(|ty| [start.as_slice(), &[ty]].concat()).collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
    }
    choices.retain(|types| op.traits.allows_conversion(types[0], types[op.arity]));
    choices.iter().map(|types| claim(op, types)).collect()
}

fn claim(op: &Declaration, types: &[Type]) -> Claim {
    let (mut machine, mut faults, ty) = (Machine::default(), Vec::new(), types[op.arity]);
    let operand = |(number, &ty): (usize, _)| Operand {
        ty,
        term: machine.formula.variable(ty),
        number,
        is_constant: op.ports[number].role == Role::Immediate,
    };
    let mut operands: Vec<_> = types[..op.arity].iter().enumerate().map(operand).collect();
    let named = op.ports.iter().zip(&operands);
    let inputs = named.map(|(port, it)| Shown { name: port.name.clone(), ty: it.ty, term: it.term }).collect();
    let given = op.requirement.as_ref().map_or(TRUE, |test| machine.compute(test, &ports(op, &operands, ty)));
    let results = machine.run(op, &operands, ty, &mut World::default());
    if let Some(zeros) = &op.zeros {
        let zeros = machine.compute(zeros, &ports(op, &operands, ty));
        let wrong = machine.formula.and(zeros, results[0]);
        let (when, text) = (machine.formula.with(NotEqual, wrong, 0), "the result is {}\n`zeros` gives {}".into());
        faults.push(Fault { when, text, shown: vec![(ty, results[0]), (ty, zeros)], help: "claim fewer bits".into() });
    }
    if op.traits.contains(Traits::COMMUTATIVE) {
        operands.swap(0, 1);
        for (left, right) in results.into_iter().zip(machine.run(op, &operands, ty, &mut World::default())) {
            let (when, ty) = (machine.formula.binary(NotEqual, left, right), machine.formula[left].ty);
            let text = "a result is {}\nwith the operands exchanged it is {}".into();
            faults.push(Fault {
                when,
                text,
                shown: vec![(ty, left), (ty, right)],
                help: "remove `commutative`".into(),
            });
        }
    }
    Claim::new(machine, types, Vec::new(), given, inputs, faults)
}
