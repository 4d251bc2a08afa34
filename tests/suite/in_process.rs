//! Code that is loaded into this process, and `ocellus run` without a linker.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use ocellus::{Compiler, Error, ErrorKind, Image, Source};

use crate::support::{Scratch, Target, assert_same_lines, check_each_program};

fn load(text: &str, resolve: impl FnMut(&str) -> Option<*const u8>) -> Result<Image, Error> {
    let compiler = Compiler::default();
    compiler.load(&compiler.parse(Source { path: "in.ll", text })?, resolve)
}

#[test]
fn no_page_is_both_writable_and_executable() {
    let text = "@variable = global i64 1
        @table = constant ptr @f
        @big = global i8 0, align 65536
        define void @f() { ret void }";
    let image = load(text, |_| None).unwrap();
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let protection = |name| {
        let address = image.address(name).unwrap().addr();
        let holds = |line: &&str| {
            let mut bounds = line.split(['-', ' ']).map(|it| usize::from_str_radix(it, 16).unwrap());
            (bounds.next().unwrap()..bounds.next().unwrap()).contains(&address)
        };
        &maps.lines().find(holds).unwrap().split(' ').nth(1).unwrap()[..3]
    };
    assert_eq!(["f", "table", "variable"].map(protection), ["r-x", "r--", "rw-"]);
    assert_eq!(image.address("big").unwrap().addr() % 65536, 0);
    assert!(image.cell("variable").is_some() && image.cell("table").is_none());
}

#[test]
fn a_running_loop_sees_a_patched_cell() {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    extern "C" fn waiting() -> i32 {
        HAS_STARTED.store(true, Ordering::Release);
        0
    }
    let text = "@cell = hidden global ptr @waiting, !cell.patchable !0
        define i32 @spin() {
          br label %again
        again:
          %target = load ptr, ptr @cell
          %answer = call i32 %target()
          %none = icmp eq i32 %answer, 0
          br i1 %none, label %again, label %done
        done:
          ret i32 %answer
        }
        declare i32 @waiting()
        !0 = !{}";
    let image = load(text, |_| Some(waiting as *const u8)).unwrap();
    // SAFETY: that is its type, and both images outlive the thread.
    let spin = unsafe { image.function::<extern "C" fn() -> i32>("spin") }.unwrap();
    let spinner = std::thread::spawn(move || spin());
    while !HAS_STARTED.load(Ordering::Acquire) {
        std::thread::yield_now();
    }
    let better = load("define i32 @better() { ret i32 42 }", |_| None).unwrap();
    image.cell("cell").unwrap().store(better.address("better").unwrap().cast_mut(), Ordering::Release);
    assert_eq!(spinner.join().unwrap(), 42);
}

#[test]
fn a_panic_unwinds_through_loaded_code() {
    extern "C-unwind" fn throws() {
        std::panic::resume_unwind(Box::new(7));
    }
    let text = "define i32 @f() { call void @throws()  ret i32 1 }  declare void @throws()";
    let image = load(text, |_| Some(throws as *const u8)).unwrap();
    // SAFETY: that is its type.
    let function = unsafe { image.function::<extern "C-unwind" fn() -> i32>("f") }.unwrap();
    assert_eq!(std::panic::catch_unwind(move || function()).unwrap_err().downcast_ref(), Some(&7));
}

#[test]
fn what_cannot_be_loaded_is_refused_by_name() {
    let far_away = |name: &str| (name == "far").then_some(std::ptr::without_provenance(16));
    let reads = |global: &str, name: &str| {
        format!("@{name} = {global}\ndefine i8 @f() {{ %x = load i8, ptr @{name}  ret i8 %x }}")
    };
    let other = if cfg!(target_arch = "x86_64") { Target::Aarch64 } else { Target::X8664 };
    for (text, kind, words) in [
        (reads("external global i8", "absent"), ErrorKind::Unresolved, "`absent`"),
        (reads("external dso_local global i8", "far"), ErrorKind::NotLoadable, "`far`"),
        (reads("thread_local global i8 1", "own"), ErrorKind::NotLoadable, "thread-local variable `own`"),
        (reads("global i8 1, section \".ctors\"", "old"), ErrorKind::NotLoadable, "`.ctors`"),
        (
            "@v = global i8 1, section \"s\"\ndefine void @f() section \"s\" { ret void }".into(),
            ErrorKind::NotLoadable,
            "`s`",
        ),
        ("@i = ifunc void (), ptr @f\ndefine ptr @f() { ret ptr null }".into(), ErrorKind::NotLoadable, "`i`"),
        (other.module("in.ll", "").text, ErrorKind::NotLoadable, "other than the host"),
    ] {
        let fault = load(&text, far_away).expect_err(&text);
        assert!(fault.kind() == kind && fault.message().contains(words), "{fault}");
    }
}

/// The exit code and what the program prints. Without `may_link`, no linker can be found.
fn run(ir: &str, arguments: &[&str], may_link: bool) -> (i32, String) {
    let scratch = Scratch::new();
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
    command.arg("run").arg(scratch.write("program.ll", ir)).arg("--").args(arguments);
    let output = command.envs((!may_link).then_some(("PATH", ""))).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn run_c(source: &str, may_link: bool) -> (i32, String) {
    let headers =
        ["err", "math", "pthread", "signal", "stdio", "stdlib"].map(|it| format!("#include <{it}.h>\n")).concat();
    run(
        &Target::X8664.translate(&Scratch::new().write("program.c", headers + source), &["-O1", "-fno-builtin"]).text,
        &["first", "second"],
        may_link,
    )
}

#[test]
fn the_test_programs_run_without_a_linker() {
    check_each_program(Target::X8664, |program| {
        if !program.needs_linker() {
            assert_same_lines(&run(&program.optimised.text, &[], false).1, program.expected(), "in process");
        }
    });
}

#[test]
fn a_program_starts_and_ends_as_a_linked_one() {
    let source = r#"
        __attribute__((constructor)) static void b(void) { printf("b "); }
        __attribute__((constructor(200))) static void a(void) { printf("a "); }
        __attribute__((destructor(200))) static void f(void) { printf("f "); }
        __attribute__((destructor)) static void e(void) { printf("e "); }
        static void d(void) { printf("d "); }
        int main(int count, char **words) {
            atexit(d);
            fprintf(stdout, "%s %.0f %d ", words[2], cbrt(9.0 * count), words[count] == 0);
            errx(7, "over");
        }"#;
    assert_eq!(run_c(source, false), (7, "a b second 3 1 d e f program.ll: over\n".into()));
    assert_eq!(run_c("int main() { raise(SIGPIPE); }", false), (128 + 13, String::new()));
    assert_eq!(run_c("int main() { raise(SIGSEGV); }", false).0, 128 + 11);
}

#[test]
fn a_program_that_needs_a_linker_gets_one() {
    for source in [
        "static void end(void) { _Exit(3); } int main() { atexit(end); pthread_exit(0); }",
        "_Thread_local int own = 3; int main() { return own; }",
        "extern int getopt(); int optind = 2; int main(int n, char **v) { return getopt(n, v, \"+\") + optind + 2; }",
        "__attribute__((used, section(\"set\"))) static int one = 3; extern int __start_set[] __attribute__((weak));
         int main() { return __start_set ? *__start_set : 0; }",
    ] {
        assert_eq!(run_c(source, true), (3, String::new()), "{source}");
        assert!(run_c(source, false).1.contains("install the package gcc"), "{source}");
    }
}

#[test]
fn images_come_and_go_without_harming_their_neighbours() {
    let image = |number: usize| {
        let text = format!(
            "@v = global [{} x i64] zeroinitializer
            define i64 @f() {{
              %old = load i64, ptr @v
              store i64 -1, ptr @v
              %new = add i64 %old, {number}
              ret i64 %new
            }}",
            1 + number % 5 * 512
        );
        (number, load(&text, |_| None).unwrap())
    };
    let mut images: Vec<_> = (0..60).map(image).collect();
    images.retain(|(number, _)| number % 3 == 1);
    images.extend((60..90).map(image));
    for (number, image) in &images {
        // SAFETY: that is its type.
        assert_eq!(unsafe { image.function::<extern "C" fn() -> usize>("f") }.unwrap()(), *number);
    }
}
