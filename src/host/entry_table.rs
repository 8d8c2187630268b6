//! The table in which clang's new driver lists registrations, for a constructor to loop over.

use std::ops::Range;

use object::read::elf::SectionHeader;

use super::Call;
use crate::bytes::{Fields, Parsed, unsupported};
use crate::elf::{AddressSpace, Elf, LE};
use crate::model::VariableKind;

const OPENMP: u16 = 1;
const KIND_MASK: u32 = 7;
const MANAGED: u32 = 1;
const CONSTANT: u32 = 16;

/// Offsets in a record.
struct Layout {
    record_size: usize,
    address: usize,
    name: usize,
    size: usize,
    flags: usize,
}

const SINCE_LLVM_20: Layout = Layout {
    record_size: 56,
    flags: 12,
    address: 16,
    name: 24,
    size: 32,
};
const BEFORE_LLVM_20: Layout = Layout {
    record_size: 32,
    address: 0,
    name: 8,
    size: 16,
    flags: 24,
};

pub struct Table<'a> {
    pub addresses: Range<u64>,
    records: &'a [u8],
    layout: &'static Layout,
}

impl<'a> Table<'a> {
    pub fn find(elf: &Elf<'a>) -> Parsed<Vec<Self>> {
        let mut tables = Vec::new();
        for name in [
            "llvm_offload_entries",
            "hip_offloading_entries",
            "cuda_offloading_entries",
        ] {
            let Some(section) = elf.section(name) else {
                continue;
            };
            let (start, records) = (section.sh_addr(LE), elf.bytes(section)?);
            let layout = if name.starts_with("llvm") {
                &SINCE_LLVM_20
            } else {
                &BEFORE_LLVM_20
            };
            tables.push(Self {
                addresses: start..start.saturating_add(records.len() as u64),
                records,
                layout,
            });
        }
        Ok(tables)
    }

    pub fn calls(&self, memory: &AddressSpace, wrapper: u64) -> Parsed<Vec<Call>> {
        let mut calls = Vec::new();
        for (index, record) in self
            .records
            .chunks_exact(self.layout.record_size)
            .enumerate()
        {
            if self.layout.address != 0 && record.u16_at(10)? == OPENMP {
                continue;
            }
            let field = |offset| {
                self.addresses
                    .start
                    .wrapping_add((index * self.layout.record_size + offset) as u64)
            };
            let (Some(handle), Some(name)) = (
                memory.pointer(field(self.layout.address)),
                memory.follow(field(self.layout.name)),
            ) else {
                return unsupported("the table of offload entries cannot be read");
            };
            let flags = record.u32_at(self.layout.flags)?;
            let variable = match record.u64_at(self.layout.size)? {
                0 => None,
                _ if flags & KIND_MASK == MANAGED => Some(VariableKind::Managed),
                _ if flags & CONSTANT != 0 => Some(VariableKind::Constant),
                _ => Some(VariableKind::Global),
            };
            calls.extend((name != 0).then_some(Call {
                wrapper,
                handle,
                name,
                variable,
            }));
        }
        Ok(calls)
    }
}
