//! LLVM offload binaries, which clang's new driver writes for HIP, CUDA and OpenMP.

use std::borrow::Cow;

use scroll::{Pread, SizeWith};

use super::{Child, Children, Container, Grouping, Role};
use crate::base::bytes::codec::{Codec, ZSTD_MAGIC};
use crate::base::bytes::{
    Cursor, Fields, Layout, Length, Parsed, malformed, skip_padding, unsupported,
};
use crate::base::target::Target;
use crate::base::target::nvidia::Form;

pub const CONTAINER: Container = Container {
    name: "offload binary",
    sniff,
    children,
};

const MAGIC: &[u8] = b"\x10\xff\x10\xad";
const HEADER: &str = "the header of an offload binary";
const V3_HEADER_SIZE: usize = 40;
const IMG_PTX: u16 = 5;
/// An entry has a handful of short strings, so these bound only the work on a damaged one.
const MAX_STRINGS: u64 = 64;
const MAX_STRING_LENGTH: usize = 256;

/// From version 3 on, the inflated size of the binary follows it, or 0 if it is not compressed.
#[derive(Clone, Copy, Pread, SizeWith)]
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
    /// Where `bytes` start in the section.
    start: usize,
    bytes: &'a [u8],
    /// How much of the binary comes before `bytes`. Inflating does not bring the header back.
    skipped: u64,
}

fn sniff(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    children.grouping = Grouping::Alternatives;
    let mut start = 0;
    while start < data.len() {
        let binary = Binary::at(data, start)?;
        match binary.compressed_body()? {
            Some(body) => children.add(body)?,
            None => binary.add_entries(children)?,
        }
        start = skip_padding(data, start + binary.bytes.len());
    }
    Ok(())
}

impl<'a> Binary<'a> {
    fn at(data: &'a [u8], start: usize) -> Parsed<Self> {
        let header: Header = data.read_at(start, HEADER)?;
        if !sniff(&data[start..]) || header.size.to_usize() < Header::stored_size() {
            return malformed(format!(
                "the bytes at offset {start} are neither padding nor an offload binary"
            ));
        }

        Ok(Self {
            bytes: data.bytes_at(start, header.size, "an offload binary")?,
            header,
            start,
            skipped: 0,
        })
    }

    /// All that follows the header, if that is compressed.
    fn compressed_body(&self) -> Parsed<Option<Child>> {
        if self.header.version != 3 {
            return Ok(None);
        }
        let inflated_size: u64 = self.bytes.read_at(Header::stored_size(), HEADER)?;
        if inflated_size == 0 {
            return Ok(None);
        }

        let is_zstd = self.bytes[V3_HEADER_SIZE..].starts_with(ZSTD_MAGIC);
        let codec = if is_zstd { Codec::Zstd } else { Codec::Zlib };
        let range = self.start + V3_HEADER_SIZE..self.start + self.bytes.len();
        let unpacked = inflated_size.to_usize().saturating_sub(V3_HEADER_SIZE);
        let mut body = Child::new(Role::Payload, "", range).packed(codec, Some(unpacked));

        let header = self.header;
        body.lister = Some(Box::new(move |bytes, children| {
            Binary::inflated(header, bytes).add_entries(children)
        }));
        Ok(Some(body))
    }

    fn inflated(header: Header, bytes: &'a [u8]) -> Self {
        Self {
            header,
            start: 0,
            bytes,
            skipped: V3_HEADER_SIZE as u64,
        }
    }

    /// Where in `bytes` an offset of the binary is. One into a missing header lies past their end.
    fn position_of(&self, offset: u64) -> u64 {
        offset.wrapping_sub(self.skipped)
    }

    fn add_entries(&self, children: &mut Children) -> Parsed<()> {
        let count = match self.header.version {
            1 => 1,
            2 | 3 => self.header.entries_count,
            version => return unsupported(format!("an offload binary of version {version}")),
        };

        let mut cursor = Cursor::at(self.bytes, self.position_of(self.header.entries_offset));
        for _ in 0..count {
            let entry: Entry = cursor.read("the entries of an offload binary")?;
            let offset = self.position_of(entry.image_offset);
            let image = self
                .bytes
                .range_at(offset, entry.image_size, "an offload image")?;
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
        let mut cursor = Cursor::at(self.bytes, self.position_of(entry.string_offset));
        for _ in 0..entry.num_strings.min(MAX_STRINGS) {
            let string: StringEntry = cursor.read(WHAT)?;
            let value_size = match self.header.version {
                1 => None,
                _ => Some(cursor.read::<u64>(WHAT)?),
            };
            let stored_key = self.bytes.tail(self.position_of(string.key_offset), WHAT)?;
            if !stored_key.starts_with(key) {
                continue;
            }

            let offset = self.position_of(string.value_offset);
            let value = match value_size {
                Some(size) => self.bytes.bytes_at(offset, size, WHAT)?,
                None => self.bytes.c_string_at(offset, WHAT)?,
            };
            let start = &value[..value.len().min(MAX_STRING_LENGTH)];
            return Ok(String::from_utf8_lossy(start));
        }
        Ok("".into())
    }
}
