//! What must hold for a rule to be right at one choice of types.

mod attributes;
mod choices;
mod effects;
mod places;
mod sides;

pub use attributes::attribute_claims;
pub use choices::type_choices;

use super::formula::{FALSE, Formula, TRUE, Term};
use super::machine::Machine;
use crate::dsl::Program;
use crate::dsl::fact::Fact;
use crate::dsl::rule::Rule;
use crate::dsl::types::Type;

pub struct Claim {
    pub formula: Formula,
    /// Of each matched value.
    pub types: Vec<Type>,
    pub values: Vec<Term>,
    pub facts: Vec<(Fact, Vec<usize>, Term)>,
    /// Whether the rule applies.
    pub matches: Term,
    /// That, and all else that may be assumed.
    pub given: Term,
    /// Whether `given` and some fault hold.
    pub fails: Term,
    inputs: Vec<Shown>,
    faults: Vec<Fault>,
}

/// One way to be wrong.
struct Fault {
    when: Term,
    /// Each `{}` stands for the next of `shown`.
    text: String,
    shown: Vec<(Type, Term)>,
    help: String,
}

struct Shown {
    name: String,
    ty: Type,
    term: Term,
}

pub struct Counterexample {
    pub text: String,
    pub help: String,
}

impl Claim {
    /// `fixed` gives some of the rule's constants their values.
    pub fn of(program: &Program, rule: &Rule, types: &[Type], fixed: &[(usize, u128)]) -> Claim {
        sides::Sides::claim(program, rule, types, fixed)
    }

    fn new(
        machine: Machine,
        types: &[Type],
        values: Vec<Term>,
        given: Term,
        inputs: Vec<Shown>,
        faults: Vec<Fault>,
    ) -> Claim {
        let Machine { mut formula, facts, .. } = machine;
        let any = faults.iter().fold(FALSE, |any, fault| formula.or(any, fault.when));
        let fails = formula.and(given, any);
        let facts = facts.into_iter().map(|((fact, about), term)| (fact, about, term)).collect();
        Claim { formula, types: types.to_vec(), values, facts, matches: given, given, fails, inputs, faults }
    }

    /// The bits of every term, where the variables have these values and the others are zero.
    pub fn evaluate(&self, variables: &[(Term, u128)]) -> Vec<u128> {
        let mut bits = vec![0; self.formula.size()];
        variables.iter().for_each(|&(term, value)| bits[term.0] = value & self.formula[term].ty.mask());
        self.formula.evaluate((0..bits.len()).map(Term), &mut bits);
        bits
    }

    /// Nothing unless the claim really fails for these values.
    pub fn counterexample(&self, variables: &[(Term, u128)]) -> Option<Counterexample> {
        let bits = self.evaluate(variables);
        let fault = self.faults.iter().find(|fault| bits[self.given.0] & bits[fault.when.0] == bits[TRUE.0])?;
        let inputs =
            self.inputs.iter().map(|it| format!("\n  {}: {} = {}", it.name, it.ty, show(it.ty, bits[it.term.0])));
        let shown = fault.shown.iter().map(|&(ty, term)| show(ty, bits[term.0]));
        let outcome = shown.fold(fault.text.clone(), |text, value| text.replacen("{}", &value, 1));
        let text = format!("counterexample{}:{}\n{outcome}", self.width(), inputs.collect::<String>());
        Some(Counterexample { text, help: fault.help.clone() })
    }

    pub fn widest(&self) -> u32 {
        self.types.iter().map(|ty| ty.bits()).max().unwrap_or(0)
    }

    /// Such as ` at i32`.
    pub fn width(&self) -> String {
        let mut plain: Vec<_> = self.types.iter().filter(|&&ty| ty != Type::Void && ty.carrier() == ty).collect();
        plain.sort();
        plain.dedup();
        let names: Vec<_> =
            plain.iter().skip_while(|&&&ty| ty == Type::I1 && plain.len() > 1).map(|ty| ty.to_string()).collect();
        if names.is_empty() { String::new() } else { format!(" at {}", names.join(" and ")) }
    }
}

fn show(ty: Type, bits: u128) -> String {
    match ty {
        Type::F32 => format!("{:?} ({bits:#x})", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?} ({bits:#x})", f64::from_bits(bits as u64)),
        _ if bits < 10 => bits.to_string(),
        Type::V128 | Type::Flags => format!("{bits:#x}"),
        _ => format!("{} ({bits:#x})", ty.signed(bits)),
    }
}
