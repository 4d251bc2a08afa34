#![no_main]

use ocellus::dsl::{Program, SourceFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = [
        SourceFile::new("prelude.rules", include_str!("../rules/prelude.rules")),
        SourceFile::new("ops.rules", include_str!("../rules/ops.rules")),
        SourceFile::new("input.rules", String::from_utf8_lossy(bytes).as_ref()),
    ];
    let _ = Program::compile(&files);
});
