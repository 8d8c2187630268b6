//! Host executables, libraries and objects for Windows.

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader};

use super::{Children, Container, sections};
use crate::bytes::{Fields, Parsed, Reading, contains, unsupported};

pub const CONTAINER: Container = Container { name: "PE/COFF", sniff: |head| header_offset(head).is_some(), children };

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
    position += usize::from(header.size_of_optional_header);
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
    if listed.iter().any(|section| contains(section.0, b".tgtimg")) {
        return unsupported("SYCL images in a Windows file");
    }
    Ok(())
}
