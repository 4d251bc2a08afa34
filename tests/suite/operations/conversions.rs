//! Each conversion between each pair of types.

use super::module::Lane::{self, Integer};
use super::module::{Module, Type};
use super::types::{BRAIN, DOUBLE, HALF, QUAD, SINGLE, float_scalars};

fn conversion(module: &mut Module, from: Type, to: Type) {
    let ops: &[_] = match (from.is_float(), to.is_float(), from.bits().cmp(&to.bits())) {
        (true, false, _) => &["fptosi", "fptoui"],
        (false, true, _) => &["sitofp", "uitofp"],
        (_, _, std::cmp::Ordering::Equal) => &[],
        (true, true, order) => [&["fpext"], &["fptrunc"]][usize::from(order.is_gt())],
        (false, false, order) if order.is_gt() => &["trunc"],
        (false, false, _) => &["zext", "sext"],
    };
    for &op in ops {
        if !op.starts_with("fpto") {
            module.case(op, from, to, &format!("%r = {op} $T %a to {to}"));
            continue;
        }
        // A number that does not fit becomes zero first.
        let call = module.call(from, "fabs", &[from], &[(from, "%a")]);
        let limit = to.all(1u128 << (to.bits() - 1).min(126));
        let body = format!(
            "%size = {call}\n%limit = uitofp {to} {limit} to $T\n%fits = fcmp olt $T %size, %limit
            %x = select $M %fits, $T {}, $T zeroinitializer\n%r = {op} $T %x to {to}",
            if op == "fptosi" { "%a" } else { "%size" }
        );
        module.case(op, from, to, &body);
        let call = module.call(to, &format!("{op}.sat"), &[to, from], &[(from, "%a")]);
        module.case(&format!("{op}.sat"), from, to, &format!("%r = {call}"));
    }
}

/// Clang converts 128 bits and scales them, since it gets wider conversions wrong.
fn wide_conversions(module: &mut Module, float: Type) {
    let (narrow, wide, int) = (Integer(128).alone(), Integer(250).alone(), Integer(32).alone());
    let scale = module.call(float, "ldexp", &[float, int], &[(float, "%small"), (int, "%count")]);
    for (extend, op) in [("sext", "sitofp"), ("zext", "uitofp")] {
        let body = format!(
            "%n = urem $T %b, 120\n%count = trunc $T %n to i32
            ours: %x = {extend} $T %a to {wide}
            ours: %distance = zext $T %n to {wide}
            ours: %y = shl {wide} %x, %distance
            ours: %r = {op} {wide} %y to {float}
            clang: %small = {op} $T %a to {float}
            clang: %r = {scale}"
        );
        module.case(&format!("wide {op}"), narrow, float, &body);
    }
    let body = format!(
        "%n = urem $T %b, 60\n%count = trunc $T %n to i32\n%short = ashr $T %a, 70\n%small = sitofp $T %short to {float}
        ours: %large = {scale}
        ours: %r = fptosi {float} %large to {wide}
        clang: %x = fptosi {float} %small to $T
        clang: %y = sext $T %x to {wide}
        clang: %distance = zext $T %n to {wide}
        clang: %r = shl {wide} %y, %distance"
    );
    module.case(&format!("wide fptosi of {float}"), narrow, wide, &body);
    let saturate = |module: &mut Module, to| module.call(to, "fptosi.sat", &[to, float], &[(float, "%a")]);
    let (wide_call, narrow_call) = (saturate(module, wide), saturate(module, narrow));
    let body = format!(
        "ours: %x = {wide_call}
        ours: %least = call {wide} @llvm.smax.i250({wide} %x, {wide} {})
        ours: %most = call {wide} @llvm.smin.i250({wide} %least, {wide} {})
        ours: %r = trunc {wide} %most to {narrow}
        clang: %r = {narrow_call}",
        i128::MIN,
        i128::MAX
    );
    ["smax", "smin"].into_iter().for_each(|op| _ = module.call(wide, op, &[wide], &[(wide, ""); 2]));
    module.case("wide fptosi.sat", float, narrow, &body);
}

pub fn conversions(module: &mut Module) {
    let scalars: Vec<_> = [8, 32, 37, 64, 128].map(Integer).into_iter().chain(float_scalars(module)).collect();
    let lanes = [Integer(8), Integer(16), Integer(32), Integer(64), SINGLE, DOUBLE];
    for (lanes, counts) in [(&scalars[..], &[None][..]), (&lanes, &[Some(2), Some(4), Some(7), Some(16)])] {
        for (&count, &from) in counts.iter().flat_map(|count| lanes.iter().map(move |from| (count, from))) {
            lanes.iter().for_each(|&to| conversion(module, Type { count, lane: from }, Type { count, lane: to }));
        }
    }
    float_scalars(module)
        .into_iter()
        .filter(|&lane| lane != HALF)
        .for_each(|lane| wide_conversions(module, lane.alone()));
    conversion(module, BRAIN.alone(), SINGLE.alone());
    conversion(module, SINGLE.alone(), BRAIN.alone());
    conversion(module, HALF.times(8), SINGLE.times(8));
    for (narrow, wide) in [(8, 16), (16, 32), (32, 64)].map(|it| (Integer(it.0).times(16), Integer(it.1).times(16))) {
        for op in ["zext", "sext"] {
            let extend = |name: &str| format!("%{name}.wide = {op} $T %{name} to {wide}\n");
            let rest = format!("%x = mul {wide} %a.wide, %b.wide\n%r = add {wide} %x, %c.wide");
            module.case(&format!("products of {op}"), narrow, wide, &(["a", "b", "c"].map(extend).concat() + &rest));
        }
    }
    for total in [16, 24, 32, 64, 96, 128, 256] {
        let lanes = [1, 4, 8, 16, 32, 64, 128].map(Integer).into_iter().chain([HALF, SINGLE, DOUBLE, QUAD]);
        let fitting =
            lanes.map(|lane| (lane, lane.alone().bits())).filter(|(_, bits)| total % bits == 0 && total / bits <= 64);
        let vector = |(lane, bits): (Lane, u32)| if total == bits { lane.alone() } else { lane.times(total / bits) };
        let types: Vec<_> = fitting.map(vector).chain([Integer(total).alone()]).collect();
        for (&from, &to) in types.iter().flat_map(|from| types.iter().map(move |to| (from, to))) {
            let whole = Integer(total).alone();
            // Clang fails on some of these unless they go through memory.
            let body = format!(
                "ours: %r = bitcast $T %a to {to}
                clang: %x = bitcast $T %a to {whole}
                clang: %at = alloca {whole}
                clang: store volatile {whole} %x, ptr %at
                clang: %y = load volatile {whole}, ptr %at
                clang: %r = bitcast {whole} %y to {to}"
            );
            module.case("bitcast", from, to, &body);
        }
    }
}
