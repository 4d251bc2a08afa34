//! What a declaration says that an instruction does to the registers, the flags and a window of memory.

use crate::dsl::expression::{Expression, Operation, TypeOf};
use crate::dsl::primitive::Primitive;
use crate::ir::evaluate::{Effect, Machine, Stop, meaning_of};
use crate::ir::{Arch, Op, Register, Traits, Type};
use crate::machine::{Address, Base, Operand};

use super::cases::Case;
use super::declarations::{declaration, port_types};

/// The registers under their numbers, and then the cells below.
pub type State = [u128; CELLS];
/// As the machine lays them out.
pub const FLAGS: usize = 64;
pub const TAKEN: usize = 65;
pub const MEMORY: usize = 66;
pub const CELLS: usize = 69;
/// Where the memory is: out of reach of 32 bits, and within the smallest address space.
pub const WINDOW: u64 = 0x20_0000_0000;

/// Where the machine keeps each bit of a declared `flags` value.
pub fn flag_positions(arch: Arch) -> &'static [u32] {
    match arch {
        Arch::Aarch64 => &[28, 29, 30, 31],
        Arch::X8664 => &[0, 2, 6, 7, 11],
    }
}

pub fn machine_flags(arch: Arch, flags: u128) -> u128 {
    flag_positions(arch).iter().enumerate().map(|(bit, position)| (flags >> bit & 1) << position).sum()
}

pub struct Expected {
    pub state: State,
    /// The bits of the state that the declaration decides.
    pub known: State,
    /// A register whose lanes of this type may hold any NaN where they hold one, and the type of the whole result.
    pub nan: Option<(usize, Type, Type)>,
}

pub enum Refusal {
    Traps,
    /// An access at this address misses the window.
    Misses(u64),
}

pub fn expect(case: &Case, before: &State) -> Result<Expected, Refusal> {
    let (mut expected, other) = (run(case, before, 0)?, run(case, before, u128::MAX)?);
    for cell in 0..CELLS {
        expected.known[cell] &= !(expected.state[cell] ^ other.state[cell]);
    }
    Ok(expected)
}

fn is_nan(ty: Type, bits: u128) -> bool {
    ty == Type::F32 && f32::from_bits(bits as u32).is_nan() || ty == Type::F64 && f64::from_bits(bits as u64).is_nan()
}

fn run(case: &Case, before: &State, unspecified: u128) -> Result<Expected, Refusal> {
    let (op, info) = (case.instruction.op, case.instruction.op.info());
    let (arch, types) = (info.arch.unwrap(), port_types(op, case.instruction.ty));
    let mut model = Model { arch, state: *before, unspecified, last_access: 0 };
    let bits: Result<Vec<_>, _> = (0..info.arity).map(|port| model.operand(case, port)).collect();
    let results = bits.and_then(|bits| meaning_of(op).unwrap()(&types, &bits, &mut model));
    let results =
        results.map_err(|stop| if stop == Stop::Trap { Refusal::Traps } else { Refusal::Misses(model.last_access) })?;

    // An access without an addressing mode may be an atomic one, which must be aligned.
    if case.address.is_none() && !model.last_access.is_multiple_of(16) {
        return Err(Refusal::Misses(model.last_access));
    }
    let mut expected = Expected { state: model.state, known: [u128::MAX; CELLS], nan: None };
    expected.known[FLAGS] = if op.has(Traits::CLOBBERS_FLAGS) { 0 } else { machine_flags(arch, u128::MAX) };
    Register::members(info.clobbers).for_each(|register| expected.known[usize::from(register.0)] = 0);
    for (port, bits) in (info.arity..info.ports.len()).zip(results) {
        let (cell, bits, known) = match case.instruction.port_type(port) {
            Type::Flags => (FLAGS, machine_flags(arch, bits), machine_flags(arch, u128::MAX)),
            ty => {
                let Operand::Register(Register(number)) = case.operand(port) else { unreachable!("a result's place") };
                expected.nan =
                    computed_floats(&declaration(op).meaning[0], &types).map(|lane| (number.into(), lane, ty));
                let clears_upper_half = ty == Type::I32 && !op.has(Traits::KEEPS_UPPER_HALF);
                (number.into(), bits, if clears_upper_half { Type::I64.mask() } else { ty.mask() })
            }
        };
        (expected.state[cell], expected.known[cell]) = (bits, known);
    }
    Ok(expected)
}

/// The type of the floats that an expression computes. Arithmetic may give any NaN, but a move must keep its payload.
fn computed_floats(expression: &Expression, types: &[Type]) -> Option<Type> {
    use Primitive::*;
    match (&expression.operation, expression.ty) {
        (
            Operation::Primitive(FloatAdd | FloatSubtract | FloatMultiply | FloatDivide | FloatSqrt | FloatToFloat),
            ty,
        )
        | (Operation::Primitive(FloatFloor | FloatCeil | FloatTruncate | FloatRound | FloatRoundEven), ty)
        | (Operation::FusedMultiplyAdd, ty) => Some(match ty {
            TypeOf::Fixed(ty) => ty,
            TypeOf::Value(port) => types[port],
        }),
        _ => expression.operands.iter().find_map(|operand| computed_floats(operand, types)),
    }
}

impl Expected {
    /// The bits of a cell in which both it and `found` have a NaN that was computed.
    pub fn nans(&self, cell: usize, found: u128) -> u128 {
        let Some((_, lane, whole)) = self.nan.filter(|nan| nan.0 == cell) else { return 0 };
        let starts = (0..whole.bits()).step_by(lane.bits() as usize);
        let both = starts.filter(|start| [self.state[cell], found].iter().all(|bits| is_nan(lane, bits >> start)));
        both.map(|start| lane.mask() << start).sum()
    }
}

struct Model {
    arch: Arch,
    state: State,
    unspecified: u128,
    last_access: u64,
}

impl Model {
    fn operand(&mut self, case: &Case, port: usize) -> Result<u128, Stop> {
        let ty = case.instruction.port_type(port);
        let bits = match case.operand(port) {
            Operand::Register(register) => self.state[usize::from(register.0)],
            Operand::Immediate(number) => number as u128,
            Operand::Condition(_) => {
                let positions = flag_positions(self.arch).iter().enumerate();
                let flags = positions.map(|(bit, position)| (self.state[FLAGS] >> position & 1) << bit).sum();
                case.condition.map_or(Ok(flags), |form| self.form(form, &[flags]))?
            }
            Operand::Memory(address) => {
                let at = self.address(case.address.unwrap(), address)?;
                // SSE computes only with aligned vectors.
                if ty == Type::V128 && at % 16 != 0 {
                    self.last_access = at as u64;
                    return Err(Stop::Fault(String::new()));
                }
                if ty == Type::Address { at } else { self.effect(Effect::Read, ty, [at, 0, 0])? }
            }
            other => unreachable!("{other:?} has no value"),
        };
        Ok(bits & ty.mask())
    }

    fn address(&mut self, form: Op, address: Address) -> Result<u128, Stop> {
        let field = |name| match (name, address.base, address.index) {
            ("base", Base::Register(register), _) | ("index", _, Some(register)) => self.state[usize::from(register.0)],
            ("shift", ..) => address.shift.into(),
            _ => address.offset as u128,
        };
        let bits: Vec<_> = form.info().operands().iter().map(|port| field(port.name)).collect();
        self.form(form, &bits)
    }

    fn form(&mut self, form: Op, bits: &[u128]) -> Result<u128, Stop> {
        let types = port_types(form, Type::Void);
        let bits: Vec<_> = bits.iter().zip(&types).map(|(bits, ty)| bits & ty.mask()).collect();
        Ok(meaning_of(form).unwrap()(&types, &bits, self)?[0])
    }
}

impl Machine for Model {
    fn effect(&mut self, effect: Effect, ty: Type, [first, second, _]: [u128; 3]) -> Result<u128, Stop> {
        let mut result = 0;
        match effect {
            Effect::Read | Effect::Write => {
                self.last_access = first as u64;
                for byte in 0..u64::from(ty.bytes()) {
                    let at = self.last_access.wrapping_add(byte).wrapping_sub(WINDOW);
                    let cell = self.state[MEMORY..].get_mut(at as usize / 16).ok_or(Stop::Fault(String::new()))?;
                    let shift = 8 * (at % 16);
                    result |= (*cell >> shift & 0xff) << (8 * byte);
                    if effect == Effect::Write {
                        *cell = *cell & !(0xff << shift) | (second >> (8 * byte) & 0xff) << shift;
                    }
                }
            }
            Effect::Take => self.state[TAKEN] = first,
            Effect::Unspecified => result = self.unspecified & ty.mask(),
            Effect::After => result = second,
            other => unreachable!("no instruction that runs here has the effect {other:?}"),
        }
        Ok(result)
    }
}
