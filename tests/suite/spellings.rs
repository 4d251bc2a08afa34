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

/// The first of each pair is how LLVM 22 writes it, and the second how LLVM 23 does or a user may.
#[test]
fn floats_may_be_written_by_bits_by_name_or_in_decimal() {
    let compile = |ty, literal| Input::new("float.ll", format!("@x = global {ty} {literal}")).try_compile("");
    for (ty, bits, spelt) in [
        ("half", "0xH2E66", "9.997550e-02"),
        ("half", "0xH0001", "5.960460e-08"),
        ("half", "0xH7C01", "+snan(0x1)"),
        ("half", "0xHFE01", "-nan(0x1)"),
        ("bfloat", "0xR3DCD", "1.000980e-01"),
        ("bfloat", "0xRFF80", "-inf"),
        ("float", "0x3FB99999A0000000", "1.000000e-01"),
        ("float", "0x3FD5555560000000", "f0x3EAAAAAB"),
        ("float", "0x36A0000000000000", "1.401300e-45"),
        ("float", "0x7FF0000000000000", "+inf"),
        ("float", "0xFFF8000000000000", "-qnan"),
        ("float", "0x7FF4000000000000", "+snan(0x200000)"),
        ("float", "0x7FFC000000000000", "+nan(0x200000)"),
        ("double", "0x3FD5555555555555", "f0x3FD5555555555555"),
        ("double", "0xC028000000000000", "-0x1.8p+3"),
        ("double", "0x7FF0000000000001", "+snan(0x1)"),
        ("x86_fp80", "0xK3FFBCCCCCCCCCCCCCCCD", "1.000000e-01"),
        ("x86_fp80", "0xK80000000000000000000", "-0.000000e+00"),
        ("x86_fp80", "0xK3FFDAAAAAAAAAAAAAAAB", "f0x3FFDAAAAAAAAAAAAAAAB"),
        ("x86_fp80", "0xK7FFF8000000000000000", "+inf"),
        ("x86_fp80", "0xK7FFFC000000000000000", "+qnan"),
        ("x86_fp80", "0xK7FFFA000000000000001", "+snan(0x2000000000000001)"),
        ("fp128", "0xL999999999999999A3FFB999999999999", "1.000000e-01"),
        ("fp128", "0xL00000000000000017FFF800000000000", "+nan(0x1)"),
        ("fp128", "0xL55555555555555553FFD555555555555", "f0x3FFD5555555555555555555555555555"),
    ] {
        assert!(compile(ty, spelt) == Ok(compile(ty, bits).unwrap()), "{ty} {spelt}");
    }
    for (ty, literal) in [("half", "f0x10000"), ("half", "+nan(0x200)"), ("double", "+snan(0x0)"), ("i32", "+inf")] {
        assert!(compile(ty, literal).unwrap_err().contains("expected a constant"), "{ty} {literal}");
    }
}

#[test]
fn llvm_23_has_other_words_for_the_same() {
    let copy = "define T64 @f(ptr %p, T32 %x) {\n  store T32 %x, ptr %p, align 4\n  \
        %y = load T64, ptr %p, align 8\n  ret T64 %y\n}";
    let (old, lines) = ("module asm \".globl x\"\nmodule asm \".weak y\"", "\n  \".globl x\"\n  \".weak y\"");
    let empty = |attributes| format!("define void @f() {attributes} {{\n  ret void\n}}");
    let flags = |[first, second]: [&str; 2]| {
        format!(
            "!llvm.module.flags = !{{!0, !1}}\n!0 = !{{i32 1, !{first:?}, i32 0}}\n!1 = !{{i32 1, !{second:?}, i32 0}}"
        )
    };
    for (old, new) in [
        (copy.replace('T', "i"), copy.replace('T', "b")),
        (old.into(), format!("module asm{lines}")),
        (old.into(), format!("module asm(target_features: \"+sse2\", target_cpu: \"x86-64\"){lines}")),
        (empty(""), empty(r#""target-features"="-jmpabs""#)),
        (String::new(), flags(["ptrauth-init-fini", "aarch64-elf-pauthabi-version"])),
        (empty(""), empty("noipa nooutline flatten denormal_fpenv(preservesign, float: ieee)")),
    ] {
        assert!(Input::new("same.ll", &new).compile("") == Input::new("same.ll", old).compile(""), "{new}");
    }
}
