//! Tar archives.

use std::io::Cursor;

use super::{Child, Children, Container, Role};
use crate::bytes::{Fault, Fields, Parsed, Reading};

pub const CONTAINER: Container = Container {
    name: "tar archive",
    sniff,
    children,
};

const BLOCK: usize = 512;

fn sniff(head: &[u8]) -> bool {
    let has_magic = head
        .get(257..263)
        .is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ");
    // The oldest format has only its checksum to show.
    let has_checksum = || {
        head.get(..BLOCK)
            .map(tar::Header::from_byte_slice)
            .is_some_and(|header| {
                let mut summed = header.clone();
                summed.set_cksum();
                header.cksum().ok() == summed.cksum().ok() && header.mode().is_ok()
            })
    };
    (has_magic || has_checksum()) && head[..257].contains(&0)
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut archive = tar::Archive::new(Cursor::new(data));
    let mut end = 0;
    for entry in archive.entries_with_seek().reading("the tar archive")? {
        let entry = entry.reading("a tar member")?;
        let path = String::from_utf8_lossy(&entry.path_bytes())
            .trim_start_matches("./")
            .to_owned();
        let (offset, kind) = (
            entry.raw_file_position() as usize,
            entry.header().entry_type(),
        );
        end = offset;
        if kind.is_gnu_sparse() {
            let fault = Some(Fault::unsupported("a sparse tar member"));
            children.add(Child {
                fault,
                ..Child::new(Role::File, path, 0..0)
            })?;
        } else if kind.is_file() || kind.is_contiguous() {
            let range = data.range_at(offset, entry.size() as usize)?;
            end = range.end.next_multiple_of(BLOCK);
            children.add(Child::new(Role::File, path, range))?;
        } else {
            children.links.push(path);
        }
    }
    // A whole archive ends in a block of zeros, which tells it from one cut between members.
    data.range_at(end, BLOCK).map(drop)
}
