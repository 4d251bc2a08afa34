//! Checks expressions: finds their names, inlines their functions and infers their types.

use indexmap::IndexMap;

use super::inference::{Inference, TypeVariable};
use crate::dsl::Program;
use crate::dsl::diagnostic::{Diagnostic, Result, Span, fail};
use crate::dsl::expression::{Expression, Operation, TypeOf};
use crate::dsl::fact::Fact;
use crate::dsl::primitive::{Effect, Primitive, Shape};
use crate::dsl::stage::Stage;
use crate::dsl::syntax::{Form, Function, Name, Term};
use crate::dsl::types::{Type, TypeSet};

/// How large the expressions of one rule may become by inlining, and how deep calls may nest.
const MOST_OPERATIONS: usize = 200_000;
const MOST_CALLS: usize = 16;

/// An expression whose types are not settled yet.
pub type Draft = Expression<TypeVariable>;

impl Draft {
    pub fn and(self, other: Draft) -> Draft {
        let no = Draft { operation: Operation::Number(0), operands: Vec::new(), ty: self.ty };
        Draft { operation: Operation::Choose, ty: self.ty, operands: vec![self, other, no] }
    }

    fn or(self, other: Draft) -> Draft {
        let yes = Draft { operation: Operation::Number(1), operands: Vec::new(), ty: self.ty };
        Draft { operation: Operation::Choose, ty: self.ty, operands: vec![self, yes, other] }
    }

    fn size(&self) -> usize {
        1 + self.operands.iter().map(Self::size).sum::<usize>()
    }

    /// Whether an `Index` stands outside all `Lanes`.
    fn has_free_index(&self) -> bool {
        match self.operation {
            Operation::Index => true,
            Operation::Lanes => false,
            _ => self.operands.iter().any(Self::has_free_index),
        }
    }
}

/// The names and types of one rule or declaration, in which its expressions are checked.
pub struct Scope<'program> {
    pub program: &'program Program,
    pub types: Inference,
    pub values: Vec<ScopedValue>,
    pub names: IndexMap<String, usize>,
    /// The stage whose facts may be used. Without one this is a meaning, which may have effects.
    pub stage: Option<Stage>,
    /// The functions being inlined with their arguments, innermost last.
    calls: Vec<(&'program Function, Vec<Draft>)>,
    /// How many operations have been inlined.
    size: usize,
}

pub struct ScopedValue {
    pub ty: TypeVariable,
    /// Whether expressions may read the bits.
    pub readable: bool,
}

impl<'program> Scope<'program> {
    pub fn new(program: &'program Program, stage: Option<Stage>) -> Self {
        let (types, values, names, calls, size) = Default::default();
        Scope { program, types, values, names, stage, calls, size }
    }

    pub fn add_value(&mut self, ty: TypeVariable, readable: bool) -> usize {
        self.values.push(ScopedValue { ty, readable });
        self.values.len() - 1
    }

    pub fn value_named(&self, name: &str, span: &Span) -> Result<usize> {
        match self.names.get(name) {
            Some(&value) => Ok(value),
            None => {
                let bound: Vec<_> = self.names.keys().map(String::as_str).collect();
                let otherwise = format!("a name must be bound before it is used; here are: {}", bound.join(", "));
                let fault = Diagnostic::new(span.clone(), format!("`{name}` is not bound"));
                Err(fault.suggesting(name, bound.into_iter(), &otherwise))
            }
        }
    }

    /// Applies `: annotation`, which names a type, a set of types, or a value whose type is meant.
    pub fn annotate(&mut self, ty: TypeVariable, annotation: &Name) -> Result<()> {
        match self.lookup(&annotation.text, &annotation.span) {
            Ok(value) => self.types.unify(ty, value.ty, &annotation.span),
            Err(_) => self.types.restrict(ty, self.program.type_set(annotation)?, &annotation.span),
        }
    }

    pub fn number(&mut self, number: i128) -> Draft {
        let fitting = TypeSet::ALL.filter(|ty| ty != Type::Void && ty.carrier() == ty && ty.fits(number));
        Draft { operation: Operation::Number(number), operands: Vec::new(), ty: self.types.fresh(fitting) }
    }

    /// Checks an expression that must have the given type.
    pub fn check_as(&mut self, term: &Term, wanted: TypeVariable) -> Result<Draft> {
        let draft = self.check(term)?;
        self.types.unify(draft.ty, wanted, &term.span)?;
        Ok(draft)
    }

    pub fn check_test(&mut self, term: &Term) -> Result<Draft> {
        let truth = self.types.fixed(Type::I1);
        self.check_as(term, truth)
    }

    pub fn check(&mut self, term: &Term) -> Result<Draft> {
        let draft = self.check_unread(term)?;
        if let (Operation::Value(value), true) = (&draft.operation, !self.is_readable(&draft)) {
            let name = self.names.iter().find(|entry| entry.1 == value).map_or("", |entry| entry.0);
            fail!(term.span, "`{name}` is not a constant; match it as `#{name}` to compute with it");
        }
        Ok(draft)
    }

    pub fn is_readable(&self, draft: &Draft) -> bool {
        !matches!(draft.operation, Operation::Value(value) if !self.values[value].readable)
    }

    /// Checks an expression whose bits may not be needed, so that it may be any matched value.
    fn check_unread(&mut self, term: &Term) -> Result<Draft> {
        match &term.form {
            Form::Number(number) => Ok(self.number(*number)),
            Form::Name(name) => {
                let draft = self.lookup(name, &term.span)?;
                self.size += draft.size();
                if self.size > MOST_OPERATIONS || self.calls.len() > MOST_CALLS {
                    fail!(term.span, "this is too large once its functions are inlined"; "split it into several rules");
                }
                Ok(draft)
            }
            Form::Call(name, arguments) => self.call(name, arguments, &term.span),
            Form::Typed(inner, annotation) => {
                let draft = self.check_unread(inner)?;
                self.annotate(draft.ty, annotation)?;
                Ok(draft)
            }
            _ => fail!(term.span, "this cannot stand in an expression"),
        }
    }

    fn lookup(&self, name: &str, span: &Span) -> Result<Draft> {
        if let Some((function, arguments)) = self.calls.last() {
            let Some(index) = function.parameters.iter().position(|parameter| parameter.text == name) else {
                fail!(span, "`{name}` is not bound");
            };
            return Ok(arguments[index].clone());
        }
        Ok(self.read(self.value_named(name, span)?))
    }

    pub fn read(&self, value: usize) -> Draft {
        Draft { operation: Operation::Value(value), operands: Vec::new(), ty: self.values[value].ty }
    }

    fn call(&mut self, name: &Name, arguments: &[Term], span: &Span) -> Result<Draft> {
        let text = name.text.as_str();
        let expect = |count| check_arity(name, count, arguments.len());
        let any = self.types.fresh(TypeSet::ALL);
        let (operation, operands, ty) = if let Some((primitive, shape)) = Primitive::named(text) {
            expect(if matches!(shape, Shape::Unary | Shape::Conversion) { 1 } else { 2 })?;
            let operands = arguments.iter().map(|argument| self.check_as(argument, any)).collect::<Result<_>>()?;
            let ty = match shape {
                Shape::Unary | Shape::Binary => any,
                Shape::Comparison => self.types.fixed(Type::I1),
                Shape::Conversion | Shape::Extraction => self.types.fresh(TypeSet::ALL),
            };
            (Operation::Primitive(primitive), operands, ty)
        } else if let Some((effect, parameters, result)) = Effect::named(text) {
            expect(parameters.len())?;
            if self.stage.is_some() {
                fail!(name.span, "`{text}` belongs in the meaning of an op, not in a rule");
            }
            let mut operands = Vec::new();
            for (argument, parameter) in arguments.iter().zip(parameters) {
                let wanted = parameter.map_or(any, |ty| self.types.fixed(ty));
                operands.push(self.check_as(argument, wanted)?);
            }
            (Operation::Effect(effect), operands, result.map_or(any, |ty| self.types.fixed(ty)))
        } else if let Some((fact, arity)) = Fact::named(text) {
            expect(arity)?;
            return self.fact(fact, name, arguments);
        } else if let "&&" | "||" = text {
            let (left, right) = (self.check_test(&arguments[0])?, self.check_test(&arguments[1])?);
            return Ok(if text == "&&" { left.and(right) } else { left.or(right) });
        } else if text == "choose" {
            expect(3)?;
            let test = self.check_test(&arguments[0])?;
            (Operation::Choose, vec![test, self.check_as(&arguments[1], any)?, self.check_as(&arguments[2], any)?], any)
        } else if text == "lanes" {
            expect(1)?;
            let lane = self.check(&arguments[0])?;
            self.types.restrict(lane.ty, TypeSet::ALL.filter(|ty| ty != Type::Void), &arguments[0].span)?;
            if lane.contains(&|operation| matches!(operation, Operation::Effect(_))) {
                fail!(arguments[0].span, "a lane cannot have an effect or be unspecified");
            }
            (Operation::Lanes, vec![lane], any)
        } else if text == "index" {
            expect(0)?;
            (Operation::Index, Vec::new(), any)
        } else if text == "float_multiply_add" {
            expect(3)?;
            let operands = arguments.iter().map(|argument| self.check_as(argument, any)).collect::<Result<_>>()?;
            (Operation::FusedMultiplyAdd, operands, any)
        } else if text == "width" {
            expect(1)?;
            (Operation::Width, vec![self.check_unread(&arguments[0])?], any)
        } else {
            return self.inline(name, arguments, span);
        };
        Ok(Draft { operation, operands, ty })
    }

    fn fact(&mut self, fact: Fact, name: &Name, arguments: &[Term]) -> Result<Draft> {
        match self.stage {
            Some(stage) if fact.is_known_in(stage) => {}
            Some(stage) => {
                let stages = Stage::ALL.into_iter().filter(|&stage| fact.is_known_in(stage));
                let stages = stages.map(|stage| format!("`{}`", stage.keyword())).collect::<Vec<_>>().join(" or ");
                fail!(name.span, "`{}` is not known to {} rules", name.text, stage.name();
                    "start the rule with {stages}")
            }
            None => fail!(name.span, "a meaning cannot depend on `{}`", name.text),
        }
        let mut values = Vec::new();
        for argument in arguments {
            let Operation::Value(value) = self.check_unread(argument)?.operation else {
                fail!(argument.span, "`{}` takes the name of a matched value", name.text);
            };
            values.push(value);
        }
        let ty = if fact.is_mask() { self.values[values[0]].ty } else { self.types.fixed(Type::I1) };
        Ok(Draft { operation: Operation::Fact(fact, values), operands: Vec::new(), ty })
    }

    /// A function takes its types from each call, so its body is checked there.
    fn inline(&mut self, name: &Name, arguments: &[Term], span: &Span) -> Result<Draft> {
        let Some(function) = self.program.functions.get(&name.text) else {
            let built_in = Fact::names().chain(Primitive::NAMES.iter().copied()).chain(["width", "choose"]);
            let known = built_in.map(|name| -> &str { name }).chain(self.program.functions.keys().map(String::as_str));
            let fault = Diagnostic::new(name.span.clone(), format!("there is no function `{}`", name.text));
            return Err(fault.suggesting(&name.text, known, &format!("define it: `fn {}(c) = ...`", name.text)));
        };
        check_arity(name, function.parameters.len(), arguments.len())?;
        if self.calls.iter().any(|(caller, _)| caller.name.text == name.text) {
            fail!(name.span, "`{}` calls itself", name.text);
        }
        let arguments = arguments.iter().map(|argument| self.check_unread(argument)).collect::<Result<_>>()?;
        self.apply(function, arguments, span)
    }

    pub fn apply(&mut self, function: &'program Function, arguments: Vec<Draft>, span: &Span) -> Result<Draft> {
        self.calls.push((function, arguments));
        let body = self.check(&function.body);
        self.calls.pop();
        // The body may be in another file, so the fault is shown at the call.
        body.map_err(|fault| fault.moved_to(span.clone(), &format!("in `{}`", function.name.text)))
    }

    /// Names the type by one of the first `known` values, if it is not fixed.
    pub fn type_of(&self, ty: TypeVariable, known: usize) -> Option<TypeOf> {
        let like_value = || self.values[..known].iter().position(|value| self.types.same(value.ty, ty));
        self.types.allowed(ty).single().map(TypeOf::Fixed).or_else(|| like_value().map(TypeOf::Value))
    }

    /// Settles the types of an expression. One that nothing decides is `i64`.
    pub fn settle(&self, draft: &Draft, known: usize, span: &Span) -> Result<Expression> {
        if draft.has_free_index() {
            fail!(span, "`index()` stands outside `lanes(...)`");
        }
        self.settle_types(draft, known, span)
    }

    fn settle_types(&self, draft: &Draft, known: usize, span: &Span) -> Result<Expression> {
        let default = self.types.allowed(draft.ty).contains(Type::I64).then_some(TypeOf::Fixed(Type::I64));
        let Some(ty) = self.type_of(draft.ty, known).or(default) else {
            fail!(span, "a type in this expression is ambiguous; add `: type`");
        };
        let operands =
            draft.operands.iter().map(|operand| self.settle_types(operand, known, span)).collect::<Result<_>>()?;
        Ok(Expression { operation: draft.operation.clone(), operands, ty })
    }
}

pub fn check_arity(name: &Name, wanted: usize, found: usize) -> Result<()> {
    if wanted != found {
        fail!(name.span, "`{}` takes {wanted} operand{}, not {found}", name.text, if wanted == 1 { "" } else { "s" };
            "write `{}({})`", name.text, vec!["_"; wanted].join(", "));
    }
    Ok(())
}
