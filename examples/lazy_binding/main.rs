//! A runtime that compiles each method at its first call, and later swaps in a better version.
//!
//! The client calls its methods through patchable cells. The same client runs twice: loaded into this process, and
//! shipped as a shared library, which takes the system's `cc` to link. `cargo run --example lazy_binding`.

mod code;
mod runtime;

use std::error::Error;
use std::process::Command;

use ocellus::Compiler;
use runtime::Runtime;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn in_process() -> Outcome<Vec<String>> {
    let compiler = Compiler::default();
    let image = compiler.load(&code::client(&compiler)?, |_| None)?;
    // SAFETY: these are the client's symbols, and the image outlives the call.
    unsafe { exercise(&|name| image.address(name)) }
}

fn as_shared_library() -> Outcome<Vec<String>> {
    let (compiler, folder) = (Compiler::default(), tempfile::tempdir()?);
    let (object, path) = (folder.path().join("client.o"), folder.path().join("libclient.so"));
    std::fs::write(&object, compiler.compile(&code::client(&compiler)?)?.bytes)?;
    if !Command::new("cc").arg("-shared").arg(&object).arg("-o").arg(&path).status()?.success() {
        return Err("the client does not link".into());
    }
    // SAFETY: the library is the client, which has no constructors and outlives the call.
    unsafe {
        let library = libloading::Library::new(&path)?;
        exercise(&|name| library.get::<*const u8>(name).ok().map(|symbol| *symbol))
    }
}

/// Gives the runtime's log.
///
/// # Safety
///
/// `find` must give the symbols of a fresh [`code::client`], which nothing may call after this.
unsafe fn exercise(find: &dyn Fn(&str) -> Option<*const u8>) -> Outcome<Vec<String>> {
    let symbol = |name: &str| find(name).ok_or(format!("the client has no `{name}`"));
    // SAFETY: `code::client` gives its symbols these types.
    let (attach, sum_of_triangles) = unsafe {
        (
            std::mem::transmute::<*const u8, extern "C" fn(runtime::Binder, &Runtime)>(symbol("attach")?),
            std::mem::transmute::<*const u8, extern "C" fn(i64) -> i64>(symbol("sum_of_triangle")?),
        )
    };
    let runtime = Runtime::new()?;
    attach(runtime::bind, &runtime);
    for _ in 0..2 {
        let sum = sum_of_triangles(100);
        runtime.note(format!("the sum is {sum}, after {} calls of baseline code", runtime.baseline_calls()));
        runtime.optimise()?;
    }
    Ok(runtime.into_log())
}

fn main() -> Outcome<()> {
    println!("In process:\n  {}", in_process()?.join("\n  "));
    println!("As a shared library:\n  {}", as_shared_library()?.join("\n  "));
    Ok(())
}

#[test]
fn only_the_method_that_is_called_is_bound_and_then_replaced() {
    let sum = "the sum is 171700, after 100 calls of baseline code";
    for log in [in_process(), as_shared_library()] {
        assert_eq!(log.unwrap(), ["bound `triangle`", sum, "optimised `triangle`", sum]);
    }
}
