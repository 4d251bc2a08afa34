//! The operations and the types that they are tried on. No case has poison in its result.

use super::module::Lane::{self, Float, Integer};
use super::module::{Module, Type};
use crate::support::Target;

const BIT: Lane = Integer(1);
const HALF: Lane = Float("half", 16, 10);
const BRAIN: Lane = Float("bfloat", 16, 7);
const SINGLE: Lane = Float("float", 32, 23);
const DOUBLE: Lane = Float("double", 64, 52);
const EXTENDED: Lane = Float("x86_fp80", 80, 64);
const QUAD: Lane = Float("fp128", 128, 112);

/// For each width: less than a register, one register, and one and a part.
fn packed_integers() -> Vec<Type> {
    let counts = [(8, [3, 16, 20]), (16, [4, 8, 11]), (32, [2, 4, 7]), (64, [1, 2, 5])];
    counts.into_iter().flat_map(|(bits, counts)| counts.map(|count| Integer(bits).times(count))).collect()
}

fn float_scalars(module: &Module) -> Vec<Lane> {
    [HALF, SINGLE, DOUBLE, QUAD].into_iter().chain((module.target == Target::X8664).then_some(EXTENDED)).collect()
}

/// A sequence that is the same on every run.
fn numbers(seed: u32) -> impl FnMut(u32) -> u32 {
    let mut state = u64::from(seed);
    move |limit| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as u32 % limit
    }
}

fn constant(ty: Type, mut lane: impl FnMut(u32) -> String) -> String {
    let Some(count) = ty.count else { return lane(0) };
    format!(
        "<{}>",
        (0..count).map(|index| format!("{} {}", ty.lane.alone(), lane(index))).collect::<Vec<_>>().join(", ")
    )
}

/// Defines `%NAME` with the first lane of `%from` in every lane.
fn spread(ty: Type, name: &str, from: &str) -> String {
    let Some(count) = ty.count else { return format!("%{name} = freeze $T %{from}\n") };
    format!(
        "%{name}.lane = extractelement $T %{from}, i32 0
        %{name}.one = insertelement $T poison, {} %{name}.lane, i32 0
        %{name} = shufflevector $T %{name}.one, $T poison, <{count} x i32> zeroinitializer\n",
        ty.lane.alone()
    )
}

fn integer_operations(module: &mut Module, ty: Type) {
    let (mask, bits, mut random) = (ty.with(BIT), ty.bits(), numbers(ty.bits()));
    for op in ["add", "sub", "mul", "and", "or", "xor"] {
        module.case(op, ty, ty, &format!("%r = {op} $T %a, %b"));
    }
    for op in ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"] {
        module.case(op, ty, mask, &format!("%r = icmp {op} $T %a, %b"));
        let body = format!("%t = icmp {op} $T %a, zeroinitializer\n%r = select $M %t, $T %b, $T %c");
        module.case(&format!("select by {op} zero"), ty, ty, &body);
    }
    if bits == 1 {
        return;
    }
    let (zero, one) = ("zeroinitializer", ty.all(1));
    for op in ["udiv", "urem", "sdiv", "srem"] {
        let body = format!(
            "%next = add $T %b, {one}\n%bad = icmp ule $T %next, {one}
            %divisor = select $M %bad, $T {}, $T %b\n%r = {op} $T %a, %divisor",
            ty.all(3)
        );
        module.case(op, ty, ty, &body);
    }
    let count = format!("%n = urem $T %b, {}\n", ty.all(bits));
    let counts = [
        ("each", count.clone(), "%n".to_owned()),
        ("one", count + &spread(ty, "all", "n"), "%all".to_owned()),
        ("three", String::new(), ty.all(3)),
        ("the most", String::new(), ty.all(bits - 1)),
        ("constants", String::new(), constant(ty, |_| random(bits).to_string())),
    ];
    for (name, start, count) in &counts {
        for op in ["shl", "lshr", "ashr"] {
            module.case(&format!("{op} by {name}"), ty, ty, &format!("{start}%r = {op} $T %a, {count}"));
        }
    }
    for op in ["ushl.sat", "sshl.sat"] {
        let call = module.call(ty, op, &[ty], &[(ty, "%a"), (ty, "%n")]);
        module.case(op, ty, ty, &format!("{}%r = {call}", counts[0].1));
    }
    let (a, b, no) = ((ty, "%a"), (ty, "%b"), (BIT.alone(), "false"));
    let mut intrinsics = vec![("ctpop", vec![a]), ("bitreverse", vec![a]), ("abs", vec![a, no])];
    intrinsics.extend(["ctlz", "cttz"].map(|op| (op, vec![a, no])));
    intrinsics.extend((bits % 16 == 0).then(|| ("bswap", vec![a])));
    intrinsics.extend(
        ["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"].map(|op| (op, vec![a, b])),
    );
    for count in ["%c", &counts[2].2, zero] {
        for (op, up, down) in [("fshl", "%n", "%rest"), ("fshr", "%rest", "%n")] {
            let call = module.call(ty, op, &[ty], &[a, b, (ty, count)]);
            let (width, unmoved) = (ty.all(bits), if op == "fshl" { "%a" } else { "%b" });
            let body = format!(
                "ours: %r = {call}
                clang: %n = urem $T {count}, {width}
                clang: %rest = sub $T {width}, %n
                clang: %up = shl $T %a, {up}
                clang: %down = lshr $T %b, {down}
                clang: %both = or $T %up, %down
                clang: %none = icmp eq $T %n, {zero}
                clang: %r = select $M %none, $T {unmoved}, $T %both"
            );
            module.case(op, ty, ty, &body);
        }
    }
    for (op, arguments) in intrinsics {
        let call = module.call(ty, op, &[ty], &arguments);
        module.case(op, ty, ty, &format!("%r = {call}"));
    }
    for op in ["uadd", "sadd", "usub", "ssub", "umul", "smul"] {
        let call = module.call(format!("{{ {ty}, {mask} }}"), &format!("{op}.with.overflow"), &[ty], &[a, b]);
        module.case(op, ty, mask, &format!("%both = {call}\n%r = extractvalue {{ $T, $M }} %both, 1"));
    }
    let order = ty.with(Integer(8));
    let call = module.call(order, "scmp", &[order, ty], &[a, b]);
    module.case("scmp", ty, order, &format!("%r = {call}"));
}

fn reductions(module: &mut Module, ty: Type, start: &str, (vector, name): (Type, &str)) {
    for op in ["add", "mul", "and", "or", "xor", "umin", "umax", "smin", "smax"] {
        let call = module.call(vector.lane.alone(), &format!("vector.reduce.{op}"), &[vector], &[(vector, name)]);
        module.case(&format!("reduce {op}"), ty, vector.lane.alone(), &format!("{start}%r = {call}"));
    }
}

pub fn integer_vectors(module: &mut Module) {
    for ty in packed_integers().into_iter().chain([Integer(24).times(2), Integer(128).times(2)]) {
        integer_operations(module, ty);
        reductions(module, ty, "", (ty, "%a"));
        for value in [1, -1, 0x7f, -0x80, 0x500, !0x500, 0xff_00ff] {
            let value = (value as i128) << (128 - ty.bits()) >> (128 - ty.bits());
            module.case(&format!("add {value}"), ty, ty, &format!("%r = add $T %a, {}", ty.all(value)));
        }
    }
    let ty = Integer(64).times(2);
    let halves = format!("%x = and $T %a, {}\n%y = lshr $T %b, {}\n", ty.all(u32::MAX), ty.all(32));
    module.case("mul of halves", ty, ty, &format!("{halves}%r = mul $T %x, %y"));
    let ty = Integer(32).times(4);
    module.case("powers of two", ty, ty, &format!("%n = and $T %a, {}\n%r = shl $T {}, %n", ty.all(31), ty.all(1)));
    module.case("clear within", ty, ty, "%x = and $T %a, %b\n%r = xor $T %x, %b");
    let (ty, wide) = (Integer(16).times(8), Integer(32).times(8));
    let call = module.call(wide, "usub.sat", &[wide], &[(wide, "%x"), (wide, "%all")]);
    let body = format!(
        "%x = zext $T %a to {wide}\n%n = load i32, ptr %b.at\n%one = insertelement {wide} poison, i32 %n, i32 0
        %all = shufflevector {wide} %one, {wide} poison, {wide} zeroinitializer\n%y = {call}
        %r = trunc {wide} %y to $T"
    );
    module.case("promoted difference", ty, ty, &body);
}

pub fn wide_integers(module: &mut Module) {
    for bits in [129, 208, 256] {
        integer_operations(module, Integer(bits).alone());
    }
}

pub fn masks(module: &mut Module) {
    integer_operations(module, BIT.times(5));
    let more = [(8, 2), (8, 8), (8, 64), (16, 2), (16, 32), (32, 8), (32, 16), (64, 4)];
    for ty in packed_integers().into_iter().chain(more.map(|(bits, count)| Integer(bits).times(count))) {
        let (mask, count) = (ty.with(BIT), ty.count.unwrap());
        let start = "%m = icmp slt $T %a, %b\n%n = trunc $T %c to $M\n";
        let mut case = |name: &str, result: Type, rest: &str| module.case(name, ty, result, &format!("{start}{rest}"));
        let bits = Integer(count).alone();
        case("bits", bits, &format!("%r = bitcast $M %m to {bits}"));
        case(
            "from bits",
            mask,
            &format!("%x = bitcast $M %m to {bits}\nours: %r = bitcast {bits} %x to $M\nclang: %r = freeze $M %m"),
        );
        let through = "ours: %at = alloca $M\nours: store $M %m, ptr %at\nours: %r = load volatile $M, ptr %at";
        case("through memory", mask, &format!("{through}\nclang: %r = freeze $M %m"));
        case("any", BIT.alone(), &format!("%x = bitcast $M %m to {bits}\n%r = icmp ne {bits} %x, 0"));
        case("select of masks", mask, "%x = xor $M %m, %n\n%y = icmp ugt $T %c, %a\n%r = select $M %y, $M %x, $M %n");
        case("last lane", BIT.alone(), &format!("%r = extractelement $M %m, i32 {}", count - 1));
        case(
            "insert",
            mask,
            &format!("%x = extractelement $M %n, i32 0\n%r = insertelement $M %m, i1 %x, i32 {}", count / 2),
        );
        let branch =
            "%x = extractelement $M %n, i32 0\nbr i1 %x, label %other, label %join\nother:\nbr label %join\njoin:";
        case(
            "phi",
            ty,
            &format!("{branch}\n%p = phi $M [ %m, %entry ], [ %n, %other ]\n%r = select $M %p, $T %a, $T %c"),
        );
        for other in
            [8, 16, 32, 64].map(|bits| ty.with(Integer(bits))).into_iter().filter(|it| it.bits() * count <= 1024)
        {
            case("zext of a mask", other, &format!("%r = zext $M %m to {other}"));
            case("sext of a mask", other, &format!("%x = or $M %m, %n\n%r = sext $M %x to {other}"));
        }
        let mut random = numbers(count);
        for length in [2, 7, 19] {
            let indices = constant(Integer(32).times(length), |_| random(2 * count).to_string());
            case(
                "shuffle of masks",
                BIT.times(length),
                &format!("%r = shufflevector $M %m, $M %n, <{length} x i32> {indices}"),
            );
        }
        reductions(module, ty, start, (mask, "%m"));
        let (int, lane) = (Integer(32).alone(), ty.lane.alone());
        let call = module.call(int, "experimental.cttz.elts", &[int, mask], &[(mask, "%m"), (BIT.alone(), "false")]);
        let zeros = module.call(bits, "cttz", &[bits], &[(bits, "%x"), (BIT.alone(), "false")]);
        let other =
            format!("clang: %x = bitcast $M %m to {bits}\nclang: %y = {zeros}\nclang: %z = zext {bits} %y to i128");
        module.case(
            "first active",
            ty,
            int,
            &format!("{start}ours: %r = {call}\n{other}\nclang: %r = trunc i128 %z to i32"),
        );
        // Clang gets this wrong for narrower lanes on x86-64.
        if ty == Integer(32).times(4) {
            let call = module.call(
                lane,
                "experimental.vector.extract.last.active",
                &[ty],
                &[(ty, "%c"), (mask, "%m"), (lane, "7")],
            );
            module.case("last active", ty, lane, &format!("{start}%r = {call}"));
        }
    }
}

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

pub fn lanes(module: &mut Module) {
    let others = [SINGLE.times(2), SINGLE.times(4), DOUBLE.times(2), HALF.times(8), Integer(24).times(3)];
    for ty in packed_integers().into_iter().chain(others) {
        let (count, lane, mut random) = (ty.count.unwrap(), ty.lane.alone(), numbers(ty.bits()));
        let variable = format!("%byte = load i8, ptr %c.at\n%i = urem i8 %byte, {count}\n");
        for index in (0..count.min(17)).map(|index| index.to_string()).chain(["%i".to_owned()]) {
            module.case(
                &format!("extract {index}"),
                ty,
                lane,
                &format!("{variable}%r = extractelement $T %a, i8 {index}"),
            );
            let insert = format!("%x = extractelement $T %b, i8 0\n%r = insertelement $T %a, {lane} %x, i8 {index}");
            module.case(&format!("insert {index}"), ty, ty, &format!("{variable}{insert}"));
        }
        let mut built = String::new();
        for index in 0..count {
            let base = if index == 0 { "poison".to_owned() } else { format!("%v{index}") };
            built += &format!("%p{index} = getelementptr {lane}, ptr %operands, i32 {}\n", count - 1 - index);
            built += &format!("%x{index} = load {lane}, ptr %p{index}\n");
            built += &format!("%v{} = insertelement $T {base}, {lane} %x{index}, i32 {index}\n", index + 1);
        }
        if ty.bits().is_power_of_two() {
            module.case("build", ty, ty, &format!("{built}%r = freeze $T %v{count}"));
        }
        module.case("splat", ty, ty, &spread(ty, "r", "a"));
        module.case(
            "select",
            ty,
            ty,
            "%byte = load i8, ptr %c.at\n%t = icmp slt i8 %byte, 5\n%r = select i1 %t, $T %a, $T %b",
        );

        let mut patterns: Vec<Box<dyn Fn(u32) -> u32>> = vec![Box::new(|index| count - 1 - index % count)];
        for step in [0, 1, 2, 3, count / 2, count - 1, count + 1] {
            patterns.push(Box::new(move |_| step));
            patterns.push(Box::new(move |index| index + step));
            patterns.push(Box::new(move |index| (index + step) % count));
            patterns.push(Box::new(move |index| index ^ step));
            patterns.push(Box::new(move |index| 2 * index + step));
            patterns.push(Box::new(move |index| (2 * index + step) % count));
            patterns.push(Box::new(move |index| index / 2 + step));
            patterns.push(Box::new(move |index| index / 2 + step + index % 2 * count));
            patterns.push(Box::new(move |index| (index & !1) + step + index % 2 * count));
            patterns.push(Box::new(move |index| if index == step { count } else { index }));
        }
        let mut masks: Vec<Vec<_>> =
            patterns.iter().map(|it| (0..count).map(|index| it(index) % (2 * count)).collect()).collect();
        for length in [count, count, count, count, 1, 3, 2 * count] {
            masks.extend([count, 2 * count].map(|limit| (0..length).map(|_| random(limit)).collect()));
        }
        masks.sort();
        masks.dedup();
        for mask in masks {
            let length = mask.len() as u32;
            let indices = constant(Integer(32).times(length), |index| mask[index as usize].to_string());
            let body = format!("%r = shufflevector $T %a, $T %b, <{length} x i32> {indices}");
            module.case(&format!("shuffle {mask:?}"), ty, ty.lane.times(length), &body);
        }
    }
    for ty in [Integer(8).times(32), Integer(16).times(16), Integer(32).times(8)] {
        let count = 2 * ty.count.unwrap();
        for step in [4, count / 4] {
            let indices =
                constant(Integer(32).times(count), |index| (index % step * (count / step) + index / step).to_string());
            let body = format!("%r = shufflevector $T %a, $T %b, <{count} x i32> {indices}");
            module.case(&format!("interleave by {step}"), ty, ty.lane.times(count), &body);
        }
    }
    let ty = Integer(32).times(4);
    module.declare(format!("declare {ty} @llvm.masked.gather.v4i32.v4p0(<4 x ptr>, <4 x i1>, {ty})"));
    module.declare(format!("declare void @llvm.masked.store.v4i32.p0({ty}, ptr, <4 x i1>)"));
    let body = "%m = icmp slt $T %a, %b
        %i = select $M %m, $T <i32 3, i32 0, i32 129, i32 1>, $T splat (i32 -2000000000)
        %at = getelementptr i32, ptr %operands, $T %i
        %r = call $T @llvm.masked.gather.v4i32.v4p0(<4 x ptr> align 4 %at, $M %m, $T %c)
        %further = getelementptr i8, ptr %result, i64 32
        call void @llvm.masked.store.v4i32.p0($T %a, ptr align 4 %further, $M %m)";
    module.case("masked accesses", ty, ty, body);
}
