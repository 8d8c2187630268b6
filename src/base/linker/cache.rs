//! `/etc/ld.so.cache`, in which `ldconfig` lists the system's libraries.

use std::path::PathBuf;

use scroll::{Pread, SizeWith};

use crate::base::bytes::{Cursor, Fields, Parsed};
use crate::base::os;

const PATH: &str = "/etc/ld.so.cache";
const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const WHAT: &str = "the cache of libraries";

/// glibc's `struct cache_file_new`, after the magic string.
#[derive(Pread, SizeWith)]
struct Header {
    nlibs: u32,
    _len_strings: u32,
    _flags: u32,
    _extension_offset: u32,
    _unused: [u8; 12],
}

/// glibc's `struct file_entry_new`. The offsets count from the magic string.
#[derive(Pread, SizeWith)]
struct Entry {
    _flags: u32,
    key: u32,
    value: u32,
    _osversion: u32,
    hwcap: u64,
}

pub struct Cache(Vec<u8>);

impl Cache {
    /// A system without one has an empty cache.
    pub fn read() -> Self {
        let mut data = std::fs::read(PATH).unwrap_or_default();
        // Before glibc 2.32, a table in an older format comes first.
        data.drain(..memchr::memmem::find(&data, MAGIC).unwrap_or(0));
        Self(data)
    }

    /// The files that it lists under `name`, the best first.
    pub fn lookup(&self, name: &str) -> Vec<PathBuf> {
        self.try_lookup(name).unwrap_or_default()
    }

    fn try_lookup(&self, name: &str) -> Parsed<Vec<PathBuf>> {
        let data = &self.0[..];
        let mut cursor = Cursor::at(data, MAGIC.len());
        let header: Header = cursor.read(WHAT)?;

        let mut paths = Vec::new();
        for _ in 0..header.nlibs {
            let entry: Entry = cursor.read(WHAT)?;
            // Builds for newer CPUs hold the same GPU code as the plain one.
            if entry.hwcap == 0 && data.c_string_at(entry.key, WHAT)? == name.as_bytes() {
                paths.push(os::path_from_bytes(data.c_string_at(entry.value, WHAT)?));
            }
        }
        Ok(paths)
    }
}
