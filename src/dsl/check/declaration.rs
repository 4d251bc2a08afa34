//! Checks the declaration of an op: its operands, its meaning and its attributes.

use super::scope::{Draft, Scope, check_arity};
use crate::dsl::Program;
use crate::dsl::declaration::{Declaration, EncodingArgument, Kind, MAX_OPERANDS, Port, Role, Traits};
use crate::dsl::diagnostic::{Result, Span, fail};
use crate::dsl::expression::{Expression, Operation};
use crate::dsl::primitive::Effect;
use crate::dsl::stage::Stage;
use crate::dsl::syntax::{self, Form, Function, Name, Term};
use crate::dsl::types::{Type, TypeSet};

impl Declaration {
    pub(in crate::dsl) fn check(
        program: &Program,
        target: Option<usize>,
        source: &syntax::Declaration,
    ) -> Result<Self> {
        let kind = match source.kind.as_str() {
            "op" => Kind::Generic,
            "form" => Kind::Form,
            _ => Kind::Instruction,
        };
        if source.operands.len() > MAX_OPERANDS {
            fail!(source.name.span, "an op takes at most {MAX_OPERANDS} operands");
        }
        let mut declaration = Declaration {
            name: source.name.text.clone(),
            kind,
            target,
            ports: ports(program, source)?,
            arity: source.operands.len(),
            traits: Traits::empty(),
            cost: (kind != Kind::Form).into(),
            meaning: Vec::new().into(),
            traps: None,
            zeros: None,
            spans: 0,
            tied: None,
            clobbers: 0,
            code: 0,
            assembly: String::new(),
            encoding: None,
            calls: None,
            requires: None,
            requirement: None,
        };
        declaration.check_meaning(program, source)?;
        for (name, arguments) in &source.attributes {
            declaration.apply_attribute(program, name, arguments)?;
        }
        if declaration.results().iter().any(|result| result.types == TypeSet::only(Type::Flags)) {
            declaration.traits |= Traits::CLOBBERS_FLAGS;
        }
        if kind == Kind::Instruction && declaration.encoding.is_none() {
            fail!(source.name.span, "an instruction needs `encode`");
        }
        Ok(declaration)
    }

    fn scope<'program>(&self, program: &'program Program, stage: Option<Stage>) -> Scope<'program> {
        let mut scope = Scope::new(program, stage);
        for (index, port) in self.ports.iter().enumerate() {
            let ty = match scope.values.get(port.like) {
                Some(first) => first.ty,
                None => scope.types.fresh(port.types.iter().map(Type::carrier).collect()),
            };
            scope.add_value(ty, stage.is_none() && index < self.arity);
            scope.names.insert(port.name.clone(), index);
        }
        scope
    }

    /// Settles an expression, which must hold for every type that the ports allow.
    fn settle(&self, scope: &Scope, draft: &Draft, span: &Span) -> Result<Expression> {
        for (port, value) in self.ports.iter().zip(&scope.values) {
            let allowed = scope.types.allowed(value.ty);
            if let Some(lost) = port.types.iter().find(|ty| !allowed.contains(ty.carrier())) {
                fail!(span, "this has no meaning where `{}` is {lost}", port.name);
            }
        }
        scope.settle(draft, self.ports.len(), span)
    }

    fn check_meaning(&mut self, program: &Program, source: &syntax::Declaration) -> Result<()> {
        if !source.meaning.is_empty() && source.meaning.len() != source.results.len().max(1) {
            fail!(source.name.span, "the meaning needs one expression for each result");
        }
        let mut meaning = Vec::new();
        for (index, term) in source.meaning.iter().enumerate() {
            let mut scope = self.scope(program, None);
            let void = scope.types.fixed(Type::Void);
            let draft = scope.check_as(term, scope.values.get(self.arity + index).map_or(void, |result| result.ty))?;
            for (traits, effects) in [
                (Traits::READS, &[Effect::Read][..]),
                (Traits::WRITES, &[Effect::Write, Effect::Copy, Effect::Fill]),
                (Traits::TERMINATOR, &[Effect::Take, Effect::GoTo]),
                (Traits::BRANCHES, &[Effect::Take]),
                (Traits::UNSPECIFIED, &[Effect::Unspecified]),
            ] {
                if draft.contains(&|operation| matches!(operation, Operation::Effect(one) if effects.contains(one))) {
                    self.traits |= traits;
                }
            }
            meaning.push(self.settle(&scope, &draft, &term.span)?);
        }
        self.meaning = meaning.into();
        Ok(())
    }

    fn apply_attribute(&mut self, program: &Program, name: &Name, arguments: &[Term]) -> Result<()> {
        let forms: Vec<_> = arguments.iter().map(|argument| &argument.form).collect();
        let target = self.target;
        match (name.text.as_str(), forms.as_slice()) {
            ("cost", [Form::Number(cost)]) => self.cost = *cost as i32,
            ("code", [Form::Number(code)]) => self.code = *code as u8,
            ("spans", [Form::Number(bytes)]) if self.address_operand().is_some() => self.spans = *bytes as u8,
            ("calls", [Form::Text(function)]) => self.calls = Some(function.clone()),
            ("tied", [_]) => self.tied = Some(self.port(&arguments[0])?),
            ("memory", [_]) => {
                let port = self.port(&arguments[0])?;
                self.ports[port].memory = true;
            }
            ("fixed", [_, _]) => {
                let port = self.port(&arguments[0])?;
                self.ports[port].fixed = Some(program.register(target, &arguments[1])?);
            }
            ("clobbers", [_, ..]) => {
                for register in arguments {
                    self.clobbers |= 1 << program.register(target, register)?;
                }
            }
            ("traps", [_]) => {
                let mut scope = self.scope(program, None);
                let test = scope.check_test(&arguments[0])?;
                self.traps = Some(self.settle(&scope, &test, &arguments[0].span)?);
                self.traits |= Traits::TRAPS;
            }
            ("requires", [_]) => self.set_requirement(program, name, &arguments[0])?,
            ("zeros", [_]) if !self.results().is_empty() => {
                let mut scope = self.scope(program, Some(Stage::Saturate));
                let mask = scope.check_as(&arguments[0], scope.values[self.arity + self.last_in_register()].ty)?;
                self.zeros = Some(self.settle(&scope, &mask, &arguments[0].span)?);
            }
            ("asm", [Form::Text(template)]) => self.set_assembly(template, &arguments[0].span)?,
            ("encode", [Form::Call(form, operands)]) => {
                let Some(&arity) = target.and_then(|target| program.targets[target].encodings.get(&form.text)) else {
                    fail!(form.span, "the target declares no encoding `{}`", form.text);
                };
                check_arity(form, arity, operands.len())?;
                let argument = |term: &Term| match term.form {
                    Form::Number(number) => Ok(EncodingArgument::Number(number)),
                    _ => self.port(term).map(EncodingArgument::Port),
                };
                self.encoding = Some((form.text.clone(), operands.iter().map(argument).collect::<Result<_>>()?));
            }
            (word, rest) => match Traits::from_name(&word.to_uppercase()) {
                Some(traits) if rest.is_empty() => self.traits |= traits,
                _ => fail!(name.span, "`{word}` with {} operands is not an attribute", rest.len()),
            },
        }
        Ok(())
    }

    fn set_requirement(&mut self, program: &Program, name: &Name, term: &Term) -> Result<()> {
        let mut scope = self.scope(program, Some(Stage::Peephole));
        for (value, port) in scope.values.iter_mut().zip(&self.ports) {
            value.readable = port.role == Role::Immediate;
        }
        let test = scope.check_test(term)?;
        self.requirement = Some(scope.settle(&test, self.ports.len(), &term.span)?);
        let named = |text: &String| Name { text: text.clone(), span: name.span.clone() };
        let parameters = self.operands().iter().map(|port| named(&port.name)).collect();
        self.requires = Some(Function { name: named(&self.name), parameters, body: term.clone() });
        Ok(())
    }

    fn set_assembly(&mut self, template: &str, span: &Span) -> Result<()> {
        for field in template.split('{').skip(1) {
            let name = field.split([':', '}']).next().unwrap_or_default();
            if !self.ports.iter().any(|port| port.name == name) {
                fail!(span, "`{name}` is not an operand or a result");
            }
        }
        self.assembly += template;
        Ok(())
    }

    fn port(&self, term: &Term) -> Result<usize> {
        match self.ports.iter().position(|port| matches!(&term.form, Form::Name(name) if *name == port.name)) {
            Some(index) => Ok(index),
            None => fail!(term.span, "this is not an operand or a result of `{}`", self.name),
        }
    }
}

fn ports(program: &Program, source: &syntax::Declaration) -> Result<Vec<Port>> {
    let operands = source.operands.iter().map(|(sigil, name, ty)| (sigil.as_str(), name.text.clone(), ty));
    let result_name = |index| if index == 0 { "result".to_owned() } else { format!("result{index}") };
    let results = source.results.iter().enumerate().map(|(index, ty)| ("", result_name(index), ty));
    let written: Vec<_> = operands.chain(results).collect();
    let port = |(index, (sigil, name, ty)): (usize, &(&str, String, &Name))| {
        if written[..index].iter().any(|earlier| earlier.1 == *name) {
            fail!(source.name.span, "two operands are named `{name}`");
        }
        let role = match *sigil {
            "#" => Role::Immediate,
            "&" => Role::Place,
            _ => Role::Value,
        };
        let like = written.iter().position(|other| other.2.text == ty.text).unwrap_or(index);
        Ok(Port { name: name.clone(), role, types: program.type_set(ty)?, like, fixed: None, memory: false })
    };
    written.iter().enumerate().map(port).collect()
}
