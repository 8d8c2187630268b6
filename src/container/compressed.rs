//! Files that are one compressed stream, such as a `.tar.gz`.

use super::{Child, Children, Container, Role};
use crate::bytes::codec::{Codec, ZSTD_MAGIC};
use crate::bytes::{Fields, Parsed};

pub const CONTAINER: Container = Container {
    name: "compressed file",
    sniff: |head| codec(head).is_some(),
    children,
};

const ZSTD_SKIPPABLE_MAGIC: u32 = 0x184d_2a50;

fn codec(head: &[u8]) -> Option<Codec> {
    if head.starts_with(b"BZh") && head.get(4..10) == Some(b"1AY&SY") {
        return Some(Codec::Bzip2);
    }
    // `pzstd` starts with a frame that decoders skip.
    let is_skippable = head
        .u32_at(0)
        .is_ok_and(|magic| magic & !0xf == ZSTD_SKIPPABLE_MAGIC);
    let head = if is_skippable {
        head.get(8..)?.get(head.size32_at(4).ok()?..)?
    } else {
        head
    };
    let magics: [(&[u8], Codec); 3] = [
        (b"\x1f\x8b\x08", Codec::Gzip),
        (b"\xfd7zXZ\0", Codec::Xz),
        (ZSTD_MAGIC, Codec::Zstd),
    ];
    magics
        .into_iter()
        .find(|(magic, _)| head.starts_with(magic))
        .map(|(_, codec)| codec)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    children.add(
        Child::new(Role::Member, "", 0..data.len()).packed(codec(data).unwrap_or_default(), None),
    )
}
