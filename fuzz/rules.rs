#![no_main]

use ocellus::dsl::{Program, SourceFile};

/// All the built-in ops would take far longer to check than the input.
const OPS: &str = "
    op const(): any { leaf }
    op nothing()
    for op in add, sub, mul, and, or, xor, shl, lshr { op $op(x: int, y: int): int = x + y }
    op eq(x: int, y: int): i1 = x == y { commutative }
    op zext(x: int): int' = unsigned(x) { widens }
    op load(at: i64): any = read(at)
    op store(value: any, at: i64) = write(at, value)";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = [
        SourceFile::new("prelude.rules", include_str!("../rules/prelude.rules")),
        SourceFile::new("ops.rules", OPS),
        SourceFile::new("input.rules", String::from_utf8_lossy(bytes).as_ref()),
    ];
    let _ = Program::compile(&files);
});
