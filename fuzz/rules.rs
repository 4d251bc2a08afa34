#![no_main]

use ocellus::Rules;
use ocellus::workbench::Selection;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rules = Rules::Text { name: "input.rules".into(), text: String::from_utf8_lossy(bytes).into_owned() };
    let _ = Selection { sources: vec![rules], only: Vec::new() }.list(true);
});
