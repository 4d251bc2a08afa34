//! The ways to write a float: in decimal, by its bits, or by name.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};

use super::Float;

impl Float {
    /// The bits of a literal.
    pub fn parse(self, text: &str) -> Option<u128> {
        let bits = match self {
            _ if let Some(digits) = text.strip_prefix("f0x") => u128::from_str_radix(digits, 16).ok(),
            _ if text.starts_with("0x") && !text.contains('.') => self.marked_bits(text),
            // These two are common, and the standard library reads them much faster.
            Float::Single if let Ok(number) = text.parse::<f32>() => Some(number.to_bits().into()),
            Float::Double if let Ok(number) = text.parse::<f64>() => Some(number.to_bits().into()),
            Float::Half => number::<Half>(text),
            Float::Brain => number::<BFloat>(text),
            Float::Single => number::<Single>(text),
            Float::Double => number::<Double>(text),
            Float::Extended => number::<X87DoubleExtended>(text),
            Float::Quad => number::<Quad>(text),
        };
        bits.filter(|bits| bits.unbounded_shr(self.bits()) == 0)
    }

    /// Up to LLVM 22, a letter marks the format of the bits, and those of a `float` are written as a double's.
    fn marked_bits(self, text: &str) -> Option<u128> {
        let hex = |prefix| u128::from_str_radix(text.strip_prefix(prefix)?, 16).ok();
        match self {
            Float::Half => hex("0xH"),
            Float::Brain => hex("0xR"),
            Float::Extended => hex("0xK"),
            Float::Quad => hex("0xL").map(|halves| halves.rotate_left(64)),
            Float::Double => hex("0x"),
            // A cast would make a signalling NaN quiet.
            Float::Single => u64::try_from(hex("0x")?).ok().map(|bits| match f64::from_bits(bits) {
                number if number.is_nan() => (bits >> 32 & 0xff80_0000 | bits >> 29 & 0x7f_ffff).into(),
                number => (number as f32).to_bits().into(),
            }),
        }
    }
}

/// A number with a point, an infinity, or a NaN such as `-snan(0x1)`.
fn number<F: rustc_apfloat::Float>(text: &str) -> Option<u128> {
    let Some((kind, payload)) = text[1..].split_once("nan") else {
        return text.strip_prefix('+').unwrap_or(text).parse().ok().map(F::to_bits);
    };
    let quiet = 1 << (F::PRECISION - 2);
    let payload = match payload.strip_prefix("(0x") {
        Some(digits) => u128::from_str_radix(digits.trim_end_matches(')'), 16).ok().filter(|&it| it < quiet)?,
        None => 0,
    };
    let fraction = if kind == "s" { payload } else { payload | quiet };
    let infinity = if text.starts_with('-') { -F::INFINITY } else { F::INFINITY };
    (fraction != 0).then(|| infinity.to_bits() | fraction)
}
