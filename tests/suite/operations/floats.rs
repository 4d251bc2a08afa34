//! Arithmetic, comparisons and intrinsics in each float format.

use super::module::Lane::{self, Integer};
use super::module::Module;
use super::types::{BIT, BRAIN, DOUBLE, HALF, QUAD, SINGLE, float_scalars};

pub fn floats(module: &mut Module) {
    let vectors = [
        SINGLE.times(2),
        SINGLE.times(4),
        SINGLE.times(7),
        DOUBLE.times(2),
        DOUBLE.times(5),
        HALF.times(4),
        QUAD.times(2),
    ];
    let scalars = float_scalars(module).into_iter().chain([BRAIN]).map(Lane::alone);
    for ty in scalars.chain(vectors) {
        let (a, b, c, mask) = ((ty, "%a"), (ty, "%b"), (ty, "%c"), ty.with(BIT));
        for op in ["fadd", "fsub", "fmul", "fdiv"] {
            module.case(op, ty, ty, &format!("%r = {op} $T %a, %b"));
        }
        module.case("fneg", ty, ty, "%r = fneg $T %a");
        for op in "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split(' ') {
            module.case(op, ty, mask, &format!("%r = fcmp {op} $T %a, %b"));
            module.case(
                &format!("select by {op}"),
                ty,
                ty,
                &format!("%t = fcmp {op} $T %a, %b\n%r = select $M %t, $T %a, $T %b"),
            );
        }
        // Clang fails on a vector of `fp128` here.
        for classes in [3, 0x60, 0x90, 0x108, 0x204, 0x1c3].into_iter().filter(|_| ty != QUAD.times(2)) {
            let call = module.call(mask, "is.fpclass", &[ty], &[a, (Integer(32).alone(), &classes.to_string())]);
            module.case(&format!("class {classes}"), ty, mask, &format!("%r = {call}"));
        }
        if ty.lane == BRAIN {
            continue;
        }
        module.case("frem", ty, ty, "%r = frem $T %a, %b");
        let unary = "fabs sqrt floor ceil trunc round roundeven rint nearbyint".split(' ').map(|op| (op, vec![a]));
        let mut intrinsics: Vec<_> = unary.chain([("copysign", vec![a, b]), ("fma", vec![a, b, c])]).collect();
        if matches!(ty.lane, SINGLE | DOUBLE) {
            intrinsics.extend(["minimum", "maximum", "minimumnum", "maximumnum"].map(|op| (op, vec![a, b])));
            intrinsics.push(("fmuladd", vec![a, b, c]));
        }
        for (op, arguments) in intrinsics {
            let call = module.call(ty, op, &[ty], &arguments);
            module.case(op, ty, ty, &format!("%r = {call}"));
        }
        // A sum with zero hides which zero they give.
        for op in ["minnum", "maxnum"] {
            let call = module.call(ty, op, &[ty], &[a, b]);
            module.case(op, ty, ty, &format!("%x = {call}\n%r = fadd $T %x, zeroinitializer"));
        }
        let (lane, both) = (ty.lane.alone(), format!("{{ {ty}, {ty} }}"));
        let (call, cosine) = (module.call(&both, "sincos", &[ty], &[a]), module.call(ty, "cos", &[ty], &[a]));
        module.case(
            "sincos",
            ty,
            ty,
            &format!("ours: %x = {call}\nours: %r = extractvalue {both} %x, 1\nclang: %r = {cosine}"),
        );
        if ty.count.is_none() {
            let both = format!("{{ {ty}, i32 }}");
            let call = module.call(&both, "frexp", &[ty, Integer(32).alone()], &[a]);
            module.case("frexp", ty, ty, &format!("%x = {call}\n%r = extractvalue {both} %x, 0"));
        } else if matches!(ty.lane, SINGLE | DOUBLE) {
            let start = (lane, "zeroinitializer");
            for (op, arguments) in [("fadd", vec![start, a]), ("fmaximum", vec![a]), ("fmin", vec![a])] {
                let call = module.call(lane, &format!("vector.reduce.{op}"), &[ty], &arguments);
                module.case(
                    &format!("reduce {op}"),
                    ty,
                    lane,
                    &format!("%x = {call}\n%r = fadd {lane} %x, zeroinitializer"),
                );
            }
        }
    }
}
