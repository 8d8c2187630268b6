//! kpack archives, which hold the device code that was split out of ROCm libraries.

use std::collections::BTreeMap;
use std::ops::Range;

use scroll::{Pread, SizeWith};
use serde::Deserialize;

use super::{Child, Children, Container, Tag};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Cursor, Fields, Parsed, Reading, malformed, unsupported};
use crate::base::facts::Feature;
use crate::base::target::Target;

pub const CONTAINER: Container = Container {
    name: "kpack archive",
    sniff,
    children,
};

const MAGIC: &[u8] = b"KPAK";
const TOC: &str = "the kpack table of contents";

/// What follows the magic string.
#[derive(Pread, SizeWith)]
struct Header {
    version: u32,
    toc_offset: u64,
}

#[derive(Deserialize)]
struct TableOfContents {
    /// The entries by key, and then by target.
    toc: BTreeMap<String, BTreeMap<String, Entry>>,
    compression_scheme: String,
    /// Where the code is in an archive that is not compressed.
    #[serde(default)]
    blobs: Vec<Blob>,
    /// Where the list of frames is in one that is.
    #[serde(default)]
    zstd_offset: usize,
}

#[derive(Deserialize)]
struct Entry {
    /// The index of its blob or frame.
    ordinal: usize,
    original_size: usize,
}

#[derive(Deserialize)]
struct Blob {
    offset: usize,
    size: usize,
}

/// Unlike a text that starts with the same word, an archive goes on with a small number.
fn sniff(head: &[u8]) -> bool {
    let Some(version) = head.strip_prefix(MAGIC) else {
        return false;
    };
    let last_byte = version.get(size_of::<u32>() - 1);
    last_byte.is_none_or(|&byte| byte == 0)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let header: Header = data.read_at(MAGIC.len(), "the kpack header")?;
    if header.version != 1 {
        return unsupported(format!("a kpack archive of version {}", header.version));
    }

    let contents: TableOfContents =
        rmp_serde::from_slice(data.tail(header.toc_offset, TOC)?).reading(TOC)?;
    let (codec, payloads) = match contents.compression_scheme.as_str() {
        "none" => (Codec::Stored, blobs(data, &contents.blobs)?),
        "zstd-per-kernel" => (Codec::Zstd, frames(data, contents.zstd_offset)?),
        scheme => return unsupported(format!("a kpack archive compressed with '{scheme}'")),
    };

    for (key, targets) in contents.toc {
        for (target, entry) in targets {
            let range = match payloads.get(entry.ordinal) {
                Some(range) => Ok(range.clone()),
                None => malformed("the entry has no data"),
            };
            let mut child = Child::entry(Target::amd(&target), range);
            child.label = format!("{key} for {target}");
            child.tag = Tag::Key(key.clone());
            child.feature = Some(Feature::Kpack);
            children.add(child.packed(codec, Some(entry.original_size)))?;
        }
    }
    Ok(())
}

fn blobs(data: &[u8], blobs: &[Blob]) -> Parsed<Vec<Range<usize>>> {
    let range = |blob: &Blob| data.range_at(blob.offset, blob.size, "a kpack entry");
    blobs.iter().map(range).collect()
}

/// The list starts with the number of frames, and each frame with its size.
fn frames(data: &[u8], start: usize) -> Parsed<Vec<Range<usize>>> {
    const WHAT: &str = "the compressed kpack entries";
    let mut cursor = Cursor::at(data, start);
    let count: u32 = cursor.read(WHAT)?;

    let mut frames = Vec::new();
    for _ in 0..count {
        let size: u32 = cursor.read(WHAT)?;
        frames.push(cursor.skip(size, WHAT)?);
    }
    Ok(frames)
}
