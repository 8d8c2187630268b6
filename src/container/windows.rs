//! Host executables, libraries and objects for Windows.

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader};
use goblin::pe::section_table::SectionTable;

use super::{Children, Container, sections, sycl};
use crate::bytes::{Fields, Parsed, Reading, unsupported};

pub const CONTAINER: Container = Container {
    name: "PE/COFF",
    sniff: |head| header_offset(head).is_some() || is_big_object(head),
    children,
};

/// An offset in the optional header of a 64-bit file.
const IMAGE_BASE: usize = 24;

/// The class ID of an object built with `/bigobj`.
const BIG_OBJECT: &[u8] = b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";

/// What the two kinds of header say.
struct Layout<'a> {
    optional_header: &'a [u8],
    table: usize,
    section_count: usize,
    /// Where the symbols end and their names start, if there are any.
    strings: Option<usize>,
}

fn is_big_object(head: &[u8]) -> bool {
    head.starts_with(b"\0\0\xff\xff") && head.get(12..28) == Some(BIG_OBJECT)
}

fn header_offset(head: &[u8]) -> Option<usize> {
    if head.starts_with(b"MZ") {
        let signature = head.size32_at(0x3c).ok()?;
        return head
            .get(signature..)?
            .starts_with(b"PE\0\0")
            .then_some(signature + 4);
    }
    // An object has no magic number: only a machine, no optional header, and a section name.
    let is_object = matches!(
        head.u16_at(0).ok()?,
        COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64
    ) && head.u16_at(16) == Ok(0)
        && matches!(head.get(20), Some(b'.' | b'/'));
    is_object.then_some(0)
}

fn layout(data: &[u8]) -> Parsed<Layout<'_>> {
    let strings = |symbols: u32, count: u32, size| {
        (symbols != 0).then(|| symbols as usize + count as usize * size)
    };
    // goblin does not know this header.
    if is_big_object(data) {
        let strings = strings(data.u32_at(48)?, data.u32_at(52)?, 20);
        return Ok(Layout {
            optional_header: &[],
            table: 56,
            section_count: data.size32_at(44)?,
            strings,
        });
    }
    let mut position = header_offset(data).unwrap_or_default();
    let header = CoffHeader::parse(data, &mut position).reading("the COFF header")?;
    let optional_header = data.bytes_at(position, header.size_of_optional_header.into())?;
    Ok(Layout {
        optional_header,
        table: position + optional_header.len(),
        section_count: header.number_of_sections.into(),
        strings: strings(
            header.pointer_to_symbol_table,
            header.number_of_symbol_table,
            18,
        ),
    })
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let Layout {
        optional_header,
        table: mut position,
        section_count,
        strings,
    } = layout(data)?;
    // The names come last in an object, and those of its sections are among them.
    if let Some(start) = strings.filter(|_| optional_header.is_empty()) {
        data.range_at(start, data.size32_at(start)?)?;
    }
    let table =
        (0..section_count).map(|_| SectionTable::parse(data, &mut position, strings.unwrap_or(0)));
    let table = table
        .collect::<Result<Vec<_>, _>>()
        .reading("the COFF sections")?;
    let mut listed = Vec::new();
    for section in table
        .iter()
        .filter(|section| section.pointer_to_raw_data != 0)
    {
        let (offset, stored) = (
            section.pointer_to_raw_data as usize,
            section.size_of_raw_data as usize,
        );
        data.range_at(offset, stored)?;
        // In a linked file the stored size is rounded up.
        let size = if section.virtual_size == 0 {
            stored
        } else {
            stored.min(section.virtual_size as usize)
        };
        listed.push((section.name().unwrap_or_default().as_bytes(), offset, size));
    }
    sections::add(data, &listed, children)?;
    let Some(&(_, offset, size)) = listed.iter().find(|section| section.0 == b".tgtimg") else {
        return Ok(());
    };
    let Ok(base) = optional_header.u64_at(IMAGE_BASE) else {
        return unsupported("SYCL images in an object that is not linked yet");
    };
    for record in data.bytes_at(offset, size)?.chunks_exact(sycl::RECORD_SIZE) {
        let offset = file_offset(&table, record.u64_at(0)?.wrapping_sub(base));
        sycl::image(data, record, offset, children)?.map_or(Ok(()), |child| children.add(child))?;
    }
    Ok(())
}

fn file_offset(table: &[SectionTable], address: u64) -> Option<usize> {
    table.iter().find_map(|section| {
        let offset = address
            .checked_sub(section.virtual_address.into())
            .filter(|&offset| offset < section.size_of_raw_data.into())?;
        Some(section.pointer_to_raw_data as usize + offset as usize)
    })
}
