//! The table in which clang's new driver lists registrations, for a constructor to loop over.

use std::mem::offset_of;
use std::ops::Range;

use scroll::{Pread, SizeWith};

use super::file::HostFile;
use super::registrations::Call;
use crate::base::bytes::{Layout, Parsed, unsupported};
use crate::model::VariableKind;

const SECTION: &str = "llvm_offload_entries";
const OLD_SECTIONS: [&str; 2] = ["hip_offloading_entries", "cuda_offloading_entries"];

const PAGE_SIZE: u64 = 4096;

/// A value of `kind`.
const OFK_OPENMP: u16 = 1;
/// The low bits of `flags` hold a kind of variable, and the others are flags.
const VARIABLE_KIND_MASK: u32 = 7;
const OFFLOAD_GLOBAL_MANAGED_ENTRY: u32 = 1;
const OFFLOAD_GLOBAL_CONSTANT: u32 = 16;

/// `llvm::offloading::EntryTy` since LLVM 20.
#[derive(Pread, SizeWith)]
#[repr(C)]
struct StoredEntry {
    _reserved: u64,
    _version: u16,
    kind: u16,
    flags: u32,
    address: u64,
    symbol_name: u64,
    size: u64,
    _data: u64,
    _aux_addr: u64,
}

/// `__tgt_offload_entry`, which came before it.
#[derive(Pread, SizeWith)]
#[repr(C)]
struct OldStoredEntry {
    addr: u64,
    name: u64,
    size: u64,
    flags: u32,
    _data: u32,
}

pub struct Table {
    addresses: Range<u64>,
    entries: Vec<Entry>,
}

/// A record of either kind. Relocations fill in its pointers, so it says where they are.
struct Entry {
    handle_field: u64,
    name_field: u64,
    /// `None` for a kernel.
    variable: Option<VariableKind>,
}

impl Table {
    pub fn find_all(file: &dyn HostFile) -> Parsed<Vec<Self>> {
        let mut tables = Vec::new();
        if let Some((address, bytes)) = file.section(SECTION)? {
            tables.push(Self::of(address, bytes, StoredEntry::entry));
        }
        for name in OLD_SECTIONS {
            if let Some((address, bytes)) = file.section(name)? {
                tables.push(Self::of(address, bytes, OldStoredEntry::entry));
            }
        }
        Ok(tables)
    }

    /// Whether code that holds `address` is about to read the table. AArch64 reaches any data
    /// through the start of its page, which may lie in the table by chance.
    pub fn is_at(&self, address: u64) -> bool {
        self.addresses.contains(&address)
            && (address == self.addresses.start || !address.is_multiple_of(PAGE_SIZE))
    }

    fn of<T: Layout>(start: u64, bytes: &[u8], entry: fn(T, u64) -> Option<Entry>) -> Self {
        let mut entries = Vec::new();
        let mut address = start;
        for record in T::records(bytes) {
            entries.extend(entry(record, address));
            address = address.wrapping_add(T::stored_size() as u64);
        }

        Self {
            addresses: start..start.saturating_add(bytes.len() as u64),
            entries,
        }
    }

    /// The calls that a loop over the table makes for the bundle of `wrapper`.
    pub fn calls(&self, file: &dyn HostFile, wrapper: u64) -> Parsed<Vec<Call>> {
        let mut calls = Vec::new();
        for entry in &self.entries {
            let handle = file.pointer(entry.handle_field);
            let name = file.follow(entry.name_field);
            let (Some(handle), Some(name)) = (handle, name) else {
                return unsupported("the table of offload entries cannot be read");
            };

            // The linker's wrapper adds an empty entry, so that the section exists.
            if name != 0 {
                calls.push(Call {
                    wrapper,
                    handle,
                    name,
                    variable: entry.variable,
                });
            }
        }
        Ok(calls)
    }
}

impl StoredEntry {
    /// `None` for OpenMP's records, which share the table and go to another runtime.
    fn entry(self, address: u64) -> Option<Entry> {
        (self.kind != OFK_OPENMP).then(|| Entry {
            handle_field: address.wrapping_add(offset_of!(Self, address) as u64),
            name_field: address.wrapping_add(offset_of!(Self, symbol_name) as u64),
            variable: variable_kind(self.size, self.flags),
        })
    }
}

impl OldStoredEntry {
    fn entry(self, address: u64) -> Option<Entry> {
        Some(Entry {
            handle_field: address.wrapping_add(offset_of!(Self, addr) as u64),
            name_field: address.wrapping_add(offset_of!(Self, name) as u64),
            variable: variable_kind(self.size, self.flags),
        })
    }
}

/// `None` for a kernel, which has no size.
fn variable_kind(size: u64, flags: u32) -> Option<VariableKind> {
    if size == 0 {
        None
    } else if flags & VARIABLE_KIND_MASK == OFFLOAD_GLOBAL_MANAGED_ENTRY {
        Some(VariableKind::Managed)
    } else if flags & OFFLOAD_GLOBAL_CONSTANT != 0 {
        Some(VariableKind::Constant)
    } else {
        Some(VariableKind::Global)
    }
}
