//! What scripts may rely on in the `ocellus` command.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::{Command, Output};

use ocellus::Stage;

use crate::support::tools::{output_of, repository};
use crate::support::{Scratch, Target};

const SCALE: &str = "define i32 @scale(i32 %x) {\n  %y = udiv i32 %x, 8\n  ret i32 %y\n}\n";
const COUNTS: &str = "define i32 @main(i32 %count, ptr %arguments) {\n  ret i32 %count\n}\n";
const FAULTY: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";

struct Outcome {
    code: i32,
    printed: Vec<u8>,
    errors: String,
}

/// Runs the command in a folder that holds the input as `in.ll`, which is also its standard input.
fn ocellus_in(scratch: &Scratch, input: impl AsRef<[u8]>, arguments: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
    command.stdin(fs::File::open(scratch.write("in.ll", input)).unwrap()).current_dir(scratch.folder());
    command.args(arguments.split_whitespace()).output().unwrap().into()
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Outcome {
        Outcome {
            code: output.status.code().unwrap(),
            printed: output.stdout,
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

fn ocellus(input: impl AsRef<[u8]>, arguments: &str) -> Outcome {
    ocellus_in(&Scratch::new(), input, arguments)
}

impl Outcome {
    #[track_caller]
    fn bytes(self) -> Vec<u8> {
        assert_eq!((self.code, &*self.errors), (0, ""));
        self.printed
    }

    #[track_caller]
    fn text(self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    #[track_caller]
    fn assert_fails(self, code: i32, words: &str) {
        assert_eq!(self.code, code, "{}", self.errors);
        assert!(self.errors.contains(words) && self.printed.is_empty(), "{}", self.errors);
    }
}

#[test]
fn the_example_runs_without_a_c_compiler() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
    let printed = output_of(command.env("PATH", "").arg("run").arg(repository("examples/primes.ll")));
    assert_eq!(printed, "2 3 5 7 11 13 17 19 23 29 31 37 41 43 47 53 59 61 67 71 73 79 83 89 97\n");
}

#[test]
fn run_passes_the_arguments_and_the_exit_code() {
    for target in ["", "--target x86_64", "--target aarch64"] {
        assert_eq!(ocellus(COUNTS, &format!("run in.ll {target} -- a -O2 --help c")).code, 5, "{target}");
    }
}

#[test]
fn run_names_the_package_that_is_missing() {
    let scratch = Scratch::new();
    let input = scratch.write("in.ll", COUNTS);
    let assert_asks_for = |package: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
        let output = command.env("PATH", scratch.folder()).args(["run", "--target", "aarch64"]).arg(&input).output();
        Outcome::from(output.unwrap()).assert_fails(1, package);
    };
    assert_asks_for("gcc-aarch64-linux-gnu");
    symlink(Target::Aarch64.gnu_tool("gcc"), scratch.path("aarch64-linux-gnu-gcc")).unwrap();
    assert_asks_for("qemu-user");
}

#[test]
fn the_target_is_the_modules_and_may_not_be_contradicted() {
    for (target, machine, other) in [(Target::X8664, 62, "aarch64"), (Target::Aarch64, 183, "x86_64")] {
        let (module, name) = (target.module("in.ll", SCALE).text, target.arch().name());
        let object = ocellus(&module, "compile in.ll -o -").bytes();
        assert_eq!(object[18..20], [machine, 0], "the ELF header's e_machine");
        assert_eq!(ocellus(SCALE, &format!("compile in.ll -o - --target {name}")).bytes(), object);
        ocellus(&module, &format!("compile in.ll -o - --target {other}")).assert_fails(1, name);
    }
}

#[test]
fn run_reports_a_program_that_does_not_link() {
    ocellus(SCALE, "run in.ll").assert_fails(1, "does not link");
}

#[test]
fn files_and_standard_streams_give_the_same_object() {
    let scratch = Scratch::new();
    assert_eq!(ocellus_in(&scratch, SCALE, "compile in.ll -o out.o").text(), "");
    let object = fs::read(scratch.path("out.o")).unwrap();
    assert!(object.starts_with(b"\x7fELF"));
    assert_eq!(ocellus(SCALE, "compile - -o -").bytes(), object);
}

#[test]
fn native_ir_is_recognised_on_standard_input() {
    let native = ocellus(SCALE, "compile - -o - --stop-after select").text();
    assert_eq!(ocellus(native, "compile - -o - --emit asm").text(), ocellus(SCALE, "compile - -o - --emit asm").text());
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    for text in [SCALE.to_owned(), ocellus(SCALE, "compile - -o - --emit ir").text()] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(ocellus(windows, "compile - -o -").bytes(), ocellus(text, "compile - -o -").bytes());
    }
}

#[test]
fn an_empty_module_gives_an_object() {
    assert!(ocellus("", "compile in.ll -o -").bytes().starts_with(b"\x7fELF"));
}

#[test]
fn a_fault_in_the_input_exits_with_1() {
    ocellus(FAULTY, "compile in.ll -o -").assert_fails(1, "in.ll:2:11");
    ocellus(SCALE, "compile absent.ll -o -").assert_fails(1, "absent.ll");
    ocellus(SCALE, "compile in.ll -o absent/out.o").assert_fails(1, "absent/out.o");
    ocellus(b"BC\xc0\xde\x35\x14", "compile in.ll -o -").assert_fails(1, "llvm-dis");
    ocellus(b"\xff\xfe;\0", "compile in.ll -o -").assert_fails(1, "iconv");
    ocellus(b"; caf\xe9\n@x = global [1 x i8] c\"\xe9\"", "compile in.ll -o -").bytes();
}

#[test]
fn wrong_usage_exits_with_2() {
    for (arguments, words) in [
        ("", "Usage"),
        ("compile in.ll", "-o"),
        ("compile in.ll -o - -O9", "'9'"),
        ("compile in.ll -o - -j0", "'0'"),
        ("compile in.ll -o - --target vax", "vax"),
        ("compile in.ll -o - --stop-after lunch", "lunch"),
        ("compile in.ll -o - --stop-after select --emit asm", "--emit ir"),
        ("compile in.ll -o - --disable-rule no.such.rule", "no rule has such a name"),
        ("run in.ll --emit asm", "'--emit'"),
    ] {
        ocellus(SCALE, arguments).assert_fails(2, words);
    }
}

#[test]
fn a_failed_run_keeps_an_older_output_and_leaves_no_file() {
    let scratch = Scratch::new();
    let older = scratch.write("older.o", "older");
    for output in ["older.o", "new.o"] {
        ocellus_in(&scratch, format!("{SCALE}{FAULTY}"), &format!("compile in.ll -o {output}"))
            .assert_fails(1, "%missing");
    }
    assert_eq!(fs::read_to_string(older).unwrap(), "older");
    let mut names: Vec<_> = scratch.folder().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["in.ll", "older.o"]);
}

#[test]
fn statistics_name_each_stage_and_the_rules_that_fired() {
    let Outcome { code, printed, errors } = ocellus(SCALE, "compile in.ll -o - --stats");
    assert_eq!((code, printed), (0, ocellus(SCALE, "compile in.ll -o -").bytes()));
    for name in Stage::all().map(Stage::name).chain(["total", "division.unsigned_by_shift"]) {
        assert!(errors.lines().any(|line| line.split_whitespace().nth(1) == Some(name)), "no {name} in {errors}");
    }
}

#[test]
fn statistics_come_as_json() {
    let report: serde_json::Value =
        serde_json::from_str(&ocellus(SCALE, "compile in.ll -o - --stats=json").errors).unwrap();
    assert!(Stage::all().all(|stage| report["milliseconds"][stage.name()].is_number()), "{report}");
    assert!(report["firings"]["division.unsigned_by_shift"].as_u64() >= Some(1), "{report}");
}

#[test]
fn a_disabled_rule_does_not_fire() {
    let divides =
        |option: &str| ocellus(SCALE, &format!("compile in.ll -o - --emit asm {option}")).text().contains("divl");
    assert!(!divides(""));
    assert!(!divides("--disable-rule division.remainder_by_mask"));
    assert!(divides("--disable-rule division.unsigned_by_shift"));
    assert!(divides("--disable-rule division.*"));
}

#[test]
fn disabling_a_needed_rule_is_an_error_and_not_a_panic() {
    ocellus(SCALE, "compile in.ll -o - --disable-rule x86_64.*").assert_fails(1, "in.ll:1:");
}

#[test]
fn every_command_has_help_with_examples() {
    let mut pending = vec![String::new()];
    for index in 0.. {
        let Some(command) = pending.get(index).cloned() else { break };
        let help = ocellus("", &format!("{command} --help")).text();
        let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{help}"));
        assert!(examples.contains(&format!("ocellus{command} ")), "{help}");
        let listed =
            help.lines().skip_while(|&line| line != "Commands:").skip(1).map_while(|it| it.split_whitespace().next());
        pending.extend(listed.filter(|&name| name != "help").map(|name| format!("{command} {name}")));
    }
    assert!(pending.contains(&" rules bisect".to_owned()), "{pending:?}");
}

#[test]
fn bash_completes_a_command() {
    let script = ocellus("", "completions bash").text();
    let ask = "COMP_WORDS=(ocellus rules bi); COMP_CWORD=2; _ocellus ocellus bi rules; echo $COMPREPLY";
    let scratch = Scratch::new();
    assert_eq!(output_of(Command::new("bash").arg(scratch.write("ask", script + ask))), "bisect\n");
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let is_coloured = |line: &str, no_color: &str, on_terminal: bool| {
        let mut command = Command::new(if on_terminal { "script" } else { "sh" });
        command.args([if on_terminal { "-qc" } else { "-c" }, &format!("\"$OCELLUS\" {line} 2>&1"), "/dev/null"]);
        command.env("OCELLUS", env!("CARGO_BIN_EXE_ocellus")).env("TERM", "xterm").env("NO_COLOR", no_color);
        let printed = command.env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE").output().unwrap().stdout;
        assert!(!printed.is_empty());
        printed.contains(&0x1b)
    };
    for line in ["--help", "compile absent.ll -o -"] {
        let found = [is_coloured(line, "", true), is_coloured(line, "1", true), is_coloured(line, "", false)];
        assert_eq!(found, [true, false, false], "{line}");
    }
}

#[test]
fn a_closed_pipe_is_no_panic() {
    let scratch = Scratch::new();
    scratch.write("in.ll", SCALE);
    for (line, code) in [
        ("--help", 0),
        ("completions zsh", 0),
        ("rules list", 0),
        ("compile in.ll -o - --stats", 0),
        ("compile absent.ll -o -", 1),
        ("compile", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_ocellus"));
        command.args(line.split(' ')).current_dir(scratch.folder()).stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code), "{line}");
    }
}
