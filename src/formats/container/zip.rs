//! Zip archives: wheels and `.conda` packages.

use std::io::Cursor;

use zip::{CompressionMethod, ZipArchive};

use super::{Child, Children, Container, EntryKind, Role, Tag};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Fault, Fields, Length, Parsed, Reading};
use crate::base::conventions::is_named_like_code;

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
    let mut ships_code = false;
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).reading("a zip member")?;
        let path = String::from_utf8_lossy(member.name_raw()).into_owned();
        if member.is_dir() {
            children.add_link(path, EntryKind::Folder)?;
            continue;
        }

        let start = member.data_start().unwrap_or_default();
        let range = data.range_at(start, member.compressed_size(), "a zip member")?;
        if member.is_symlink() {
            let kind = match member.compression() {
                CompressionMethod::STORE => {
                    EntryKind::Symlink(String::from_utf8_lossy(&data[range]).into())
                }
                _ => EntryKind::Other,
            };
            children.add_link(path, kind)?;
            continue;
        }

        let is_executable = member.unix_mode().is_some_and(|mode| mode & 0o111 != 0);
        ships_code |= is_executable || is_named_like_code(&path);
        let mut child = Child::new(Role::File, path, range);
        match codec(member.compression()) {
            Some(codec) if !member.encrypted() => {
                child = child.packed(codec, Some(member.size().to_usize()));
                child.extent.crc32 = Some(member.crc32());
            }
            _ => {
                let what = "a zip member that is encrypted or has unknown compression";
                child.fault = Some(Fault::unsupported(what).into());
            }
        }
        children.add(child)?;
    }

    // A model's weights are a zip too, and to check those would mean reading gigabytes.
    if ships_code {
        for child in &mut children.list {
            child.tag = Tag::Shipped;
        }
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
