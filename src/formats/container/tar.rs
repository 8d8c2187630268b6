//! Tar archives.

use std::io::Cursor;

use tar::{Archive, Entry, Header};

use super::child::name_too_long;
use super::{Child, Children, Container, EntryKind, Role, layers};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::mapping::HUGE_PAGE;
use crate::base::bytes::{Fault, Fields, Length, Parsed, Reading, malformed, skip_padding};

pub const CONTAINER: Container = Container {
    name: "tar archive",
    sniff,
    children,
};

const BLOCK: usize = 512;
/// tar pads an archive to a whole record, which by default has 20 blocks.
const USUAL_RECORD: usize = 20 * BLOCK;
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
    let mut end = add_members(data, 0, children)?;
    let ending = expect_end(data, end);
    // tar stops at a zeroed header, and so loses the members after it. kcheck reads them too.
    while let Some(start) = next_header(data, end, children)? {
        end = add_members(data, start, children).unwrap_or(data.len());
    }
    layers::replace_files(data, children).and(ending)
}

/// A whole archive ends in blocks of zeros, which tell it from one cut between members.
fn expect_end(data: &[u8], end: usize) -> Parsed<()> {
    let padding = data.len().saturating_sub(end);
    if padding < BLOCK {
        return Err(lack_of_end());
    }
    if skip_padding(data, end) < data.len() {
        return malformed(format!(
            "the tar archive has zeros in place of a header, at offset {end}"
        ));
    }

    // Larger records are powers of two, or on some systems 126 blocks.
    let excess = padding.saturating_sub(2 * BLOCK);
    let mut records = [excess.next_power_of_two(), 126 * BLOCK].into_iter();
    let fills_a_record =
        records.any(|record| excess <= record && data.len().is_multiple_of(record));
    if excess > USUAL_RECORD && !fills_a_record {
        return malformed(format!("the tar archive is all zeros from offset {end} on"));
    }
    Ok(())
}

pub fn lack_of_end() -> Fault {
    Fault::malformed("cut short: the tar archive lacks its end")
}

fn next_header(data: &[u8], offset: usize, children: &Children) -> Parsed<Option<usize>> {
    for start in (offset..data.len().saturating_sub(BLOCK)).step_by(BLOCK) {
        let block = &data[start..start + BLOCK];
        if sniff(block) && has_checksum(Header::from_byte_slice(block)) {
            return Ok(Some(start));
        }
        if start.is_multiple_of(HUGE_PAGE) {
            children.note_searched(HUGE_PAGE)?;
        }
    }
    Ok(None)
}

/// The members of an unfinished archive that are whole, after the one that ends at `offset`.
pub fn whole_members(data: &[u8], offset: usize) -> Vec<Child> {
    let start = offset.next_multiple_of(BLOCK);
    let mut children = Children::new(&|_| Ok(()));
    // The listing fails where the data ends.
    let _ = add_members(data, start, &mut children);

    let mut members = children.list;
    members.retain(|member| member.fault.is_none());
    members
}

/// Lists the members from the header at `start` on, and returns where the last one ends.
fn add_members(data: &[u8], start: usize, children: &mut Children) -> Parsed<usize> {
    let mut archive = Archive::new(Cursor::new(data.get(start..).unwrap_or_default()));
    let mut end = start;
    expect_small_records(data, end)?;
    for entry in archive.entries_with_seek().reading("the tar archive")? {
        let mut entry = entry.reading("a tar member")?;
        let sparse = SparseFields::of(&mut entry)?;
        let path = member_path(&entry.path_bytes());
        let kind = entry.header().entry_type();
        let content = start + entry.raw_file_position().to_usize();
        let stored_size = match kind.is_gnu_sparse() {
            true => entry.header().entry_size().reading("a tar member")?,
            false => entry.size(),
        };
        let range = data.range_at(content, stored_size, "a tar member");

        let target = entry.link_name_bytes().unwrap_or_default();
        if kind.is_gnu_sparse() {
            children.add(Child::new(Role::File, path, 0..0).with_fault(old_sparse_form()))?;
        } else if kind.is_file() || kind.is_contiguous() {
            children.add(sparse.apply(Child::new(Role::File, path, range.clone()?)))?;
        } else if kind.is_dir() {
            children.add_link(path, EntryKind::Folder)?;
        } else if kind.is_symlink() {
            let target = String::from_utf8_lossy(&target).into();
            children.add_link(path, EntryKind::Symlink(target))?;
        } else if kind.is_hard_link() {
            children.add_link(path, EntryKind::HardLink(member_path(&target)))?;
        } else if !kind.is_pax_global_extensions() {
            children.add_link(path, EntryKind::Other)?;
        }

        end = range?.end.next_multiple_of(BLOCK);
        // The map of an old sparse member goes on in further blocks, which only the reader counts.
        if kind.is_gnu_sparse() {
            end += BLOCK * sparse_map_blocks(entry.header(), &data[content..]);
        }
        expect_small_records(data, end)?;
    }
    Ok(end)
}

fn member_path(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes)
        .trim_start_matches("./")
        .into()
}

/// How many blocks of `rest`, which follows `header`, hold more of its map.
fn sparse_map_blocks(header: &Header, rest: &[u8]) -> usize {
    const IS_EXTENDED: usize = 504;
    if !header.as_gnu().is_some_and(|gnu| gnu.is_extended()) {
        return 0;
    }
    let blocks = rest.chunks_exact(BLOCK);
    1 + blocks.take_while(|block| block[IS_EXTENDED] == 1).count()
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
