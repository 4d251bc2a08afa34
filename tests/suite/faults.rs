//! Faults that shipped in other back ends. Each file in `tests/faults` invites one, and must behave as LLVM's build
//! of it does when `driver.c` calls its cases. The files in `tests/optimisations` do the same for our own
//! optimisations.

use std::fs;

use crate::support::tools::{files_in, output_of, repository};
use crate::support::{Input, Scratch, Target, assert_same_lines, check_each, compile_with, test_on_each_target};

test_on_each_target!(files, branches_past_32_kib, branches_past_1_mib);

fn check(target: Target, input: &Input, levels: &[&str]) {
    let names = input.text.lines().filter_map(|line| line.strip_prefix("define i64 @case_")?.split_once('('));
    let cases: String = names.map(|(name, _)| format!("CASE({name})")).collect();
    assert!(!cases.is_empty(), "there are no cases");
    let (scratch, mut gcc) = (Scratch::new(), target.gcc());
    gcc.arg(format!("-DCASES={cases}"));
    let driver = compile_with(gcc, &repository("tests/faults/driver.c"), scratch.path("driver.o"));
    let run = |object| output_of(&mut target.run(&target.link(&scratch, &[driver.clone(), object])));
    // At -O0, LLVM 22 itself folds a 32-bit shift into an AArch64 address.
    let mut clang = target.clang();
    clang.args(["-O1", "-Xclang", "-disable-llvm-passes"]);
    let expected = run(compile_with(clang, &scratch.write(&input.name, &input.text), scratch.path("llvm.o")));
    for level in levels {
        assert_same_lines(&run(scratch.write("ours.o", input.compile(level))), &expected, level);
    }
}

fn files(target: Target) {
    let paths = ["tests/faults", "tests/optimisations"].map(|folder| files_in(&repository(folder), &["ll"])).concat();
    let name = |path: &std::path::PathBuf| path.file_name().unwrap().display().to_string();
    check_each(&paths, name, |path| {
        check(target, &target.module(&name(path), &fs::read_to_string(path).unwrap()), &["-O0", "-O2", "-Os"]);
    });
}

/// Beyond the reach of `tbz`.
fn branches_past_32_kib(target: Target) {
    check(target, &far_branches(target, 32 << 10), &["-O0", "-O2", "-Os"]);
}

/// Beyond the reach of `b.cond`, `cbz` and `adr`.
fn branches_past_1_mib(target: Target) {
    check(target, &far_branches(target, 1 << 20), &["-O2"]);
}

/// Fills the two gaps in the template with more than `distance` bytes of code each.
fn far_branches(target: Target, distance: u64) -> Input {
    // A constant with no zero in it takes four instructions on AArch64 and ten bytes on x86-64, before it is stored.
    let bytes_per_store = if target == Target::Aarch64 { 20 } else { 13 };
    let stores = distance / bytes_per_store * 21 / 20;
    let store = |number: u64| {
        let constant = number.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 0x0001_0001_0001_0001;
        format!("  store volatile i64 {}, ptr %memory\n", constant as i64)
    };
    let mut text = fs::read_to_string(repository("tests/faults/branches_out_of_range.ll")).unwrap();
    for gap in 0..2 {
        text = text.replacen("  ; gap\n", &(gap * stores..(gap + 1) * stores).map(store).collect::<String>(), 1);
    }
    let input = target.module("far.ll", &text);
    assert!(input.compile("").len() as u64 > 2 * distance, "the gaps are too short");
    input
}
