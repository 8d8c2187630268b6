//! The ELF files of Intel's compiler, which carry SPIR-V beside native code.

use object::read::elf::SectionHeader;

use super::{Child, Children, Container, Grouping, Role};
use crate::base::bytes::{Fields, Parsed};
use crate::base::elf::{Elf, Kind, LE};

pub const CONTAINER: Container = Container {
    name: "Intel program",
    sniff: |head| Kind::of(head).is_some_and(Kind::is_from_intel),
    children,
};

const PAYLOAD_SECTIONS: &[&str] = &["Intel(R) OpenCL Device Binary", "SPIRV Object", ".spv"];

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    elf.expect_whole()?;

    children.grouping = Grouping::Bundle;
    for &name in PAYLOAD_SECTIONS {
        if let Some(section) = elf.section(name)
            && let Some((offset, size @ 1..)) = section.file_range(LE)
        {
            let range = data.range_at(offset, size, "an ELF section")?;
            children.add(Child::new(Role::Payload, name, range))?;
        }
    }
    Ok(())
}
