//! SYCL images in a linked file. They have no headers, so a table delimits them.

mod descriptor;

use std::ops::Range;

use object::read::elf::SectionHeader;
use scroll::{Pread, SizeWith};

use self::descriptor::Descriptors;
use super::{Child, Children, Role, Tag};
use crate::base::bytes::codec::{Codec, ZSTD_MAGIC};
use crate::base::bytes::{Fields, Layout, Length, Parsed, contains, malformed, unsupported};
use crate::base::elf::{AddressSpace, Elf, LE};
use crate::base::pe::Pe;
use crate::base::target::Target;
use crate::model::DeclaredNeeds;

/// The section that holds the table.
pub const TABLE: &str = ".tgtimg";
/// The section in which an object lists the symbols of its device code.
pub const SYMBOLS: &str = ".tgtsym";
const CPU_SECTION: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64_x86_64";
const NOT_LINKED: &str = "SYCL images in an object that is not linked yet";

/// One record of the table. Linkers pad the table with empty ones.
#[derive(Pread, SizeWith)]
struct TableRow {
    address: u64,
    /// The size of the image, which for a compressed one is its unpacked size or, in DPC++'s new
    /// offload model, its packed size.
    size: u64,
}

pub fn add_from_elf(data: &[u8], children: &mut Children) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    let Some(table) = elf.section(TABLE) else {
        return Ok(());
    };
    if elf.is_relocatable() {
        return unsupported(NOT_LINKED);
    }

    let memory = AddressSpace::new(&elf)?;
    let descriptors = Descriptors::find(&memory);
    let cpu_code = cpu_code(&elf).unwrap_or_default();
    for (index, record) in TableRow::records(elf.bytes(table)?).enumerate() {
        // lld leaves the address zero on disk and supplies it by a relocation.
        let offset = (index * TableRow::stored_size()) as u64;
        let address = memory.follow(table.sh_addr(LE).wrapping_add(offset));
        let address = address.unwrap_or(0);
        if address == 0 || record.size == 0 {
            continue;
        }

        let mut child = image(data, memory.file_offset(address), record.size, children)?;
        child.tag = declared(descriptors.needs_of(address));
        if cpu_code.contains(&child.extent.range.start) {
            child.role = Role::Opaque;
            child.target = Some(Target::Other("x86_64".into()));
        }
        children.add(child)?;
    }
    Ok(())
}

/// A linker that knows nothing of SYCL drops the device code, and keeps the list of its `symbols`.
pub fn expect_no_kernels(symbols: &[u8]) -> Parsed<()> {
    let is_kernel = |entry: &[u8]| entry.starts_with(b"sycl-") && contains(entry, b"._ZTS");
    if symbols.split(|&byte| byte == 0).any(is_kernel) {
        return malformed("its SYCL kernels were dropped, since it was linked without -fsycl");
    }
    Ok(())
}

pub fn add_from_pe(data: &[u8], pe: &Pe, children: &mut Children) -> Parsed<()> {
    let Some(table) = pe.section(TABLE) else {
        return Ok(());
    };
    if pe.image.is_none() {
        return unsupported(NOT_LINKED);
    }

    for record in TableRow::records(pe.bytes(table)).filter(|record| record.size > 0) {
        let mut child = image(data, pe.file_offset(record.address), record.size, children)?;
        child.tag = declared(None);
        children.add(child)?;
    }
    Ok(())
}

/// What an image declares, given the needs in its descriptor if that was found.
fn declared(needs: Option<DeclaredNeeds>) -> Tag {
    let unknown = DeclaredNeeds {
        is_incomplete: true,
        ..DeclaredNeeds::default()
    };
    Tag::Declares(Box::new(needs.unwrap_or(unknown)))
}

/// Where in the file the images are that were compiled for the CPU.
fn cpu_code(elf: &Elf) -> Option<Range<usize>> {
    let (offset, size) = elf.section(CPU_SECTION)?.file_range(LE)?;
    Some(offset.to_usize()..offset.saturating_add(size).to_usize())
}

/// The next of `children`, which is at `offset` in the file.
fn image(data: &[u8], offset: Option<usize>, size: u64, children: &Children) -> Parsed<Child> {
    const WHAT: &str = "a SYCL image";
    let label = children.next_label("image");
    let Some(offset) = offset else {
        return malformed(format!("SYCL {label} is not in the file"));
    };

    let rest = data.tail(offset, WHAT)?;
    if !rest.starts_with(ZSTD_MAGIC) {
        let range = data.range_at(offset, size, WHAT)?;
        return Ok(Child::new(Role::Payload, label, range));
    }

    let packed_size = Codec::Zstd.stream_length(rest, size.to_usize())?;
    let range = data.range_at(offset, packed_size, WHAT)?;
    let unpacked = if size.to_usize() == packed_size {
        let stated = zstd::zstd_safe::get_frame_content_size(rest);
        stated.ok().flatten()
    } else {
        Some(size)
    };
    Ok(Child::new(Role::Payload, label, range).packed(Codec::Zstd, unpacked.map(u64::to_usize)))
}
