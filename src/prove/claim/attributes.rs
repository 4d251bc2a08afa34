//! What the proofs of rules take from a declaration: that operands commute, that known zeros are zero, and that
//! an access stays within its span.

use super::{Claim, Fault, Shown};
use crate::dsl::declaration::{Declaration, Role, Traits};
use crate::dsl::primitive::Primitive::{Add, LessOrEqual, NotEqual, Subtract};
use crate::dsl::types::Type;
use crate::prove::formula::TRUE;
use crate::prove::machine::{Machine, Operand, World, ports};

/// One for each choice of types, or none if the op claims nothing.
pub fn attribute_claims(op: &Declaration) -> Vec<Claim> {
    if op.meaning.is_empty() || op.zeros.is_none() && op.spans == 0 && !op.traits.contains(Traits::COMMUTATIVE) {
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
    choices.retain(|types| types.get(op.arity).is_none_or(|&to| op.traits.allows_conversion(types[0], to)));
    choices.iter().map(|types| claim(op, types)).collect()
}

fn claim(op: &Declaration, types: &[Type]) -> Claim {
    let (mut machine, mut faults, mut world) = (Machine::default(), Vec::new(), World::default());
    let ty = types.get(op.arity).copied().unwrap_or(Type::Void);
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
    let results = machine.run(op, &operands, ty, &mut world);
    if let Some(zeros) = &op.zeros {
        let zeros = machine.compute(zeros, &ports(op, &operands, ty));
        let (ty, result) = (types[op.arity + op.last_in_register()], results[op.last_in_register()]);
        let wrong = machine.formula.and(zeros, result);
        let (when, text) = (machine.formula.with(NotEqual, wrong, 0), "the result is {}\n`zeros` gives {}".into());
        faults.push(Fault { when, text, shown: vec![(ty, result), (ty, zeros)], help: "claim fewer bits".into() });
    }
    if let Some(address) = op.address_operand().filter(|_| op.spans > 0) {
        for access in world.reads.iter().chain(world.writes.iter().map(|write| &write.0)) {
            let formula = &mut machine.formula;
            let start = formula.binary(Subtract, access.at, operands[address].term);
            let end = formula.binary(Add, start, access.length);
            let [starts, ends] = [start, end].map(|offset| formula.with(LessOrEqual, offset, op.spans.into()));
            let is_inside = formula.and(starts, ends);
            let (when, text) = (formula.not(is_inside), "an access goes from {} to {} past the address".into());
            let shown = vec![(Type::I64, start), (Type::I64, end)];
            faults.push(Fault { when, text, shown, help: "give `spans` more bytes".into() });
        }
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
