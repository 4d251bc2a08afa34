//! Pages from the system.
//!
//! Mapping a page and touching it first cost a seventh of a small compilation, so small requests are cut from a stock
//! that is mapped at once. Each goes back to the system by itself, and is never used again from the stock.

use std::ffi::{c_int, c_void};
use std::io;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

const STOCK_PAGES: usize = 16;

static STOCK: Mutex<Pages> = Mutex::new(Pages(0..0));

/// Owns the pages at these addresses.
pub struct Pages(Range<usize>);

pub fn page_size() -> usize {
    // SAFETY: the call has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

pub fn pointer<T>(address: usize) -> *mut T {
    std::ptr::with_exposed_provenance_mut(address)
}

impl Pages {
    /// Zeroed pages that can be read and written.
    pub fn new(count: usize) -> io::Result<Pages> {
        let page = page_size();
        if count > STOCK_PAGES / 4 {
            return Pages::map(count * page, 0);
        }
        let mut stock = STOCK.lock().unwrap_or_else(PoisonError::into_inner);
        if stock.0.len() < count * page {
            *stock = Pages::map(STOCK_PAGES * page, libc::MAP_POPULATE)?;
        }
        let start = stock.0.start;
        stock.0.start += count * page;
        Ok(Pages(start..stock.0.start))
    }

    fn map(size: usize, flags: c_int) -> io::Result<Pages> {
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the system chooses an address that nothing uses.
        match unsafe { libc::mmap(std::ptr::null_mut(), size, protection, flags, -1, 0) } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Pages(start.expose_provenance()..start.addr() + size)),
        }
    }

    pub fn start(&self) -> usize {
        self.0.start
    }

    pub fn protect(&mut self, start: usize, size: usize, protection: c_int) -> io::Result<()> {
        assert!(self.0.start <= start && start + size <= self.0.end, "the range is not in these pages");
        // SAFETY: the pages are these, and nothing borrows them.
        let has_worked = unsafe { libc::mprotect(pointer::<c_void>(start), size, protection) } == 0;
        if has_worked { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if !self.0.is_empty() {
            // SAFETY: nothing else owns them.
            unsafe { libc::munmap(pointer(self.0.start), self.0.len()) };
        }
    }
}
