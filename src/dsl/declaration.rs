//! Checks the declaration of an op: its operands, meaning, effects and, on a machine, its constraints and encoding.

use serde::{Deserialize, Serialize};

use super::Program;
use super::deferred::Deferred;
use super::diagnostic::{Result, Span, fail};
use super::expression::{Draft, Expression, Operation, Scope, check_arity};
use super::primitive::Effect;
use super::rule::Stage;
use super::syntax::{self, Form, Function, Name, Term};
use super::types::{Type, TypeSet};

/// The most operands that a declaration may list.
pub const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// `op`: independent of any machine.
    Generic,
    /// `form`: part of the instruction that uses it, such as an addressing mode.
    Form,
    /// `inst`: a machine instruction.
    Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Value,
    /// `#name`: a constant, held in the instruction.
    Immediate,
    /// `&name`: a leaf that the instruction reaches by a relocation or a frame offset.
    Place,
}

bitflags::bitflags! {
    /// What an op does besides computing its results. A declaration sets one by its name in lower case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Traits: u32 {
        /// The first two operands may be exchanged.
        const COMMUTATIVE = 1;
        const READS = 1 << 1;
        /// Writes memory or is ordered with all that does. It is never removed or moved.
        const WRITES = 1 << 2;
        /// May be removed if unused, but is never computed at a new place.
        const TRAPS = 1 << 3;
        const TERMINATOR = 1 << 4;
        /// A constant or an address that belongs to no block.
        const LEAF = 1 << 5;
        /// Takes any operands and gives any results. Rust lowers it.
        const VARIADIC = 1 << 6;
        /// A form that reads its operand's register at another type.
        const VIEW = 1 << 7;
        const CLOBBERS_FLAGS = 1 << 8;
        /// The result is wider than the operand.
        const WIDENS = 1 << 9;
        const NARROWS = 1 << 10;
        const KEEPS_WIDTH = 1 << 11;
        /// A 32-bit result may leave the upper half of its register as it was.
        const KEEPS_UPPER_HALF = 1 << 12;
        /// The meaning leaves part of the result open.
        const UNSPECIFIED = 1 << 13;
        /// A terminator that chooses between two edges.
        const BRANCHES = 1 << 14;
        /// Reads a cell, whose kind and not the version of memory says when that gives the same value.
        const CELL = 1 << 20;
        /// Selection leaves it to the stage `place`, where hoisting rules see it.
        const WAITS = 1 << 21;
        /// The result is the address that the operand names, so a user's addressing mode can take its place.
        const IS_ADDRESS = 1 << 22;
        /// The result is what the operand names in memory, so a call can go through that.
        const IS_CONTENT = 1 << 23;
        /// The first two operands may be exchanged if the last, a condition, is negated.
        const SWAPS = 1 << 24;
        /// Does nothing that a program can see, though it may keep its order.
        const HINT = 1 << 30;
    }
}

impl Traits {
    /// Whether an op with these traits may take an operand of type `from` to a result of type `to`.
    pub fn allows_conversion(self, from: Type, to: Type) -> bool {
        let refused = match from.bits().cmp(&to.bits()) {
            std::cmp::Ordering::Less => Traits::NARROWS | Traits::KEEPS_WIDTH,
            std::cmp::Ordering::Equal => Traits::WIDENS | Traits::NARROWS,
            std::cmp::Ordering::Greater => Traits::WIDENS | Traits::KEEPS_WIDTH,
        };
        !self.intersects(refused)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Declaration {
    pub name: String,
    pub kind: Kind,
    pub target: Option<usize>,
    /// The operands, then the results.
    pub ports: Vec<Port>,
    pub arity: usize,
    pub traits: Traits,
    pub cost: i32,
    /// One expression for each result, or one for the effect. Its values are the ports.
    pub meaning: Deferred<Vec<Expression>>,
    pub traps: Option<Expression>,
    /// The bits of the last result in a register that are surely zero.
    pub zeros: Option<Expression>,
    /// If all that it does to memory is an ordinary access to this many bytes at its address. Otherwise zero.
    pub spans: u8,
    /// The operand whose register the first result takes.
    pub tied: Option<usize>,
    pub clobbers: u64,
    /// The number that stands for a condition in an encoding.
    pub code: u8,
    pub assembly: String,
    pub encoding: Option<(String, Vec<EncodingArgument>)>,
    /// The library function that computes the op.
    pub calls: Option<String>,
    /// What the operands must satisfy, such as the range of an immediate. It guards every rule that builds the op.
    pub(super) requires: Option<Function>,
    /// The same over the ports, for tests that make up operands.
    pub requirement: Option<Expression>,
}

#[derive(Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub role: Role,
    pub types: TypeSet,
    /// The first port that is written with the same type name, and so has the same type.
    pub like: usize,
    pub fixed: Option<u8>,
    /// Whether the operand may be in memory.
    pub memory: bool,
}

#[derive(Serialize, Deserialize)]
pub enum EncodingArgument {
    Number(i128),
    Port(usize),
}

impl Declaration {
    pub(super) fn check(program: &Program, target: Option<usize>, source: &syntax::Declaration) -> Result<Self> {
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

    pub fn operands(&self) -> &[Port] {
        &self.ports[..self.arity]
    }

    pub fn results(&self) -> &[Port] {
        &self.ports[self.arity..]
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

    /// The number of the last result that is not the flags.
    pub fn last_in_register(&self) -> usize {
        self.results().iter().rposition(|port| !port.types.contains(Type::Flags)).unwrap_or(0)
    }

    /// The index of the last operand, if that is an addressing mode.
    pub fn address_operand(&self) -> Option<usize> {
        self.arity.checked_sub(1).filter(|&last| self.ports[last].types.single() == Some(Type::Address))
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
            ("requires", [_]) => {
                let mut scope = self.scope(program, Some(Stage::Peephole));
                for (value, port) in scope.values.iter_mut().zip(&self.ports) {
                    value.readable = port.role == Role::Immediate;
                }
                let test = scope.check_test(&arguments[0])?;
                self.requirement = Some(scope.settle(&test, self.ports.len(), &arguments[0].span)?);
                let named = |text: &String| Name { text: text.clone(), span: name.span.clone() };
                let parameters = self.operands().iter().map(|port| named(&port.name)).collect();
                self.requires = Some(Function { name: named(&self.name), parameters, body: arguments[0].clone() });
            }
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
