//! Files that are one compressed stream, such as a `.tar.gz`.

use std::ops::RangeInclusive;

use scroll::{Pread, SizeWith};

use super::{Child, Children, Container, Role};
use crate::base::bytes::codec::{Codec, Extent, ZSTD_MAGIC};
use crate::base::bytes::{Layout, Parsed};

pub const CONTAINER: Container = Container {
    name: "compressed file",
    sniff: |head| codec(head).is_some(),
    children,
};

const ZSTD_SKIPPABLE_MAGIC: RangeInclusive<u32> = 0x184d_2a50..=0x184d_2a5f;

/// The header of a zstd frame that decoders skip. `pzstd` starts its files with one.
#[derive(Pread, SizeWith)]
struct SkippableFrame {
    magic_number: u32,
    frame_size: u32,
}

pub(super) fn codec(head: &[u8]) -> Option<Codec> {
    match head {
        [0x1f, 0x8b, 0x08, ..] => Some(Codec::Gzip),
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Codec::Xz),
        [b'B', b'Z', b'h', _level, block @ ..] if block.starts_with(b"1AY&SY") => {
            Some(Codec::Bzip2)
        }
        _ if after_skippable_frame(head)?.starts_with(ZSTD_MAGIC) => Some(Codec::Zstd),
        _ => None,
    }
}

/// `None` if such a frame takes all of `head`.
fn after_skippable_frame(head: &[u8]) -> Option<&[u8]> {
    match SkippableFrame::peek(head) {
        Some(frame) if ZSTD_SKIPPABLE_MAGIC.contains(&frame.magic_number) => {
            head.get(SkippableFrame::stored_size() + frame.frame_size as usize..)
        }
        _ => Some(head),
    }
}

/// How to unpack a whole file, which need not be compressed.
pub fn compression_of(data: &[u8]) -> Extent {
    Extent {
        range: 0..data.len(),
        codec: codec(data).unwrap_or_default(),
        ..Extent::default()
    }
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let stream = Child::new(Role::Member, "", 0..data.len());
    children.add(stream.packed(codec(data).unwrap_or_default(), None))
}
