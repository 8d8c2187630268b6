//! Clang offload bundles, plain and compressed.

use scroll::{Pread, SizeWith};

use super::sequence::Sequence;
use super::{Child, Children, Container, Role};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Cursor, Fields, Length, Parsed, malformed, unsupported};
use crate::base::facts::{Feature, rocm};
use crate::base::target::Target;

pub const CONTAINER: Container = Container {
    name: "offload bundle",
    sniff,
    children: |data, children| SEQUENCE.children(data, children),
};

const SEQUENCE: Sequence = Sequence {
    noun: "bundle",
    sniff,
    length,
    entries,
};

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub const COMPRESSED_MAGIC: &[u8] = b"CCOB";

const COMPRESSED_HEADER: &str = "the header of a compressed bundle";

/// The values of `llvm::compression::Format`.
const ZLIB: u16 = 0;
const ZSTD: u16 = 1;

/// The magic string is followed by the number of entries, and then by one of these and an ID for
/// each entry.
#[derive(Pread, SizeWith)]
struct EntryHeader {
    /// It counts from the start of the bundle.
    offset: u64,
    size: u64,
    id_length: u64,
}

/// What follows the magic string in every version of a compressed bundle.
#[derive(Pread, SizeWith)]
struct CommonFields {
    version: u16,
    method: u16,
}

#[derive(Pread, SizeWith)]
struct V1Fields {
    uncompressed_file_size: u32,
    _hash: u64,
}

#[derive(Pread, SizeWith)]
struct V2Fields {
    /// It includes the header.
    file_size: u32,
    uncompressed_file_size: u32,
    _hash: u64,
}

#[derive(Pread, SizeWith)]
struct V3Fields {
    /// It includes the header.
    file_size: u64,
    uncompressed_file_size: u64,
    _hash: u64,
}

/// The sizes that the header of a compressed bundle declares.
struct Sizes {
    total: Option<usize>,
    unpacked: usize,
}

/// The magic strings also start texts about this format. In a bundle a small number follows them,
/// whose last byte is no character of a text.
fn sniff(head: &[u8]) -> bool {
    let last_byte = if let Some(count) = head.strip_prefix(MAGIC) {
        count.get(size_of::<u32>() - 1)
    } else if let Some(version) = head.strip_prefix(COMPRESSED_MAGIC) {
        version.get(size_of::<u16>() - 1)
    } else {
        return false;
    };
    last_byte.is_none_or(|&byte| byte < b'\t')
}

/// A plain bundle states no size, so it ends with its table or its last entry.
pub(super) fn length(data: &[u8]) -> Parsed<usize> {
    if data.starts_with(COMPRESSED_MAGIC) {
        return Ok(compressed_payload(data)?.extent.range.end);
    }

    let mut table = Table::of(data)?;
    let mut end = 0;
    while let Some(Entry { header, .. }) = table.next_entry()? {
        end = end.max(header.offset.saturating_add(header.size));
    }
    Ok(end.to_usize().max(table.cursor.position()))
}

fn entries(data: &[u8], children: &mut Children) -> Parsed<()> {
    if data.starts_with(COMPRESSED_MAGIC) {
        return children.add(compressed_payload(data)?);
    }

    let mut table = Table::of(data)?;
    while let Some(Entry { header, id }) = table.next_entry()? {
        if header.size > 0
            && let Some(target) = Target::from_bundle_id(&String::from_utf8_lossy(id))
        {
            let range = data.range_at(header.offset, header.size, "a bundle entry");
            let mut child = Child::entry(target, range);
            if table.cursor.position() > rocm::MAX_BUNDLE_TABLE {
                child.feature = Some(Feature::LateBundleEntry);
            }
            children.add(child)?;
        }
    }

    if table.cursor.position() > rocm::MAX_BUNDLE_TABLE {
        for child in &mut children.list {
            child.feature.get_or_insert(Feature::LongBundleTable);
        }
    }
    Ok(())
}

/// The table of a plain bundle's entries.
struct Table<'a> {
    cursor: Cursor<'a>,
    entries_left: u64,
}

struct Entry<'a> {
    header: EntryHeader,
    id: &'a [u8],
}

impl<'a> Table<'a> {
    const WHAT: &'static str = "the bundle's table of entries";

    fn of(data: &'a [u8]) -> Parsed<Self> {
        let mut cursor = Cursor::at(data, MAGIC.len());
        let entries_left = cursor.read(Self::WHAT)?;
        Ok(Self {
            cursor,
            entries_left,
        })
    }

    fn next_entry(&mut self) -> Parsed<Option<Entry<'a>>> {
        if self.entries_left == 0 {
            return Ok(None);
        }
        self.entries_left -= 1;

        let header: EntryHeader = self.cursor.read(Self::WHAT)?;
        let id = self.cursor.take(header.id_length, Self::WHAT)?;
        if id.is_empty() {
            return malformed("a bundle entry has no ID");
        }
        Ok(Some(Entry { header, id }))
    }
}

/// The plain bundle inside a compressed one.
fn compressed_payload(data: &[u8]) -> Parsed<Child> {
    let mut cursor = Cursor::at(data, COMPRESSED_MAGIC.len());
    let common: CommonFields = cursor.read(COMPRESSED_HEADER)?;
    let sizes = read_sizes(&mut cursor, common.version)?;
    let codec = match common.method {
        ZLIB => Codec::Zlib,
        ZSTD => Codec::Zstd,
        method => return unsupported(format!("a bundle compressed by method {method}")),
    };

    let header_size = cursor.position();
    let packed_size = match sizes.total {
        Some(total) => total.saturating_sub(header_size),
        None => codec.stream_length(&data[header_size..], sizes.unpacked)?,
    };
    let range = cursor.skip(packed_size, "a compressed bundle")?;

    let mut child = Child::new(Role::Payload, "", range).packed(codec, Some(sizes.unpacked));
    child.feature = Some(Feature::CompressedBundle(common.version));
    Ok(child)
}

fn read_sizes(cursor: &mut Cursor, version: u16) -> Parsed<Sizes> {
    match version {
        1 => {
            let fields: V1Fields = cursor.read(COMPRESSED_HEADER)?;
            Ok(Sizes {
                total: None,
                unpacked: fields.uncompressed_file_size.to_usize(),
            })
        }
        2 => {
            let fields: V2Fields = cursor.read(COMPRESSED_HEADER)?;
            Ok(Sizes {
                total: Some(fields.file_size.to_usize()),
                unpacked: fields.uncompressed_file_size.to_usize(),
            })
        }
        3 => {
            let fields: V3Fields = cursor.read(COMPRESSED_HEADER)?;
            Ok(Sizes {
                total: Some(fields.file_size.to_usize()),
                unpacked: fields.uncompressed_file_size.to_usize(),
            })
        }
        _ => unsupported(format!("a compressed bundle of version {version}")),
    }
}
