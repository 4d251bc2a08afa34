use ocellus::{Options, Source};

/// Any text may be refused, but none may cause a panic or break the IR.
pub fn compile(path: &str, bytes: &[u8]) {
    let options = Options { verify: true, threads: Some(std::num::NonZero::<usize>::MIN), ..Options::default() };
    if let Err(fault) = ocellus::compile(Source { path, text: &String::from_utf8_lossy(bytes) }, &options) {
        assert!(!fault.to_string().contains("internal error"), "{fault}");
    }
}
