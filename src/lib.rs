//! A compiler back end whose rewrites are data. It makes ELF objects for x86-64 and AArch64 Linux, or code that runs in
//! this process.
//!
//! A [`Compiler`] takes a [`Module`], which is parsed from LLVM IR or made with the builders in [`build`]:
//!
//! ```
//! use ocellus::{Compiler, Source};
//!
//! let text = "define i32 @triple(i32 %x) { %y = mul i32 %x, 3  ret i32 %y }";
//! let compiler = Compiler::default();
//! let module = compiler.parse(Source { path: "triple.ll", text })?;
//! assert!(compiler.compile(&module)?.bytes.starts_with(b"\x7fELF"));
//!
//! let image = compiler.load(&module, |_| None)?;
//! // SAFETY: that is the function's type, and the image outlives the call.
//! let triple = unsafe { image.function::<extern "C" fn(i32) -> i32>("triple") }.unwrap();
//! assert_eq!(triple(14), 42);
//! # Ok::<(), ocellus::Error>(())
//! ```
//!
//! Bad input gives an [`Error`], and a panic is always a bug in Ocellus. The default feature `cli` builds the `ocellus`
//! command; a program that embeds the library can switch it off.

#![warn(missing_docs)]

// Each module uses only those that are listed before it. docs/architecture.md maps them.

#[allow(dead_code, reason = "build.rs uses the rest")]
mod dsl;

mod error;

mod prove;

mod ir;

mod analysis;

mod rewrite;

mod machine;

mod import;

mod lower;

mod saturate;

mod select;

mod place;

mod allocate;

mod emit;

mod aarch64;
mod x86_64;

mod driver;

pub mod build;

#[cfg(target_os = "linux")]
mod image;

pub mod workbench;

// The tests of internals share their support with those that know the crate only by its name.
#[cfg(all(test, feature = "cli"))]
extern crate self as ocellus;
#[cfg(all(test, feature = "cli"))]
#[path = "../tests/internal/mod.rs"]
mod tests;

pub use driver::{Compiler, Emit, Format, Level, Module, Options, Output, Rules, Source, Stage, Statistics};
pub use error::{Error, ErrorKind, Position};
#[cfg(target_os = "linux")]
pub use image::Image;
pub use ir::Arch;
pub use prove::Proving;
