//! Files that are one compressed stream, such as a `.tar.gz`.

use super::{Child, Children, Container, Role};
use crate::bytes::Parsed;
use crate::bytes::codec::{Codec, ZSTD_MAGIC};

pub const CONTAINER: Container = Container { name: "compressed file", sniff: |head| codec(head).is_some(), children };

fn codec(head: &[u8]) -> Option<Codec> {
    if head.starts_with(b"BZh") && head.get(4..10) == Some(b"1AY&SY") {
        return Some(Codec::Bzip2);
    }
    let magics: [(&[u8], Codec); 3] =
        [(b"\x1f\x8b\x08", Codec::Gzip), (b"\xfd7zXZ\0", Codec::Xz), (ZSTD_MAGIC, Codec::Zstd)];
    magics.into_iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, codec)| codec)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    children.add(Child::new(Role::Member, "", 0..data.len()).packed(codec(data).unwrap_or_default(), None))
}
