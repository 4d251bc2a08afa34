//! A compiler back end whose rewrites are data: LLVM IR goes in, and ELF objects come out.
//!
//! ```
//! use ocellus::{Emit, Options, Source};
//!
//! let text = "define i32 @triple(i32 %x) { %y = mul i32 %x, 3  ret i32 %y }";
//! let options = Options { emit: Some(Emit::Asm), ..Options::default() };
//! let listing = ocellus::compile(Source { path: "triple.ll", text }, &options)?.bytes;
//! assert!(String::from_utf8_lossy(&listing).contains("leal (%rdi,%rdi,2), %eax"));
//! # Ok::<(), ocellus::Error>(())
//! ```
//!
//! docs/architecture.md maps the modules. Each uses only those that are listed before it here.

pub mod dsl;

pub mod prove;

pub mod ir;

pub mod analysis;

pub mod rewrite;

pub mod machine;

pub mod import;

mod lower;

mod saturate;

mod select;

pub mod place;

pub mod allocate;

pub mod emit;

mod aarch64;
mod x86_64;

mod driver;

pub mod workbench;

pub use driver::{
    CellReport, Emit, Error, Level, Observer, Options, Output, Snapshot, Source, Stage, Statistics, compile,
    compile_with, host, load, observe, target_for,
};
