//! The ELF files of Intel's compiler, which carry SPIR-V beside native code.

use object::read::elf::SectionHeader;

use super::{Child, Children, Container, Grouping, Role};
use crate::bytes::{Fields, Parsed};
use crate::elf::{self, Elf, LE};

pub const CONTAINER: Container = Container {
    name: "Intel program",
    sniff: elf::is_intel_program,
    children,
};

const PAYLOADS: &[&str] = &["Intel(R) OpenCL Device Binary", "SPIRV Object", ".spv"];

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    elf.expect_whole()?;
    children.grouping = Grouping::Bundle;
    for &name in PAYLOADS {
        if let Some((offset, size @ 1..)) =
            elf.section(name).and_then(|section| section.file_range(LE))
        {
            children.add(Child::new(
                Role::Payload,
                name,
                data.range_at(offset as usize, size as usize)?,
            ))?;
        }
    }
    Ok(())
}
