//! The records by which constructors name their bundles to a runtime.

use std::mem::offset_of;

use foldhash::HashMap;
use object::read::elf::SectionHeader;
use scroll::{Pread, SizeWith};

use crate::bytes::{Layout, Parsed};
use crate::elf::{AddressSpace, Elf, LE};
use crate::facts::Platform;

const SECTIONS: [(&str, Platform); 2] = [
    (".hipFatBinSegment", Platform::Rocm),
    (".nvFatBinSegment", Platform::Cuda),
];

/// The magic number of a wrapper whose bundle kpack has moved into an archive.
const KPACK_MAGIC: [u8; 4] = *b"HIPK";

/// The wrappers of a host, by address.
pub type Wrappers = HashMap<u64, Wrapper>;

#[derive(Clone, Copy)]
pub struct Wrapper {
    pub platform: Platform,
    pub bundle: BundlePlace,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BundlePlace {
    FileOffset(usize),
    KpackIndex(u32),
}

/// `__CudaFatBinaryWrapper`, which HIP shares with CUDA.
#[derive(Pread, SizeWith)]
#[repr(C)]
struct Record {
    magic: [u8; 4],
    version: u32,
    /// The address of the bundle, which a relocation may replace.
    binary: u64,
    /// With kpack, the index of the bundle.
    reserved: u64,
}

pub fn read(elf: &Elf, memory: &AddressSpace) -> Parsed<Wrappers> {
    let mut wrappers = Wrappers::default();
    for (name, platform) in SECTIONS {
        let Some(section) = elf.section(name) else {
            continue;
        };

        let mut address = section.sh_addr(LE);
        for record in Record::records(elf.bytes(section)?) {
            if let Some(bundle) = record.bundle(address, memory) {
                wrappers.insert(address, Wrapper { platform, bundle });
            }
            address = address.wrapping_add(Record::stored_size() as u64);
        }
    }
    Ok(wrappers)
}

impl Record {
    /// `address` is that of the record itself.
    fn bundle(&self, address: u64, memory: &AddressSpace) -> Option<BundlePlace> {
        if self.magic == KPACK_MAGIC {
            return Some(BundlePlace::KpackIndex(self.reserved as u32));
        }
        let binary = memory.follow(address.wrapping_add(offset_of!(Self, binary) as u64))?;
        memory.file_offset(binary).map(BundlePlace::FileOffset)
    }
}
