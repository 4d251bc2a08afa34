//! Operands in Arm's syntax.

use super::encode::is_scaled;
use super::registers::SP;
use super::{Aarch64, POST_INDEX, PRE_INDEX};
use crate::ir::{Register, Type};
use crate::machine::{Address, Base, Operand, Printing, signed_hex};

const CONDITIONS: [&str; 14] = ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

impl Printing for Aarch64 {
    fn print_operand(&self, operand: Operand, ty: Type, style: &str, name: &dyn Fn(Base) -> String) -> String {
        match (operand, style) {
            (_, "zero") => if ty == Type::I64 { "xzr" } else { "wzr" }.to_owned(),
            (Operand::Register(vector), "v") => format!("v{}", vector.number()),
            (Operand::Register(vector), "table") => format!("{{ v{}.16b }}", vector.number()),
            (Operand::Register(vector), "b" | "h" | "s" | "d") => format!("{style}{}", vector.number()),
            (Operand::Immediate(lane), "lane") => lane.to_string(),
            (Operand::Immediate(bits), "bytes") => {
                format!(
                    "#{:#x}",
                    u64::from_le_bytes(std::array::from_fn(|byte| (bits >> byte & 1).wrapping_neg() as u8))
                )
            }
            (Operand::Register(number), _) => register(number, style.parse().map_or(ty, Type::holding)),
            (Operand::Immediate(sense), "sense") => if sense == 0 { "z" } else { "nz" }.to_owned(),
            (Operand::Immediate(0), "optional" | "addend") => String::new(),
            (Operand::Immediate(offset), "addend") => format!("+{offset:#x}"),
            (Operand::Immediate(count), "optional") => format!(" #{count}"),
            (Operand::Immediate(count), "count") => format!("#{count}"),
            (Operand::Immediate(number), "sum") => summand(number),
            (Operand::Immediate(mask), "mask") => format!("#{:#x}", mask as u128 & ty.mask()),
            (Operand::Immediate(number), _) => format!("#{}", signed_hex(number)),
            (Operand::Condition(code), _) => CONDITIONS[usize::from(code)].to_owned(),
            (Operand::Memory(address @ Address { base: Base::Register(base), .. }), _) => memory(base, address, style),
            (Operand::Memory(Address { index: Some(_), .. }), _) if style.parse::<u8>().is_ok() => "r".to_owned(),
            (Operand::Memory(Address { base, index: Some(page), offset, .. }), _) => {
                let addend = self.print_operand(i64::from(offset).into(), ty, "addend", name);
                format!("[{}, :lo12:{}{addend}]", register(page, Type::I64), name(base))
            }
            (Operand::Memory(place), _) => name(place.base),
            (Operand::Jump { reach: 1.., .. }, "detour") => "b".to_owned(),
            (Operand::None | Operand::Jump { .. }, _) => String::new(),
        }
    }
}

fn summand(number: i64) -> String {
    if number < 0x1000 { format!("#{number:#x}") } else { format!("#{:#x}, lsl #12", number >> 12) }
}

fn register(register: Register, ty: Type) -> String {
    let prefix = match ty {
        _ if register == SP => return "sp".to_owned(),
        Type::F32 => 's',
        Type::F64 => 'd',
        Type::V128 => 'q',
        Type::I64 => 'x',
        _ => 'w',
    };
    format!("{prefix}{}", register.number())
}

/// A style that is the logarithm of an access's size gives the middle of its mnemonic.
fn memory(base: Register, address: Address, style: &str) -> String {
    let (base, offset) = (register(base, Type::I64), signed_hex(address.offset.into()));
    let shift = if address.shift == 0 { String::new() } else { format!(" #{}", address.shift) };
    let index = address.index.map(|index| match address.code {
        2 => format!("{}, uxtw{shift}", register(index, Type::I32)),
        6 => format!("{}, sxtw{shift}", register(index, Type::I32)),
        // A sum with `lsl` is another instruction, which cannot take the stack pointer.
        _ if style == "sum" => format!("{}, uxtx{shift}", register(index, Type::I64)),
        _ if shift.is_empty() => register(index, Type::I64),
        _ => format!("{}, lsl{shift}", register(index, Type::I64)),
    });
    match (style, index) {
        ("verb", _) => if address.offset < 0 { "sub" } else { "add" }.to_owned(),
        ("sum", index) => format!("{base}, {}", index.unwrap_or_else(|| summand(address.offset.abs().into()))),
        (size, _) if let Ok(size) = size.parse() => if is_scaled(address.offset, size) { "r" } else { "ur" }.to_owned(),
        (_, Some(index)) => format!("[{base}, {index}]"),
        _ if address.code == PRE_INDEX => format!("[{base}, #{offset}]!"),
        _ if address.code == POST_INDEX => format!("[{base}], #{offset}"),
        _ if address.offset == 0 => format!("[{base}]"),
        _ => format!("[{base}, #{offset}]"),
    }
}
