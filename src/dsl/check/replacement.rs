//! The right side of a rule.

use super::inference::TypeVariable;
use super::scope::Draft;
use super::{Checker, DraftStep};
use crate::dsl::declaration::{Kind, Role, Traits};
use crate::dsl::diagnostic::{Result, fail};
use crate::dsl::expression::Operation;
use crate::dsl::rule::{Condition, Pattern};
use crate::dsl::stage::Stage;
use crate::dsl::syntax::{Form, Name, Term};

impl Checker<'_> {
    pub(super) fn build_statements(&mut self, statements: &[(Option<Name>, Term)]) -> Result<()> {
        for (name, term) in statements {
            let value = self.build(term)?;
            if let Some(name) = name
                && self.scope.names.insert(name.text.clone(), value).is_some()
            {
                fail!(name.span, "`{}` is bound already", name.text);
            }
        }
        Ok(())
    }

    /// Checks `name = term`, with or without `at place`.
    pub(super) fn replace_sibling(
        &mut self,
        sibling: Option<&Pattern>,
        (name, term, place): &(Name, Term, Option<Name>),
    ) -> Result<usize> {
        let value = self.sibling_named(sibling, name)?;
        place.iter().try_for_each(|place| self.sibling_named(sibling, place).map(drop))?;
        let replacement = self.replace(value, term)?;
        self.protect_sibling(value, place.is_some(), &name.span)?;
        Ok(replacement)
    }

    fn sibling_named(&self, sibling: Option<&Pattern>, name: &Name) -> Result<usize> {
        let named = self.scope.value_named(&name.text, &name.span)?;
        match sibling.map(|pattern| pattern.value) {
            Some(value) if named == value || self.conditions.contains(&Condition::Same(named, value)) => Ok(value),
            _ => fail!(name.span, "`{}` does not name the sibling", name.text),
        }
    }

    pub(super) fn replace(&mut self, matched: usize, term: &Term) -> Result<usize> {
        let value = self.build(term)?;
        // What takes over a sibling's effect may have results of its own.
        if matched == 0 || self.declaration_of(matched).is_some_and(|it| !it.results().is_empty()) {
            self.scope.types.unify(self.scope.values[value].ty, self.scope.values[matched].ty, &term.span)?;
        }
        if value == matched {
            fail!(term.span, "a value cannot replace itself"; "the right side must differ from the left");
        }
        if self.has_trait(value, Traits::TERMINATOR) != self.has_trait(matched, Traits::TERMINATOR) {
            fail!(term.span, "only a terminator can replace a terminator");
        }
        Ok(value)
    }

    fn build(&mut self, term: &Term) -> Result<usize> {
        let (step, ty) = match &term.form {
            Form::Name(name) => return self.scope.value_named(name, &term.span),
            Form::Typed(inner, annotation) => {
                let value = self.build(inner)?;
                self.scope.annotate(self.scope.values[value].ty, annotation)?;
                return Ok(value);
            }
            Form::Number(_) | Form::Constant(_) => {
                let draft = self.scope.check(if let Form::Constant(inner) = &term.form { inner } else { term })?;
                if let Operation::Value(value) = draft.operation {
                    return Ok(value);
                }
                let ty = draft.ty;
                (DraftStep::Constant(draft), ty)
            }
            Form::Result(inner, index) => {
                let of = self.build(inner)?;
                let ports = self.ops.iter().find(|entry| entry.0 == of).map(|entry| (entry.1, &entry.2));
                match ports.and_then(|(op, ports)| ports.get(self.scope.program.ops[op].arity + index)) {
                    Some(_) if *index == 0 => return Ok(of),
                    Some(&ty) => (DraftStep::Result(of, *index), ty),
                    None => fail!(term.span, "this is not an op with a result {index}"),
                }
            }
            Form::Call(name, arguments) => self.build_op(name, arguments)?,
            _ => fail!(term.span, "this cannot stand in a replacement"),
        };
        self.steps.push((step, term.span.clone()));
        Ok(self.scope.add_value(ty, false))
    }

    fn build_op(&mut self, name: &Name, arguments: &[Term]) -> Result<(DraftStep, TypeVariable)> {
        let (op, declaration) = self.op(name, arguments.len())?;
        if declaration.traits.contains(Traits::LEAF) {
            fail!(name.span, "`{}` can be matched but not built", name.text);
        }
        if declaration.kind == Kind::Generic && !declaration.traits.contains(Traits::VIEW) && self.stage > Stage::Hoist
        {
            fail!(name.span, "`{}` is not a machine op, and selection is over by then", name.text);
        }
        let operands = arguments.iter().map(|argument| self.build(argument)).collect::<Result<Vec<_>>>()?;
        let ports = self.instantiate(self.scope.values.len(), op);
        for (index, (&operand, port)) in operands.iter().zip(declaration.operands()).enumerate() {
            let span = &arguments[index].span;
            self.scope.types.unify(self.scope.values[operand].ty, ports[index], span)?;
            if port.role == Role::Immediate && !self.scope.is_readable(&self.as_expression(operand)) {
                fail!(span, "`{}` needs a constant here", name.text);
            }
            let is_form = self.declaration_of(operand).is_some_and(|operand| operand.kind == Kind::Form);
            if is_form && self.has_trait(operand, Traits::READS) && !port.memory {
                fail!(span, "`{}` cannot take this operand from memory", name.text);
            }
        }
        if let Some(requires) = &declaration.requires {
            let arguments = operands.iter().map(|&operand| self.as_expression(operand)).collect();
            let test = self.scope.apply(requires, arguments, &name.span)?;
            if test.contains(&|it| matches!(it, Operation::Fact(_, of) if of.iter().any(|&of| of >= self.matched))) {
                fail!(name.span, "`{}` needs a fact about its operand, so that must be a matched value", name.text);
            }
            self.require(test, format!("{}, which `{}` requires,", requires.body, name.text));
        }
        Ok((DraftStep::Build(op, operands), ports[declaration.arity]))
    }

    fn as_expression(&self, value: usize) -> Draft {
        match value.checked_sub(self.matched).map(|step| &self.steps[step].0) {
            Some(DraftStep::Constant(draft)) => draft.clone(),
            _ => self.scope.read(value),
        }
    }
}
