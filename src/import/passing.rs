//! Which words an argument or a result crosses a call as. The target decides later where each one goes.

use smallvec::SmallVec;

use super::function::{Translator, Values};
use super::support::Flags;
use super::syntax::Attributes;
use super::types::{Composite, Float, Packing, Scalar, Ty};
use crate::dsl::diagnostic::{Result, fail};
use crate::ir::{Linkage, Op, Passing, Symbol, Type, Value};

/// Values as they cross a call.
pub type Words = SmallVec<(Value, Passing), 8>;

/// A part of an LLVM value that travels as one.
#[derive(Clone, Copy)]
enum Parcel {
    Scalar(Scalar),
    /// In the low bits of a float register.
    InFloat(Scalar),
    /// An argument is in memory, and a result on the x87 stack.
    Extended,
    /// With lanes of the type given, which may be wider than its own.
    Vector(Packing, Type),
}

type Parcels = SmallVec<Parcel, 2>;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Argument,
    Result,
}

const EXTENDED_COPY: Passing = Passing::Copy { size: 16, alignment: 16 };

impl Parcel {
    /// The type of its values as they travel, and their number. A vector of 64 bits travels as a double.
    fn carrier(self) -> (Type, usize) {
        match self {
            Parcel::Scalar(scalar) => (scalar.ty, 1),
            Parcel::InFloat(scalar) => (if scalar.bits > 32 { Type::F64 } else { Type::F32 }, 1),
            Parcel::Extended => (Type::Void, 0),
            Parcel::Vector(own, lane) if own.count.next_power_of_two() * lane.bytes() as usize == 8 => (Type::F64, 1),
            Parcel::Vector(own, lane) => (Type::V128, Packing { lane, ..own }.parts()),
        }
    }
}

impl Translator<'_> {
    fn parcels(&self, ty: Ty, parcels: &mut Parcels) -> Result<()> {
        let fills_double = self.description.short_vectors_fill_double;
        match (ty, self.types().composite(ty)) {
            (Ty::Void, _) => {}
            (Ty::Float(Float::Half | Float::Brain), _) => parcels.push(Parcel::InFloat(Scalar::integer(16))),
            (Ty::Float(Float::Extended), _) => parcels.push(Parcel::Extended),
            (_, None) if !ty.is_wide() => parcels.push(Parcel::Scalar(self.check(ty.scalar())?)),
            (_, None) => {
                parcels.extend(self.check(self.types().parts(ty, false))?.iter().map(|it| Parcel::Scalar(it.1)))
            }
            (_, Some(&Composite::Vector(_, lane))) if let Some(own) = self.packing(ty) => {
                let filling = Type::holding((64 / own.count.next_power_of_two() as u32).max(8));
                let lane = match lane {
                    Ty::Integer(bits) if fills_double => Type::holding(bits).max(filling),
                    _ => own.lane,
                };
                parcels.push(Parcel::Vector(own, lane));
            }
            (_, Some(&Composite::Vector(1, lane)))
                if fills_double && matches!(lane, Ty::Pointer | Ty::Integer(8 | 16 | 32 | 64)) =>
            {
                parcels.push(Parcel::InFloat(self.lane(ty)?))
            }
            _ if self.check(self.types().parts(ty, false))?.is_empty() => {}
            _ => {
                for index in 0..self.types().length(ty).unwrap_or(0) {
                    self.parcels(self.check(self.types().member(ty, index))?.1, parcels)?;
                }
            }
        }
        Ok(())
    }

    /// With AVX, other compilers pass a long vector in one register, which this code never uses. Only functions that
    /// all come from here can agree.
    pub fn check_wide_registers(&self, callee: Option<Symbol>, mut types: impl Iterator<Item = Ty>) -> Result<()> {
        let is_own = |symbol| matches!(self.unit.module[symbol].linkage, Linkage::Internal | Linkage::Private);
        let is_long = |ty| self.packing(ty).is_some_and(|packing| packing.parts() > 1);
        if self.flags.contains(Flags::WIDE_REGISTERS) && !callee.is_some_and(is_own) && types.any(is_long) {
            fail!(self.at.span(), "with AVX enabled, passing a vector of more than 128 bits is not supported");
        }
        Ok(())
    }

    /// Whether a result is too much for the registers. As in LLVM, the caller then passes an address for it.
    pub fn returns_in_memory(&self, ty: Ty) -> Result<bool> {
        if !ty.is_compound() {
            return Ok(false);
        }
        let mut parcels = Parcels::new();
        self.parcels(ty, &mut parcels)?;
        let words = parcels.iter().flat_map(|parcel| match parcel.carrier() {
            (Type::I128, _) => std::iter::repeat_n(Type::I64, 2),
            (ty, count) => std::iter::repeat_n(ty, count),
        });
        let on_x87_stack = parcels.iter().filter(|parcel| matches!(parcel, Parcel::Extended)).count();
        Ok(on_x87_stack > 2 || self.description.result_registers(words).any(|register| register.is_none()))
    }

    /// How the first word travels. `earlier` are the words of the arguments before it.
    pub fn passing(&self, ty: Ty, attributes: Attributes, earlier: impl Iterator<Item = Value>) -> Result<Passing> {
        if let Some(&Composite::Array(count @ 1..=8, element)) = self.types().composite(ty)
            && self.types().composite(element).is_none_or(|inner| matches!(inner, Composite::Vector(..)))
        {
            let is_aligned = attributes.flags.contains(Flags::STACK_ALIGNED);
            let run = |is_aligned| Ok(Passing::Run { count: count as u8, alignment: if is_aligned { 16 } else { 8 } });
            match (self.check(self.types().size(element))?, element) {
                (8, _) | (4, Ty::Integer(32) | Ty::Float(_)) => return run(is_aligned),
                (16, Ty::Float(Float::Quad)) => return run(true),
                (16, _) if self.packing(element).is_some() => return run(true),
                (2, Ty::Float(_)) if self.description.keeps_runs_together => {
                    let taken = earlier.filter(|&word| self.function[word].ty.is_float()).count();
                    if taken + count as usize > self.description.arguments[1].len() {
                        fail!(
                            self.at.span(),
                            "an array of 16-bit floats that the registers cannot hold is not supported"
                        );
                    }
                }
                _ => {}
            }
        }
        let Some(pointee) = attributes.pointee.filter(|_| attributes.flags.intersects(Flags::BY_VALUE | Flags::RESULT))
        else {
            return Ok(Passing::Plain);
        };
        if ty != Ty::Pointer {
            fail!(self.at.span(), "`byval` and `sret` apply to pointers");
        }
        if attributes.flags.contains(Flags::RESULT) {
            return Ok(Passing::Result);
        }
        let alignment = if attributes.alignment == 0 {
            self.check(self.types().alignment(pointee))?
        } else {
            attributes.alignment.into()
        };
        match (i32::try_from(self.check(self.types().size(pointee))?), u16::try_from(alignment)) {
            (Ok(size), Ok(alignment)) => Ok(Passing::Copy { size: size as u32, alignment }),
            _ => fail!(self.at.span(), "`byval` with 2 GiB or more, or an alignment above 32 KiB, is not supported"),
        }
    }

    pub fn send(
        &mut self,
        (mut values, ty): (&[Value], Ty),
        attributes: Attributes,
        direction: Direction,
        words: &mut Words,
    ) -> Result<()> {
        let mut passing = self.passing(ty, attributes, words.iter().map(|word| word.0))?;
        let (mut parcels, mut on_x87_stack) = (Parcels::new(), Values::new());
        self.parcels(ty, &mut parcels)?;
        for parcel in parcels {
            let count = if let Parcel::Vector(own, _) = parcel { own.parts() } else { 1 };
            let (own, (carrier, _)) = (values.split_off(..count).expect("the values of the type"), parcel.carrier());
            let sent: Values = match parcel {
                Parcel::Scalar(scalar) => {
                    let mut value = own[0];
                    if attributes.flags.intersects(Flags::SIGN_EXTEND | Flags::ZERO_EXTEND) && !carrier.is_float() {
                        let is_plain_result = direction == Direction::Result && matches!(scalar.bits, 1 | 8 | 16);
                        let least = if is_plain_result { self.description.extended_result_bits } else { 32 };
                        let full = Scalar::integer(carrier.bits().max(least));
                        value = self.resize(value, scalar, full, attributes.flags.contains(Flags::SIGN_EXTEND));
                    }
                    if let [low, high] = self.split_words(value)[..] {
                        words.extend([(low, Passing::Half), (high, Passing::Plain)]);
                        continue;
                    }
                    [value].into()
                }
                Parcel::InFloat(scalar) => {
                    let bits = self.resize(own[0], scalar, Scalar::integer(carrier.bits()), false);
                    [self.reinterpret(bits, carrier)].into()
                }
                Parcel::Extended if direction == Direction::Result => {
                    on_x87_stack.push(own[0]);
                    continue;
                }
                Parcel::Extended => {
                    let copy = self.slot(16, 16);
                    self.store_scalar(Op::Store, Scalar::EXTENDED, own[0], copy, 0);
                    words.push((copy, EXTENDED_COPY));
                    continue;
                }
                Parcel::Vector(packing, lane) => match self.integers_at(own.into(), packing, lane, true) {
                    parts if carrier == Type::F64 => [self.extract(parts[0], carrier, 0)].into(),
                    parts => parts,
                },
            };
            words.extend(sent.into_iter().map(|word| (word, std::mem::replace(&mut passing, Passing::Plain))));
        }
        on_x87_stack.into_iter().rev().try_for_each(|value| self.on_x87("send", &[value], Scalar::integer(1)).map(drop))
    }

    /// `word` makes each word that arrives, and is told if that travels in a way of its own.
    pub fn receive(
        &mut self,
        ty: Ty,
        direction: Direction,
        mut word: impl FnMut(&mut Self, Type, Option<Passing>) -> Value,
    ) -> Result<Values> {
        let (mut parcels, mut values) = (Parcels::new(), Values::new());
        self.parcels(ty, &mut parcels)?;
        for parcel in parcels {
            let (carrier, count) = parcel.carrier();
            match parcel {
                Parcel::Scalar(scalar) => {
                    let mut half = (carrier == Type::I128).then_some(Passing::Half);
                    let value = self.join_words(carrier, |this, ty| word(this, ty, half.take()));
                    values.push(self.clear_padding(value, scalar));
                }
                Parcel::InFloat(scalar) => {
                    let (float, whole) = (word(self, carrier, None), Scalar::integer(carrier.bits()));
                    let bits = self.reinterpret(float, whole.ty);
                    values.push(self.resize(bits, whole, scalar, false));
                }
                Parcel::Extended if direction == Direction::Result => {
                    values.push(self.on_x87("receive", &[], Scalar::EXTENDED)?)
                }
                Parcel::Extended => {
                    let copy = word(self, Type::I64, Some(EXTENDED_COPY));
                    values.push(self.load_scalar(Op::Load, Scalar::EXTENDED, copy, 0));
                }
                Parcel::Vector(own, lane) => {
                    let mut parts: Values = (0..count).map(|_| word(self, carrier, None)).collect();
                    if carrier == Type::F64 {
                        parts[0] = self.insert(None, parts[0], 0);
                    }
                    let passed = Packing::plain(lane, own.count);
                    values.extend(match own.is_mask {
                        true => self.low_bits_as_mask(parts, passed),
                        false => self.integers_at(parts, passed, own.lane, true),
                    });
                }
            }
        }
        Ok(values)
    }
}
