//! cpio archives in the "new ASCII" form, which RPM uses.

use std::ops::Range;

use cpio::NewcReader;

use super::{Child, Children, Container, Role};
use crate::base::bytes::{Fields, Parsed, Reading, unsupported};

pub const CONTAINER: Container = Container {
    name: "cpio archive",
    sniff,
    children,
};

/// RPM's own form, for files over 4 GiB, leaves the names in the package's header.
const NAMELESS_MAGIC: &[u8] = b"07070X";
const FILE_TYPE_MASK: u32 = 0o170000;
const REGULAR_FILE: u32 = 0o100000;
const HEADER_SIZE: usize = 110;
const NAME_SIZE_OFFSET: usize = 94;
const NAME_SIZE_DIGITS: usize = 8;
const ALIGNMENT: usize = 4;
const HEADER: &str = "a cpio header";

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
        return unsupported("an RPM payload without file names; convert it with rpm2archive");
    }

    let mut offset = 0;
    loop {
        // The reader allocates as much as a name claims to need, so that is checked first.
        let name = name_range(data, offset)?;
        let reader = NewcReader::new(&data[offset..]).reading(HEADER)?;
        let entry = reader.entry();
        if entry.is_trailer() {
            return Ok(());
        }

        let start = name.end.next_multiple_of(ALIGNMENT);
        let range = data.range_at(start, entry.file_size(), "a cpio member")?;
        offset = range.end.next_multiple_of(ALIGNMENT);

        let path = entry.name().trim_start_matches("./");
        // Of several hard links to a file, only the last has its bytes.
        let is_empty_link = entry.nlink() > 1 && range.is_empty();
        if entry.mode() & FILE_TYPE_MASK == REGULAR_FILE && !is_empty_link {
            children.add(Child::new(Role::File, path, range))?;
        } else {
            children.add_link(path.into())?;
        }
    }
}

/// Where the name is of the member whose header is at `offset`.
fn name_range(data: &[u8], offset: usize) -> Parsed<Range<usize>> {
    let digits = data.bytes_at(offset + NAME_SIZE_OFFSET, NAME_SIZE_DIGITS, HEADER)?;
    let size = usize::from_str_radix(&String::from_utf8_lossy(digits), 16).reading(HEADER)?;
    data.range_at(offset + HEADER_SIZE, size, "the name of a cpio member")
}
