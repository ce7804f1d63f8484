//! Zeroed address space from the operating system, which costs memory only where it is touched.

use std::io;
use std::ops::Range;

/// The end of the addresses that a reference can name.
pub(crate) const ADDRESS_LIMIT: usize = 32 << 30;
/// A multiple of every page size in use.
pub(crate) const GRANULE: usize = 64 << 10;
/// The heap is tried at multiples of this address.
pub(crate) const PLACEMENT_STEP: usize = 256 << 20;

/// A private, zeroed range of addresses, returned on drop.
pub struct Mapping(Range<usize>);

impl Mapping {
    /// Reserves `size` bytes anywhere.
    pub fn new(size: usize) -> io::Result<Mapping> {
        Mapping::near(0, size)
    }

    /// Reserves `size` bytes where references can name them.
    pub(crate) fn low(size: usize) -> io::Result<Mapping> {
        for start in (PLACEMENT_STEP..=ADDRESS_LIMIT.saturating_sub(size)).step_by(PLACEMENT_STEP) {
            let mapping = Mapping::near(start, size)?;
            if mapping.start() == start {
                return Ok(mapping);
            }
        }
        Err(io::Error::other("no such range is free in the lowest 32 GB of addresses"))
    }

    fn near(hint: usize, size: usize) -> io::Result<Mapping> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without MAP_FIXED, no existing mapping is touched.
        let start = unsafe { libc::mmap(hint as *mut _, size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start.expose_provenance();
        Ok(Mapping(start..start + size))
    }

    /// The first address.
    pub fn start(&self) -> usize {
        self.0.start
    }

    /// The first address, as a pointer.
    pub fn pointer<T>(&self) -> *mut T {
        std::ptr::with_exposed_provenance_mut(self.0.start)
    }

    /// The whole mapping as integers of type `T`.
    pub(crate) fn as_slice<T: crate::Plain>(&mut self) -> &mut [T] {
        // SAFETY: the range is mapped and page-aligned, `self` is borrowed, and any bits are a valid `Plain`.
        unsafe { std::slice::from_raw_parts_mut(self.pointer(), self.0.len() / size_of::<T>()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is this value's own.
        unsafe { libc::munmap(self.pointer(), self.0.len()) };
    }
}

/// Sets every byte of `range` to `byte`.
///
/// # Safety
/// The range is mapped and nothing else uses it.
pub(crate) unsafe fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::with_exposed_provenance_mut::<u8>(range.start).write_bytes(byte, range.len()) }
}

/// Asks for large pages in `range`, which take fewer faults and fewer entries of the processor's tables.
pub(crate) fn prefer_large_pages(range: Range<usize>) {
    // SAFETY: neither call changes any contents. A system that refuses them works as well.
    unsafe {
        // The process may have declined them for its start.
        libc::prctl(libc::PR_SET_THP_DISABLE, 0, 0, 0, 0);
        libc::madvise(range.start as *mut _, range.len(), libc::MADV_HUGEPAGE);
    }
}

/// Zeroes `range` and gives its whole pages back to the system.
///
/// # Safety
/// The range is mapped, and nothing uses it or the rest of its last granule.
pub(crate) unsafe fn release(range: Range<usize>) {
    let pages = range.start.next_multiple_of(GRANULE)..range.end.next_multiple_of(GRANULE);
    // SAFETY: the caller's promise.
    unsafe {
        fill(range.start..pages.start.min(range.end), 0);
        if !pages.is_empty() && libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) != 0 {
            fill(pages, 0);
        }
    }
}
