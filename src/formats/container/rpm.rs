//! RPM packages: a lead, two headers, and a compressed cpio archive.

use scroll::{BE, Pread};

use super::{Child, Children, Container, Role};
use crate::base::bytes::{Fields, Parsed, Reading, head_of, malformed, unsupported};

pub const CONTAINER: Container = Container {
    name: "RPM package",
    sniff: |head| head.starts_with(b"\xed\xab\xee\xdb"),
    children,
};

const LEAD_SIZE: usize = 96;
const HEADER_MAGIC: u32 = 0x8ead_e801;
/// The start of a header, and each entry of its index, take this many bytes.
const RECORD_SIZE: usize = 16;

#[derive(Pread)]
struct HeaderStart {
    magic: u32,
    _reserved: u32,
    entries: u32,
    data_size: u32,
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let signature_end = header_end(data, LEAD_SIZE)?;
    let start = header_end(data, signature_end.next_multiple_of(8))?;

    // The payload takes the rest of the file, which has to be at least one byte.
    let size = data.len().saturating_sub(start).max(1);
    let payload = data.bytes_at(start, size, "the RPM payload")?;
    if super::recognise(head_of(payload)).is_none() {
        return unsupported("an RPM payload in an unknown form; convert it with rpm2archive");
    }
    children.add(Child::new(Role::Member, "", start..data.len()))
}

fn header_end(data: &[u8], offset: usize) -> Parsed<usize> {
    const WHAT: &str = "an RPM header";
    let record = data.bytes_at(offset, RECORD_SIZE, WHAT)?;
    let header: HeaderStart = record.pread_with(0, BE).reading(WHAT)?;
    if header.magic != HEADER_MAGIC {
        return malformed("an RPM header has the wrong magic number");
    }
    Ok(offset + RECORD_SIZE * (1 + header.entries as usize) + header.data_size as usize)
}
