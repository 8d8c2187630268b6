//! Host executables, libraries and objects for Windows.

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader};
use goblin::pe::section_table::SectionTable;

use super::{Children, Container, sections, sycl};
use crate::bytes::{Fields, Parsed, Reading, unsupported};

pub const CONTAINER: Container = Container { name: "PE/COFF", sniff: |head| header_offset(head).is_some(), children };

/// An offset in the optional header of a 64-bit file.
const IMAGE_BASE: usize = 24;

fn header_offset(head: &[u8]) -> Option<usize> {
    if head.starts_with(b"MZ") {
        let signature = head.size32_at(0x3c).ok()?;
        return head.get(signature..)?.starts_with(b"PE\0\0").then_some(signature + 4);
    }
    // An object has no magic number: only a machine, no optional header, and a section name.
    let is_object = matches!(head.u16_at(0).ok()?, COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64)
        && head.u16_at(16) == Ok(0)
        && matches!(head.get(20), Some(b'.' | b'/'));
    is_object.then_some(0)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut position = header_offset(data).unwrap_or_default();
    let header = CoffHeader::parse(data, &mut position).reading("the COFF header")?;
    let optional_header = data.bytes_at(position, header.size_of_optional_header.into())?;
    position += optional_header.len();
    let table = header.sections(data, &mut position).reading("the COFF sections")?;
    let mut listed = Vec::new();
    for section in table.iter().filter(|section| section.pointer_to_raw_data != 0) {
        let (offset, stored) = (section.pointer_to_raw_data as usize, section.size_of_raw_data as usize);
        data.range_at(offset, stored)?;
        // In a linked file the stored size is rounded up.
        let size = if section.virtual_size == 0 { stored } else { stored.min(section.virtual_size as usize) };
        listed.push((section.name().unwrap_or_default().as_bytes(), offset, size));
    }
    sections::add(data, &listed, children)?;
    let Some(&(_, offset, size)) = listed.iter().find(|section| section.0 == b".tgtimg") else { return Ok(()) };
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
