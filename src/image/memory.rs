//! The segments of an image, and all that the system must be told of them.

use super::pages::{Pages, page_size, pointer};
use super::plan::{PerSegment, Segment};
use crate::{Error, ErrorKind};

pub struct Memory {
    pages: Pages,
    /// The address and the size of each segment. No two share a page.
    segments: PerSegment<(usize, usize)>,
    unwind_table: Option<usize>,
}

#[cfg(target_env = "gnu")]
unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

#[cfg(not(target_arch = "x86_64"))]
unsafe extern "C" {
    fn __clear_cache(start: *mut u8, end: *mut u8);
}

impl Memory {
    /// Zeroed segments that can be read and written.
    pub fn new(sizes: PerSegment<usize>, alignment: usize) -> Result<Memory, Error> {
        let page = page_size();
        let alignment = alignment.max(page);
        let padded = sizes.map(|size| size.next_multiple_of(alignment));
        let pages = Pages::new((padded.iter().sum::<usize>() + alignment - page).max(page) / page).map_err(refused)?;
        let first = pages.start().next_multiple_of(alignment);
        let segments = std::array::from_fn(|index| (first + padded[..index].iter().sum::<usize>(), sizes[index]));
        Ok(Memory { pages, segments, unwind_table: None })
    }

    pub fn starts(&self) -> PerSegment<usize> {
        self.segments.map(|(start, _)| start)
    }

    /// Only until the memory is sealed.
    pub fn segments(&mut self) -> PerSegment<&mut [u8]> {
        // SAFETY: the segments lie within the pages, apart from each other.
        self.segments.map(|(start, size)| unsafe { std::slice::from_raw_parts_mut(pointer(start), size) })
    }

    pub fn seal(&mut self) -> Result<(), Error> {
        #[cfg(not(target_arch = "x86_64"))]
        {
            let (start, size) = self.segments[Segment::Code as usize];
            // SAFETY: the range is mapped. This processor's instruction cache does not follow stores by itself.
            unsafe { __clear_cache(pointer(start), pointer(start + size)) };
        }
        for (segment, more) in [(Segment::Code, libc::PROT_EXEC), (Segment::Constants, 0)] {
            if let (start, size @ 1..) = self.segments[segment as usize] {
                self.pages.protect(start, size, libc::PROT_READ | more).map_err(refused)?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// A well-formed `.eh_frame` section with its terminator must lie at the address.
    pub unsafe fn register_unwind_table(&mut self, address: usize) {
        self.unwind_table = Some(address);
        #[cfg(target_env = "gnu")]
        // SAFETY: the table stays until `drop` withdraws it.
        unsafe {
            __register_frame(pointer(address));
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        #[cfg(target_env = "gnu")]
        if let Some(address) = self.unwind_table {
            // SAFETY: it was registered, and the pages are freed only after this.
            unsafe { __deregister_frame(pointer(address)) };
        }
    }
}

fn refused(fault: std::io::Error) -> Error {
    Error::new(ErrorKind::System, format!("the system gives no memory for code: {fault}"))
}
