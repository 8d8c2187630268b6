//! Zip archives: wheels and `.conda` packages.

use std::io::Cursor;

use zip::{CompressionMethod, ZipArchive};

use super::{Child, Children, Container, Role};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Fault, Fields, Length, Parsed, Reading};

pub const CONTAINER: Container = Container {
    name: "zip archive",
    sniff: |head| after_interpreter_line(head).starts_with(b"PK\x03\x04"),
    children,
};

/// Python's zip applications start with a line that names the interpreter.
fn after_interpreter_line(head: &[u8]) -> &[u8] {
    if head.starts_with(b"#!")
        && let Some(end) = memchr::memchr(b'\n', head)
    {
        return &head[end + 1..];
    }
    head
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut archive = ZipArchive::new(Cursor::new(data)).reading("the zip archive")?;
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).reading("a zip member")?;
        let path = String::from_utf8_lossy(member.name_raw()).into_owned();
        if !member.is_file() {
            children.add_link(path)?;
            continue;
        }

        let start = member.data_start().unwrap_or_default();
        let range = data.range_at(start, member.compressed_size(), "a zip member")?;
        let mut child = Child::new(Role::File, path, range);
        match codec(member.compression()) {
            Some(codec) if !member.encrypted() => {
                child = child.packed(codec, Some(member.size().to_usize()));
                child.extent.crc32 = Some(member.crc32());
            }
            _ => {
                let what = "a zip member that is encrypted or has unknown compression";
                child.fault = Some(Fault::unsupported(what));
            }
        }
        children.add(child)?;
    }
    Ok(())
}

fn codec(method: CompressionMethod) -> Option<Codec> {
    match method {
        CompressionMethod::STORE => Some(Codec::Stored),
        CompressionMethod::DEFLATE => Some(Codec::Deflate),
        CompressionMethod::BZIP2 => Some(Codec::Bzip2),
        CompressionMethod::ZSTD => Some(Codec::Zstd),
        CompressionMethod::XZ => Some(Codec::Xz),
        _ => None,
    }
}
