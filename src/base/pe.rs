//! The sections of a Windows executable, library or object.

use goblin::pe::header::{
    COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader, DosHeader, SIZEOF_PE_MAGIC,
};
use goblin::pe::optional_header::OptionalHeader;
use goblin::pe::section_table::SectionTable;
use goblin::pe::symbol::SymbolTable;
use scroll::{Pread, SizeWith};

use crate::base::bytes::{Fields, Layout, Parsed, Reading, malformed};

/// What an object built with `/bigobj` has in the place of a machine and a section count.
const BIG_OBJECT_SIGNATURE: [u16; 2] = [0, 0xffff];
const BIG_OBJECT_CLASS: &[u8] = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
const BIG_OBJECT_SYMBOL_SIZE: usize = 20;

pub struct Pe<'a> {
    data: &'a [u8],
    /// The sections that have bytes in the file.
    pub sections: Vec<SectionTable>,
    /// The address at which it asks to be loaded. An object has none.
    pub image_base: Option<u64>,
}

/// `ANON_OBJECT_HEADER_BIGOBJ`, which goblin does not know.
#[derive(Pread, SizeWith)]
struct BigObjectHeader {
    signature: [u16; 2],
    _version: u16,
    _machine: u16,
    _time_date_stamp: u32,
    class_id: [u8; 16],
    _size_of_data: u32,
    _flags: u32,
    _meta_data_size: u32,
    _meta_data_offset: u32,
    number_of_sections: u32,
    pointer_to_symbol_table: u32,
    number_of_symbols: u32,
}

pub fn sniff(head: &[u8]) -> bool {
    coff_header_of_image(head).is_some() || is_object(head) || big_object_header(head).is_some()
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
    let mut position = 0;
    let Ok(header) = CoffHeader::parse(head, &mut position) else {
        return false;
    };
    matches!(header.machine, COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64)
        && header.size_of_optional_header == 0
        && matches!(head.get(position), Some(b'.' | b'/'))
}

fn big_object_header(head: &[u8]) -> Option<BigObjectHeader> {
    let header = BigObjectHeader::peek(head)?;
    let is_big = header.signature == BIG_OBJECT_SIGNATURE && header.class_id == BIG_OBJECT_CLASS;
    is_big.then_some(header)
}

impl<'a> Pe<'a> {
    pub fn parse(data: &'a [u8]) -> Parsed<Self> {
        let mut pe = match big_object_header(data) {
            Some(header) => Self::parse_big_object(data, &header)?,
            None => Self::parse_coff(data)?,
        };

        pe.sections
            .retain(|section| section.pointer_to_raw_data != 0);
        for section in &pe.sections {
            let size = section.size_of_raw_data;
            data.range_at(section.pointer_to_raw_data, size, "a COFF section")?;
            if section.real_name.as_deref() == Some("") {
                return malformed("the name of a COFF section is missing from the string table");
            }
        }
        Ok(pe)
    }

    fn parse_coff(data: &'a [u8]) -> Parsed<Self> {
        let mut position = coff_header_of_image(data).unwrap_or(0);
        let header = CoffHeader::parse(data, &mut position).reading("the COFF header")?;

        let mut image_base = None;
        if header.size_of_optional_header > 0 {
            let optional = data.pread::<OptionalHeader>(position);
            image_base = Some(optional.reading("the PE header")?.windows_fields.image_base);
            position += usize::from(header.size_of_optional_header);
        } else if header.pointer_to_symbol_table != 0 {
            let symbols = SymbolTable::size(header.number_of_symbol_table as usize);
            expect_string_table(data, header.pointer_to_symbol_table as usize + symbols)?;
        }

        let sections = header.sections(data, &mut position);
        Ok(Self {
            data,
            sections: sections.reading("the COFF sections")?,
            image_base,
        })
    }

    fn parse_big_object(data: &'a [u8], header: &BigObjectHeader) -> Parsed<Self> {
        let symbols = header.number_of_symbols as usize * BIG_OBJECT_SYMBOL_SIZE;
        let strings = header.pointer_to_symbol_table as usize + symbols;
        if header.pointer_to_symbol_table != 0 {
            expect_string_table(data, strings)?;
        }

        let mut position = BigObjectHeader::stored_size();
        let mut sections = Vec::new();
        for _ in 0..header.number_of_sections {
            let section = SectionTable::parse(data, &mut position, strings);
            sections.push(section.reading("the COFF sections")?);
        }
        Ok(Self {
            data,
            sections,
            image_base: None,
        })
    }

    pub fn section(&self, name: &str) -> Option<&SectionTable> {
        let mut sections = self.sections.iter();
        sections.find(|section| section.name().is_ok_and(|own| own == name))
    }

    pub fn bytes(&self, section: &SectionTable) -> &'a [u8] {
        // In a linked file the stored size is rounded up.
        let size = match section.virtual_size {
            0 => section.size_of_raw_data,
            exact => exact.min(section.size_of_raw_data),
        };
        &self.data[section.pointer_to_raw_data as usize..][..size as usize]
    }

    /// Where the byte that a linked file has at `address` is, if the file holds it.
    pub fn file_offset(&self, address: u64) -> Option<usize> {
        let relative = address.checked_sub(self.image_base?)?;
        for section in &self.sections {
            if let Some(offset) = relative.checked_sub(section.virtual_address.into())
                && offset < section.size_of_raw_data.into()
            {
                return Some(section.pointer_to_raw_data as usize + offset as usize);
            }
        }
        None
    }
}

/// The string table comes last in an object, and holds the longer names of its sections.
fn expect_string_table(data: &[u8], offset: usize) -> Parsed<()> {
    const WHAT: &str = "the COFF string table";
    let size: u32 = data.read_at(offset, WHAT)?;
    data.range_at(offset, size, WHAT)?;
    Ok(())
}
