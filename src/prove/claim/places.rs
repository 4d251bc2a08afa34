//! What a rule for machine instructions must ask about the flags and the registers, since values do not show it.

use super::sides::Sides;
use crate::dsl::declaration::{Declaration, Kind, Role, Traits};
use crate::dsl::fact::Fact;
use crate::dsl::primitive::Primitive::NotEqual;
use crate::dsl::rule::Step;
use crate::dsl::stage::Stage;
use crate::dsl::types::Type;
use crate::prove::formula::{FALSE, TRUE, Term};

impl Sides<'_> {
    pub fn check_places(&mut self) {
        match self.rule.stage {
            Stage::Peephole => self.check_reused_flags(),
            Stage::Finish => self.check_instruction(),
            _ => {}
        }
    }

    /// Whether the guard has found the fact true of values that include all of these.
    fn asked(&mut self, wanted: Fact, about: &[usize]) -> Term {
        let is_about = |values: &[usize]| about.iter().all(|&value| values.contains(&self.values[value].number));
        let answers = self.machine.facts.iter().filter(|((fact, values), _)| *fact == wanted && is_about(values));
        answers.fold(FALSE, |any, (_, &answer)| self.machine.formula.or(any, answer))
    }

    fn demand(&mut self, holds: Term, text: impl Into<String>, help: impl Into<String>) {
        let when = self.machine.formula.not(holds);
        self.fault(when, text, &[], help);
    }

    /// Only the flags that the root reads itself are surely still there.
    fn check_reused_flags(&mut self) {
        let mut read = vec![0];
        for node in &self.nodes {
            let is_form = self.op_of(node.value).is_some_and(|op| op.kind == Kind::Form);
            if read.contains(&node.value) && (node.value == 0 || is_form) {
                read.extend(node.operands.iter().map(|operand| operand.value));
            }
        }
        let mut sources = self.reused();
        sources.retain(|value| self.values[*value].ty == Type::Flags && !read.contains(value));
        for (step, value) in self.rule.steps.iter().zip(&self.values[self.nodes.len()..]) {
            if let (&Step::Result { of, .. }, Type::Flags) = (step, value.ty) {
                sources.extend((of < self.nodes.len()).then_some(of));
            }
        }
        for source in sources {
            let (survive, name) = (self.asked(Fact::FlagsSurvive, &[source]), self.rule.name_of(source).unwrap_or("_"));
            let help = format!("name the instruction whose flags they replace, and add `flags_survive({name}, THAT)`");
            self.demand(
                survive,
                format!("another instruction overwrites the flags of `{name}` before they are read"),
                help,
            );
        }
    }

    fn check_instruction(&mut self) {
        let (built, matched) = (self.rule.replacement, self.nodes.len());
        let (Some(old), Some(new)) = (self.op_of(0), self.op_of(built).filter(|_| built >= matched)) else {
            return self.demand(FALSE, "the replacement is not the new instruction", "end the rule with that");
        };
        let flags = |op: &Declaration| op.results().iter().position(|port| port.types.single() == Some(Type::Flags));
        let changes = match (flags(old), flags(new)) {
            (Some(left), Some(right)) => {
                self.machine.formula.binary(NotEqual, self.results[0][left], self.results[built][right])
            }
            (Some(_), None) => TRUE,
            (None, _) if new.traits.difference(old.traits).contains(Traits::CLOBBERS_FLAGS) => TRUE,
            (None, _) => FALSE,
        };
        let are_dead = self.asked(Fact::FlagsAreDead, &[]);
        let holds = self.machine.formula.implies(changes, are_dead);
        self.demand(
            holds,
            "the flags differ, and a later instruction reads them",
            "add `flags_are_dead()` to the guard",
        );

        let registers =
            |op: &Declaration| op.results().iter().filter(|port| port.types.single() != Some(Type::Flags)).count();
        let mut fits = registers(old).max(registers(new)) <= 1
            && new.clobbers & !old.clobbers == 0
            && !new.traits.difference(old.traits).contains(Traits::KEEPS_UPPER_HALF)
            && new.results().iter().zip(old.results()).all(|(new, old)| new.fixed.is_none() || new.fixed == old.fixed);
        let Step::Build { operands, .. } = &self.rule.steps[built - matched] else { unreachable!("it has an op") };
        for (index, (&value, port)) in
            operands.iter().zip(&new.ports).enumerate().filter(|it| it.1.1.role == Role::Value)
        {
            let Some((place, source)) =
                value.checked_sub(1).and_then(|place| Some((place, old.operands().get(place)?)))
            else {
                fits = false;
                continue;
            };
            fits &= source.role == Role::Value && (port.fixed.is_none() || port.fixed == source.fixed);
            let (name, may_swap) = (self.rule.name_of(value).unwrap_or("_"), old.traits.contains(Traits::COMMUTATIVE));
            let (was_tied, is_tied) = (old.tied == Some(place), new.tied == Some(index));
            if may_swap || source.memory && !port.memory || was_tied && !is_tied {
                let holds = self.asked(Fact::InRegister, &[value]);
                self.demand(holds, format!("`{name}` is in memory"), format!("add `in_register({name})` to the guard"));
            }
            if is_tied && (may_swap || !was_tied) {
                let (holds, help) =
                    (self.asked(Fact::SamePlace, &[0, value]), format!("add `same_place(ROOT, {name})`"));
                self.demand(holds, format!("copying `{name}` to the result overwrites another operand"), help);
            }
        }
        let text = format!("`{}` needs other registers than `{}` has been given", new.name, old.name);
        self.demand(if fits { TRUE } else { FALSE }, text, "write a `peephole` rule, which comes before allocation");
    }
}
