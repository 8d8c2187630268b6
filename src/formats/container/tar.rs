//! Tar archives.

use std::io::Cursor;

use tar::{Archive, Entry, Header};

use super::child::name_too_long;
use super::layers::Links;
use super::{Child, Children, Container, Role, layers};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Fault, Fields, Length, Parsed, Reading};

pub const CONTAINER: Container = Container {
    name: "tar archive",
    sniff,
    children,
};

const BLOCK: usize = 512;
/// The limit for a long name, or for the pax records of one member.
const MAX_RECORD_SIZE: usize = 1 << 20;

pub fn sniff(head: &[u8]) -> bool {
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
    let links = add_members(data, children)?;
    layers::replace_files(data, &links, children);
    Ok(())
}

/// The members of an unfinished archive that are whole, after the one that ends at `offset`.
pub fn whole_members(data: &[u8], offset: usize) -> Vec<Child> {
    let start = offset.next_multiple_of(BLOCK);
    let mut children = Children::new(&|_| Ok(()));
    // The listing fails where the data ends.
    let _ = add_members(data.get(start..).unwrap_or_default(), &mut children);

    let mut members = children.list;
    members.retain(|member| member.fault.is_none());
    for member in &mut members {
        member.extent.range.start += start;
        member.extent.range.end += start;
    }
    members
}

fn add_members(data: &[u8], children: &mut Children) -> Parsed<Links> {
    let mut links = Links::default();
    let mut archive = Archive::new(Cursor::new(data));
    let mut end = 0;
    expect_small_records(data, end)?;
    for entry in archive.entries_with_seek().reading("the tar archive")? {
        let mut entry = entry.reading("a tar member")?;
        let sparse = SparseFields::of(&mut entry)?;
        let path = String::from_utf8_lossy(&entry.path_bytes())
            .trim_start_matches("./")
            .to_owned();
        let kind = entry.header().entry_type();
        end = entry.raw_file_position().to_usize();

        if kind.is_gnu_sparse() {
            children.add(Child::new(Role::File, path, 0..0).with_fault(old_sparse_form()))?;
        } else if kind.is_file() || kind.is_contiguous() {
            let range = data.range_at(end, entry.size(), "a tar member")?;
            end = range.end.next_multiple_of(BLOCK);
            children.add(sparse.apply(Child::new(Role::File, path, range)))?;
        } else if kind.is_dir() && !path.ends_with('/') {
            children.add_link(path + "/")?;
        } else {
            if let Some(target) = entry.link_name_bytes() {
                let target = String::from_utf8_lossy(&target);
                let base = if kind.is_symlink() { path.as_str() } else { "" };
                links.insert(path.clone(), beside(base, &target));
            }
            children.add_link(path)?;
        }
        expect_small_records(data, end)?;
    }

    // A whole archive ends in a block of zeros, which tells it from one cut between members.
    data.range_at(end, BLOCK, "the end of the tar archive")?;
    Ok(links)
}

/// The path that `relative` leads to, from the folder that holds `member`.
fn beside(member: &str, relative: &str) -> String {
    let mut steps = Vec::from_iter(member.split('/'));
    steps.pop();
    for step in relative.split('/') {
        match step {
            "" | "." => {}
            ".." => _ = steps.pop(),
            name => steps.push(name),
        }
    }
    steps.join("/")
}

/// The reader copies a long name or the pax records into memory, however large they are.
fn expect_small_records(data: &[u8], mut offset: usize) -> Parsed<()> {
    while let Some(block) = data.get(offset..).and_then(|rest| rest.get(..BLOCK)) {
        let header = Header::from_byte_slice(block);
        let kind = header.entry_type();
        if !(kind.is_gnu_longname() || kind.is_gnu_longlink() || kind.is_pax_local_extensions()) {
            break;
        }
        let size = header.entry_size().unwrap_or(0).to_usize();
        if size > MAX_RECORD_SIZE {
            return Err(name_too_long());
        }
        offset += BLOCK + size.next_multiple_of(BLOCK);
    }
    Ok(())
}

fn old_sparse_form() -> Fault {
    Fault::unsupported(
        "a sparse tar member of an old form; pack it with --format=pax or without -S",
    )
}

/// What the pax records of a member say about its holes.
#[derive(Default)]
struct SparseFields {
    is_sparse: bool,
    /// In version 1 of the format, the map of the holes is a part of the member.
    is_version_1: bool,
    name: Option<String>,
    real_size: Option<usize>,
}

impl SparseFields {
    fn of(entry: &mut Entry<Cursor<&[u8]>>) -> Parsed<Self> {
        let mut fields = Self::default();
        if !entry.header().entry_type().is_file() {
            return Ok(fields);
        }

        let records = entry.pax_extensions().reading("a tar member's records")?;
        for record in records.into_iter().flatten().flatten() {
            let Some(key) = record.key_bytes().strip_prefix(b"GNU.sparse.") else {
                continue;
            };
            let value = String::from_utf8_lossy(record.value_bytes());
            fields.is_sparse = true;
            match key {
                b"major" => fields.is_version_1 = value == "1",
                b"name" => fields.name = Some(value.trim_start_matches("./").into()),
                b"realsize" => fields.real_size = value.parse().ok(),
                _ => {}
            }
        }
        Ok(fields)
    }

    fn apply(self, mut child: Child) -> Child {
        if let Some(name) = self.name {
            child.label = name;
        }
        if self.is_version_1 {
            child.packed(Codec::Sparse, self.real_size)
        } else if self.is_sparse {
            child.with_fault(old_sparse_form())
        } else {
            child
        }
    }
}
