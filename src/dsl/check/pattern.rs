//! The left side of a rule.

use super::inference::TypeVariable;
use super::{Checker, port_types};
use crate::dsl::declaration::Traits;
use crate::dsl::diagnostic::{Result, Span, fail};
use crate::dsl::rule::{Condition, Head, Pattern};
use crate::dsl::stage::Stage;
use crate::dsl::syntax::{Form, Term};
use crate::dsl::types::{Type, TypeSet};

impl Checker<'_> {
    pub(super) fn root_pattern(&mut self, term: &Term) -> Result<Pattern> {
        let (ty, implied) = (self.scope.types.fresh(TypeSet::ALL), self.implied.fresh(TypeSet::ALL));
        self.root = self.scope.values.len();
        let pattern = self.pattern(term, ty, implied)?;
        if !matches!(pattern.head, Head::Op(_)) {
            fail!(term.span, "a pattern starts with an op"; "match what computes the value, as in `add(x, 0)`");
        }
        Ok(pattern)
    }

    fn pattern(&mut self, term: &Term, ty: TypeVariable, implied: TypeVariable) -> Result<Pattern> {
        if self.stage > Stage::Expand {
            self.scope.types.restrict(ty, TypeSet::ALL.filter(|ty| ty != Type::I128), &term.span)?;
        }
        match &term.form {
            Form::Typed(inner, annotation) => {
                // The annotation may name a value that is bound inside.
                let pattern = self.pattern(inner, ty, implied)?;
                return self.scope.annotate(ty, annotation).map(|()| pattern);
            }
            Form::Bound(name, inner) => {
                let pattern = self.pattern(inner, ty, implied)?;
                self.bind(&name.text, pattern.value, &name.span)?;
                return Ok(pattern);
            }
            _ => {}
        }
        let value = self.scope.add_value(ty, matches!(term.form, Form::Constant(_) | Form::Number(_)));
        self.implied_types.push(implied);
        let mut operands = Vec::new();
        let head = match &term.form {
            Form::Name(name) => self.bind(name, value, &term.span).map(|()| Head::Any)?,
            Form::Constant(inner) => match &inner.form {
                Form::Name(name) => self.bind(name, value, &term.span).map(|()| Head::Constant)?,
                _ => fail!(term.span, "a pattern cannot compute; name the constant and test it with `if`"),
            },
            Form::Number(number) => {
                let literal = self.scope.number(*number);
                self.scope.types.unify(literal.ty, ty, &term.span)?;
                self.conditions.push(Condition::Equals(value, *number));
                Head::Constant
            }
            Form::Call(name, arguments) => {
                let (op, declaration) = self.op(name, arguments.len())?;
                if value != self.root && declaration.traits.intersects(Traits::WRITES | Traits::TERMINATOR) {
                    fail!(name.span, "`{}` has an effect, so it can only be the root of a pattern", name.text);
                }
                let ports = self.instantiate(value, op);
                let implied_ports = port_types(&mut self.implied, declaration);
                self.scope.types.unify(ports[declaration.arity], ty, &term.span)?;
                self.implied.unify(implied_ports[declaration.arity], implied, &term.span)?;
                for (index, argument) in arguments.iter().enumerate() {
                    operands.push(self.pattern(argument, ports[index], implied_ports[index])?);
                }
                Head::Op(op)
            }
            _ => fail!(term.span, "this cannot stand in a pattern"),
        };
        Ok(Pattern { value, head, operands })
    }

    fn bind(&mut self, name: &str, value: usize, span: &Span) -> Result<()> {
        if name == "_" {
            return Ok(());
        }
        let first = *self.scope.names.entry(name.to_owned()).or_insert(value);
        if first != value {
            self.scope.types.unify(self.scope.values[value].ty, self.scope.values[first].ty, span)?;
            self.implied.unify(self.implied_types[value], self.implied_types[first], span)?;
            self.conditions.push(Condition::Same(first, value));
        }
        Ok(())
    }
}
