//! Builds a module without any text. Variables become SSA values, so a front end needs no phis.
//!
//! ```
//! use ocellus::Compiler;
//! use ocellus::build::{Attributes, Binary, Comparison, ModuleBuilder, Signature, Type};
//!
//! let compiler = Compiler::default();
//! let mut module = ModuleBuilder::new(&compiler);
//! let signature = Signature::new([Type::I64], [Type::I64]);
//! let factorial = module.declare_function("factorial", signature, Attributes::default())?;
//!
//! let mut f = module.function(factorial)?;
//! let (count, product) = (f.variable(Type::I64), f.variable(Type::I64));
//! let (test, body, done) = (f.block(), f.block(), f.block());
//! let (argument, one) = (f.parameter(0), f.integer(Type::I64, 1));
//! f.set(count, argument);
//! f.set(product, one);
//! f.jump(test);
//!
//! f.enter(test);
//! let (n, so_far) = (f.get(count), f.get(product));
//! let goes_on = f.compare(Comparison::Sgt, n, one);
//! f.branch(goes_on, body, done);
//!
//! f.enter(body);
//! let (more, less) = (f.binary(Binary::Mul, so_far, n), f.binary(Binary::Sub, n, one));
//! f.set(product, more);
//! f.set(count, less);
//! f.jump(test);
//!
//! f.enter(done);
//! f.ret(&[so_far]);
//! f.finish()?;
//!
//! let image = compiler.load(&module.finish()?, |_| None)?;
//! // SAFETY: that is the function's type, and the image outlives the call.
//! let factorial = unsafe { image.function::<extern "C" fn(i64) -> i64>("factorial") }.unwrap();
//! assert_eq!(factorial(5), 120);
//! # Ok::<(), ocellus::Error>(())
//! ```
//!
//! Every misuse is an [`Error`](crate::Error) of kind [`Builder`](crate::ErrorKind::Builder), whose position is the
//! call that was wrong.

mod calls;
mod control;
mod declarations;
mod function;
mod instructions;
mod module;
mod ops;
mod variables;

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

pub use declarations::{Attributes, Cell, CellKind, Data, Linkage, Signature, Type};
pub use function::FunctionBuilder;
pub use module::ModuleBuilder;
pub use ops::{Binary, Comparison, Conversion, Unary};

pub use crate::ir::Visibility;

/// A function, a variable or a cell of one module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(Handle);

/// What one instruction gives. It can be used wherever that instruction is sure to have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(Handle);

/// A local variable of one function, which can be set any number of times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(Handle);

/// A basic block of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(Handle);

/// An index that is good only with the builder that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Handle {
    owner: Owner,
    index: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Owner(u64);

impl Owner {
    /// Owns what a failed call gives back.
    const NOBODY: Owner = Owner(0);

    fn new() -> Owner {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Owner(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    fn handle(self, index: u32) -> Handle {
        Handle { owner: self, index }
    }

    fn index(self, handle: Handle, what: &str) -> Checked<u32> {
        ensure!(handle.owner == self, "this {what} belongs to another builder");
        Ok(handle.index)
    }
}

/// A place in the caller's source.
type Call = &'static Location<'static>;

/// The error says what the caller did wrong.
type Checked<T> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use ensure;
