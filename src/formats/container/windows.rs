//! Host executables, libraries and objects for Windows.

use goblin::pe::section_table::{IMAGE_SCN_MEM_DISCARDABLE, IMAGE_SCN_MEM_EXECUTE};

use super::embedded::{self, HostData};
use super::sections::{self, Section};
use super::{Children, Container, sycl};
use crate::base::bytes::Parsed;
use crate::base::pe::{self, Pe};

pub const CONTAINER: Container = Container {
    name: pe::FORMAT,
    sniff: pe::sniff,
    children,
};

/// The flags of instructions, and of what is only there for a debugger or the loader.
const NOT_DATA: u32 = IMAGE_SCN_MEM_EXECUTE | IMAGE_SCN_MEM_DISCARDABLE;

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let pe = Pe::parse(data)?;

    let mut sections = Vec::new();
    for section in &pe.sections {
        sections.push(Section {
            name: section.name.as_bytes(),
            offset: section.range.start,
            size: section.range.len(),
            is_data: section.flags & NOT_DATA == 0,
        });
    }

    sections::add(data, &sections, children)?;
    sycl::add_from_pe(data, &pe, children)?;

    let plain_data = HostData {
        regions: sections::plain_data(&sections),
        holds_registered_code: false,
    };
    embedded::add(data, plain_data, children)
}
