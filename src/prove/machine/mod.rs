//! Runs meanings and guards on symbols, which turns them into terms.

mod facts;
mod memory;

use indexmap::IndexMap;
pub use memory::Access;
use memory::Bytes;

use super::formula::{FALSE, Formula, Kind, TRUE, Term, float_sides, quiet_nan};
use crate::dsl::declaration::{Declaration, Traits};
use crate::dsl::expression::{Expression, Operation};
use crate::dsl::fact::Fact;
use crate::dsl::primitive::Effect;
use crate::dsl::primitive::Primitive::*;
use crate::dsl::types::Type;

/// What both sides of a rule share.
#[derive(Default)]
pub struct Machine {
    pub formula: Formula,
    /// The arguments and the result of each use of an unknown function.
    unknowns: IndexMap<Unknown, Vec<(Vec<Term>, Term)>>,
    /// The variable behind each fact that has been asked about some of the rule's values.
    pub facts: IndexMap<(Fact, Vec<usize>), Term>,
}

#[derive(PartialEq, Eq, Hash)]
enum Unknown {
    /// The bytes in memory at the start of an epoch.
    Memory(u8),
    /// What an op at these types leaves unspecified.
    Op(String, Vec<Type>, Type),
    /// The NaN that a float operation gives, from one type to another.
    Payload(Kind, Type, Type),
}

/// What one side does besides giving its results.
#[derive(Clone)]
pub struct World {
    /// Other instructions may write to memory between one epoch and the next.
    pub epoch: u8,
    pub reads: Vec<Access>,
    pub writes: Vec<(Access, Bytes)>,
    pub exit: Option<(Effect, Term)>,
    pub traps: Term,
    /// What to take for all that is unspecified. Without it, the hardware decides.
    pub choice: Option<Term>,
    pub is_unspecified: bool,
}

/// A value that an expression can name.
#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub term: Term,
    /// Which of the rule's values it is.
    pub number: usize,
    pub is_constant: bool,
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Context<'a> {
    values: &'a [Operand],
    op: Option<&'a Declaration>,
    when: Term,
    lane: u128,
}

impl Default for World {
    fn default() -> Self {
        let (epoch, reads, writes, exit, choice, is_unspecified) = Default::default();
        World { epoch, reads, writes, exit, traps: FALSE, choice, is_unspecified }
    }
}

impl Machine {
    /// The results of an op whose first has the type `ty`.
    pub fn run(&mut self, op: &Declaration, operands: &[Operand], ty: Type, world: &mut World) -> Vec<Term> {
        let ports = ports(op, operands, ty);
        let context = Context { values: &ports, op: Some(op), when: TRUE, lane: 0 };
        if let Some(traps) = &op.traps {
            let traps = self.lower(traps, context, world);
            world.traps = self.formula.or(world.traps, traps);
        }
        if op.meaning.is_empty() {
            return ports[op.arity..].iter().map(|result| self.formula.variable(result.ty)).collect();
        }
        op.meaning.iter().map(|meaning| self.lower(meaning, context, world)).collect()
    }

    /// A guard, a computed constant or an attribute.
    pub fn compute(&mut self, expression: &Expression, values: &[Operand]) -> Term {
        self.lower(expression, Context { values, op: None, when: TRUE, lane: 0 }, &mut World::default())
    }

    fn lower(&mut self, expression: &Expression, context: Context, world: &mut World) -> Term {
        let type_of = |expression: &Expression| expression.ty.resolve(|value| context.values[value].ty.carrier());
        let (ty, operands) = (type_of(expression), &expression.operands);
        let from = operands.first().map_or(ty, type_of);
        let mut all = |this: &mut Self| {
            let mut terms = [FALSE; 3];
            terms.iter_mut().zip(operands).for_each(|(term, operand)| *term = this.lower(operand, context, world));
            terms
        };
        match &expression.operation {
            Operation::Number(number) => self.formula.number(ty, *number as u128),
            Operation::Value(value) => context.values[*value].term,
            Operation::Width => self.formula.number(ty, from.bits().into()),
            Operation::Index => self.formula.number(ty, context.lane),
            Operation::Choose => {
                let test = self.lower(&operands[0], context, world);
                let whens = [self.formula.and(context.when, test), self.formula.and_not(context.when, test)];
                if let Some(holds) = self.formula.bits(test) {
                    return self.lower(&operands[2 - holds as usize], context, world);
                }
                let [x, y] =
                    [0, 1].map(|arm| self.lower(&operands[1 + arm], Context { when: whens[arm], ..context }, world));
                self.formula.choose(test, x, y)
            }
            Operation::Lanes => {
                let lanes = (0..(ty.bits() / from.bits()).into()).map(|lane| Context { lane, ..context });
                let lanes: Vec<_> = lanes.map(|context| self.lower(&operands[0], context, world)).collect();
                self.join(&lanes, ty)
            }
            Operation::FusedMultiplyAdd => {
                let terms = all(self);
                self.float(Kind::FusedMultiplyAdd, (true, true), (from, ty), terms, world)
            }
            Operation::Primitive(primitive) => match (all(self), float_sides(*primitive)) {
                ([x, y, _], (false, false)) => self.formula.apply(*primitive, ty, x, y),
                (terms, sides) => self.float(Kind::Primitive(*primitive), sides, (from, ty), terms, world),
            },
            Operation::Effect(effect) => {
                let terms = all(self);
                self.effect(*effect, ty, terms, context, world)
            }
            Operation::Fact(fact, about) => {
                self.fact(*fact, &about.iter().map(|&value| context.values[value]).collect::<Vec<_>>(), ty)
            }
        }
    }

    /// The pieces side by side, lowest first.
    fn join(&mut self, pieces: &[Term], ty: Type) -> Term {
        let formula = &mut self.formula;
        (0..).zip(pieces).fold(formula.number(ty, 0), |all, (index, &piece)| {
            let (distance, piece) = (index * formula[piece].ty.bits(), formula.resize(piece, ty));
            let placed = formula.with(ShiftLeft, piece, distance.into());
            formula.or(all, placed)
        })
    }

    /// Any type but `f32` is read and written as an `f64`, as the constant folder does.
    fn float(
        &mut self,
        kind: Kind,
        sides: (bool, bool),
        types: (Type, Type),
        terms: [Term; 3],
        world: &mut World,
    ) -> Term {
        let carrier =
            |is_float, ty: Type| if is_float && ty != Type::F32 { Type::I64 } else { Type::holding(ty.bits()) };
        let (from, to) = (carrier(sides.0, types.0), carrier(sides.1, types.1));
        let terms = terms.map(|term| if term == FALSE { term } else { self.formula.resize(term, from) });
        let mut result = match kind {
            Kind::Primitive(primitive) => self.formula.apply(primitive, to, terms[0], terms[1]),
            _ => self.formula.intern(kind, to, [terms[0].min(terms[1]), terms[0].max(terms[1]), terms[2]]),
        };
        if sides == (true, true) {
            let arguments = if self.formula[result].kind == kind { self.formula[result].operands } else { terms };
            let bits = self.unspecified(Unknown::Payload(kind, from, to), &arguments, to, world);
            let (formula, quiet) = (&mut self.formula, quiet_nan(to));
            let candidate = formula.with(Xor, bits, quiet);
            let (is_nan, is_payload) = (formula.with(Equal, result, quiet), formula.is_nan(candidate));
            let takes_payload = formula.and(is_nan, is_payload);
            result = formula.choose(takes_payload, candidate, result);
        }
        self.formula.resize(result, types.1)
    }

    fn unspecified(&mut self, function: Unknown, arguments: &[Term], ty: Type, world: &mut World) -> Term {
        world.is_unspecified = true;
        match world.choice {
            Some(choice) => self.formula.resize(choice, ty),
            None => self.unknown(function, arguments, ty),
        }
    }

    /// A new variable, unless the arguments equal those of an earlier use.
    fn unknown(&mut self, function: Unknown, arguments: &[Term], ty: Type) -> Term {
        let (uses, formula) = (self.unknowns.entry(function).or_default(), &mut self.formula);
        if !uses.iter().any(|earlier| earlier.0 == arguments) {
            let result = uses.iter().fold(formula.variable(ty), |result, (earlier, value)| {
                let is_same = formula.all_equal(earlier, arguments);
                formula.choose(is_same, *value, result)
            });
            uses.push((arguments.to_vec(), result));
        }
        uses.iter().find(|earlier| earlier.0 == arguments).expect("added above").1
    }

    fn effect(
        &mut self,
        effect: Effect,
        ty: Type,
        [at, second, length]: [Term; 3],
        context: Context,
        world: &mut World,
    ) -> Term {
        let access = |at, length| Access { epoch: world.epoch, when: context.when, at, length };
        match effect {
            Effect::After => return second,
            Effect::Read => {
                let read = access(at, self.formula.number(Type::I64, ty.bytes().into()));
                let byte = |offset: u32| {
                    let at = self.formula.with(Add, at, offset.into());
                    self.byte(&world.writes, world.epoch, at)
                };
                let bytes: Vec<_> = (0..ty.bytes()).map(byte).collect();
                world.reads.push(read);
                return self.join(&bytes, ty);
            }
            Effect::Write => {
                let length = self.formula.number(Type::I64, self.formula[second].ty.bytes().into());
                world.writes.push((access(at, length), Bytes::Value(second)));
            }
            Effect::Copy => {
                let (read, write) = (access(second, length), access(at, length));
                world.reads.push(read);
                world.writes.push((write, Bytes::From(second)));
            }
            Effect::Fill => world.writes.push((access(at, length), Bytes::Repeated(second))),
            Effect::Take | Effect::GoTo => world.exit = Some((effect, at)),
            Effect::Unspecified => {
                let op = context.op.expect("only meanings have effects");
                let mut arguments: Vec<_> = context.values[..op.arity].iter().map(|operand| operand.term).collect();
                // What lies above a value in its register may differ from one use to the next.
                arguments.extend(op.traits.contains(Traits::VIEW).then(|| self.formula.variable(Type::I8)));
                let types = context.values.iter().map(|port| port.ty).collect();
                return self.unspecified(Unknown::Op(op.name.clone(), types, ty), &arguments, ty, world);
            }
        }
        FALSE
    }
}

/// The operands, then the results, of which only the types are known yet.
pub fn ports(op: &Declaration, operands: &[Operand], ty: Type) -> Vec<Operand> {
    let mut ports = operands.to_vec();
    for (index, port) in op.results().iter().enumerate() {
        let ty = if index == 0 {
            ty
        } else {
            port.types.single().unwrap_or_else(|| ports.get(port.like).map_or(ty, |it| it.ty))
        };
        ports.push(Operand { ty, term: FALSE, number: usize::MAX, is_constant: false });
    }
    ports
}
