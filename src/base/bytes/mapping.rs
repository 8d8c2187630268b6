//! File mappings that keep little in resident memory, and that outlive a cut of their file.
#![allow(unsafe_code)]

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::{Mmap, MmapMut};

use super::{Fault, Parsed};
use crate::base::os::{self, Guard};

/// What reading one byte may bring into resident memory.
pub const HUGE_PAGE: usize = 2 << 20;
/// How much all mappings together may keep resident.
const MAX_RESIDENT_BYTES: usize = 32 << 20;
static OPEN_MAPPINGS: AtomicUsize = AtomicUsize::new(0);

pub struct Mapping {
    /// It comes before `map`, so that it is dropped while the addresses are still this mapping's.
    guard: Guard,
    map: Mmap,
    file: File,
    metadata_at_start: Metadata,
    /// The bytes read since the pages were last handed back.
    resident_bytes: AtomicUsize,
}

impl Mapping {
    pub fn new(file: File) -> io::Result<Self> {
        let metadata_at_start = file.metadata()?;
        // SAFETY: another process may change the file, as it may under a linker. Every read is
        // checked against the length, which stays, and the guard keeps lost pages readable.
        // `expect_unchanged` then says that nothing that was read can be trusted.
        let map = unsafe { Mmap::map(&file) }?;

        OPEN_MAPPINGS.fetch_add(1, Ordering::Relaxed);
        Ok(Self {
            guard: Guard::over(&map),
            map,
            file,
            metadata_at_start,
            resident_bytes: AtomicUsize::new(0),
        })
    }

    /// Counts bytes as read, and now and then hands all pages back to the page cache.
    /// Handing back only those just read would not do: the kernel maps their neighbours too.
    pub fn note_read(&self, bytes: usize) {
        let resident = self.resident_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if resident < MAX_RESIDENT_BYTES / OPEN_MAPPINGS.load(Ordering::Relaxed) {
            return;
        }

        self.resident_bytes.store(0, Ordering::Relaxed);
        os::release_pages(&self.map);
    }

    /// Fails if the file was cut or written to since it was mapped.
    pub fn expect_unchanged(&self) -> Parsed<()> {
        let before = &self.metadata_at_start;
        let is_same = self.file.metadata().is_ok_and(|now| {
            now.len() == before.len() && now.modified().ok() == before.modified().ok()
        });

        if !is_same {
            Err(Fault::unreadable("it changed while it was being read"))
        } else if self.guard.has_lost_pages() {
            Err(Fault::unreadable("the system could not read all of it"))
        } else {
            Ok(())
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        OPEN_MAPPINGS.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Deref for Mapping {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

/// Gives a new temporary file `size` bytes, and maps them for writing.
pub fn map_for_writing(mut file: &File, size: usize) -> io::Result<MmapMut> {
    // Writing zeros claims the room now. In a sparse file, a full disk would be a SIGBUS later.
    io::copy(&mut io::repeat(0).take(size as u64), &mut file)?;
    // SAFETY: the file has no name, so nothing else can change it.
    unsafe { MmapMut::map_mut(file) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn the_lost_part_of_a_cut_file_reads_as_zeros_and_is_reported() {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[1; 1 << 20]).unwrap();
        let mapping = Mapping::new(file.try_clone().unwrap()).unwrap();
        assert_eq!(mapping.expect_unchanged(), Ok(()));

        file.set_len(100).unwrap();
        assert_eq!(mapping.iter().filter(|&&byte| byte == 1).count(), 100);
        assert!(mapping.guard.has_lost_pages());
        assert!(mapping.expect_unchanged().is_err());
    }
}
