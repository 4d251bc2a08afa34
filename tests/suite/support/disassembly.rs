//! Makes our text for an x86-64 instruction comparable with that of llvm-objdump.

pub fn hexadecimal(text: &str) -> Option<i128> {
    i128::from_str_radix(&text.replace("0x", ""), 16).ok()
}

/// Drops what a relocation fills in. An immediate is cut to the width of its instruction, since llvm-objdump shows the
/// same number with or without a sign, depending on its encoding.
pub fn canonical_operand(mnemonic: &str, operand: &str) -> String {
    let bits = mnemonic.chars().last().and_then(|suffix| "bwl".find(suffix)).map_or(64, |size| 8 << size);
    match operand.strip_prefix('$') {
        Some(name) if name.ends_with("@TPOFF") => "$0".to_owned(),
        Some(number) => format!("${}", hexadecimal(number).unwrap().rem_euclid(1 << bits)),
        None if operand.ends_with("(%rip)") => format!("{}(%rip)", if operand.starts_with('*') { "*" } else { "" }),
        None => operand.to_owned(),
    }
}
