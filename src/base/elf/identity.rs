//! Tells from the first bytes of an ELF file what it is for.

use std::ops::RangeInclusive;

use scroll::{Pread, SizeWith};

use crate::base::bytes::Layout;

const MAGIC: &[u8] = b"\x7fELF";

const ELFCLASS32: u8 = 1;
const ELFDATA2LSB: u8 = 1;

const EM_CUDA: u16 = 190;
const EM_INTELGT: u16 = 205;
const EM_AMDGPU: u16 = 224;

/// Intel's tools mark their files with a machine or with a file type of their own.
const INTEL_FILE_TYPES: RangeInclusive<u16> = 0xff00..=0xffff;
/// `ET_ZEBIN_REL` to `ET_ZEBIN_DYN`.
const ZEBIN_FILE_TYPES: RangeInclusive<u16> = 0xff11..=0xff13;

/// The start of the file header, which is the same in files of 32 and of 64 bits.
#[derive(Pread, SizeWith)]
pub struct Prefix {
    ei_mag: [u8; 4],
    ei_class: u8,
    ei_data: u8,
    _ei_version: u8,
    _ei_osabi: u8,
    _ei_abiversion: u8,
    _ei_pad: [u8; 7],
    e_type: u16,
    e_machine: u16,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Host,
    AmdCodeObject,
    Cubin,
    Zebin,
    /// Any other file of Intel's compiler, such as the one around patch tokens.
    IntelProgram,
}

impl Prefix {
    /// `None` if `head` does not start an ELF file.
    pub fn of(head: &[u8]) -> Option<Self> {
        Self::peek(head).filter(|prefix| prefix.ei_mag == MAGIC)
    }

    pub fn is_32_bit(&self) -> bool {
        self.ei_class == ELFCLASS32
    }
}

impl Kind {
    /// `None` if `head` does not start an ELF file.
    pub fn of(head: &[u8]) -> Option<Self> {
        if !head.starts_with(MAGIC) {
            return None;
        }
        // All device code is little-endian.
        let Some(prefix) = Prefix::peek(head).filter(|prefix| prefix.ei_data == ELFDATA2LSB) else {
            return Some(Self::Host);
        };

        Some(match prefix.e_machine {
            EM_AMDGPU => Self::AmdCodeObject,
            EM_CUDA => Self::Cubin,
            EM_INTELGT => Self::Zebin,
            _ if ZEBIN_FILE_TYPES.contains(&prefix.e_type) => Self::Zebin,
            _ if INTEL_FILE_TYPES.contains(&prefix.e_type) => Self::IntelProgram,
            _ => Self::Host,
        })
    }

    pub fn is_from_intel(self) -> bool {
        matches!(self, Self::Zebin | Self::IntelProgram)
    }
}
