//! Lanes that are taken out, put in, shuffled or gathered.

use fastrand::Rng;

use super::module::Lane::Integer;
use super::module::Module;
use super::types::{DOUBLE, HALF, SINGLE, constant, packed_integers, spread};

pub fn lanes(module: &mut Module) {
    let others = [SINGLE.times(2), SINGLE.times(4), DOUBLE.times(2), HALF.times(8), Integer(24).times(3)];
    for ty in packed_integers().into_iter().chain(others) {
        let (count, lane, mut random) = (ty.count.unwrap(), ty.lane.alone(), Rng::with_seed(ty.bits().into()));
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
            masks.extend([count, 2 * count].map(|limit| (0..length).map(|_| random.u32(..limit)).collect()));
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
