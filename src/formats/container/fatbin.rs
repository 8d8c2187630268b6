//! NVIDIA fatbins. NVIDIA does not document them, so the names of the fields are kcheck's.

use std::ops::Range;

use scroll::{Pread, SizeWith};

use super::sequence::Sequence;
use super::{Child, Children, Container, Role};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Cursor, Fault, Fields, Layout, Length, Parsed, malformed, unsupported};
use crate::base::facts::Feature;
use crate::base::target::Target;
use crate::base::target::nvidia::{Form, Isa, Scope};

pub const CONTAINER: Container = Container {
    name: "fatbin",
    sniff,
    children: |data, children| SEQUENCE.children(data, children),
};

const SEQUENCE: Sequence = Sequence {
    noun: "fatbin",
    sniff,
    length,
    entries,
};

pub const MAGIC: &[u8] = b"\x50\xed\x55\xba";

const KIND_PTX: u16 = 1;
const KIND_CUBIN: u16 = 2;
const KIND_LTO_IR: u16 = 8;
const KIND_TILE_IR: u16 = 0x80;
/// `nvcc --concat` packs several entries as one, and moves their headers into its own.
const KIND_CONCATENATED: u16 = 0x100;

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
const FLAGS_OF_OTHER_COMPRESSION: u64 = 0x5000;
const FLAG_EXACT_SUFFIX: u64 = 0x10_0000;
const FLAG_FAMILY_SUFFIX: u64 = 0x20_0000;

const ENTRY_HEADER: &str = "the header of a fatbin entry";

#[derive(Pread, SizeWith)]
struct Header {
    _magic: u32,
    _version: u16,
    header_size: u16,
    entries_size: u64,
}

/// The part that the header of every entry has.
#[derive(Pread, SizeWith)]
struct EntryHeader {
    kind: u16,
    _version: u16,
    /// In the table of a concatenated entry, the offset of the payload instead.
    header_size: u32,
    /// It includes padding.
    payload_size: u64,
    compressed_size: u32,
    options_offset: u32,
    _minor_version: u16,
    _major_version: u16,
    arch: u16,
    _reserved: u16,
    name_offset: u32,
    name_size: u32,
    flags: u64,
}

/// What follows an `EntryHeader` in all but the oldest fatbins.
#[derive(Pread, SizeWith)]
struct CompressionFields {
    _reserved: u64,
    uncompressed_size: u64,
}

/// What is at an entry's `options_offset`.
#[derive(Pread, SizeWith)]
struct Options {
    offset: u32,
    size: u32,
}

/// What follows the `CompressionFields` of a concatenated entry, before the headers of its parts.
#[derive(Pread, SizeWith)]
struct TableHeader {
    count: u32,
    _size: u32,
}

struct Entry<'a> {
    header: EntryHeader,
    /// The rest of its header.
    extension: &'a [u8],
    payload: Range<usize>,
}

fn sniff(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

fn header(data: &[u8]) -> Parsed<Header> {
    data.read_at(0, "the header of a fatbin")
}

pub(super) fn length(data: &[u8]) -> Parsed<usize> {
    let header = header(data)?;
    let header_size = u64::from(header.header_size);
    Ok(header_size.saturating_add(header.entries_size).to_usize())
}

fn entries(data: &[u8], children: &mut Children) -> Parsed<()> {
    let end = length(data)?;
    let mut cursor = Cursor::at(data, header(data)?.header_size);
    while cursor.position() < end {
        children.add(Entry::read(&mut cursor)?.into_child()?)?;
    }
    Ok(())
}

impl<'a> Entry<'a> {
    fn read(cursor: &mut Cursor<'a>) -> Parsed<Self> {
        let header: EntryHeader = cursor.read(ENTRY_HEADER)?;
        let size = header.header_size.to_usize();
        let Some(extension_size) = size.checked_sub(EntryHeader::stored_size()) else {
            return malformed(format!("a fatbin entry has a header of {size} bytes"));
        };

        Ok(Self {
            extension: cursor.take(extension_size, ENTRY_HEADER)?,
            payload: cursor.skip(header.payload_size, "a fatbin entry")?,
            header,
        })
    }

    fn into_child(self) -> Parsed<Child> {
        if self.header.kind == KIND_CONCATENATED {
            let mut child = Child::new(Role::Payload, "", self.payload.clone());
            let table = self.extension.to_vec();
            child.lister = Some(Box::new(move |data, children| {
                parts(&table, data, children)
            }));
            return self.with_compression(child);
        }

        let child = self.header.describe(self.payload.clone());
        if child.fault.is_some() || child.role == Role::Opaque {
            return Ok(child);
        }
        self.with_compression(child)
    }

    fn with_compression(&self, mut child: Child) -> Parsed<Child> {
        let codec = if self.header.has(FLAG_ZSTD) {
            child.feature = Some(Feature::ZstdFatbin);
            Codec::Zstd
        } else if self.header.has(FLAG_LZ4) {
            Codec::Lz4Block
        } else if self.header.has(FLAGS_OF_OTHER_COMPRESSION) {
            let fault = Fault::unsupported("a fatbin entry with unknown compression");
            return Ok(child.with_fault(fault));
        } else {
            return Ok(child);
        };

        let fields: CompressionFields = self.extension.read_at(0, ENTRY_HEADER)?;
        let packed_size = self.header.compressed_size.to_usize();
        child.extent.range.end = self.payload.start + packed_size.min(self.payload.len());
        Ok(child.packed(codec, Some(fields.uncompressed_size.to_usize())))
    }
}

/// Lists the parts of a concatenated entry, given the rest of its header and its unpacked bytes.
fn parts(extension: &[u8], data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut cursor = Cursor::at(extension, CompressionFields::stored_size());
    let table: TableHeader = cursor.read(ENTRY_HEADER)?;

    for _ in 0..table.count {
        let rest = extension.tail(cursor.position(), ENTRY_HEADER)?;
        let header: EntryHeader = rest.read_at(0, ENTRY_HEADER)?;
        if header.has(FLAG_ZSTD | FLAG_LZ4 | FLAGS_OF_OTHER_COMPRESSION) {
            return unsupported("a compressed entry inside a concatenated one");
        }
        cursor.skip(header.measure(rest)?, ENTRY_HEADER)?;

        let payload = data.range_at(header.header_size, header.payload_size, "a fatbin entry")?;
        children.add(header.describe(payload))?;
    }
    Ok(())
}

impl EntryHeader {
    /// The size of a header that does not state it, and that starts `bytes`. It ends after its name
    /// and its options, each of which has a NUL and padding after it.
    fn measure(&self, bytes: &[u8]) -> Parsed<u64> {
        let after = |offset, size| (u64::from(offset) + u64::from(size) + 1).next_multiple_of(8);
        let mut size = (Self::stored_size() + CompressionFields::stored_size()) as u64;
        if self.name_offset != 0 {
            size = size.max(after(self.name_offset, self.name_size));
        }
        if self.options_offset != 0 {
            let options: Options = bytes.read_at(self.options_offset, ENTRY_HEADER)?;
            size = size.max(after(options.offset, options.size));
        }
        Ok(size)
    }

    fn has(&self, flags: u64) -> bool {
        self.flags & flags != 0
    }

    /// The child for an entry with this header, whose bytes are at `payload`.
    fn describe(&self, payload: Range<usize>) -> Child {
        let form = match self.kind {
            KIND_PTX => Form::Ptx,
            KIND_CUBIN => Form::Cubin,
            KIND_LTO_IR => Form::Lto,
            KIND_TILE_IR => Form::Tile,
            kind => {
                let fault = Fault::unsupported(format!("a fatbin entry of kind {kind}"));
                return Child::new(Role::Payload, "", payload).with_fault(fault);
            }
        };
        let isa = Isa {
            form,
            sm: (self.arch != 0).then_some(self.arch),
            scope: self.scope(),
        };

        let mut child = Child::entry(Target::Nvidia(isa), Ok(payload));
        if matches!(form, Form::Lto | Form::Tile) {
            child.role = Role::Opaque;
        }
        child
    }

    fn scope(&self) -> Scope {
        if self.has(FLAG_EXACT_SUFFIX) {
            Scope::Exact
        } else if self.has(FLAG_FAMILY_SUFFIX) {
            Scope::Family
        } else {
            Scope::Portable
        }
    }
}
