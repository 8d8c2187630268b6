//! Zip archives: wheels and `.conda` packages.

use std::io::Cursor;

use zip::{CompressionMethod, ZipArchive};

use super::{Child, Children, Container, Role};
use crate::bytes::codec::Codec;
use crate::bytes::{Fault, Fields, Parsed, Reading};

pub const CONTAINER: Container = Container {
    name: "zip archive",
    sniff,
    children,
};

const CODECS: &[(CompressionMethod, Codec)] = &[
    (CompressionMethod::STORE, Codec::Stored),
    (CompressionMethod::DEFLATE, Codec::Deflate),
    (CompressionMethod::BZIP2, Codec::Bzip2),
    (CompressionMethod::ZSTD, Codec::Zstd),
    (CompressionMethod::XZ, Codec::Xz),
];

fn sniff(head: &[u8]) -> bool {
    // Python's zip applications start with a line that names the interpreter.
    let line_end = head
        .starts_with(b"#!")
        .then(|| memchr::memchr(b'\n', head))
        .flatten();
    head[line_end.map_or(0, |end| end + 1)..].starts_with(b"PK\x03\x04")
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut archive = ZipArchive::new(Cursor::new(data)).reading("the zip archive")?;
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).reading("a zip member")?;
        let path = String::from_utf8_lossy(member.name_raw()).into_owned();
        if !member.is_file() {
            children.links.push(path);
            continue;
        }
        let range = data.range_at(
            member.data_start().unwrap_or_default() as usize,
            member.compressed_size() as usize,
        )?;
        let mut child = Child::new(Role::File, path, range);
        match CODECS
            .iter()
            .find(|(method, _)| *method == member.compression())
        {
            Some(&(_, codec)) if !member.encrypted() => {
                child = child.packed(codec, Some(member.size() as usize));
                child.extent.crc32 = Some(member.crc32());
            }
            _ => {
                child.fault = Some(Fault::unsupported(
                    "a zip member that is encrypted or has unknown compression",
                ))
            }
        }
        children.add(child)?;
    }
    Ok(())
}
