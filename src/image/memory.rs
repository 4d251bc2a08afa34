//! The pages of an image, and all that the system must be told of them.

use region::{Allocation, Protection};

use super::plan::{PerSegment, Segment};
use crate::{Error, ErrorKind};

pub struct Memory {
    allocation: Allocation,
    /// The address and the size of each segment. No two share a page.
    segments: PerSegment<(usize, usize)>,
    unwind_table: Option<usize>,
}

// SAFETY: the pages belong to no thread, and through a shared reference only their addresses are read.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
unsafe extern "C" {
    fn __register_frame(table: *const u8);
    fn __deregister_frame(table: *const u8);
}

#[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
unsafe extern "C" {
    fn __clear_cache(start: *mut u8, end: *mut u8);
}

impl Memory {
    /// Zeroed pages that can be read and written.
    pub fn new(sizes: PerSegment<usize>, alignment: usize) -> Result<Memory, Error> {
        let (page, alignment) = (region::page::size(), alignment.max(region::page::size()));
        let padded = sizes.map(|size| size.next_multiple_of(alignment));
        let total = (padded.iter().sum::<usize>() + alignment - page).max(page);
        let mut allocation = region::alloc(total, Protection::READ_WRITE).map_err(refused)?;
        let first = allocation.as_mut_ptr::<u8>().expose_provenance().next_multiple_of(alignment);
        let segments = std::array::from_fn(|index| (first + padded[..index].iter().sum::<usize>(), sizes[index]));
        Ok(Memory { allocation, segments, unwind_table: None })
    }

    pub fn starts(&self) -> PerSegment<usize> {
        self.segments.map(|(start, _)| start)
    }

    pub fn pointer(&self, address: usize) -> *mut u8 {
        self.allocation.as_ptr::<u8>().with_addr(address).cast_mut()
    }

    /// Only until the memory is sealed.
    pub fn segments(&mut self) -> PerSegment<&mut [u8]> {
        // SAFETY: the segments lie within the allocation, apart from each other.
        self.segments.map(|(start, size)| unsafe { std::slice::from_raw_parts_mut(self.pointer(start), size) })
    }

    pub fn seal(&mut self) -> Result<(), Error> {
        #[cfg(all(target_os = "linux", not(target_arch = "x86_64")))]
        {
            let (start, size) = self.segments[Segment::Code as usize];
            // SAFETY: the range is mapped. This processor's instruction cache does not follow stores by itself.
            unsafe { __clear_cache(self.pointer(start), self.pointer(start + size)) };
        }
        for (segment, protection) in [(Segment::Code, Protection::READ_EXECUTE), (Segment::Constants, Protection::READ)]
        {
            if let (start, size @ 1..) = self.segments[segment as usize] {
                // SAFETY: the pages are this segment's alone, and nothing borrows them.
                unsafe { region::protect(self.pointer(start), size, protection) }.map_err(refused)?;
            }
        }
        Ok(())
    }

    /// # Safety
    ///
    /// A well-formed `.eh_frame` section with its terminator must lie at the address.
    pub unsafe fn register_unwind_table(&mut self, address: usize) {
        self.unwind_table = Some(address);
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        // SAFETY: the table stays until `drop` withdraws it.
        unsafe {
            __register_frame(self.pointer(address));
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if let Some(address) = self.unwind_table {
            // SAFETY: it was registered, and the pages are freed only after this.
            unsafe { __deregister_frame(self.pointer(address)) };
        }
    }
}

fn refused(fault: region::Error) -> Error {
    Error::new(ErrorKind::System, format!("the system gives no memory for code: {fault}"))
}
