//! Tar archives.

use std::io::Cursor;

use tar::{Archive, Header};

use super::{Child, Children, Container, Role};
use crate::bytes::{Fault, Fields, Length, Parsed, Reading};

pub const CONTAINER: Container = Container {
    name: "tar archive",
    sniff,
    children,
};

const BLOCK: usize = 512;

fn sniff(head: &[u8]) -> bool {
    let Some(block) = head.get(..BLOCK) else {
        return false;
    };
    let header = Header::from_byte_slice(block);
    let has_magic = header.as_ustar().is_some() || header.as_gnu().is_some();

    // No text has a NUL, and every header does. The oldest format has only its checksum to show.
    block.contains(&0) && (has_magic || header.mode().is_ok() && has_checksum(header))
}

fn has_checksum(header: &Header) -> bool {
    let mut summed = header.clone();
    summed.set_cksum();
    header.cksum().ok() == summed.cksum().ok()
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut archive = Archive::new(Cursor::new(data));
    let mut end = 0;
    for entry in archive.entries_with_seek().reading("the tar archive")? {
        let entry = entry.reading("a tar member")?;
        let path = String::from_utf8_lossy(&entry.path_bytes())
            .trim_start_matches("./")
            .to_owned();
        let kind = entry.header().entry_type();
        end = entry.raw_file_position().to_usize();

        if kind.is_gnu_sparse() {
            let fault = Fault::unsupported("a sparse tar member");
            children.add(Child::new(Role::File, path, 0..0).with_fault(fault))?;
        } else if kind.is_file() || kind.is_contiguous() {
            let range = data.range_at(end, entry.size(), "a tar member")?;
            end = range.end.next_multiple_of(BLOCK);
            children.add(Child::new(Role::File, path, range))?;
        } else {
            children.links.push(path);
        }
    }

    // A whole archive ends in a block of zeros, which tells it from one cut between members.
    data.range_at(end, BLOCK, "the end of the tar archive")?;
    Ok(())
}
