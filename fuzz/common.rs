use ocellus::{Compiler, ErrorKind, Options, Source};

/// Any text may be refused, but none may cause a panic or break the IR.
pub fn compile(path: &str, bytes: &[u8]) {
    let options = Options { verify: true, threads: Some(std::num::NonZero::<usize>::MIN), ..Options::default() };
    let (compiler, text) = (Compiler::new(options).unwrap(), String::from_utf8_lossy(bytes));
    if let Err(fault) = compiler.parse(Source { path, text: &text }).and_then(|module| compiler.compile(&module)) {
        assert_ne!(fault.kind(), ErrorKind::Internal, "{fault}");
    }
}
