//! SYCL images in a linked file. They have no headers, so the `.tgtimg` table delimits them.

use object::read::elf::SectionHeader;

use super::{Child, Children, Container, Role};
use crate::bytes::codec::{Codec, ZSTD_MAGIC};
use crate::bytes::{Fields, Parsed, malformed, unsupported};
use crate::elf::{self, AddressSpace, Elf, LE};
use crate::target::Target;

pub const CONTAINER: Container = Container {
    name: "ELF",
    sniff: |head| elf::machine(head).is_some(),
    children,
};

pub const RECORD_SIZE: usize = 16;
const CPU_SECTION: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-spir64_x86_64";

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    // A file that does not parse is reported by the reader of its own kind.
    let Ok(elf) = Elf::parse(data) else {
        return Ok(());
    };
    let Some(table) = elf.section(".tgtimg") else {
        return Ok(());
    };
    if elf.is_relocatable() {
        return unsupported("SYCL images in an object that is not linked yet");
    }
    let memory = AddressSpace::new(&elf)?;
    let cpu_code = elf
        .section(CPU_SECTION)
        .and_then(|section| section.file_range(LE));
    for (index, record) in elf.bytes(table)?.chunks_exact(RECORD_SIZE).enumerate() {
        // lld leaves the address zero on disk and supplies it by a relocation.
        let address = memory
            .follow(table.sh_addr(LE).wrapping_add((index * RECORD_SIZE) as u64))
            .unwrap_or(0);
        if address == 0 {
            continue;
        }
        let Some(mut child) = image(data, record, memory.file_offset(address), children)? else {
            continue;
        };
        if cpu_code.is_some_and(|(start, size)| {
            (child.extent.range.start as u64).wrapping_sub(start) < size
        }) {
            child = Child {
                role: Role::Opaque,
                target: Some(Target::Other("x86_64".into())),
                ..child
            };
        }
        children.add(child)?;
    }
    Ok(())
}

/// The image of one record of the table, which is at `offset` in the file. Linkers pad the table with empty records.
pub fn image(
    data: &[u8],
    record: &[u8],
    offset: Option<usize>,
    children: &Children,
) -> Parsed<Option<Child>> {
    let (label, size) = (
        format!("image {}", children.list.len() + 1),
        record.size64_at(8)?,
    );
    if size == 0 {
        return Ok(None);
    }
    let Some(offset) = offset else {
        return malformed(format!("SYCL {label} is not in the file"));
    };
    let rest = data.tail(offset)?;
    if !rest.starts_with(ZSTD_MAGIC) {
        return Ok(Some(Child::new(
            Role::Payload,
            label,
            data.range_at(offset, size)?,
        )));
    }
    // The table holds the unpacked size of a compressed image.
    let range = data.range_at(offset, Codec::Zstd.stream_length(rest, size)?)?;
    Ok(Some(
        Child::new(Role::Payload, label, range).packed(Codec::Zstd, Some(size)),
    ))
}
