//! The many ways to write and save one module all give the same object.

use crate::support::tools::repository;
use crate::support::{Input, Target, lua};

#[test]
fn files_may_be_saved_in_any_way() {
    let sample = Input::read(&repository("tests/runtime/sample.ll"));
    let (text, expected) = (&sample.text, sample.compile(""));
    for (way, text) in [
        ("CRLF", text.replace('\n', "\r\n")),
        ("CR", text.replace('\n', "\r")),
        ("a byte-order mark", format!("\u{feff}{text}")),
        ("no final newline", text.trim_end().to_owned()),
        ("tabs", text.replace("  ", "\t").replace(", ", ",\t")),
        ("comments", text.replace('\n', " ; коммент } \" 注释 (\n")),
        ("long comments", text.replace("  ret ", "  /* one\n } \" two */ ret ")),
        ("no space before a bracket", text.replace("getelementptr (", "getelementptr inbounds(")),
        ("quoted names", text.replace("%old", "%\"o\\6Cd\"").replace("@count", "@\"\\63ount\"")),
    ] {
        assert!(Input::new("saved.ll", text).compile("") == expected, "with {way}");
    }
}

/// The importer reads common lines by a short cut, but only if their words are parted by spaces.
#[test]
fn the_grammar_reads_what_the_short_cut_reads() {
    let interpreter = lua::folder().join("lvm.c");
    let [thrower, vectors] = ["tests/runtime/exceptions.cpp", "tests/programs/shuffles.c"].map(repository);
    for (path, level) in [(&interpreter, "-O0"), (&interpreter, "-g"), (&thrower, "-O2"), (&vectors, "-O2")] {
        let standard = if *path == thrower { "-std=c++14" } else { "-std=gnu17" };
        let input = Target::X8664.translate(path, &["-O1", level, standard]);
        let respace = |line: &str| if line.starts_with("  ") { line.replace(' ', "\t") } else { line.to_owned() };
        let respaced = Input::new(&input.name, input.text.split_inclusive('\n').map(respace).collect::<String>());
        assert!(respaced.compile("") == input.compile(""), "{} at {level}", input.name);
    }
}

#[test]
fn values_may_have_any_names() {
    let compile = |first: &str, defined: &str, used: &str| {
        let body = format!("  %{first} = mul i64 %0, %0\n  {defined}xor i64 %{first}, 5\n  ret i64 %{used}\n");
        Input::new("names.ll", format!("define i64 @f(i64) {{\n{body}}}\n")).compile("")
    };
    let expected = compile("a", "%b = ", "b");
    for number in [2, 9, 99, 9_999_998, 9_999_999, 99_999_999, u64::from(u32::MAX), u64::MAX - 1] {
        assert!(compile(&number.to_string(), "", &(number + 1).to_string()) == expected, "{number}");
    }
    for (first, second) in [("12", "12a"), ("12", "\"12\""), ("1.2", "12"), ("t10", "t11"), ("t", "\"\\74 \"")] {
        assert!(compile(first, &format!("%{second} = "), second) == expected, "{first} and {second}");
    }
}

#[test]
fn a_block_may_be_named_by_nothing_but_its_address() {
    for (global, result) in [("blockaddress(@f, %1)", "null"), ("null", "blockaddress(@f, %1)")] {
        let text = format!("@g = global ptr {global}\ndefine ptr @f() {{\n  ret ptr {result}\n  ret ptr null\n}}\n");
        Input::new("address.ll", text).compile("");
    }
}
