//! Integer arithmetic at each width, and masks.

use fastrand::Rng;

use super::module::Lane::Integer;
use super::module::{Module, Type};
use super::types::{BIT, constant, packed_integers, spread};

fn integer_operations(module: &mut Module, ty: Type) {
    let (mask, bits, mut random) = (ty.with(BIT), ty.bits(), Rng::with_seed(ty.bits().into()));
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
        ("constants", String::new(), constant(ty, |_| random.u32(..bits).to_string())),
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
        let mut random = Rng::with_seed(count.into());
        for length in [2, 7, 19] {
            let indices = constant(Integer(32).times(length), |_| random.u32(..2 * count).to_string());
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
        // A lane that is left out may hold a divisor of zero. Clang before 23 lacks these intrinsics.
        for op in ["udiv", "sdiv", "urem", "srem"] {
            let call = module.call(ty, &format!("masked.{op}"), &[ty], &[(ty, "%c"), (ty, "%some"), (mask, "%m")]);
            let divisors = |name, rest| format!("%{name} = select $M %m, {ty} %positive, {ty} {rest}");
            let lines = [
                format!("%low = and {ty} %b, splat ({lane} 6)\n%positive = or {ty} %low, splat ({lane} 1)"),
                format!("ours: {}\nours: %all = {call}", divisors("some", "zeroinitializer")),
                format!("clang: %all = {op} {ty} %c, %positive\n%r = select $M %m, {ty} %all, {ty} %a"),
            ];
            module.case(&format!("masked {op}"), ty, ty, &format!("{start}{}", lines.join("\n")));
        }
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
