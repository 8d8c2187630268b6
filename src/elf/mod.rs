//! The view of a 64-bit little-endian ELF file that device images and host files share.

mod address_space;

pub use address_space::{AddressSpace, Pointer};
pub use object::LittleEndian as LE;
use object::elf::{FileHeader64, SectionHeader64, SectionType, Sym64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};

use crate::bytes::{Fields, Parsed, Reading, unsupported};

pub const MAGIC: &[u8] = b"\x7fELF";
pub const AMDGPU: u16 = 224;
pub const CUDA: u16 = 190;
pub const INTEL_GPU: u16 = 205;

pub type Header = FileHeader64<LE>;
pub type Section = SectionHeader64<LE>;
pub type Symbol = Sym64<LE>;
pub type Symbols<'a> = SymbolTable<'a, Header>;

/// `e_machine`, if `head` starts a little-endian ELF file.
pub fn machine(head: &[u8]) -> Option<u16> {
    head.u16_at(18)
        .ok()
        .filter(|_| head.starts_with(MAGIC) && head[5] == 1)
}

/// Intel's tools mark their files with a machine or with a file type of their own.
pub fn is_intel_program(head: &[u8]) -> bool {
    machine(head).is_some_and(|machine| machine == INTEL_GPU || head[17] == 0xff)
}

pub struct Elf<'a> {
    pub data: &'a [u8],
    pub header: &'a Header,
    pub sections: SectionTable<'a, Header>,
    section_names: &'a [u8],
}

impl<'a> Elf<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        if data.get(4) == Some(&1) {
            return unsupported("32-bit device code");
        }
        let header = Header::parse(data).reading("the ELF header")?;
        data.tail(header.e_shoff(LE) as usize)?;
        let sections = header.sections(LE, data).reading("the ELF sections")?;
        let mut elf = Self {
            data,
            header,
            sections,
            section_names: &[],
        };
        let names = header
            .section_strings_index(LE, data)
            .and_then(|index| elf.sections.section(index));
        elf.section_names = names
            .ok()
            .and_then(|names| elf.bytes(names).ok())
            .unwrap_or_default();
        Ok(elf)
    }

    pub fn is_relocatable(&self) -> bool {
        self.header.e_type(LE) == object::elf::ET_REL
    }

    pub fn name(&self, section: &Section) -> &'a [u8] {
        self.sections.section_name(LE, section).unwrap_or_default()
    }

    /// Does not look for the end of the name, which may be kilobytes away.
    pub fn name_starts_with(&self, section: &Section, prefix: &[u8]) -> bool {
        self.section_names
            .get(section.sh_name(LE) as usize..)
            .is_some_and(|name| name.starts_with(prefix))
    }

    pub fn section(&self, name: &str) -> Option<&'a Section> {
        self.sections
            .section_by_name(LE, name.as_bytes())
            .map(|(_, section)| section)
    }

    pub fn sections_of(&self, kind: SectionType) -> impl Iterator<Item = &'a Section> + use<'a> {
        self.sections
            .iter()
            .filter(move |section| section.sh_type(LE) == kind)
    }

    pub fn bytes(&self, section: &Section) -> Parsed<&'a [u8]> {
        let (offset, size) = section.file_range(LE).unwrap_or_default();
        self.data.bytes_at(offset as usize, size as usize)
    }

    /// Fails if any section lies past the end of the file.
    pub fn expect_whole(&self) -> Parsed<()> {
        self.sections
            .iter()
            .try_for_each(|section| self.bytes(section).map(drop))
    }

    pub fn symbols(&self, kind: SectionType) -> Parsed<Symbols<'a>> {
        self.sections
            .symbols(LE, self.data, kind)
            .reading("the ELF symbols")
    }

    /// The section that holds `symbol`, with its index. Undefined and absolute symbols have none.
    pub fn home(
        &self,
        symbols: &Symbols,
        index: object::SymbolIndex,
        symbol: &Symbol,
    ) -> Parsed<Option<(usize, &'a Section)>> {
        let Some(home) = symbols
            .symbol_section(LE, symbol, index)
            .reading("a symbol's section")?
        else {
            return Ok(None);
        };
        Ok(Some((
            home.0,
            self.sections.section(home).reading("a symbol's section")?,
        )))
    }

    /// The bytes that `symbol` names in `section`.
    pub fn contents(&self, section: &Section, symbol: &Symbol) -> Parsed<&'a [u8]> {
        let offset = symbol.st_value(LE).wrapping_sub(section.sh_addr(LE));
        self.bytes(section)?
            .bytes_at(offset as usize, symbol.st_size(LE) as usize)
    }

    /// The type and contents of each note in `section` that belongs to `owner`.
    pub fn notes(&self, section: &Section, owner: &[u8]) -> Parsed<Vec<(u32, &'a [u8])>> {
        let mut found = Vec::new();
        for note in section
            .notes(LE, self.data)
            .reading("the ELF notes")?
            .into_iter()
            .flatten()
        {
            let note = note.reading("an ELF note")?;
            if note.name() == owner {
                found.push((note.n_type(LE).0, note.desc()));
            }
        }
        Ok(found)
    }
}

pub fn symbol_name<'a>(symbols: &Symbols<'a>, symbol: &Symbol) -> Parsed<&'a [u8]> {
    symbols.symbol_name(LE, symbol).reading("a symbol's name")
}
