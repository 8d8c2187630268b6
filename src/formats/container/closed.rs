//! Archives that kcheck recognises and cannot open. Silence would let their code pass unread.

use super::{Children, Container};
use crate::base::bytes::{Parsed, unsupported};

pub const CONTAINER: Container = Container {
    name: "archive",
    sniff: |head| kind(head).is_some(),
    children,
};

const KINDS: &[(&[u8], &str)] = &[
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    (b"Rar!\x1a\x07", "a RAR archive"),
    (b"MSCF\0\0\0\0", "a cabinet file"),
    (b"hsqs", "a SquashFS image"),
    (b"LZIP\x01", "an lzip file"),
    (b"\x89LZO\0", "an lzop file"),
    (b"\x04\x22\x4d\x18", "an LZ4 file"),
    (b"\x1f\x9d\x90", "a file from compress(1)"),
    (b"xar!\0", "a xar archive"),
];

fn kind(head: &[u8]) -> Option<&'static str> {
    let (_, kind) = KINDS.iter().find(|(magic, _)| head.starts_with(magic))?;
    // Some of the magic numbers are letters, with which a text may start too.
    let is_text = head
        .iter()
        .all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace());
    (!is_text).then_some(kind)
}

fn children(data: &[u8], _: &mut Children) -> Parsed<()> {
    let kind = kind(data).unwrap_or_default();
    unsupported(format!("{kind}; unpack it first"))
}
