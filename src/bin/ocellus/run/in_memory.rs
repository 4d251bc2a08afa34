//! Runs a program without a linker, on the C library that this process has.
//!
//! The program gets a process of its own, forked from this one. There it is the only thread, and can end in any way.

use std::ffi::{CString, OsStr, OsString, c_char, c_int};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};
use ocellus::{Arch, Image};

use crate::Outcome;
use crate::files::fault_in;

/// The C library passes these to `main`, and to each constructor too.
type Entry = unsafe extern "C" fn(c_int, *const *const c_char, *const *const c_char) -> c_int;

unsafe extern "C" {
    static environ: *const *const c_char;
}

pub struct Program {
    image: Image,
    main: Entry,
    _mathematics: Library,
}

impl Program {
    /// Nothing if the program could do otherwise here than when it is linked.
    pub fn load(object: &[u8], target: Arch) -> Option<Program> {
        if Arch::host() != Some(target) {
            return None;
        }
        // SAFETY: loading the C library's mathematics has no effect on this program.
        let mathematics = unsafe { Library::open(Some("libm.so.6"), RTLD_LAZY | RTLD_GLOBAL) }.ok()?;
        // A weak symbol that is missing here may be one that a linker makes, such as `__start_SECTION`.
        let mut has_all = true;
        let resolve = |name: &str| {
            let address = find(name);
            has_all &= address.is_some();
            address
        };
        // SAFETY: Ocellus has just made the object, and the user has asked to run whatever is in it.
        let image = unsafe { Image::from_object(object, resolve) }.ok().filter(|_| has_all)?;
        // SAFETY: C lets `main` have this type, or leave out parameters.
        let main = unsafe { image.function("main") }.filter(|_| image.exports().any(|name| name == "main"))?;
        // The C library would use a linked program's `malloc` or `opterr` in place of its own.
        let replaces_some = image.exports().any(|name| name != "main" && find(name).is_some());
        (!replaces_some).then_some(Program { image, main, _mathematics: mathematics })
    }

    pub fn run(&self, name: &OsStr, arguments: &[OsString]) -> Outcome<ExitStatus> {
        let words = [name].into_iter().chain(arguments.iter().map(OsString::as_os_str));
        let words: Vec<_> = words.map(|word| CString::new(word.as_bytes()).expect("arguments hold no NUL")).collect();
        let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect();
        let base_name = name.as_bytes().iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
        let names = [("program_invocation_name", 0), ("program_invocation_short_name", base_name)]
            .map(|(variable, start)| (find(variable), pointers[0].wrapping_add(start)));
        let mut status = 0;
        // SAFETY: the child takes no lock of this program's: it only calls the C library, which is ready for a fork.
        let has_ended = unsafe {
            match libc::fork() {
                0 => self.start(&pointers, names),
                -1 => false,
                child => libc::waitpid(child, &mut status, 0) == child,
            }
        };
        if has_ended { Ok(ExitStatus::from_raw(status)) } else { Err(fault_in(name)(io::Error::last_os_error())) }
    }

    /// Does what the start-up files of a linked program do. `names` are the C library's variables that name the
    /// program in its messages, with their new values.
    unsafe fn start(&self, arguments: &[*const c_char], names: [(Option<*const u8>, *const c_char); 2]) -> ! {
        // SAFETY: the hooks are functions of the image, which this process never drops.
        unsafe {
            // Rust's runtime ignores the first of these, and catches the others.
            for signal in [libc::SIGPIPE, libc::SIGSEGV, libc::SIGBUS] {
                libc::signal(signal, libc::SIG_DFL);
            }
            for (variable, name) in names {
                variable.inspect(|variable| variable.cast_mut().cast::<*const c_char>().write(name));
            }
            // What is registered first runs last, so these follow the program's own `atexit` handlers.
            for destructor in self.image.destructors().rev() {
                libc::atexit(std::mem::transmute::<*const u8, extern "C" fn()>(destructor));
            }
            let count = arguments.len() as c_int - 1;
            for constructor in self.image.constructors() {
                std::mem::transmute::<*const u8, Entry>(constructor)(count, arguments.as_ptr(), environ);
            }
            *libc::__errno_location() = 0;
            libc::exit((self.main)(count, arguments.as_ptr(), environ))
        }
    }
}

/// The address of a symbol of the libraries in this process.
fn find(name: &str) -> Option<*const u8> {
    match name {
        // These may unwind the stack of the main thread, which has this program's frames at its bottom.
        "pthread_exit" | "pthread_cancel" | "thrd_exit" => return None,
        // The C library links these into each program, and does not export them.
        "atexit" => return Some(libc::atexit as *const u8),
        "pthread_atfork" => return Some(libc::pthread_atfork as *const u8),
        _ => {}
    }
    let name = CString::new(name).ok()?;
    // SAFETY: only the address is taken.
    let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    (!address.is_null()).then_some(address.cast_const().cast())
}
