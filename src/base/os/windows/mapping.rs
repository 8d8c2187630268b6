//! Windows lets nobody cut a file that is mapped, so a mapping cannot lose pages as on Linux.

use memmap2::Mmap;
use windows_sys::Win32::System::Memory::VirtualUnlock;

pub struct Guard;

impl Guard {
    pub fn over(_mapped: &[u8]) -> Self {
        Self
    }

    pub fn has_lost_pages(&self) -> bool {
        false
    }
}

/// Hands a mapping's pages back to the page cache.
pub fn release_pages(map: &Mmap) {
    // SAFETY: for pages that are not locked, this only takes them out of the working set.
    unsafe { VirtualUnlock(map.as_ptr().cast(), map.len()) };
}

/// Windows has no such limit.
pub fn address_space_limit() -> Option<usize> {
    None
}
