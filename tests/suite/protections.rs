//! What protects a program does so when it runs.

use crate::support::tools::{output_of, repository, tool};
use crate::support::{Scratch, Target, test_on_each_target};

test_on_each_target!(probes_and_protectors_notice_overflows, indirect_branches_land_on_marks);

fn probes_and_protectors_notice_overflows(target: Target) {
    let (scratch, source) = (Scratch::new(), repository("tests/runtime/overflows.c"));
    let outcomes = |flags: &[&str], cases: &[&str]| -> Vec<_> {
        output_of(target.ocellus("cc", &scratch).args(flags).arg(&source));
        cases.iter().map(|case| output_of(target.run(&scratch.path("a.out")).arg(case)).trim().to_owned()).collect()
    };
    assert_eq!(outcomes(&["-O2", "-fno-stack-clash-protection"], &["0", "1", "2"]), ["unnoticed"; 3]);
    for level in ["-O0", "-O2"] {
        assert_eq!(outcomes(&[level, "-fstack-clash-protection"], &["0", "1", "2"]), ["guard page"; 3], "{level}");
        assert_eq!(outcomes(&[level, "-fstack-protector-strong"], &["24", "32"]), ["unnoticed", "smashed"], "{level}");
    }
}

/// QEMU enforces BTI in a library whose note asks for it. Nothing here enforces CET, so its marks are counted.
fn indirect_branches_land_on_marks(target: Target) {
    let (scratch, source) = (Scratch::new(), repository("tests/runtime/branches.c"));
    let (flag, features, marks) = match target {
        Target::X8664 => ("-fcf-protection", "IBT, SHSTK", "endbr64"),
        Target::Aarch64 => ("-mbranch-protection=bti+pac-ret", "BTI, PAC", "bti"),
    };
    let library = scratch.path("library.so");
    output_of(
        target
            .ocellus("cc", &scratch)
            .args([flag, "-O2", "-fPIC", "-shared", "-nostartfiles", "-o"])
            .args([&library, &source]),
    );
    output_of(target.ocellus("cc", &scratch).arg("-DMAIN").args([&source, &library]));
    assert_eq!(output_of(&mut target.run(&scratch.path("a.out"))), "1433\n");
    assert!(output_of(tool("llvm-readelf").arg("-n").arg(&library)).contains(features));
    let listing = target.translate(&source, &["-O2", flag]).compile_to_text("--emit asm");
    // Three functions, six cases, two labels and the return from `setjmp`.
    assert!(listing.matches(marks).count() >= 12, "{listing}");
    assert_eq!(listing.contains("paciasp"), target == Target::Aarch64);
}

#[test]
fn reserved_registers_are_left_alone() {
    let source = repository("tests/programs/pressure.c");
    let mentions = |flags: &[&str]| {
        let listing = Target::Aarch64.translate(&source, flags).compile_to_text("--emit asm");
        ["x18", "w18", "x20", "w20"].iter().filter(|name| listing.contains(&format!(" {name}"))).count()
    };
    assert!(mentions(&["-O2"]) >= 2);
    assert_eq!(mentions(&["-O2", "-ffixed-x18", "-ffixed-x20"]), 0);
}

#[test]
fn builtin_longjmp_restores_what_the_caller_keeps() {
    let scratch = Scratch::new();
    let source = "void *buffer[5]; volatile long seed = 3;
        __attribute__((noinline)) long next(void) { return seed; }
        __attribute__((noinline)) void leave(void) {
            for (long a = next(), b = next(), c = next(); a < 99; a += b, b += c) seed = next() + a;
            __builtin_longjmp(buffer, 1);
        }
        __attribute__((noinline)) long catcher(void) {
            long kept = seed * 5;
            return __builtin_setjmp(buffer) ? kept : (leave(), 0);
        }
        int main(void) { long a = seed, b = seed * 2; return catcher() + a + b - 24; }";
    scratch.write("jump.c", source);
    output_of(Target::X8664.ocellus("cc", &scratch).args(["-O2", "-fcf-protection=none", "jump.c"]));
    output_of(&mut Target::X8664.run(&scratch.path("a.out")));
}
