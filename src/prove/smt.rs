//! Writes a test as a query in SMT-LIB. Every term is a bit-vector, and a truth value has one bit.

use std::fmt::Write;

use super::formula::{FALSE, Formula, Kind, Node, Term, float_sides, quiet_nan};
use crate::dsl::primitive::Primitive::{self, *};
use crate::dsl::types::Type;

pub struct Query {
    pub text: String,
    /// What a model gives values to. Each is called `t` and its number.
    pub variables: Vec<Term>,
}

/// Asks whether the test can hold. The `opaque` terms may be anything.
pub fn query(formula: &Formula, test: Term, opaque: &[Term]) -> Query {
    let (mut declarations, mut bindings, mut demands) = (String::new(), String::new(), String::new());
    let (mut variables, mut depth, mut has_floats) = (Vec::new(), 0, false);
    for term in formula.reachable([test]) {
        let Node { kind, ty, operands } = formula[term];
        let ([x, y, z], from) = (operands.map(|operand| name(formula, operand)), formula[operands[0]].ty);
        let (takes_floats, gives_float) = match kind {
            Kind::Primitive(primitive) => float_sides(primitive),
            _ => (false, kind == Kind::FusedMultiplyAdd),
        };
        has_floats |= takes_floats || gives_float;
        let value = match kind {
            Kind::Number(_) => continue,
            _ if opaque.contains(&term) => None,
            Kind::Variable(_) => None,
            Kind::Choose => Some(format!("(ite (= {x} #b1) {y} {z})")),
            Kind::FusedMultiplyAdd => {
                Some(format!("(fp.fma RNE {} {} {})", float(ty, &x), float(ty, &y), float(ty, &z)))
            }
            Kind::Primitive(primitive) if takes_floats => {
                let y = if operands[1] == FALSE { String::new() } else { float(from, &y) };
                expression(primitive, from, ty, &float(from, &x), &y)
            }
            Kind::Primitive(primitive) => expression(primitive, from, ty, &x, &y),
        };
        let own = name(formula, term);
        if value.is_none() || gives_float {
            let _ = writeln!(declarations, "(declare-const {own} (_ BitVec {}))", ty.bits());
            variables.push(term);
        }
        match value {
            // SMT-LIB has no way from a float to its bits, so the bits are a variable that must stand for it.
            Some(value) if gives_float => {
                let (read, nan) = (float(ty, &own), number(ty, quiet_nan(ty)));
                let _ = write!(demands, " (= {read} {value}) (=> (fp.isNaN {read}) (= {own} {nan}))");
            }
            Some(value) => {
                let _ = writeln!(bindings, "(let (({own} {value}))");
                depth += 1;
            }
            None => {}
        }
    }
    demands.extend(formula.conjuncts(test).into_iter().map(|test| format!(" (= {} #b1)", name(formula, test))));
    let (logic, closers) = (if has_floats { "QF_BVFP" } else { "QF_BV" }, ")".repeat(depth));
    let text = format!(
        "(set-option :produce-models true)\n(set-logic {logic})\n{declarations}\
        (assert {bindings}(and true{demands}){closers})\n(check-sat)\n"
    );
    Query { text, variables }
}

fn name(formula: &Formula, term: Term) -> String {
    formula.bits(term).map_or_else(|| format!("t{}", term.0), |bits| number(formula[term].ty, bits))
}

fn number(ty: Type, bits: u128) -> String {
    format!("(_ bv{} {})", bits & ty.mask(), ty.bits())
}

fn to_float(ty: Type) -> &'static str {
    if ty == Type::I32 { "8 24" } else { "11 53" }
}

fn float(ty: Type, bits: &str) -> String {
    format!("((_ to_fp {}) {bits})", to_float(ty))
}

fn resize(x: &str, from: u32, to: u32, extension: &str) -> String {
    if to < from {
        format!("((_ extract {} 0) {x})", to - 1)
    } else {
        format!("((_ {extension}_extend {}) {x})", to - from)
    }
}

/// Nothing if SMT-LIB cannot say it. The result may then be anything, so a proof still holds.
fn expression(primitive: Primitive, from: Type, to: Type, x: &str, y: &str) -> Option<String> {
    let (width, binary) = (from.bits(), |name: &str| format!("({name} {x} {y})"));
    let test = |name: &str| format!("(ite {} #b1 #b0)", binary(name));
    let slice = |low: u32, length: u32| format!("((_ extract {} {low}) {x})", low + length - 1);
    let reversed = |step: u32| {
        let pieces = (0..width).step_by(step as usize).map(|low| slice(low, step));
        pieces.reduce(|high, low| format!("(concat {high} {low})")).unwrap_or_default()
    };
    let zeros_before = |bit: &dyn Fn(u32) -> u32| {
        let otherwise =
            |rest, count| format!("(ite (= {} #b1) {} {rest})", slice(bit(count), 1), number(to, count.into()));
        (0..width).rev().fold(number(to, width.into()), otherwise)
    };
    let rounded = |mode: &str| format!("(fp.roundToIntegral {mode} {x})");
    Some(match primitive {
        Add => binary("bvadd"),
        Subtract => binary("bvsub"),
        Multiply => binary("bvmul"),
        Divide => binary("bvudiv"),
        SignedDivide => binary("bvsdiv"),
        And => binary("bvand"),
        Or => binary("bvor"),
        Xor => binary("bvxor"),
        ShiftLeft => binary("bvshl"),
        ShiftRight => binary("bvlshr"),
        SignedShift => binary("bvashr"),
        Equal => test("="),
        Less => test("bvult"),
        SignedLess => test("bvslt"),
        Unsigned => resize(x, width, to.bits(), "zero"),
        Signed => resize(x, width, to.bits(), "sign"),
        LeadingZeros => zeros_before(&|count| width - 1 - count),
        TrailingZeros => zeros_before(&|count| count),
        CountOnes => resize(&count_ones(x, 0, width), width.ilog2() + 1, width, "zero"),
        ReverseBytes if from == Type::I1 => number(to, 0),
        ReverseBytes => reversed(8),
        ReverseBits => reversed(1),
        FloatAdd => binary("fp.add RNE"),
        FloatSubtract => binary("fp.sub RNE"),
        FloatMultiply => binary("fp.mul RNE"),
        FloatDivide => binary("fp.div RNE"),
        // `fp.rem` rounds the quotient to the nearest, and C's `fmod` towards zero.
        FloatRemainder => return None,
        FloatSqrt => format!("(fp.sqrt RNE {x})"),
        FloatFloor => rounded("RTN"),
        FloatCeil => rounded("RTP"),
        FloatTruncate => rounded("RTZ"),
        FloatRound => rounded("RNA"),
        FloatRoundEven => rounded("RNE"),
        FloatLess => test("fp.lt"),
        FloatEqual => test("fp.eq"),
        FloatToFloat | SignedToFloat => format!("((_ to_fp {}) RNE {x})", to_float(to)),
        UnsignedToFloat => format!("((_ to_fp_unsigned {}) RNE {x})", to_float(to)),
        FloatToSigned | FloatToUnsigned => {
            resize(&saturated(x, from, primitive == FloatToSigned), 128, to.bits(), "zero")
        }
        Not | Negate | NotEqual | LessOrEqual | Greater | GreaterOrEqual | Remainder | SignedRemainder | Lane => {
            unreachable!("{primitive:?} is built from other primitives")
        }
    })
}

/// A balanced sum, with as many bits as it needs.
fn count_ones(x: &str, low: u32, length: u32) -> String {
    if length == 1 {
        return format!("((_ extract {low} {low}) {x})");
    }
    let [left, right] = [low, low + length / 2].map(|low| count_ones(x, low, length / 2));
    format!("(bvadd ((_ zero_extend 1) {left}) ((_ zero_extend 1) {right}))")
}

/// A float as 128 bits, as Rust's `as` gives it.
fn saturated(x: &str, from: Type, is_signed: bool) -> String {
    let (least, most, convert) = if is_signed { (1 << 127, u128::MAX >> 1, "sbv") } else { (0, u128::MAX, "ubv") };
    let limit = |bits| float(from, &number(from, super::formula::apply(UnsignedToFloat, Type::I128, from, bits, 0)));
    // The largest u128 rounds up to a power of two, which is infinite as an f32.
    let (below, above) = (format!("(fp.neg {})", limit(least)), limit(most));
    let [zero, least, most] = [0, least, most].map(|bits| number(Type::I128, bits));
    format!(
        "(ite (fp.isNaN {x}) {zero} (ite (fp.leq {x} {below}) {least} \
        (ite (fp.geq {x} {above}) {most} ((_ fp.to_{convert} 128) RTZ {x}))))"
    )
}
