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
        ("define void @f(ptr %p) {\n  %x = »load x86_fp80, ptr %p\n  ret void\n}", "`x86_fp80`"),
        ("define void @f(ptr %p) {\n  %x = »load fp128, ptr %p\n  ret void\n}", "`fp128`"),
        ("define void @f(ptr %p) {\n  %x = load i256, ptr %p\n  %y = »udiv i256 %x, %x\n  ret void\n}", "`udiv`"),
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
    ]);
}
