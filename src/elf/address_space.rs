//! A linked file as the dynamic loader would lay it out at address 0.

use object::SymbolIndex;
use object::elf::{PT_LOAD, ProgramHeader64, Rela64, SHF_ALLOC, SHT_DYNSYM, SHT_RELA};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader};

use super::{Elf, LE, Symbols};
use crate::bytes::{Fields, Parsed, Reading};

pub struct AddressSpace<'a> {
    data: &'a [u8],
    segments: Vec<&'a ProgramHeader64<LE>>,
    relocations: Vec<&'a Rela64<LE>>,
    pub symbols: Symbols<'a>,
}

#[derive(Clone, Copy)]
pub enum Pointer {
    Address(u64),
    /// The dynamic loader decides, by this symbol's name.
    Symbol(SymbolIndex),
}

impl<'a> AddressSpace<'a> {
    pub fn new(elf: &Elf<'a>) -> Parsed<Self> {
        let segments = elf
            .header
            .program_headers(LE, elf.data)
            .reading("the ELF segments")?;
        let mut relocations: Vec<&Rela64<LE>> = Vec::new();
        // RELR needs no reading: its addends are the words on disk.
        for section in elf
            .sections_of(SHT_RELA)
            .filter(|section| section.sh_flags(LE).contains(SHF_ALLOC))
            .take(8)
        {
            relocations.extend(
                section
                    .data_as_array::<Rela64<LE>, _>(LE, elf.data)
                    .reading("the ELF relocations")?,
            );
        }
        relocations.sort_by_key(|relocation| relocation.r_offset(LE));
        Ok(Self {
            data: elf.data,
            segments: segments
                .iter()
                .filter(|segment| segment.p_type(LE) == PT_LOAD)
                .take(64)
                .collect(),
            relocations,
            symbols: elf.symbols(SHT_DYNSYM)?,
        })
    }

    fn segment(&self, address: u64) -> Option<(&ProgramHeader64<LE>, u64)> {
        self.segments.iter().find_map(|&segment| {
            let offset = address.checked_sub(segment.p_vaddr(LE))?;
            (offset < segment.p_memsz(LE)).then_some((segment, offset))
        })
    }

    pub fn contains(&self, address: u64) -> bool {
        self.segment(address).is_some()
    }

    pub fn file_offset(&self, address: u64) -> Option<usize> {
        let (segment, offset) = self
            .segment(address)
            .filter(|(segment, offset)| *offset < segment.p_filesz(LE))?;
        Some(segment.p_offset(LE).checked_add(offset)? as usize)
    }

    /// The file's bytes from `address` on.
    pub fn bytes(&self, address: u64) -> Option<&'a [u8]> {
        self.data.get(self.file_offset(address)?..)
    }

    /// The word at `address` once relocations are applied.
    pub fn pointer(&self, address: u64) -> Option<Pointer> {
        if let Ok(index) = self
            .relocations
            .binary_search_by_key(&address, |relocation| relocation.r_offset(LE))
        {
            let relocation = self.relocations[index];
            return Some(relocation.symbol(LE, false).map_or(
                Pointer::Address(relocation.r_addend(LE) as u64),
                Pointer::Symbol,
            ));
        }
        match self.bytes(address) {
            Some(bytes) => bytes.u64_at(0).ok().map(Pointer::Address),
            None => self.contains(address).then_some(Pointer::Address(0)),
        }
    }

    /// Where the word at `address` points if no other binary defines the same symbols.
    pub fn follow(&self, address: u64) -> Option<u64> {
        match self.pointer(address)? {
            Pointer::Address(target) => Some(target),
            Pointer::Symbol(index) => Some(self.symbols.symbol(index).ok()?.st_value.get(LE)),
        }
    }
}
