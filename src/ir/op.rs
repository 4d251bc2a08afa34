//! The ops and targets that `rules/` declares.

use std::fmt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::{Kind, Role, Traits, Type};
use crate::dsl::CLASS_SIZE;
use crate::dsl::types::TypeSet;

include!(concat!(env!("OUT_DIR"), "/ops.rs"));

/// The run-time part of a declaration; `dsl::declaration` explains the fields.
pub struct OpInfo {
    pub op: Op,
    pub name: &'static str,
    pub kind: Kind,
    pub arch: Option<Arch>,
    pub arity: usize,
    pub ports: &'static [Port],
    pub tied: Option<usize>,
    pub clobbers: u64,
    pub code: u8,
    pub spans: u8,
    pub assembly: &'static str,
    pub calls: Option<&'static str>,
    /// The first port whose type the declaration leaves open.
    pub open_port: Option<usize>,
    pub has_byte_port: bool,
    /// The registers that results are fixed to, and the number of results that take any register.
    pub fixed_results: u64,
    pub free_results: u8,
}

pub struct Port {
    pub name: &'static str,
    pub role: Role,
    pub types: TypeSet,
    pub like: usize,
    pub fixed: Option<Register>,
    pub memory: bool,
}

impl OpInfo {
    pub fn operands(&self) -> &'static [Port] {
        &self.ports[..self.arity]
    }

    pub fn results(&self) -> &'static [Port] {
        &self.ports[self.arity..]
    }
}

impl Op {
    pub fn all() -> impl Iterator<Item = Op> {
        OPS.iter().map(|info| info.op)
    }

    /// The op of the declaration with this index.
    #[inline]
    pub fn numbered(index: usize) -> Op {
        OPS[index].op
    }

    pub fn named(name: &str) -> Option<Op> {
        static BY_NAME: LazyLock<FxHashMap<&str, Op>> =
            LazyLock::new(|| OPS.iter().map(|it| (it.name, it.op)).collect());
        BY_NAME.get(name).copied()
    }

    #[inline]
    pub fn info(self) -> &'static OpInfo {
        &OPS[self as usize]
    }

    #[inline]
    pub fn traits(self) -> Traits {
        Traits::from_bits_retain(TRAITS[self as usize])
    }

    /// Whether the op has any of the traits.
    #[inline]
    pub fn has(self, traits: Traits) -> bool {
        self.traits().intersects(traits)
    }

    /// Whether the op is an addressing mode or a condition, and so part of its user.
    #[inline]
    pub fn is_form(self) -> bool {
        self.info().kind == Kind::Form && !self.has(Traits::VIEW)
    }

    /// Whether `Function::passings` describes the op's operands.
    pub fn passes_values(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::TailCall | Op::Return)
    }

    /// Whether the op calls its first operand, and control comes back.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke)
    }

    /// Whether the op must run even if nothing uses its results.
    #[inline]
    pub fn has_effect(self) -> bool {
        self.has(Traits::WRITES.union(Traits::TERMINATOR))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.info().name)
    }
}

struct ArchInfo {
    arch: Arch,
    name: &'static str,
    costs: &'static [i32],
    registers: &'static [(&'static str, u8)],
}

impl Arch {
    /// The target that this program runs on, if it is one.
    pub fn host() -> Option<Arch> {
        Arch::named(std::env::consts::ARCH).filter(|_| cfg!(all(target_os = "linux", target_endian = "little")))
    }

    /// The target with this [name](Arch::name).
    pub fn named(name: &str) -> Option<Arch> {
        ARCHES.iter().find(|info| info.name == name).map(|info| info.arch)
    }

    /// The first part of its triple, such as `x86_64`.
    pub fn name(self) -> &'static str {
        ARCHES[self as usize].name
    }

    #[inline]
    pub(crate) fn cost(self, op: Op) -> i32 {
        ARCHES[self as usize].costs[op as usize]
    }

    /// The op of this name, unless it belongs to another target.
    pub(crate) fn op_named(self, name: &str) -> Option<Op> {
        Op::named(name).filter(|op| op.info().arch.is_none_or(|arch| arch == self))
    }

    pub(crate) fn register_named(self, name: &str) -> Option<Register> {
        ARCHES[self as usize].registers.iter().find(|entry| entry.0 == name).map(|entry| Register(entry.1))
    }

    pub(crate) fn register_name(self, register: Register) -> &'static str {
        ARCHES[self as usize].registers.iter().find(|entry| entry.1 == register.0).map_or("?", |entry| entry.0)
    }
}

/// A physical register. Bit `n` of a `u64` stands for register `n` in a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub u8);

impl Register {
    pub const fn bit(self) -> u64 {
        1 << self.0
    }

    pub fn is_float(self) -> bool {
        self.0 >= CLASS_SIZE
    }

    /// The number within the register's class, as encodings use it.
    pub fn number(self) -> u8 {
        self.0 % CLASS_SIZE
    }

    /// The set of all registers that can hold the type.
    pub fn class_of(ty: Type) -> u64 {
        if ty.is_float() { u64::MAX << CLASS_SIZE } else { (1 << CLASS_SIZE) - 1 }
    }

    pub const fn set(registers: &[Register]) -> u64 {
        match registers {
            [] => 0,
            [first, rest @ ..] => first.bit() | Register::set(rest),
        }
    }

    pub fn members(mut set: u64) -> impl Iterator<Item = Register> {
        std::iter::from_fn(move || {
            let lowest = (set != 0).then(|| Register(set.trailing_zeros() as u8))?;
            set &= set - 1;
            Some(lowest)
        })
    }
}
