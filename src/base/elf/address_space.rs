//! A linked file as the dynamic loader would lay it out at address 0.

use object::SymbolIndex;
use object::elf::{PT_LOAD, SHT_DYNSYM};
use object::read::elf::{ProgramHeader, Rela, Sym};

use super::{Elf, LE, Relocation, Segment, Symbols};
use crate::base::bytes::{Layout, Parsed};

/// Each address is looked for in all segments, of which a linker writes a handful.
const MAX_SEGMENTS: usize = 64;

pub struct AddressSpace<'a> {
    data: &'a [u8],
    segments: Vec<&'a Segment>,
    /// Sorted by the address that they change.
    relocations: Vec<&'a Relocation>,
    /// The dynamic symbols.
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
        let segments = elf.segments()?.iter();
        let loaded = segments.filter(|segment| segment.p_type(LE) == PT_LOAD);

        let mut relocations = elf.dynamic_relocations()?;
        relocations.sort_by_key(|relocation| relocation.r_offset(LE));
        Ok(Self {
            data: elf.data,
            segments: loaded.take(MAX_SEGMENTS).collect(),
            relocations,
            symbols: Symbols::of(elf, SHT_DYNSYM)?,
        })
    }

    fn segment(&self, address: u64) -> Option<&'a Segment> {
        self.segments.iter().copied().find(|segment| {
            let offset = address.checked_sub(segment.p_vaddr(LE));
            offset.is_some_and(|offset| offset < segment.p_memsz(LE))
        })
    }

    pub fn contains(&self, address: u64) -> bool {
        self.segment(address).is_some()
    }

    /// `None` if the address is in no segment, or in a part that the file has no bytes for.
    pub fn file_offset(&self, address: u64) -> Option<usize> {
        let segment = self.segment(address)?;
        let offset = address - segment.p_vaddr(LE);
        if offset >= segment.p_filesz(LE) {
            return None;
        }
        Some(segment.p_offset(LE).checked_add(offset)? as usize)
    }

    /// The file's bytes from `address` on.
    pub fn bytes(&self, address: u64) -> Option<&'a [u8]> {
        self.data.get(self.file_offset(address)?..)
    }

    /// The word at `address` once relocations are applied.
    pub fn pointer(&self, address: u64) -> Option<Pointer> {
        if let Some(relocation) = self.relocation_at(address) {
            return Some(match relocation.symbol(LE, false) {
                Some(index) => Pointer::Symbol(index),
                None => Pointer::Address(relocation.r_addend(LE) as u64),
            });
        }

        match self.bytes(address) {
            Some(bytes) => u64::peek(bytes).map(Pointer::Address),
            // The loader fills the rest of a segment with zeros.
            None => self.contains(address).then_some(Pointer::Address(0)),
        }
    }

    /// The addresses of the words that relocations change.
    pub fn relocated_addresses(&self) -> impl Iterator<Item = u64> {
        self.relocations.iter().map(|entry| entry.r_offset(LE))
    }

    fn relocation_at(&self, address: u64) -> Option<&'a Relocation> {
        let relocations = &self.relocations;
        let index = relocations.binary_search_by_key(&address, |entry| entry.r_offset(LE));
        Some(relocations[index.ok()?])
    }

    /// Where the word at `address` points if no other binary defines the same symbols.
    pub fn follow(&self, address: u64) -> Option<u64> {
        match self.pointer(address)? {
            Pointer::Address(target) => Some(target),
            Pointer::Symbol(index) => Some(self.symbols.get(index).ok()?.st_value(LE)),
        }
    }
}
