//! A Windows executable, library or object.
//!
//! goblin reads the linked files. `object` reads the objects, since it knows `/bigobj` too.

mod tables;

use std::ops::Range;

use goblin::pe::characteristic::is_dll;
use goblin::pe::data_directories::DataDirectories;
use goblin::pe::header::{CoffHeader, DosHeader, SIZEOF_PE_MAGIC};
use goblin::pe::optional_header::{MAGIC_64, OptionalHeader};
use object::pe::{
    AnonObjectHeaderBigobj, IMAGE_FILE_MACHINE_AMD64, IMAGE_FILE_MACHINE_ARM64, ImageFileHeader,
};
use object::read::coff::CoffHeader as ObjectHeader;
use object::{FileKind, LittleEndian as LE};
use scroll::Pread;

use crate::base::bytes::{Fields, Parsed, Reading, malformed};

pub const FORMAT: &str = "PE/COFF";

const SECTIONS: &str = "the COFF sections";
/// Each address is looked for in all sections, of which a linker writes a dozen or two.
const MAX_IMAGE_SECTIONS: usize = 96;
/// A linked file cuts the names of sections to this length.
pub const SHORT_NAME_LENGTH: usize = 8;

pub struct Pe<'a> {
    data: &'a [u8],
    /// The sections that have bytes in the file.
    pub sections: Vec<Section>,
    /// An object has none.
    pub image: Option<Image>,
}

/// The headers of a linked file.
#[derive(Clone, Copy)]
pub struct Image {
    /// The address at which it asks to be loaded.
    pub base: u64,
    /// How many addresses it takes up.
    pub size: u64,
    pub machine: u16,
    pub is_library: bool,
    is_64_bit: bool,
    directories: DataDirectories,
}

pub struct Section {
    pub name: String,
    /// Where it is in the file.
    pub range: Range<usize>,
    /// Where it is loaded, from the image's base.
    pub address: u64,
    pub flags: u32,
}

pub fn sniff(head: &[u8]) -> bool {
    coff_header_of_image(head).is_some() || is_object(head) || is_big_object(head)
}

/// Where the COFF header of an executable or a library is.
fn coff_header_of_image(head: &[u8]) -> Option<usize> {
    if !head.starts_with(b"MZ") {
        return None;
    }
    Some(DosHeader::parse(head).ok()?.pe_pointer as usize + SIZEOF_PE_MAGIC)
}

/// An object has no magic number: only a machine, no optional header, and a section's name.
fn is_object(head: &[u8]) -> bool {
    let Ok(header) = ImageFileHeader::parse(head, &mut 0) else {
        return false;
    };
    [IMAGE_FILE_MACHINE_AMD64, IMAGE_FILE_MACHINE_ARM64].contains(&header.machine())
        && header.size_of_optional_header.get(LE) == 0
        && matches!(head.get(size_of_val(header)), Some(b'.' | b'/'))
}

fn is_big_object(head: &[u8]) -> bool {
    FileKind::parse(head) == Ok(FileKind::CoffBig)
}

impl<'a> Pe<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        let (mut sections, image) = match coff_header_of_image(data) {
            Some(position) => parse_image(data, position)?,
            None if is_big_object(data) => (parse_object::<AnonObjectHeaderBigobj>(data)?, None),
            None => (parse_object::<ImageFileHeader>(data)?, None),
        };

        sections.retain(|section| section.range.start != 0);
        for section in &sections {
            data.range_at(section.range.start, section.range.len(), "a COFF section")?;
        }
        Ok(Self {
            data,
            sections,
            image,
        })
    }

    pub fn section(&self, name: &str) -> Option<&Section> {
        let short = name.get(..SHORT_NAME_LENGTH).unwrap_or(name);
        let mut sections = self.sections.iter();
        sections.find(|section| section.name == name || section.name == short)
    }

    pub fn bytes(&self, section: &Section) -> &'a [u8] {
        &self.data[section.range.clone()]
    }

    /// Where the byte that a linked file has at `address` is, if the file holds it.
    pub fn file_offset(&self, address: u64) -> Option<usize> {
        Some(
            self.rest_of_section(address.checked_sub(self.image?.base)?)?
                .start,
        )
    }

    /// The bytes from a relative address to the end of its section.
    fn bytes_at(&self, relative: impl Into<u64>) -> Option<&'a [u8]> {
        Some(&self.data[self.rest_of_section(relative.into())?])
    }

    fn rest_of_section(&self, relative: u64) -> Option<Range<usize>> {
        let section = self.section_at(relative)?;
        Some(section.range.start + (relative - section.address) as usize..section.range.end)
    }

    /// The section of a linked file that has a byte for a relative address.
    pub fn section_at(&self, relative: u64) -> Option<&Section> {
        let mut sections = self.sections.iter().take(MAX_IMAGE_SECTIONS);
        sections.find(|section| relative.wrapping_sub(section.address) < section.range.len() as u64)
    }
}

fn parse_image(data: &[u8], mut position: usize) -> Parsed<(Vec<Section>, Option<Image>)> {
    let header = CoffHeader::parse(data, &mut position).reading("the COFF header")?;
    let optional: OptionalHeader = data.pread(position).reading("the PE header")?;
    position += usize::from(header.size_of_optional_header);

    let mut sections = Vec::new();
    for section in header.sections(data, &mut position).reading(SECTIONS)? {
        let start = section.pointer_to_raw_data as usize;
        if start != 0 {
            data.range_at(start, section.size_of_raw_data, "a COFF section")?;
        }
        // The stored size is rounded up.
        let size = match section.virtual_size {
            0 => section.size_of_raw_data,
            exact => exact.min(section.size_of_raw_data),
        };
        sections.push(Section {
            name: section.name().unwrap_or_default().into(),
            range: start..start + size as usize,
            address: section.virtual_address.into(),
            flags: section.characteristics,
        });
    }

    let image = Image {
        base: optional.windows_fields.image_base,
        size: optional.windows_fields.size_of_image.into(),
        machine: header.machine,
        is_library: is_dll(header.characteristics),
        is_64_bit: optional.standard_fields.magic == MAGIC_64,
        directories: optional.data_directories,
    };
    Ok((sections, Some(image)))
}

fn parse_object<Header: ObjectHeader>(data: &[u8]) -> Parsed<Vec<Section>> {
    let mut position = 0;
    let header = Header::parse(data, &mut position).reading("the COFF header")?;
    let symbols = header.symbols(data).reading("the COFF string table")?;

    let mut sections = Vec::new();
    for section in header.sections(data, position).reading(SECTIONS)?.iter() {
        let name = section.name(symbols.strings()).reading(SECTIONS)?;
        if name.is_empty() {
            return malformed("the name of a COFF section is missing from the string table");
        }
        let (start, size) = section.coff_file_range().unwrap_or_default();
        sections.push(Section {
            name: String::from_utf8_lossy(name).into(),
            range: start as usize..start as usize + size as usize,
            address: 0,
            flags: section.characteristics.get(LE).0,
        });
    }
    Ok(sections)
}
