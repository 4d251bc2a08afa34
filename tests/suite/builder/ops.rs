//! Every op at every type is either refused, or compiles for both targets and gives on the host what Rust gives.

use ocellus::build::Type::{F32, F64, I1, I8, I16, I32, I64};
use ocellus::build::{Binary, Comparison, Conversion, FunctionBuilder, ModuleBuilder, Type, Unary, Value};
use ocellus::{Arch, ErrorKind};

use super::{call, compilers, define};

const TYPES: [Type; 7] = [I1, I8, I16, I32, I64, F32, F64];

#[derive(Clone, Copy, Debug)]
enum Case {
    Unary(Unary),
    Binary(Binary),
    Compare(Comparison),
    Convert(Conversion, Type),
    Select,
    Memory,
}

fn width(ty: Type) -> u32 {
    [1, 8, 16, 32, 64, 32, 64][ty as usize]
}

fn wrap(ty: Type, bits: u64) -> u64 {
    bits & u64::MAX >> (64 - width(ty))
}

fn signed(ty: Type, bits: u64) -> i128 {
    ((bits << (64 - width(ty))) as i64 >> (64 - width(ty))).into()
}

fn float(ty: Type, bits: u64) -> f64 {
    if ty == F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

fn bits(ty: Type, number: f64) -> u64 {
    if ty == F32 { (number as f32).to_bits().into() } else { number.to_bits() }
}

fn samples(ty: Type) -> Vec<u64> {
    match ty {
        F32 | F64 => [0.0, 1.0, -2.5, 100.75, 3e9, f64::NAN].map(|it| bits(ty, it)).into(),
        _ => [0, 1, 5, u64::MAX, 1 << (width(ty) - 1), 0x1234_5678_9abc_def3].map(|it| wrap(ty, it)).into(),
    }
}

/// Nothing where the result is not defined.
fn expected(case: Case, ty: Type, x: u64, y: u64) -> Option<u64> {
    let (sx, sy, fx, fy, n) = (signed(ty, x), signed(ty, y), float(ty, x), float(ty, y), width(ty));
    let (fits, real) = (|it: i128| signed(ty, it as u64) == it, |ty, it: f64| (!it.is_nan()).then(|| bits(ty, it)));
    let count = || (n >= 32 || y < n.into()).then_some(y % u64::from(n));
    let whole = |least: f64, end: f64| (least..end).contains(&fx.trunc()).then_some(fx as i128 as u64);
    let result = match case {
        Case::Memory => x,
        Case::Select => [y, x][(x == y || x == 0) as usize],
        Case::Unary(op) => match op {
            Unary::Abs => sx.unsigned_abs() as u64,
            Unary::Ctpop => x.count_ones().into(),
            Unary::Ctlz => (x.leading_zeros() - (64 - n)).into(),
            Unary::Cttz => x.trailing_zeros().min(n).into(),
            Unary::Bswap => x.swap_bytes() >> (64 - n),
            Unary::Fneg => x ^ 1 << (n - 1),
            Unary::Fabs => x & !(1 << (n - 1)),
            Unary::Sqrt => real(ty, fx.sqrt())?,
            _ => panic!("{op:?} has no model"),
        },
        Case::Binary(op) => match op {
            Binary::Add => (sx + sy) as u64,
            Binary::Sub => (sx - sy) as u64,
            Binary::Mul => (sx * sy) as u64,
            Binary::Umulh => ((u128::from(x) * u128::from(y)) >> n) as u64,
            Binary::Smulh => ((sx * sy) >> n) as u64,
            Binary::Udiv => x.checked_div(y)?,
            Binary::Urem => x.checked_rem(y)?,
            Binary::Sdiv => sx.checked_div(sy).filter(|&it| fits(it))? as u64,
            Binary::Srem => sx.checked_div(sy).filter(|&it| fits(it)).map(|_| sx % sy)? as u64,
            Binary::And => x & y,
            Binary::Or => x | y,
            Binary::Xor => x ^ y,
            Binary::Shl => x << count()?,
            Binary::Lshr => x >> count()?,
            Binary::Ashr => (sx >> count()?) as u64,
            Binary::Rotl => x << (y % u64::from(n)) | x.unbounded_shr(n - (y % u64::from(n)) as u32),
            Binary::Umin => x.min(y),
            Binary::Umax => x.max(y),
            Binary::Smin => sx.min(sy) as u64,
            Binary::Smax => sx.max(sy) as u64,
            Binary::Fadd => real(ty, fx + fy)?,
            Binary::Fsub => real(ty, fx - fy)?,
            Binary::Fmul => real(ty, fx * fy)?,
            Binary::Fdiv => real(ty, fx / fy)?,
            Binary::Copysign => real(ty, fx.copysign(fy))?,
            _ => panic!("{op:?} has no model"),
        },
        Case::Compare(op) => u64::from(match op {
            Comparison::Eq => x == y,
            Comparison::Ne => x != y,
            Comparison::Ult => x < y,
            Comparison::Ule => x <= y,
            Comparison::Ugt => x > y,
            Comparison::Uge => x >= y,
            Comparison::Slt => sx < sy,
            Comparison::Sle => sx <= sy,
            Comparison::Sgt => sx > sy,
            Comparison::Sge => sx >= sy,
            Comparison::UaddOverflows => (u128::from(x) + u128::from(y)) >> n != 0,
            Comparison::UmulOverflows => (u128::from(x) * u128::from(y)) >> n != 0,
            Comparison::SaddOverflows => !fits(sx + sy),
            Comparison::SsubOverflows => !fits(sx - sy),
            Comparison::SmulOverflows => !fits(sx * sy),
            Comparison::Foeq => fx == fy,
            Comparison::Fune => fx != fy,
            Comparison::Folt => fx < fy,
            Comparison::Fole => fx <= fy,
            Comparison::Fogt => fx > fy,
            Comparison::Foge => fx >= fy,
            Comparison::Funo => fx.is_nan() || fy.is_nan(),
            _ => panic!("{op:?} has no model"),
        }),
        Case::Convert(op, to) => {
            let half = 2f64.powi(width(to) as i32 - 1);
            let from_integer = |it: i128| if to == F32 { (it as f32).to_bits().into() } else { (it as f64).to_bits() };
            return Some(wrap(
                to,
                match op {
                    Conversion::Zext | Conversion::Trunc | Conversion::Bitcast => x,
                    Conversion::Sext => sx as u64,
                    Conversion::Fptosi => whole(-half, half)?,
                    Conversion::Fptoui => whole(0.0, 2.0 * half)?,
                    Conversion::Sitofp => from_integer(sx),
                    Conversion::Uitofp => from_integer(x.into()),
                    Conversion::Fpext | Conversion::Fptrunc => real(to, fx)?,
                    _ => panic!("{op:?} has no model"),
                },
            ));
        }
    };
    Some(wrap(ty, result))
}

/// Takes a word to a type or back, by its bits.
fn retype(f: &mut FunctionBuilder, value: Value, from: Type, to: Type) -> Value {
    let through = |f: &mut FunctionBuilder, ty| {
        let value = retype(f, value, from, ty);
        retype(f, value, ty, to)
    };
    match (from, to) {
        _ if from == to => value,
        _ if width(from) == width(to) => f.convert(Conversion::Bitcast, value, to),
        (F32, _) | (_, F32) => through(f, I32),
        (I64, _) => f.convert(Conversion::Trunc, value, to),
        _ => f.convert(Conversion::Zext, value, to),
    }
}

/// With `constants`, the operands come through variables, and turn out to be constants only once those are SSA.
fn build(f: &mut FunctionBuilder, case: Case, ty: Type, constants: [Option<u64>; 2]) {
    let (variables, next) = ([f.variable(ty), f.variable(ty)], f.block());
    for (number, constant) in constants.into_iter().enumerate() {
        let word = if let Some(bits) = constant { f.integer(I64, bits as i64) } else { f.parameter(number) };
        let value = retype(f, word, I64, ty);
        f.set(variables[number], value);
    }
    f.jump(next);
    f.enter(next);
    let [x, y] = variables.map(|variable| f.get(variable));
    let (result, ty) = match case {
        Case::Unary(op) => (f.unary(op, x), ty),
        Case::Binary(op) => (f.binary(op, x, y), ty),
        Case::Compare(op) => (f.compare(op, x, y), I1),
        Case::Convert(op, to) => (f.convert(op, x, to), to),
        Case::Select => {
            let (word, zero) = (retype(f, x, ty, I64), f.integer(I64, 0));
            let is_zero = f.compare(Comparison::Eq, word, zero);
            (f.select(is_zero, x, y), ty)
        }
        Case::Memory => {
            let slot = f.stack_slot(24);
            f.store(x, slot, 3);
            f.store(y, slot, 11);
            (f.load(ty, slot, 3), ty)
        }
    };
    let word = retype(f, result, ty, I64);
    f.ret(&[word]);
}

#[test]
fn every_op_works_at_every_type_that_it_accepts() {
    let mut cases = vec![Case::Select, Case::Memory];
    cases.extend(Unary::ALL.iter().copied().map(Case::Unary));
    cases.extend(Binary::ALL.iter().copied().map(Case::Binary));
    cases.extend(Comparison::ALL.iter().copied().map(Case::Compare));
    cases.extend(Conversion::ALL.iter().flat_map(|&op| TYPES.map(|to| Case::Convert(op, to))));
    let (mut faults, mut calls) = (std::collections::BTreeSet::new(), 0);
    for compiler in [Arch::X8664, Arch::Aarch64].into_iter().flat_map(|arch| compilers(Some(arch))) {
        for (case, ty) in cases.iter().flat_map(|&case| TYPES.map(|ty| (case, ty))) {
            let (mut module, samples) = (ModuleBuilder::new(&compiler), samples(ty));
            let (left, right) = (Some(samples[3]), Some(samples[2]));
            let forms = [[None, None], [None, right], [left, None], [left, right]];
            let mut each = (0..).zip(forms);
            if let Err(fault) =
                each.try_for_each(|(n, it)| define(&mut module, &format!("f{n}"), |f| build(f, case, ty, it)))
            {
                assert_eq!(fault.kind(), ErrorKind::Builder);
                continue;
            }
            let image = match compiler.load(&module.finish().unwrap(), |_| None) {
                Ok(image) => image,
                Err(fault) => {
                    faults.extend(
                        (fault.kind() != ErrorKind::NotLoadable).then(|| format!("{case:?} at {ty:?}: {fault}")),
                    );
                    continue;
                }
            };
            for (number, [left, right]) in forms.into_iter().enumerate() {
                for (&x, &y) in samples.iter().flat_map(|x| samples.iter().map(move |y| (x, y))) {
                    let Some(expected) = expected(case, ty, left.unwrap_or(x), right.unwrap_or(y)) else { continue };
                    // The bits above an operand's type must not count.
                    let junk = !wrap(ty, u64::MAX);
                    let is_right = call(&image, &format!("f{number}"), x | junk, y | junk) == expected;
                    faults.extend((!is_right).then(|| format!("{case:?} at {ty:?} is wrong in form {number}")));
                    calls += 1;
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
    assert!(calls > 50_000, "only {calls} calls were checked");
}
