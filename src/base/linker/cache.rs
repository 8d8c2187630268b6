//! `/etc/ld.so.cache`, in which `ldconfig` lists the system's libraries.

use std::path::PathBuf;

use foldhash::HashMap;
use scroll::{Pread, SizeWith};

use crate::base::bytes::{Allowance, Cursor, Fields, Parsed};
use crate::base::os;

pub const PATH: &str = "etc/ld.so.cache";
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
    _hwcap: u64,
}

/// The files that it lists under each name.
#[derive(Default)]
pub struct Cache(HashMap<Vec<u8>, Vec<PathBuf>>);

impl Cache {
    /// The dynamic linker does without a cache that it cannot read.
    pub fn parse(data: &[u8]) -> Self {
        // Before glibc 2.32, a table in an older format comes first.
        let start = memchr::memmem::find(data, MAGIC).unwrap_or(data.len());
        Self::try_parse(&data[start..]).unwrap_or_default()
    }

    fn try_parse(data: &[u8]) -> Parsed<Self> {
        let mut cursor = Cursor::at(data, MAGIC.len());
        let header: Header = cursor.read(WHAT)?;

        let mut cache = Self::default();
        let mut allowance = Allowance::for_size(data.len());
        for _ in 0..header.nlibs {
            let entry: Entry = cursor.read(WHAT)?;
            let name = data.c_string_at(entry.key, WHAT)?;
            let path = data.c_string_at(entry.value, WHAT)?;
            allowance.spend(name.len() + path.len())?;
            let paths = cache.0.entry(name.into()).or_default();
            paths.push(os::path_from_bytes(path));
        }
        Ok(cache)
    }

    pub fn lookup(&self, name: &str) -> &[PathBuf] {
        self.0.get(name.as_bytes()).map_or(&[], Vec::as_slice)
    }
}
