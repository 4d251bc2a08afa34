//! Cells, against a runtime that binds calls lazily.

use std::fs;
use std::process::Command;

use crate::support::tools::{output_of, repository, tool};
use crate::support::{Input, Scratch, Target, compile_with, test_on_each_target};

test_on_each_target!(a_lazy_runtime, marks_on_globals_survive_the_optimiser, the_report, refusals);

const PRINTED: [&str; 8] = [
    "repeated 192 320",
    "looped 4005 after 1 resolutions",
    "chosen 14 -8",
    "joined 10 -5 10",
    "last 42",
    "stored -16",
    "marked 56 -32",
    "pinned 32 after 1 resolutions",
];

fn register(target: Target) -> &'static str {
    if target == Target::Aarch64 { "x11" } else { "r11" }
}

fn client(target: Target) -> Input {
    let text = fs::read_to_string(repository("tests/cells/client.ll")).unwrap();
    target.module("client.ll", &text.replace("REGISTER", register(target)))
}

fn check(target: Target, client: &Input) {
    let scratch = Scratch::new();
    let runtime = compile_with(target.gcc(), &repository("tests/cells/runtime.c"), scratch.path("runtime.o"));
    for options in ["-O0", "-O2", "-Os", "--disable-rule *cells.*"] {
        let objects = [runtime.clone(), scratch.write("client.o", client.compile(options))];
        let printed = output_of(&mut target.run(&target.link(&scratch, &objects)));
        assert_eq!(printed.lines().collect::<Vec<_>>(), PRINTED, "{options}");
    }
}

fn a_lazy_runtime(target: Target) {
    check(target, &client(target));
}

fn marks_on_globals_survive_the_optimiser(target: Target) {
    let on_globals = client(target).text.replace(", !cell.patchable !0", "").replace(", !cell.pinned !0", "");
    let on_globals = on_globals
        .replace("pinned = hidden global ptr null", "pinned = hidden global ptr zeroinitializer, !cell.pinned !0")
        .replace("global ptr null", "global ptr null, !cell.patchable !0");
    let scratch = Scratch::new();
    let optimised = output_of(tool("opt").args(["-O2", "-S"]).arg(scratch.write("client.ll", on_globals)));
    check(target, &Input::new("optimised.ll", optimised));
}

fn the_report(target: Target) {
    let scratch = Scratch::new();
    let report = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
        output_of(command.arg("cells").arg(scratch.write("client.ll", client(target).text)).args(arguments))
    };
    let json: serde_json::Value = serde_json::from_str(&report(&["--json"])).unwrap();
    let function = |name: &str| json["functions"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    let cell = &function("repeated")["cells"][0];
    assert_eq!((&cell["cell"], &cell["action"]), (&"cell_double".into(), &"content shared".into()));
    assert_eq!((&cell["loads"], &cell["loads_left"]), (&6.into(), &1.into()));
    assert!(function("repeated")["bytes_saved"].as_i64().unwrap() > 0);
    assert_eq!(function("looped")["loads_saved"], 0);
    assert_eq!(function("pinned")["cells"][0]["loads_left"], 5);
    assert!(report(&[]).ends_with(&format!("bytes saved {}\n", json["total"]["bytes_saved"])));
    assert!(report(&["--disable-rule", "*cells.*"]).ends_with("loads saved 0, bytes saved 0\n"));
}

fn refusals(target: Target) {
    let (own, argument, stack) = if target == Target::Aarch64 { ("x11", "x1", "sp") } else { ("r11", "rsi", "rsp") };
    let call = "call void %target(i64 1, i64 2)";
    let load = |cell: &str, mark: &str| format!("%target = load ptr, ptr @{cell}, !cell.{mark} !0\n");
    for (register, body, words) in [
        (own, load("shared", "pinned") + call, "the pinned cell `@shared` can be preempted".to_owned()),
        (argument, load("own", "patchable") + call, format!("`{argument}` cannot hold the address of a cell, since")),
        (stack, load("own", "patchable") + call, format!("`{stack}` cannot hold")),
        ("q11", load("own", "patchable") + call, "q11".to_owned()),
        (own, load("own", "sticky") + call, "`!cell.sticky` is not supported".to_owned()),
        (own, load("own", "patchable") + "%local = alloca ptr\nstore ptr %target, ptr %local", "mem2reg".to_owned()),
    ] {
        let globals = "@own = hidden global ptr null\n@shared = global ptr null";
        let text = format!("{globals}\ndefine void @f() {{\n{body}\nret void\n}}\n!0 = !{{!\"{register}\"}}\n");
        let fault = target.module("cells.ll", &text).try_compile("").unwrap_err();
        assert!(fault.contains(&words) && fault.contains("cells.ll:"), "{fault}");
    }
}
