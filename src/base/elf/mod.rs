//! The view of a 64-bit little-endian ELF file that device images and host files share.

mod address_space;
mod identity;
mod symbols;

pub use object::LittleEndian as LE;
use object::elf::{ET_REL, FileHeader64, Rela64, SHF_ALLOC, SHT_RELA};
use object::elf::{ProgramHeader64, SectionHeader64, SectionType};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

pub use self::address_space::{AddressSpace, Pointer};
pub use self::identity::{Kind, Prefix};
pub use self::symbols::{Definition, Symbol, Symbols};
use crate::base::bytes::{Fields, Parsed, Reading, is_zeros, malformed, unsupported};

/// A linker writes one or two sections of dynamic relocations.
const MAX_RELOCATION_SECTIONS: usize = 8;

pub type Header = FileHeader64<LE>;
pub type Section = SectionHeader64<LE>;
pub type Segment = ProgramHeader64<LE>;
pub type Relocation = Rela64<LE>;

pub struct Elf<'a> {
    pub data: &'a [u8],
    pub header: &'a Header,
    pub sections: SectionTable<'a, Header>,
    section_names: &'a [u8],
}

impl<'a> Elf<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        if Prefix::of(data).is_some_and(|prefix| prefix.is_32_bit()) {
            return unsupported("32-bit device code");
        }

        let header = Header::parse(data).reading("the ELF header")?;
        data.tail(header.e_shoff(LE), "the ELF section headers")?;
        let sections = header.sections(LE, data).reading("the ELF sections")?;
        let section_names = header
            .section_strings_index(LE, data)
            .and_then(|index| sections.section(index)?.data(LE, data))
            .unwrap_or_default();
        Ok(Self {
            data,
            header,
            sections,
            section_names,
        })
    }

    pub fn is_relocatable(&self) -> bool {
        self.header.e_type(LE) == ET_REL
    }

    pub fn name(&self, section: &Section) -> &'a [u8] {
        self.sections.section_name(LE, section).unwrap_or_default()
    }

    /// Does not look for the end of the name, which may be kilobytes away.
    pub fn name_starts_with(&self, section: &Section, prefix: &[u8]) -> bool {
        let name = self.section_names.get(section.sh_name(LE) as usize..);
        name.is_some_and(|name| name.starts_with(prefix))
    }

    pub fn section(&self, name: &str) -> Option<&'a Section> {
        let (_, section) = self.sections.section_by_name(LE, name.as_bytes())?;
        Some(section)
    }

    pub fn sections_of(&self, kind: SectionType) -> impl Iterator<Item = &'a Section> + use<'a> {
        let sections = self.sections.iter();
        sections.filter(move |section| section.sh_type(LE) == kind)
    }

    pub fn segments(&self) -> Parsed<&'a [Segment]> {
        let segments = self.header.program_headers(LE, self.data);
        segments.reading("the ELF segments")
    }

    /// A section's bytes. One that takes no room in the file has none.
    pub fn bytes(&self, section: &Section) -> Parsed<&'a [u8]> {
        let (offset, size) = section.file_range(LE).unwrap_or_default();
        self.data.bytes_at(offset, size, "an ELF section")
    }

    /// Fails if any section lies past the end of the file, or has lost its header.
    pub fn expect_whole(&self) -> Parsed<()> {
        for section in self.sections.iter() {
            self.bytes(section)?;
        }
        self.expect_section_headers()
    }

    /// Fails if a section header is zeroed, as only the first may be.
    pub fn expect_section_headers(&self) -> Parsed<()> {
        let mut sections = self.sections.iter().skip(1);
        if sections.any(|section| is_zeros(object::bytes_of(section))) {
            return malformed("the ELF section headers are zeroed");
        }
        Ok(())
    }

    /// The relocations that the dynamic loader applies. RELR needs no reading, since its addends
    /// are the words on disk.
    pub fn dynamic_relocations(&self) -> Parsed<Vec<&'a Relocation>> {
        let loaded = self
            .sections_of(SHT_RELA)
            .filter(|section| section.sh_flags(LE).contains(SHF_ALLOC));

        let mut relocations = Vec::new();
        for section in loaded.take(MAX_RELOCATION_SECTIONS) {
            let array = section.data_as_array::<Relocation, _>(LE, self.data);
            relocations.extend(array.reading("the ELF relocations")?);
        }
        Ok(relocations)
    }

    /// The contents of each note in `section` that has this owner and type.
    pub fn notes(&self, section: &Section, owner: &[u8], kind: u32) -> Parsed<Vec<&'a [u8]>> {
        let notes = section.notes(LE, self.data).reading("the ELF notes")?;

        let mut found = Vec::new();
        for note in notes.into_iter().flatten() {
            let note = note.reading("an ELF note")?;
            if note.name() == owner && note.n_type(LE).0 == kind {
                found.push(note.desc());
            }
        }
        Ok(found)
    }
}
