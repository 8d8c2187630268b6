//! Host executables, libraries and objects in ELF.

use object::Endianness;
use object::elf::{FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};

use super::{Children, Container, sections};
use crate::bytes::{Fields, Parsed, Reading, contains, unsupported};
use crate::elf;

pub const CONTAINER: Container = Container {
    name: "ELF",
    sniff,
    children,
};

/// Where the names of imported functions are, in a file too stripped to say.
const SEARCHED_BYTES: usize = 16 << 20;

fn sniff(head: &[u8]) -> bool {
    head.starts_with(elf::MAGIC)
        && !matches!(elf::machine(head), Some(elf::AMDGPU | elf::CUDA))
        && !elf::is_intel_program(head)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let sections = match data.get(4) {
        Some(1) => sections_of::<FileHeader32<Endianness>>(data)?,
        _ => sections_of::<FileHeader64<Endianness>>(data)?,
    };
    sections::add(data, &sections, children)?;
    if sections.is_empty()
        && contains(
            &data[..data.len().min(SEARCHED_BYTES)],
            b"RegisterFatBinary\0",
        )
    {
        return unsupported(
            "a file that registers device code and has no section headers to find it by",
        );
    }
    let is_from_hcc = |&(name, offset, _): &sections::Section| {
        name == b".kernel"
            && data
                .tail(offset)
                .is_ok_and(|bytes| bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__"))
    };
    if sections.iter().any(is_from_hcc) {
        return unsupported(
            "code from the HCC compiler, whose runtime missed libraries loaded after GPU start-up",
        );
    }
    Ok(())
}

fn sections_of<Header: FileHeader<Endian = Endianness>>(
    data: &[u8],
) -> Parsed<Vec<sections::Section<'_>>> {
    let header = Header::parse(data).reading("the ELF header")?;
    let endian = header.endian().reading("the ELF header")?;
    data.tail(header.e_shoff(endian).into() as usize)?;
    let table = header.sections(endian, data).reading("the ELF sections")?;
    let describe = |section: &Header::SectionHeader| {
        let (offset, size) = section.file_range(endian).unwrap_or_default();
        Ok((
            table
                .section_name(endian, section)
                .reading("a section's name")?,
            offset as usize,
            size as usize,
        ))
    };
    table.iter().skip(1).map(describe).collect()
}
