//! cpio archives in the "new ASCII" form, which RPM uses.

use cpio::NewcReader;
use foldhash::HashMap;

use super::{Child, Children, Container, EntryKind, Role};
use crate::base::bytes::{Fields, Parsed, Reading, malformed, unsupported};

pub const CONTAINER: Container = Container {
    name: "cpio archive",
    sniff,
    children,
};

/// RPM's own form leaves all but the bytes of the files to the package's header.
const NAMELESS_MAGIC: &[u8] = b"07070X";
const FILE_TYPE_MASK: u32 = 0o170000;
const REGULAR_FILE: u32 = 0o100000;
const FOLDER: u32 = 0o040000;
const SYMLINK: u32 = 0o120000;
/// The digits of a number in a header.
const DIGITS: usize = 8;
const HEADER_SIZE: usize = 110;
const NAME_SIZE_OFFSET: usize = 94;
const ALIGNMENT: usize = 4;
const HEADER: &str = "a cpio header";

/// What a header says of a member.
pub(super) struct Member {
    pub path: String,
    pub mode: u32,
    pub size: u64,
    /// What the hard links to one file have in common. Only the last of them has the bytes.
    pub inode: Option<u32>,
}

/// A header is all hexadecimal digits. Unlike in a text of such digits, a NUL comes soon after.
fn sniff(head: &[u8]) -> bool {
    if head.starts_with(NAMELESS_MAGIC) {
        return true;
    }
    let is_header = |header: &[u8]| header.iter().all(u8::is_ascii_hexdigit);
    let has_magic = head.starts_with(b"070701") || head.starts_with(b"070702");
    has_magic && head.get(..HEADER_SIZE).is_some_and(is_header) && head.contains(&0)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    if data.starts_with(NAMELESS_MAGIC) {
        return unsupported("an RPM payload without its package, which has the names of the files");
    }

    let mut links = HardLinks::default();
    let mut offset = 0;
    loop {
        // The reader allocates as much as a name claims to need, so that is checked first.
        let name_size = number_at(data, offset + NAME_SIZE_OFFSET)?;
        let name = data.range_at(offset + HEADER_SIZE, name_size, "the name of a cpio member")?;
        let reader = NewcReader::new(&data[offset..]).reading(HEADER)?;
        let entry = reader.entry();
        if entry.is_trailer() {
            return Ok(());
        }

        let member = Member {
            path: entry.name().trim_start_matches("./").into(),
            mode: entry.mode(),
            size: entry.file_size().into(),
            inode: (entry.nlink() > 1).then(|| entry.ino()),
        };
        offset = member.add(data, name.end, &mut links, children)?;
    }
}

/// Lists the payload of an RPM package whose header describes `members`. Each is in the payload
/// under its index.
pub(super) fn of_rpm(members: &[Member], data: &[u8], children: &mut Children) -> Parsed<()> {
    if !data.starts_with(NAMELESS_MAGIC) {
        return self::children(data, children);
    }

    let mut links = HardLinks::default();
    let mut offset = 0;
    while data.tail(offset, HEADER)?.starts_with(NAMELESS_MAGIC) {
        let digits = offset + NAMELESS_MAGIC.len();
        let Some(member) = members.get(number_at(data, digits)?) else {
            return malformed("the RPM payload has a file that the header does not list");
        };
        offset = member.add(data, digits + DIGITS, &mut links, children)?;
    }
    // The trailer has the usual form.
    self::children(&data[offset..], children)
}

/// The paths, by their inode, that wait for the member with their bytes.
type HardLinks = HashMap<u32, Vec<String>>;

impl Member {
    pub(super) fn is_file(&self) -> bool {
        self.mode & FILE_TYPE_MASK == REGULAR_FILE
    }

    /// Whether its size is that of bytes in the archive.
    pub(super) fn has_content(&self) -> bool {
        self.is_file() || self.mode & FILE_TYPE_MASK == SYMLINK
    }

    /// Lists the member whose header ends at `offset`, and returns where the next one starts.
    fn add(
        &self,
        data: &[u8],
        offset: usize,
        links: &mut HardLinks,
        children: &mut Children,
    ) -> Parsed<usize> {
        let start = offset.next_multiple_of(ALIGNMENT);
        let range = data.range_at(start, self.size, "a cpio member")?;
        let next = range.end.next_multiple_of(ALIGNMENT);

        let path = self.path.clone();
        match (self.mode & FILE_TYPE_MASK, self.inode) {
            (REGULAR_FILE, Some(inode)) if range.is_empty() => {
                children.note_searched(0)?;
                links.entry(inode).or_default().push(path);
            }
            (REGULAR_FILE, inode) => {
                for link in inode
                    .and_then(|inode| links.remove(&inode))
                    .unwrap_or_default()
                {
                    children.add_link(link, EntryKind::HardLink(path.clone()))?;
                }
                children.add(Child::new(Role::File, path, range))?;
            }
            (FOLDER, _) => children.add_link(path, EntryKind::Folder)?,
            (SYMLINK, _) => {
                let target = String::from_utf8_lossy(&data[range]).into();
                children.add_link(path, EntryKind::Symlink(target))?;
            }
            _ => children.add_link(path, EntryKind::Other)?,
        }
        Ok(next)
    }
}

fn number_at(data: &[u8], offset: usize) -> Parsed<usize> {
    let digits = data.bytes_at(offset, DIGITS, HEADER)?;
    usize::from_str_radix(&String::from_utf8_lossy(digits), 16).reading(HEADER)
}
