//! Loads an object into this process, as a linker and the system's loader would together.
//!
//! [`plan`] decides where everything goes, and finds all that cannot be loaded before any memory is taken. The pages
//! are then filled while they are only writable, and the code becomes executable as it ceases to be writable.

mod memory;
mod pages;
pub mod plan;

use std::sync::atomic::AtomicPtr;

use memory::Memory;
use object::Object;
use pages::pointer;
use plan::{Definition, File, Plan, Segment, malformed, not_loadable};
use rustc_hash::FxHashMap;

use crate::driver::target_for;
use crate::{Arch, Compiler, Error, Module};

/// A module's code and data in this process. No page of it is ever writable and executable at once.
///
/// Dropping it frees the memory, so nothing may run its code or use its data after that. Its frames are known to the
/// unwinder where the C library is GNU's.
pub struct Image {
    _memory: Memory,
    definitions: FxHashMap<Box<str>, Definition>,
    constructors: Vec<usize>,
    destructors: Vec<usize>,
}

impl Compiler {
    /// Compiles a module for the host, into memory. `resolve` gives the address of each symbol that the module uses and
    /// does not define; a weak one that it does not know is null. No code runs, not even the constructors.
    ///
    /// Thread-local variables, indirect functions (`ifunc`), and a hidden or `dso_local` import that lies too far from
    /// the code are refused as [`NotLoadable`](crate::ErrorKind::NotLoadable).
    pub fn load(&self, module: &Module, resolve: impl FnMut(&str) -> Option<*const u8>) -> Result<Image, Error> {
        let globals = module.globals();
        if globals.symbols().any(|symbol| globals[symbol].section.as_deref() == Some(b".eh_frame")) {
            return Err(not_loadable("a definition in the section `.eh_frame`"));
        }
        // SAFETY: the object is Ocellus's own, and so are its unwind tables.
        unsafe { Image::from_object(&self.compile(module)?.bytes, resolve) }
    }
}

impl Image {
    /// Loads an object that was compiled earlier, as [`Compiler::load`] does.
    ///
    /// # Safety
    ///
    /// The bytes must be an object that Ocellus made, with nothing of the module's own in `.eh_frame`: the system's
    /// unwinder is given that section to read.
    pub unsafe fn from_object(object: &[u8], resolve: impl FnMut(&str) -> Option<*const u8>) -> Result<Image, Error> {
        let file = File::parse(object).map_err(malformed)?;
        let host = Arch::host().map(target_for).filter(|it| it.description().machine == file.architecture());
        let plan =
            Plan::of(&file, host.ok_or_else(|| not_loadable("code for a target other than the host"))?, resolve)?;
        let mut memory = Memory::new(plan.sizes, plan.alignment)?;
        let starts = memory.starts();
        plan.fill(memory.segments(), starts)?;
        let [constructors, destructors] = plan.hooks(memory.segments());
        memory.seal()?;
        if let Some(table) = plan.unwind_table {
            // SAFETY: the caller vouches for the table, and the plan leaves zeros behind it.
            unsafe { memory.register_unwind_table(table.address(starts)) };
        }
        Ok(Image { _memory: memory, definitions: plan.definitions(starts), constructors, destructors })
    }

    /// The address of a function or a variable that the module defines. A `private` one has no name here.
    pub fn address(&self, name: &str) -> Option<*const u8> {
        self.definitions.get(name).map(|definition| pointer::<u8>(definition.address).cast_const())
    }

    /// A function that the module defines, as a pointer of type `F`, such as `extern "C" fn(i64) -> i64`.
    ///
    /// # Safety
    ///
    /// `F` must be an `extern "C"` or `extern "C-unwind"` function pointer with the function's signature. It may be
    /// called only while the image lives, and only with arguments for which the code is sound.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        const { assert!(size_of::<F>() == size_of::<*const u8>(), "`F` must be a function pointer") };
        let definition = self.definitions.get(name).filter(|definition| definition.segment == Segment::Code)?;
        // SAFETY: the caller says that `F` is a pointer to such a function.
        Some(unsafe { std::mem::transmute_copy(&pointer::<u8>(definition.address)) })
    }

    /// A cell: a variable that holds one address. Any thread may store to it while the code runs, with
    /// `Ordering::Release`; each target that it has held must stay callable.
    pub fn cell(&self, name: &str) -> Option<&AtomicPtr<u8>> {
        let Definition { address, size, segment, .. } = *self.definitions.get(name)?;
        let is_word = size == size_of::<usize>() && address.is_multiple_of(size);
        // SAFETY: the word is writable and aligned, and lives as long as the image.
        (is_word && segment == Segment::Variables).then(|| unsafe { AtomicPtr::from_ptr(pointer(address)) })
    }

    /// The names of the definitions that are not internal, in no order.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().filter(|(_, definition)| definition.is_exported).map(|(name, _)| &**name)
    }

    /// The functions that a program would run before `main`, in that order.
    pub fn constructors(&self) -> impl DoubleEndedIterator<Item = *const u8> {
        self.constructors.iter().map(|&address| pointer::<u8>(address).cast_const())
    }

    /// The functions that a program would run at its exit, in that order.
    pub fn destructors(&self) -> impl DoubleEndedIterator<Item = *const u8> {
        self.destructors.iter().rev().map(|&address| pointer::<u8>(address).cast_const())
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Image").field("definitions", &self.definitions.keys()).finish_non_exhaustive()
    }
}
