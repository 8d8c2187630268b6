//! LLVM offload binaries, which clang's new driver writes for HIP, CUDA and OpenMP.

use std::borrow::Cow;

use scroll::{Pread, SizeWith};

use super::{Child, Children, Container, Grouping};
use crate::bytes::{Cursor, Fields, Layout, Length, Parsed, malformed, skip_padding, unsupported};
use crate::target::Target;
use crate::target::nvidia::Form;

pub const CONTAINER: Container = Container {
    name: "offload binary",
    sniff,
    children,
};

const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const IMG_PTX: u16 = 5;
/// An entry has a handful of short strings, so these bound only the work on a damaged one.
const MAX_STRINGS: u64 = 64;
const MAX_STRING_LENGTH: usize = 256;

#[derive(Pread, SizeWith)]
struct Header {
    _magic: u32,
    version: u32,
    size: u64,
    entries_offset: u64,
    /// Version 1 has one entry, and holds its size here.
    entries_count: u64,
}

#[derive(Pread, SizeWith)]
struct Entry {
    image_kind: u16,
    /// These were renumbered without a new version, so only the strings tell the target.
    _offload_kind: u16,
    _flags: u32,
    string_offset: u64,
    num_strings: u64,
    image_offset: u64,
    image_size: u64,
}

/// From version 2 on, the size of the value follows it.
#[derive(Pread, SizeWith)]
struct StringEntry {
    key_offset: u64,
    value_offset: u64,
}

/// One of the offload binaries that lie end to end in a section.
struct Binary<'a> {
    header: Header,
    /// Where it starts in the section.
    start: usize,
    bytes: &'a [u8],
}

fn sniff(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    children.grouping = Grouping::Alternatives;
    let mut start = 0;
    while start < data.len() {
        let binary = Binary::at(data, start)?;
        binary.add_entries(children)?;
        start = skip_padding(data, start + binary.bytes.len());
    }
    Ok(())
}

impl<'a> Binary<'a> {
    fn at(data: &'a [u8], start: usize) -> Parsed<Self> {
        let header: Header = data.read_at(start, "the header of an offload binary")?;
        if !sniff(&data[start..]) || header.size.to_usize() < Header::stored_size() {
            return malformed(format!(
                "the bytes at offset {start} are neither padding nor an offload binary"
            ));
        }

        Ok(Self {
            bytes: data.bytes_at(start, header.size, "an offload binary")?,
            header,
            start,
        })
    }

    fn add_entries(&self, children: &mut Children) -> Parsed<()> {
        let count = match self.header.version {
            1 => 1,
            2 => self.header.entries_count,
            version => return unsupported(format!("an offload binary of version {version}")),
        };

        let mut cursor = Cursor::at(self.bytes, self.header.entries_offset);
        for _ in 0..count {
            let entry: Entry = cursor.read("the entries of an offload binary")?;
            let image =
                self.bytes
                    .range_at(entry.image_offset, entry.image_size, "an offload image")?;
            if !image.is_empty() {
                let range = self.start + image.start..self.start + image.end;
                children.add(Child::entry(self.target(&entry)?, Ok(range)).awaiting_link())?;
            }
        }
        Ok(())
    }

    fn target(&self, entry: &Entry) -> Parsed<Target> {
        let triple = self.string(entry, b"triple\0")?;
        let mut target = Target::from_triple(&triple, &self.string(entry, b"arch\0")?);
        if let Target::Nvidia(isa) = &mut target
            && entry.image_kind == IMG_PTX
        {
            isa.form = Form::Ptx;
        }
        Ok(target)
    }

    /// The value for `key`, which is empty if the entry has none.
    fn string(&self, entry: &Entry, key: &[u8]) -> Parsed<Cow<'a, str>> {
        const WHAT: &str = "the strings of an offload binary";
        let mut cursor = Cursor::at(self.bytes, entry.string_offset);
        for _ in 0..entry.num_strings.min(MAX_STRINGS) {
            let string: StringEntry = cursor.read(WHAT)?;
            let value_size = match self.header.version {
                1 => None,
                _ => Some(cursor.read::<u64>(WHAT)?),
            };
            if !self.bytes.tail(string.key_offset, WHAT)?.starts_with(key) {
                continue;
            }

            let value = match value_size {
                Some(size) => self.bytes.bytes_at(string.value_offset, size, WHAT)?,
                None => self.bytes.c_string_at(string.value_offset, WHAT)?,
            };
            let start = &value[..value.len().min(MAX_STRING_LENGTH)];
            return Ok(String::from_utf8_lossy(start));
        }
        Ok("".into())
    }
}
