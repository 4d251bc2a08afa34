//! Binds the client's cells, and patches them again later.

use std::sync::atomic::{AtomicI64, AtomicPtr, Ordering};
use std::sync::{Mutex, MutexGuard};

use ocellus::{Compiler, Image, Level, Module, Options};

use crate::Outcome;
use crate::code::{self, Method};

/// Takes a cell and the number of its method, and gives the method's code.
pub type Binder = extern "C" fn(&Runtime, &'static AtomicPtr<u8>, usize) -> *const u8;

pub struct Runtime {
    baseline: Compiler,
    optimiser: Compiler,
    /// Baseline code counts its calls here.
    calls: AtomicI64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    unoptimised: Vec<(Method, &'static AtomicPtr<u8>)>,
    /// Every target that a patchable cell has held must stay callable, so no image is dropped.
    images: Vec<Image>,
    log: Vec<String>,
}

pub extern "C" fn bind(runtime: &Runtime, cell: &'static AtomicPtr<u8>, number: usize) -> *const u8 {
    let (method, compiler) = (Method::ALL[number], &runtime.baseline);
    let code = code::baseline(compiler, method).and_then(|module| runtime.install(compiler, &module, cell));
    runtime.state().unoptimised.push((method, cell));
    runtime.note(format!("bound `{}`", method.name()));
    code.expect("a caller is waiting for the method")
}

impl Runtime {
    pub fn new() -> Outcome<Runtime> {
        let baseline = Compiler::new(Options { level: Level::None, ..Options::default() })?;
        Ok(Runtime { baseline, optimiser: Compiler::default(), calls: AtomicI64::new(0), state: Mutex::default() })
    }

    /// Replaces each method that is bound to baseline code. The client may be running meanwhile.
    pub fn optimise(&self) -> Outcome<()> {
        let unoptimised = std::mem::take(&mut self.state().unoptimised);
        for (method, cell) in unoptimised {
            self.install(&self.optimiser, &code::optimised(&self.optimiser, method)?, cell)?;
            self.note(format!("optimised `{}`", method.name()));
        }
        Ok(())
    }

    pub fn baseline_calls(&self) -> i64 {
        self.calls.load(Ordering::Relaxed)
    }

    pub fn note(&self, line: String) {
        self.state().log.push(line);
    }

    pub fn into_log(self) -> Vec<String> {
        std::mem::take(&mut self.state().log)
    }

    fn install(&self, compiler: &Compiler, module: &Module, cell: &AtomicPtr<u8>) -> Outcome<*const u8> {
        let image =
            compiler.load(module, |name| (name == "calls").then_some(self.calls.as_ptr().cast_const().cast()))?;
        let code = image.address("method").ok_or("the module has no method")?;
        self.state().images.push(image);
        cell.store(code.cast_mut(), Ordering::Release);
        Ok(code)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics with the lock")
    }
}
