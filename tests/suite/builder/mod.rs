//! Functions that are made through the builder, run in this process.

mod misuse;
mod ops;
mod variables;

use ocellus::build::{Attributes, FunctionBuilder, ModuleBuilder, Signature, Type};
use ocellus::{Arch, Compiler, Level, Options};

/// One for each level, which verifies.
fn compilers(target: Option<Arch>) -> [Compiler; 3] {
    let compiler = |level| Compiler::new(Options { level, target, verify: true, ..Options::default() }).unwrap();
    [Level::None, Level::Speed, Level::Size].map(compiler)
}

/// Defines a function from two words to one.
#[track_caller]
fn define(
    module: &mut ModuleBuilder,
    name: &str,
    body: impl FnOnce(&mut FunctionBuilder),
) -> Result<(), ocellus::Error> {
    let symbol = module.declare_function(name, Signature::new([Type::I64; 2], [Type::I64]), Attributes::default())?;
    let mut f = module.function(symbol)?;
    body(&mut f);
    f.finish()
}

fn call(image: &ocellus::Image, name: &str, x: u64, y: u64) -> u64 {
    // SAFETY: `define` has made it.
    unsafe { image.function::<extern "C" fn(u64, u64) -> u64>(name) }.unwrap()(x, y)
}
