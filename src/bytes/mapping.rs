//! Read-only file mappings that keep little in resident memory.
#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Mmap, UncheckedAdvice};

/// What reading one byte may bring into resident memory.
pub const HUGE_PAGE: usize = 2 << 20;
/// For all mappings together.
const RESIDENT_BYTES: usize = 48 << 20;
static MAPPINGS: AtomicUsize = AtomicUsize::new(0);

pub struct Mapping {
    map: Mmap,
    read: AtomicUsize,
}

impl Mapping {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: sound while nobody changes the file. Like a linker, kcheck accepts that
        // a file rewritten under it gives a wrong result or SIGBUS.
        let map = unsafe { Mmap::map(file) }?;
        MAPPINGS.fetch_add(1, Ordering::Relaxed);
        Ok(Self {
            map,
            read: AtomicUsize::new(0),
        })
    }

    /// Counts bytes as read, and now and then hands all pages back to the page cache.
    /// Handing back only those just read would not do: the kernel maps their neighbours too.
    pub fn note_read(&self, bytes: usize) {
        if self.read.fetch_add(bytes, Ordering::Relaxed) + bytes
            >= RESIDENT_BYTES / MAPPINGS.load(Ordering::Relaxed)
        {
            self.read.store(0, Ordering::Relaxed);
            // SAFETY: the pages are backed by a file and never written, so a later read
            // brings the same bytes back.
            let _ = unsafe { self.map.unchecked_advise(UncheckedAdvice::DontNeed) };
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        MAPPINGS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}
