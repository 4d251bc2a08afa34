//! What is not supported is refused by name and position, and never dropped.

use crate::support::{Input, check_each};

/// In each case `»` marks where the message must point, and the second text is what it must name.
fn assert_refused(cases: &[(&str, &str)]) {
    let check = |&(marked, name): &(&str, &str)| {
        let (before, _) = marked.split_once('»').unwrap();
        let (line, column) = (before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
        let input = Input::new("input.ll", marked.replace('»', ""));
        let fault = input.try_compile("").map(drop).expect_err("it compiles");
        let title = fault.lines().next().unwrap();
        assert!(title.starts_with(&format!("error: input.ll:{line}:{column}: ")) && title.contains(name), "{fault}");
        assert!(fault.contains(input.text.lines().nth(line - 1).unwrap()), "the source line is missing: {fault}");
    };
    check_each(cases, |case| case.1.to_owned(), check);
}

#[test]
fn types() {
    assert_refused(&[
        (
            "target triple = \"aarch64-linux-gnu\"\ndefine void @f() {\n  »fadd x86_fp80 undef, undef\n  ret void\n}",
            "`x86_fp80`",
        ),
        ("define void @f(<2 x i256> %x) {\n  »add <2 x i256> %x, %x\n  ret void\n}", "`i256`"),
        ("@g = global <8 x i1> »splat (i1 true)", "lanes of 1 bits"),
        ("define void »@f(<8 x float> %x) \"target-features\"=\"+avx\" {\n  ret void\n}", "AVX"),
        ("define void @f(half %x) {\n  »add half %x, %x\n  ret void\n}", "`add`"),
        ("declare void @f(ptr »addrspace(1))", "`addrspace(1)`"),
        ("declare void @f(i8»*)", "typed pointers"),
    ]);
}

#[test]
fn instructions() {
    assert_refused(&[
        ("define void @f() {\n  call void asm sideeffect »\"nop\", \"\"()\n  ret void\n}", "inline assembly"),
        ("define void @f() {\n  call void @f() [ »\"deopt\"() ]\n  ret void\n}", "`deopt`"),
        ("declare void @llvm.novel()\ndefine void @f() {\n  call void »@llvm.novel()\n  ret void\n}", "llvm.novel"),
    ]);
}

#[test]
fn attributes() {
    assert_refused(&[
        ("define void @f() »novel {\n  ret void\n}", "`novel`"),
        ("define void @f(i32 »inreg %x) {\n  ret void\n}", "`inreg`"),
        ("define »ghccc void @f() {\n  ret void\n}", "`ghccc`"),
        ("define void @f() #0 {\n  ret void\n}\nattributes #0 = { nounwind »safestack }", "`safestack`"),
        ("define void @f() #0 {\n  ret void\n}\nattributes #0 = { »\"novel\"=\"1\" }", "`novel"),
        ("define void @f() #0 {\n  ret void\n}\nattributes #0 = { \"target-features\"=»\"+cmov,-sse2\" }", "`-sse2`"),
    ]);
}

#[test]
fn modules() {
    assert_refused(&[
        ("module asm »\"nop\"", "module-level assembly"),
        ("target triple = »\"riscv64-unknown-linux-gnu\"", "`riscv64-unknown-linux-gnu`"),
        ("target triple = »\"x86_64-pc-windows-msvc\"", "`x86_64-pc-windows-msvc`"),
        ("target datalayout = »\"E-p:32:32\"", "data layout"),
        ("!llvm.module.flags = !{!0}\n!0 =» !{i32 8, !\"kcfi\", i32 1}", "`kcfi"),
    ]);
}

#[test]
fn malformed_input() {
    assert_refused(&[
        ("define i32 @f() {\n  ret i32 »%missing\n}", "%missing"),
        ("define void @f() {\n  br label »%nowhere\n}", "%nowhere"),
        ("define ptr @f() {\n  ret ptr »@missing\n}", "@missing"),
        ("@x = global i32 0\n»@x = global i32 1", "@x"),
        ("define i32 @f(i64 %x) {\n  ret i32 »%x\n}", "%x"),
        (
            "define i8 @f(i1 %c) { br i1 %c, label %a, label %b\na: %x = add i8 1, 2 br label %b\nb: ret i8 »%x }",
            "dominate",
        ),
        ("define void @f() {\n  ret void\ndead:\n  %x = add i32 %x, »%missing\n  ret void\n}", "%missing"),
        ("define void @f(i8 %x) {\n  ret void\ndead:\n  store i32 »%x, ptr null\n  ret void\n}", "%x"),
        ("define void @f() {\n  br i1 »%missing, label %a, label %a\na:\n  ret void\n}", "%missing"),
        ("define i8 @f() {\ne: br label %a\na: %x = phi i8 [0, %e], [1, »%a]\n  ret i8 %x\n}", "does not lead"),
        ("declare void @llvm.assume(i1)\ndefine void @f() {\n  call void @llvm.assume(i1 »%no)\n  ret void\n}", "%no"),
        ("define void @f(i8 %x) {\n  %7 = add i8 1, 2\n  %007 = »add i8 1, 2\n  ret void\n}", "twice"),
        ("define void @f() {\n  %x = »store i8 1, ptr null\n  ret void\n}", "no result"),
        ("define void @f(i32 %x) {\n  switch i32 %x, label %a »[i32 1]\na:\n  ret void\n}", "label"),
        ("@x = global»\u{a0}i32 0", "U+00A0"),
        ("@x = global i32 0, comdat(»$y)", "`$y`"),
        ("@x = thread_local global i32 0\n@y = global ptr »@x", "thread-local"),
        ("define void @f(ptr %p) {\n  %x = atomicrmw fadd ptr %p, i32 »1 seq_cst\n  ret void\n}", "`atomicrmw fadd`"),
        ("define i32 @f() {\n  %x = »musttail call i32 @f()\n  ret i32 1\n}", "`musttail`"),
        ("define void »@f() {\n  invoke void @f() to label %a unwind label %a\na:\n  ret void\n}", "`personality`"),
        (
            "define void @f() personality ptr @f { invoke void @f() to label %a unwind label %a\na: »ret void }",
            "`landingpad`",
        ),
    ]);
}

/// Functions go through each stage together, and the second fails in an earlier stage than the first.
#[test]
fn the_first_faulty_function_is_reported() {
    let huge_frame = "define ptr »@f() {\n  %x = alloca [2000000000 x i8]\n  ret ptr %x\n}\n";
    let text = format!("define void @fine() {{ ret void }}\n{huge_frame}define i32 @g() {{ ret i32 %missing }}");
    assert_refused(&[(&text, "1 GiB")]);
}

#[test]
fn selected_instructions_that_have_no_encoding() {
    for (target, body, message) in [
        ("aarch64", "%1: i64 = a64.add.i %0, 123456789:i64", "requires"),
        ("x86_64", "%1: i64 = x64.add.i %0, 123456789012345:i64", "requires"),
        ("aarch64", "%2: address = a64.at %0, 123456789:i64\n%1: i64 = a64.load.i64 %2", "cannot take this address"),
        ("x86_64", "%1: i64 = x64.got $0", "slot"),
        ("x86_64", "%1: i64 = x64.got @f\nx64.jmp\nb1:", "`x64.jmp` cannot stand"),
    ] {
        let register = if target == "aarch64" { "x0" } else { "rax" };
        let function = format!("function @f {{\nb0(%0: i64 {register}):\n{body}\nreturn %1 {register}\n}}");
        let input = Input::new("input.oir", format!("target {target}\nafter peephole\n{function}"));
        let fault = input.try_compile("").map(drop).expect_err(body);
        assert!(fault.contains(message), "{fault}");
    }
}

#[test]
fn other_languages() {
    assert_refused(&[
        ("»#include <stdio.h>\nint main() {}", "ocellus cc"),
        ("\n»int main() {}", "clang -S -emit-llvm"),
        ("»fn main() {}", "rustc --emit=llvm-ir"),
        ("»target x86_64\nafter import", "`.oir`"),
    ]);
}
