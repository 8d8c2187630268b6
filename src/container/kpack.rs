//! kpack archives, which hold the device code that was split out of ROCm libraries.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;

use super::{Child, Children, Container};
use crate::bytes::codec::Codec;
use crate::bytes::{Fields, Parsed, Reading, malformed, unsupported};
use crate::target::Target;

pub const CONTAINER: Container = Container {
    name: "kpack archive",
    sniff,
    children,
};

#[derive(Deserialize)]
struct Contents {
    /// By key, then by target.
    toc: BTreeMap<String, BTreeMap<String, Entry>>,
    compression_scheme: String,
    #[serde(default)]
    blobs: Vec<Blob>,
    #[serde(default)]
    zstd_offset: usize,
}

#[derive(Deserialize)]
struct Entry {
    ordinal: usize,
    original_size: usize,
}

#[derive(Deserialize)]
struct Blob {
    offset: usize,
    size: usize,
}

fn sniff(head: &[u8]) -> bool {
    head.starts_with(b"KPAK") && head.get(7).is_none_or(|&byte| byte == 0)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    if data.u32_at(4)? != 1 {
        return unsupported(format!("a kpack archive of version {}", data.u32_at(4)?));
    }
    let contents: Contents = rmp_serde::from_slice(data.tail(data.size64_at(8)?)?)
        .reading("the kpack table of contents")?;
    let (codec, blobs) = match contents.compression_scheme.as_str() {
        "none" => (
            Codec::Stored,
            contents
                .blobs
                .iter()
                .map(|blob| data.range_at(blob.offset, blob.size))
                .collect(),
        ),
        "zstd-per-kernel" => (Codec::Zstd, frames(data, contents.zstd_offset)),
        scheme => return unsupported(format!("a kpack archive compressed with '{scheme}'")),
    };
    let blobs: Vec<Range<usize>> = blobs?;
    for (key, targets) in contents.toc {
        for (target, entry) in targets {
            let blob = blobs
                .get(entry.ordinal)
                .cloned()
                .map_or_else(|| malformed("the entry has no data"), Ok);
            let child =
                Child::entry(Target::amd(&target), blob).packed(codec, Some(entry.original_size));
            children.add(Child {
                label: format!("{key} for {target}"),
                key: Some(key.clone()),
                ..child
            })?;
        }
    }
    Ok(())
}

fn frames(data: &[u8], start: usize) -> Parsed<Vec<Range<usize>>> {
    let count = data.u32_at(start)?;
    let mut position = start + 4;
    (0..count)
        .map(|_| {
            let frame = data.range_at(position + 4, data.size32_at(position)?)?;
            position = frame.end;
            Ok(frame)
        })
        .collect()
}
