//! Operands in AT&T syntax, as llvm-objdump spells them.

use super::X8664;
use crate::ir::{Arch, Register, Type};
use crate::machine::{Address, Base, Operand, Printing, signed_hex};

const CONDITIONS: [&str; 16] = ["o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g"];

impl Printing for X8664 {
    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String {
        let ty = style.parse().map_or(ty, Type::holding);
        match (operand, style) {
            (_, "size") => suffix(ty).to_owned(),
            (Operand::Register(number), _) => register(number, ty),
            (Operand::Immediate(number), "offset") => signed_hex(number),
            (Operand::Immediate(number), _) => format!("${}", signed_hex(ty.signed(number as u128) as i64)),
            (Operand::Condition(code), _) => CONDITIONS[usize::from(code)].to_owned(),
            (Operand::Memory(address), "name") => name(address.base),
            (Operand::Memory(address), "tpoff") => format!("${}@TPOFF", name(address.base)),
            (Operand::Memory(address), "got") => format!("{}@GOTPCREL(%rip)", name(address.base)),
            (Operand::Memory(address), _) => memory(address, name),
            (Operand::None | Operand::Jump { .. }, _) => String::new(),
        }
    }
}

fn suffix(ty: Type) -> &'static str {
    match ty {
        Type::I8 => "b",
        Type::I16 => "w",
        Type::I32 => "l",
        Type::F32 => "ss",
        Type::F64 => "sd",
        Type::V128 => "ups",
        _ => "q",
    }
}

fn register(register: Register, ty: Type) -> String {
    let full = Arch::X8664.register_name(register);
    let stem = &full[1..];
    match (ty, register.0 < 8) {
        (Type::I8, true) => format!("%{}l", stem.trim_end_matches('x')),
        (Type::I16, true) => format!("%{stem}"),
        (Type::I32, true) => format!("%e{stem}"),
        (Type::I8, false) => format!("%{full}b"),
        (Type::I16, false) => format!("%{full}w"),
        (Type::I32, false) => format!("%{full}d"),
        _ => format!("%{full}"),
    }
}

fn memory(address: Address, name: &dyn Fn(Base) -> String) -> String {
    let offset = if address.offset == 0 { String::new() } else { signed_hex(address.offset.into()) };
    let scale = if address.shift == 0 { String::new() } else { format!(",{}", 1 << address.shift) };
    let index = address.index.map(|index| format!(",{}{scale}", register(index, Type::I64))).unwrap_or_default();
    match address.base {
        Base::None => format!("{offset}({index})"),
        Base::Register(base) => format!("{offset}({}{index})", register(base, Type::I64)),
        place => format!("{}{}{offset}(%rip)", name(place), if address.offset > 0 { "+" } else { "" }),
    }
}
