//! Clang offload bundles, plain and compressed.

use super::{Child, Children, Container, Role, Sequence};
use crate::bytes::codec::Codec;
use crate::bytes::{Fields, Parsed, malformed, unsupported};
use crate::facts::Feature;
use crate::target::Target;

pub const CONTAINER: Container = Container {
    name: "offload bundle",
    sniff,
    children: |data, children| {
        Sequence {
            noun: "bundle",
            sniff,
            length,
            entries,
        }
        .children(data, children)
    },
};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

fn sniff(head: &[u8]) -> bool {
    // The magic strings alone also start text files about this format; a small number follows them here.
    let small_number_at = |offset: usize| head.get(offset + 1).is_none_or(|&byte| byte < b'\t');
    head.starts_with(MAGIC) && small_number_at(MAGIC.len() + 2)
        || head.starts_with(COMPRESSED_MAGIC) && small_number_at(4)
}

fn length(data: &[u8]) -> Parsed<usize> {
    if data.starts_with(COMPRESSED_MAGIC) {
        return Ok(compressed_payload(data)?.extent.range.end);
    }
    let mut end = MAGIC.len() + 8;
    each_entry(data, |entry| {
        end = end
            .max(entry.table_end)
            .max(entry.offset.saturating_add(entry.size));
        Ok(())
    })?;
    Ok(end)
}

fn entries(data: &[u8], children: &mut Children) -> Parsed<()> {
    if data.starts_with(COMPRESSED_MAGIC) {
        return children.add(compressed_payload(data)?);
    }
    each_entry(data, |entry| {
        match Target::from_bundle_id(&String::from_utf8_lossy(entry.id)) {
            Some(target) if entry.size > 0 => children.add(Child::entry(
                target,
                data.range_at(entry.offset, entry.size),
            )),
            _ => Ok(()),
        }
    })
}

struct Entry<'a> {
    id: &'a [u8],
    offset: usize,
    size: usize,
    table_end: usize,
}

fn each_entry(data: &[u8], mut visit: impl FnMut(Entry) -> Parsed<()>) -> Parsed<()> {
    let mut position = MAGIC.len() + 8;
    for _ in 0..data.u64_at(MAGIC.len())? {
        let id = data.bytes_at(position + 24, data.size64_at(position + 16)?)?;
        if id.is_empty() {
            return malformed("a bundle entry has no ID");
        }
        let table_end = position + 24 + id.len();
        visit(Entry {
            id,
            offset: data.size64_at(position)?,
            size: data.size64_at(position + 8)?,
            table_end,
        })?;
        position = table_end;
    }
    Ok(())
}

fn compressed_payload(data: &[u8]) -> Parsed<Child> {
    let version = data.u16_at(4)?;
    let (header, total, unpacked) = match version {
        1 => (20, None, data.size32_at(8)?),
        2 => (24, Some(data.size32_at(8)?), data.size32_at(12)?),
        3 => (32, Some(data.size64_at(8)?), data.size64_at(16)?),
        _ => return unsupported(format!("a compressed bundle of version {version}")),
    };
    let codec = match data.u16_at(6)? {
        0 => Codec::Zlib,
        1 => Codec::Zstd,
        method => return unsupported(format!("a bundle compressed by method {method}")),
    };
    let packed = match total {
        Some(total) => total.saturating_sub(header),
        None => codec.stream_length(data.tail(header)?, unpacked)?,
    };
    let child =
        Child::new(Role::Payload, "", data.range_at(header, packed)?).packed(codec, Some(unpacked));
    Ok(Child {
        feature: Some(Feature::CompressedBundle(version)),
        ..child
    })
}
