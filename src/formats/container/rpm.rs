//! RPM packages: a lead, two headers, and a compressed cpio archive.

use foldhash::HashMap;
use scroll::{BE, Pread};

use super::cpio::{self, Member};
use super::{Child, Children, Container, Role, compressed};
use crate::base::bytes::{
    Allowance, Fields, Length, Parsed, Reading, head_of, malformed, unsupported,
};

pub const CONTAINER: Container = Container {
    name: "RPM package",
    sniff: |head| head.starts_with(b"\xed\xab\xee\xdb"),
    children,
};

const LEAD_SIZE: usize = 96;
const HEADER_MAGIC: u32 = 0x8ead_e801;
/// The start of a header, and each entry of its index, take this many bytes.
const RECORD_SIZE: usize = 16;

const WHAT: &str = "an RPM header";

// The tags of the lists that have an item for each file.
const MODES: u32 = 1030;
const FLAGS: u32 = 1037;
const INODES: u32 = 1096;
const FOLDER_INDEXES: u32 = 1116;
const NAMES: u32 = 1117;
/// Only a package whose payload has RPM's own form has this one, as all have from format 6 on.
const LONG_SIZES: u32 = 5008;
/// The tag of the list of folders.
const FOLDERS: u32 = 1118;
/// The flag of a file that the package owns and does not hold.
const GHOST: u64 = 1 << 6;

#[derive(Pread)]
struct HeaderStart {
    magic: u32,
    _reserved: u32,
    entries: u32,
    data_size: u32,
}

#[derive(Pread)]
struct IndexEntry {
    tag: u32,
    _kind: u32,
    offset: u32,
    count: u32,
}

struct Header<'a> {
    index: &'a [u8],
    values: &'a [u8],
    /// Where it ends in the package.
    end: usize,
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let signature = Header::at(data, LEAD_SIZE)?;
    let header = Header::at(data, signature.end.next_multiple_of(8))?;

    // The payload takes the rest of the file, which has to be at least one byte.
    let size = data.len().saturating_sub(header.end).max(1);
    let payload = data.bytes_at(header.end, size, "the RPM payload")?;
    if super::recognise(head_of(payload)).is_none() {
        return unsupported("an RPM payload in an unknown form; convert it with rpm2archive");
    }

    let mut child = Child::new(Role::Member, "", header.end..data.len());
    if header.list(LONG_SIZES).is_ok() {
        let members = header.members()?;
        child = child.packed(compressed::codec(payload).unwrap_or_default(), None);
        child.lister = Some(Box::new(move |data, children| {
            cpio::of_rpm(&members, data, children)
        }));
    }
    children.add(child)
}

impl<'a> Header<'a> {
    fn at(data: &'a [u8], offset: usize) -> Parsed<Self> {
        let record = data.bytes_at(offset, RECORD_SIZE, WHAT)?;
        let start: HeaderStart = record.pread_with(0, BE).reading(WHAT)?;
        if start.magic != HEADER_MAGIC {
            return malformed("an RPM header has the wrong magic number");
        }

        let index_size = RECORD_SIZE * start.entries.to_usize();
        let index = data.range_at(offset + RECORD_SIZE, index_size, WHAT)?;
        let values = data.range_at(index.end, start.data_size, WHAT)?;
        Ok(Self {
            end: values.end,
            index: &data[index],
            values: &data[values],
        })
    }

    fn members(&self) -> Parsed<Vec<Member>> {
        let folders = self.strings(FOLDERS)?;
        let names = self.strings(NAMES)?;
        let column = |tag, width| self.numbers(tag, width, names.len());
        let (sizes, modes) = (column(LONG_SIZES, 8)?, column(MODES, 2)?);
        let (flags, inodes) = (column(FLAGS, 4)?, column(INODES, 4)?);
        let folder_indexes = column(FOLDER_INDEXES, 4)?;

        let mut members: Vec<Member> = Vec::new();
        let mut last_links = HashMap::default();
        let mut allowance = Allowance::for_size(self.values.len());
        for (index, name) in names.iter().enumerate() {
            let Some(folder) = folders.get(folder_indexes[index].to_usize()) else {
                return malformed("an RPM header puts a file in a folder that it does not list");
            };
            allowance.spend(folder.len() / 16)?;
            let path = String::from_utf8_lossy(&[*folder, *name].concat()).into_owned();
            let mut member = Member {
                path: path.trim_start_matches('/').into(),
                mode: modes[index] as u32,
                size: sizes[index],
                inode: None,
            };
            if !member.has_content() {
                member.size = 0;
            }

            let inode = inodes[index] as u32;
            let may_be_linked = member.is_file() && flags[index] & GHOST == 0 && inode != 0;
            if may_be_linked && let Some(earlier) = last_links.insert(inode, index) {
                members[earlier].size = 0;
                members[earlier].inode = Some(inode);
                member.inode = Some(inode);
            }
            members.push(member);
        }
        Ok(members)
    }

    /// How many items the list with this tag has, and the bytes that start with them.
    fn list(&self, tag: u32) -> Parsed<(usize, &'a [u8])> {
        for record in self.index.chunks_exact(RECORD_SIZE) {
            let entry: IndexEntry = record.pread_with(0, BE).reading(WHAT)?;
            if entry.tag == tag {
                let values = self.values;
                return Ok((entry.count.to_usize(), values.tail(entry.offset, WHAT)?));
            }
        }
        malformed(format!("an RPM header lacks tag {tag}"))
    }

    fn strings(&self, tag: u32) -> Parsed<Vec<&'a [u8]>> {
        let (count, bytes) = self.list(tag)?;
        Ok(bytes.split(|&byte| byte == 0).take(count).collect())
    }

    /// `count` numbers of `width` bytes.
    fn numbers(&self, tag: u32, width: usize, count: usize) -> Parsed<Vec<u64>> {
        let (_, bytes) = self.list(tag)?;
        let items = bytes.bytes_at(0usize, width * count, WHAT)?.chunks(width);
        let number = |item: &[u8]| item.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        Ok(items.map(number).collect())
    }
}
