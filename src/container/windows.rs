//! Host executables, libraries and objects for Windows.

use super::sections::{self, Section};
use super::{Children, Container, sycl};
use crate::bytes::Parsed;
use crate::pe::{self, Pe};

pub const CONTAINER: Container = Container {
    name: "PE/COFF",
    sniff: pe::sniff,
    children,
};

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let pe = Pe::parse(data)?;

    let mut sections = Vec::new();
    for section in &pe.sections {
        sections.push(Section {
            name: section.name().unwrap_or_default().as_bytes(),
            offset: section.pointer_to_raw_data as usize,
            size: pe.bytes(section).len(),
        });
    }

    sections::add(data, &sections, children)?;
    sycl::add_from_pe(data, &pe, children)
}
