//! What the grammar builds: flat tables for one function's body, or for everything outside the bodies.

use std::borrow::Cow;
use std::ops::Range;

use super::names::{Name, Names};
use super::support::{self, Category, Flags};
use super::types::{Checked, Composite, Ty, Types};
use crate::dsl::diagnostic::{Diagnostic, Result, Span, fail};
use crate::ir::Op;
use crate::ir::text::unescape;

/// How deep constants may nest.
pub const MAX_DEPTH: u32 = 200;

/// A range of the text.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Slice {
    pub start: u32,
    pub end: u32,
}

impl Slice {
    #[inline]
    pub fn new(start: usize, end: usize) -> Slice {
        Slice { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn span(self) -> Span {
        self.start as usize..self.end as usize
    }

    /// Gives a fault this position.
    #[inline]
    pub fn locate<T>(self, checked: Checked<T>) -> Result<T> {
        checked.map_err(|message| Diagnostic::new(self.span(), message))
    }
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Ty,
    pub value: Atom,
    pub at: Slice,
}

/// Literals and the names of globals stay in the text until they are needed.
#[derive(Clone, Copy, PartialEq)]
pub enum Atom {
    Local(Name),
    Global,
    Integer,
    Real,
    Bytes,
    True,
    /// Also `undef` and `poison`.
    Zero,
    Constant(u32),
}

pub enum Constant {
    Aggregate(Vec<Operand>),
    Splat(Operand),
    Expression(Instruction),
    BlockAddress { function: Slice, block: Slice },
    Assembly { template: Slice, constraints: Slice },
}

#[derive(Clone)]
pub struct Instruction {
    pub opcode: Opcode,
    /// The type that the text gives apart from the operands.
    pub ty: Ty,
    pub flags: Flags,
    pub operands: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Opcode {
    Arithmetic(Op),
    Compare(Op),
    /// `fcmp true` and `fcmp false`.
    Decided(bool),
    Cast(Op),
    Select,
    Freeze,
    Phi,
    Alloca {
        alignment: u32,
    },
    Load,
    Store,
    Fence,
    GetElementPtr,
    ExtractValue,
    InsertValue,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    /// The index in `Tree::attributes` of the callee's; those of each argument follow.
    Call {
        attributes: u32,
        variadic: bool,
    },
    /// The labels follow the arguments.
    Invoke {
        attributes: u32,
        variadic: bool,
    },
    LandingPad {
        is_cleanup: bool,
    },
    AtomicUpdate,
    CompareExchange,
    Resume,
    Ret,
    Br,
    Switch,
    IndirectBr,
    Unreachable,
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        matches!(self, Opcode::Ret | Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::Unreachable)
            || matches!(self, Opcode::Invoke { .. } | Opcode::Resume)
    }
}

pub struct Statement {
    pub instruction: Instruction,
    pub result: Option<Name>,
    pub at: Slice,
    /// The `!prof` attachment.
    pub profile: Slice,
    /// The attachment that makes a load one of a cell.
    pub mark: Slice,
}

#[derive(Clone, Copy)]
pub struct Label {
    pub name: Name,
    pub at: Slice,
    /// How many statements come before it.
    pub statements: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub flags: Flags,
    pub alignment: u32,
    pub pointee: Option<Ty>,
    pub group: Slice,
    pub section: Slice,
}

impl Attributes {
    pub fn with_flags(flags: Flags) -> Attributes {
        Attributes { flags, ..Attributes::default() }
    }

    #[inline]
    pub fn and(self, other: Attributes) -> Result<Attributes> {
        if self.group.end != 0 && other.group.end != 0 {
            fail!(other.group.span(), "a second attribute group is not supported");
        }
        let either = |left: Slice, right: Slice| if right.end == 0 { left } else { right };
        Ok(Attributes {
            flags: self.flags | other.flags,
            alignment: self.alignment.max(other.alignment),
            pointee: self.pointee.or(other.pointee),
            group: either(self.group, other.group),
            section: either(self.section, other.section),
        })
    }
}

pub struct Parameter {
    pub ty: Ty,
    pub attributes: Attributes,
    pub name: Option<Slice>,
}

/// What only a global or a group of attributes has. It is kept out of `Attributes`, which every argument carries.
#[derive(Default)]
pub struct Extras {
    pub comdat: Option<Option<Slice>>,
    pub personality: Option<Operand>,
    /// The string of `"target-features"`.
    pub features: Slice,
}

pub struct Global {
    pub extras: Extras,
    pub name: Slice,
    pub attributes: Attributes,
    /// The type of the variable, or of the function's result.
    pub ty: Ty,
    pub kind: GlobalKind,
}

pub enum GlobalKind {
    Variable { constant: bool, initialiser: Option<Operand> },
    Alias(Operand),
    Ifunc(Operand),
    Function { parameters: Vec<Parameter>, variadic: bool, body: Option<Slice> },
}

#[derive(Default)]
pub struct Tree<'text> {
    pub text: &'text str,
    pub types: Types<'text>,
    pub operands: Vec<Operand>,
    pub constants: Vec<Constant>,
    pub attributes: Vec<Attributes>,
    pub statements: Vec<Statement>,
    pub names: Names<'text>,
    pub labels: Vec<Label>,
    pub globals: Vec<Global>,
    pub groups: Vec<(Slice, Attributes, Extras)>,
    /// Those of the global or the group that is being read.
    pub extras: Extras,
    pub comdats: Vec<(Slice, Flags)>,
    /// The string of each `module asm`.
    pub assembly: Vec<Slice>,
    pub metadata: Vec<Slice>,
    /// Each with the index of its global.
    pub cell_marks: Vec<(usize, Slice)>,
    pub triple: Option<Slice>,
    pub data_layout: Option<Slice>,
}

impl<'text> Tree<'text> {
    #[inline]
    pub fn slice(&self, slice: Slice) -> &'text str {
        &self.text[slice.span()]
    }

    /// A name without its sigil, and without the `=` or `:` after it. Its quotes stay.
    #[inline]
    pub fn bare(&self, name: Slice) -> &'text str {
        let text = self.slice(name);
        match text.as_bytes() {
            [.., b':'] => &text[..text.len() - 1],
            [.., b'='] => text[1..text.len() - 1].trim_ascii_end(),
            _ => &text[1..],
        }
    }

    pub fn name(&self, name: Slice) -> Cow<'text, [u8]> {
        unescape(self.bare(name))
    }

    pub fn local(&mut self, name: Slice) -> Name {
        self.names.add(self.bare(name))
    }

    pub fn add_label(&mut self, name: Name, at: Slice) {
        self.labels.push(Label { name, at, statements: self.statements.len() as u32 });
    }

    /// A string's text between its quotes, still escaped.
    pub fn quoted(&self, string: Slice) -> &'text str {
        self.slice(string).trim_matches('"')
    }

    #[inline]
    pub fn operands_of(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }

    /// The number that ends a token.
    pub fn number<T: std::str::FromStr>(&self, token: Slice) -> Result<T> {
        let digits = self.slice(token).rsplit([' ', '\t']).next().unwrap_or_default();
        digits.parse().or_else(|_| fail!(token.span(), "`{digits}` is out of range here"))
    }

    pub fn alignment(&self, token: Slice) -> Result<Attributes> {
        let alignment: u32 = self.number(token)?;
        if !alignment.is_power_of_two() {
            fail!(token.span(), "an alignment is a power of two");
        }
        Ok(Attributes { alignment, ..Attributes::default() })
    }

    pub fn named_type(&mut self, name: Slice) -> Ty {
        self.types.intern(Composite::Named(self.name(name).into()))
    }

    pub fn define_type(&mut self, name: Slice, body: Option<Ty>) -> Result<()> {
        if !self.types.define(&self.name(name), body) {
            fail!(name.span(), "the type `%{}` is defined twice", self.bare(name));
        }
        Ok(())
    }

    /// A cell's own mark outranks `!invariant.load`.
    pub fn mark_last_statement(&mut self, mark: Slice) -> Result<()> {
        let is_own = self.slice(mark).contains("!cell.");
        let Some(statement) = self.statements.last_mut() else { fail!(mark.span(), "this follows no instruction") };
        if is_own || statement.mark.end == 0 {
            statement.mark = mark;
        }
        Ok(())
    }

    /// The members of a [`Token::Integers`](super::lexer::Token::Integers).
    pub fn integers(&self, token: Slice) -> Vec<Operand> {
        let (bytes, mut at) = (&self.text.as_bytes()[..token.end as usize], token.start as usize);
        let mut members = Vec::with_capacity(1 + memchr::memchr_iter(b',', &bytes[at..]).count());
        let mut next_number = || {
            let is_part = |byte: &u8| matches!(byte, b'-' | b'0'..=b'9');
            let start = at + bytes[at..].iter().position(is_part)?;
            at = start + bytes[start..].iter().take_while(|byte| is_part(byte)).count();
            Some(Slice::new(start, at))
        };
        while let Some((width, at)) = next_number().zip(next_number()) {
            let bits = bytes[width.span()].iter().fold(0, |bits, digit| 10 * bits + u32::from(digit - b'0'));
            members.push(Operand { ty: Ty::Integer(bits), value: Atom::Integer, at });
        }
        members
    }

    pub fn constant(&mut self, constant: Constant) -> Atom {
        self.constants.push(constant);
        Atom::Constant(self.constants.len() as u32 - 1)
    }

    #[inline]
    pub fn instruction(
        &mut self,
        opcode: Opcode,
        ty: Ty,
        flags: Flags,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Instruction {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        Instruction { opcode, ty, flags, operands: start..self.operands.len() as u32 }
    }

    pub fn call(
        &mut self,
        ty: Ty,
        variadic: bool,
        callee: (Operand, Attributes),
        arguments: Vec<(Operand, Attributes)>,
    ) -> Instruction {
        let opcode = Opcode::Call { attributes: self.attributes.len() as u32, variadic };
        let all = [&callee].into_iter().chain(&arguments);
        self.attributes.extend(all.clone().map(|entry| entry.1));
        self.instruction(opcode, ty, callee.1.flags, all.map(|entry| entry.0))
    }

    pub fn invoke(&mut self, call: Instruction, labels: [Operand; 2]) -> Instruction {
        let Opcode::Call { attributes, variadic } = call.opcode else { unreachable!("it is a call") };
        let operands = [self.operands_of(&call), &labels].concat();
        self.instruction(Opcode::Invoke { attributes, variadic }, call.ty, call.flags, operands)
    }

    pub fn global(&mut self, name: Slice, attributes: Attributes, ty: Ty, kind: GlobalKind) -> Box<Global> {
        Box::new(Global { extras: std::mem::take(&mut self.extras), name, attributes, ty, kind })
    }

    /// The flags of an access. Its alignment matters only if it is atomic.
    #[inline]
    pub fn access(&self, flags: Flags, ty: Ty, alignment: Option<Slice>) -> Flags {
        let is_short = |token| self.number(token).is_ok_and(|bytes: u32| Some(bytes) < ty.bits().map(|bits| bits / 8));
        if flags.contains(Flags::ATOMIC) && alignment.is_some_and(is_short) { flags | Flags::UNALIGNED } else { flags }
    }

    pub fn string_attribute(&mut self, key: Slice, value: Option<Slice>) -> Result<Attributes> {
        let (name, text) = (self.quoted(key), value.map_or("", |value| self.quoted(value)));
        if name != "target-features" {
            let flags = support::check(Category::StringAttribute, &[&format!("{name}={text}"), name], key.span())?;
            return Ok(Attributes::with_flags(flags));
        }
        let mut flags = Flags::empty();
        self.extras.features = value.unwrap_or_default();
        for feature in text.split(',').filter(|feature| !feature.is_empty()) {
            flags |= support::check(
                Category::TargetFeature,
                &[feature, feature.trim_start_matches(['+', '-'])],
                value.unwrap_or(key).span(),
            )?;
        }
        Ok(Attributes::with_flags(flags))
    }

    /// The bits of an integer or float literal.
    #[inline]
    pub fn literal(&self, operand: Operand) -> Result<u128> {
        let text = self.slice(operand.at);
        let bits = match (operand.value, operand.ty) {
            (Atom::Zero, _) => Some(0),
            (Atom::True, Ty::Integer(1)) => Some(1),
            (Atom::Integer, Ty::Integer(width @ ..=128)) => {
                let short = text.parse::<i64>().map(|number| number as u128);
                let number =
                    short.or_else(|_| text.parse::<i128>().map(|number| number as u128)).or_else(|_| text.parse());
                number.ok().map(|number| number & u128::MAX >> (128 - width))
            }
            (Atom::Real, Ty::Float(float)) => float.parse(text),
            _ => None,
        };
        bits.map_or_else(|| self.not_a_literal(operand), Ok)
    }

    #[cold]
    fn not_a_literal<T>(&self, operand: Operand) -> Result<T> {
        operand.at.locate(operand.ty.scalar())?;
        fail!(operand.at.span(), "expected a constant of the type before it")
    }
}
