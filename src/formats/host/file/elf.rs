//! An executable or a shared library for Linux.

use std::cell::OnceCell;

use foldhash::HashMap;
use object::elf::{EM_AARCH64, EM_X86_64, SHT_INIT_ARRAY};
use object::read::elf::{FileHeader, SectionHeader, Sym};

use super::{Constructors, HostFile, NOT_LINKED, Pointer, Symbol};
use crate::base::bytes::{Parsed, unsupported};
use crate::base::elf::{self, AddressSpace, Elf, LE, Section};
use crate::base::names::Interner;
use crate::formats::host::convention::{AAPCS64, Convention, SYSTEM_V};
use crate::formats::host::linkage;
use crate::model::Linkage;

/// A linker writes one list of constructors.
const MAX_LISTS: usize = 4;

pub struct ElfFile<'a> {
    elf: Elf<'a>,
    memory: AddressSpace<'a>,
    /// The symbols that other files can see, by address.
    exports: OnceCell<HashMap<u64, &'a elf::Symbol>>,
}

impl<'a> ElfFile<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        let elf = Elf::parse(data)?;
        if elf.is_relocatable() {
            return unsupported(NOT_LINKED);
        }
        Ok(Self {
            memory: AddressSpace::new(&elf)?,
            elf,
            exports: OnceCell::new(),
        })
    }

    fn export_at(&self, address: u64) -> Option<&'a elf::Symbol> {
        let exports = self.exports.get_or_init(|| {
            let symbols = self.memory.symbols.iter();
            let exports = symbols.filter(|symbol| !symbol.is_undefined(LE) && !symbol.is_local());
            exports
                .map(|symbol| (symbol.st_value(LE), symbol))
                .collect()
        });
        exports.get(&address).copied()
    }

    /// Some linkers leave the section a plain type.
    fn is_list_of_constructors(&self, section: &Section) -> bool {
        section.sh_type(LE) == SHT_INIT_ARRAY || self.elf.name_starts_with(section, b".init_array")
    }
}

impl HostFile for ElfFile<'_> {
    fn data(&self) -> &[u8] {
        self.elf.data
    }

    fn convention(&self) -> Option<&'static Convention> {
        match self.elf.header.e_machine(LE) {
            EM_X86_64 => Some(&SYSTEM_V),
            EM_AARCH64 => Some(&AAPCS64),
            _ => None,
        }
    }

    fn linkage(&self, names: &Interner) -> Parsed<Linkage> {
        linkage::read(&self.elf, &self.memory.symbols, names)
    }

    fn section(&self, name: &str) -> Parsed<Option<(u64, &[u8])>> {
        match self.elf.section(name) {
            Some(section) => Ok(Some((section.sh_addr(LE), self.elf.bytes(section)?))),
            None => Ok(None),
        }
    }

    fn constructors(&self) -> Parsed<Constructors> {
        let mut addresses = Vec::new();
        let sections = self.elf.sections.iter();
        let lists = sections.filter(|section| self.is_list_of_constructors(section));
        for list in lists.take(MAX_LISTS) {
            let size = self.elf.bytes(list)?.len() as u64;
            for offset in (0..size).step_by(size_of::<u64>()) {
                addresses.extend(self.follow(list.sh_addr(LE).wrapping_add(offset)));
            }
        }
        Ok(Constructors {
            addresses,
            include_others: false,
        })
    }

    fn contains(&self, address: u64) -> bool {
        self.memory.contains(address)
    }

    fn file_offset(&self, address: u64) -> Option<usize> {
        self.memory.file_offset(address)
    }

    fn pointer(&self, address: u64) -> Option<Pointer> {
        self.memory.pointer(address)
    }

    fn symbol(&self, pointer: Pointer) -> Option<Symbol<'_>> {
        let symbol = match pointer {
            Pointer::Address(address) => self.export_at(address)?,
            Pointer::Symbol(index) => self.memory.symbols.get(index).ok()?,
        };
        Some(Symbol {
            name: self.memory.symbols.name(symbol).ok()?,
            address: symbol.st_value(LE),
        })
    }
}
