//! Nested lists to a module.
//!
//! A number `n` is held as `2n + 1`, as in many runtimes. Each operation naively takes the tags off and puts one on
//! again; `tags.rules` makes that cheap.

use std::collections::HashMap;

use ocellus::build::{
    Attributes, Binary, Comparison, Conversion, FunctionBuilder, ModuleBuilder, Signature, Symbol, Type, Value,
    Variable,
};
use ocellus::{Compiler, Module};

use crate::Outcome;
use crate::parse::Form::{self, List, Name, Number};

const ARITHMETIC: [(&str, Binary); 5] =
    [("+", Binary::Add), ("-", Binary::Sub), ("*", Binary::Mul), ("/", Binary::Sdiv), ("%", Binary::Srem)];
const COMPARISONS: [(&str, Comparison); 2] = [("<", Comparison::Slt), ("=", Comparison::Eq)];

/// Each form is `(define (NAME PARAMETER...) BODY...)`.
pub fn program(compiler: &Compiler, forms: &[Form]) -> Outcome<Module<'static>> {
    let mut module = ModuleBuilder::new(compiler);
    let mut declare = |name: &str, count: usize| {
        module.declare_function(name, Signature::new(vec![Type::I64; count], [Type::I64]), Attributes::default())
    };
    let mut functions = HashMap::from([("print", declare("print", 1)?)]);
    let definitions = forms.iter().map(definition).collect::<Outcome<Vec<_>>>()?;
    for (name, parameters, _) in &definitions {
        functions.insert(name, declare(name, parameters.len())?);
    }
    for (name, parameters, body) in definitions {
        let mut translator =
            Translator { f: module.function(functions[name])?, functions: &functions, variables: HashMap::new() };
        for (number, parameter) in parameters.iter().enumerate() {
            let value = translator.f.parameter(number);
            translator.assign(parameter, value)?;
        }
        let result = translator.sequence(body)?;
        translator.f.ret(&[result]);
        translator.f.finish()?;
    }
    Ok(module.finish()?)
}

fn definition(form: &Form) -> Outcome<(&str, &[Form], &[Form])> {
    if let List(items) = form
        && let [Name(keyword), List(heading), body @ ..] = &items[..]
        && let ("define", [Name(name), parameters @ ..]) = (keyword.as_str(), &heading[..])
        && (name != "main" || parameters.is_empty())
    {
        return Ok((name, parameters, body));
    }
    Err(format!("{form:?} is not a definition").into())
}

struct Translator<'a, 'compiler> {
    f: FunctionBuilder<'a, 'compiler>,
    functions: &'a HashMap<&'a str, Symbol>,
    variables: HashMap<&'a str, Variable>,
}

impl<'a> Translator<'a, '_> {
    fn sequence(&mut self, forms: &'a [Form]) -> Outcome<Value> {
        forms.iter().try_fold(self.number(0), |_, form| self.expression(form))
    }

    fn expression(&mut self, form: &'a Form) -> Outcome<Value> {
        match form {
            Number(number) => Ok(self.number(*number)),
            Name(name) => Ok(self.f.get(*self.variables.get(&**name).ok_or(format!("`{name}` is not a variable"))?)),
            List(items) => match &items[..] {
                [Name(head), operands @ ..] => self.operation(head, operands),
                _ => Err("a list starts with a name".into()),
            },
        }
    }

    fn operation(&mut self, head: &str, operands: &'a [Form]) -> Outcome<Value> {
        match (head, operands) {
            ("do", body) => self.sequence(body),
            ("set", [name, value]) => self.expression(value).and_then(|value| self.assign(name, value)),
            ("if", [test, yes, no]) => self.choice(test, [yes, no]),
            ("while", [test, body @ ..]) => self.repetition(test, body),
            (_, [x, y]) if let Some(&(_, op)) = ARITHMETIC.iter().find(|it| it.0 == head) => {
                let (x, y) = (self.untagged(x)?, self.untagged(y)?);
                let result = self.f.binary(op, x, y);
                Ok(self.tagged(result))
            }
            (_, [x, y]) if let Some(&(_, test)) = COMPARISONS.iter().find(|it| it.0 == head) => {
                let (x, y) = (self.expression(x)?, self.expression(y)?);
                let holds = self.f.compare(test, x, y);
                let result = self.f.convert(Conversion::Zext, holds, Type::I64);
                Ok(self.tagged(result))
            }
            _ => {
                let callee = *self.functions.get(head).ok_or(format!("`{head}` is not a function"))?;
                let arguments = operands.iter().map(|it| self.expression(it)).collect::<Outcome<Vec<_>>>()?;
                let [result] = self.f.call(callee, &arguments);
                Ok(result)
            }
        }
    }

    fn choice(&mut self, test: &'a Form, arms: [&'a Form; 2]) -> Outcome<Value> {
        let (blocks, join, result) = ([self.f.block(), self.f.block()], self.f.block(), self.f.variable(Type::I64));
        let holds = self.truth(test)?;
        self.f.branch(holds, blocks[0], blocks[1]);
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.f.enter(block);
            let value = self.expression(arm)?;
            self.f.set(result, value);
            self.f.jump(join);
        }
        self.f.enter(join);
        Ok(self.f.get(result))
    }

    fn repetition(&mut self, test: &'a Form, body: &'a [Form]) -> Outcome<Value> {
        let (top, again, done) = (self.f.block(), self.f.block(), self.f.block());
        self.f.jump(top);
        self.f.enter(top);
        let holds = self.truth(test)?;
        self.f.branch(holds, again, done);
        self.f.enter(again);
        self.sequence(body)?;
        self.f.jump(top);
        self.f.enter(done);
        Ok(self.number(0))
    }

    fn assign(&mut self, name: &'a Form, value: Value) -> Outcome<Value> {
        let Name(name) = name else { return Err(format!("{name:?} is not a name").into()) };
        let variable = *self.variables.entry(name).or_insert_with(|| self.f.variable(Type::I64));
        self.f.set(variable, value);
        Ok(value)
    }

    fn truth(&mut self, form: &'a Form) -> Outcome<Value> {
        let (value, zero) = (self.expression(form)?, self.number(0));
        Ok(self.f.compare(Comparison::Ne, value, zero))
    }

    fn number(&mut self, number: i64) -> Value {
        self.f.integer(Type::I64, number << 1 | 1)
    }

    fn untagged(&mut self, form: &'a Form) -> Outcome<Value> {
        let (value, one) = (self.expression(form)?, self.f.integer(Type::I64, 1));
        Ok(self.f.binary(Binary::Ashr, value, one))
    }

    fn tagged(&mut self, value: Value) -> Value {
        let one = self.f.integer(Type::I64, 1);
        let doubled = self.f.binary(Binary::Shl, value, one);
        self.f.binary(Binary::Or, doubled, one)
    }
}
