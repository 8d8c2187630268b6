//! The records by which constructors name their bundles to a runtime.

use std::mem::offset_of;

use foldhash::HashMap;
use scroll::{Pread, SizeWith};

use super::file::HostFile;
use crate::base::bytes::{Layout, Parsed};
use crate::base::facts::Platform;

const SECTIONS: [(&str, Platform); 2] = [
    (".hipFatBinSegment", Platform::Rocm),
    (".nvFatBinSegment", Platform::Cuda),
];

/// The magic numbers of HIP's wrappers and of CUDA's.
const MAGICS: [[u8; 4]; 2] = [*b"FPIH", *b"\xb1\x43\x62\x46"];
/// The magic number of a wrapper whose bundle kpack has moved into an archive.
const KPACK_MAGIC: [u8; 4] = *b"HIPK";
const FATBINC_LINK_VERSION: u32 = 2;

/// The wrappers of a host, by address.
pub type Wrappers = HashMap<u64, Wrapper>;

#[derive(Clone, Copy)]
pub struct Wrapper {
    pub platform: Platform,
    pub bundle: BundlePlace,
    /// nvlink has made the bundle out of relocatable code.
    pub is_linked: bool,
}

/// Where a bundle is: in the host file itself, or in a kpack archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BundlePlace {
    FileOffset(usize),
    KpackIndex(u32),
}

/// `__CudaFatBinaryWrapper`, which HIP shares with CUDA.
#[derive(Pread, SizeWith)]
#[repr(C)]
struct StoredWrapper {
    magic: [u8; 4],
    version: u32,
    /// The address of the bundle, which a relocation may replace.
    binary: u64,
    /// With kpack, the index of the bundle.
    reserved: u64,
}

/// A record with the place where it is.
struct PlacedWrapper {
    record: StoredWrapper,
    address: u64,
    platform: Platform,
}

pub fn read(file: &dyn HostFile) -> Parsed<Wrappers> {
    let mut wrappers = Wrappers::default();
    for placed in records(file)? {
        if let Some(bundle) = placed.bundle(file) {
            let wrapper = Wrapper {
                platform: placed.platform,
                bundle,
                is_linked: placed.record.version == FATBINC_LINK_VERSION,
            };
            wrappers.insert(placed.address, wrapper);
        }
    }
    Ok(wrappers)
}

/// How many records point at zeros, or at no byte of the file.
pub fn count_lost(file: &dyn HostFile) -> Parsed<usize> {
    let mut lost = 0;
    for placed in records(file)? {
        let is_lost = match placed.bundle(file) {
            Some(BundlePlace::FileOffset(offset)) => {
                let bundle = file.data().get(offset..).unwrap_or_default();
                u64::peek(bundle).is_none_or(|magic| magic == 0)
            }
            Some(BundlePlace::KpackIndex(_)) => false,
            None => MAGICS.contains(&placed.record.magic),
        };
        lost += usize::from(is_lost);
    }
    Ok(lost)
}

fn records(file: &dyn HostFile) -> Parsed<Vec<PlacedWrapper>> {
    let mut records = Vec::new();
    for (name, platform) in SECTIONS {
        let Some((start, bytes)) = file.section(name)? else {
            continue;
        };

        let mut offset = 0;
        while let Some(record) = StoredWrapper::peek(&bytes[offset..]) {
            // Windows's linkers pad the records with zeros.
            if record.magic == [0; 4] {
                offset += size_of::<u64>();
                continue;
            }
            records.push(PlacedWrapper {
                record,
                address: start.wrapping_add(offset as u64),
                platform,
            });
            offset += StoredWrapper::stored_size();
        }
    }
    Ok(records)
}

impl PlacedWrapper {
    /// `None` if the record points at no byte of the file.
    fn bundle(&self, file: &dyn HostFile) -> Option<BundlePlace> {
        if self.record.magic == KPACK_MAGIC {
            return Some(BundlePlace::KpackIndex(self.record.reserved as u32));
        }
        let field = self
            .address
            .wrapping_add(offset_of!(StoredWrapper, binary) as u64);
        let binary = file.follow(field)?;
        file.file_offset(binary).map(BundlePlace::FileOffset)
    }
}
