//! The stores in which AOTriton keeps PyTorch's attention kernels: a header, and then one xz stream
//! of a directory and the code objects.

use scroll::{Pread, SizeWith};

use super::{Child, Children, Container, Role};
use crate::base::bytes::codec::Codec;
use crate::base::bytes::{Cursor, Fields, Layout, Length, Parsed};

pub const CONTAINER: Container = Container {
    name: "AOTriton store",
    sniff: |head| head.starts_with(MAGIC) && head.iter().take(HEADER_SIZE).any(|&byte| byte == 0),
    children,
};

const MAGIC: &[u8] = b"AKS2";
const HEADER_SIZE: usize = 16;
const DIRECTORY: &str = "the directory of an AOTriton store";

#[derive(Clone, Copy, Pread, SizeWith)]
struct Header {
    _magic: u32,
    _unpacked_size: u32,
    count: u32,
    directory_size: u32,
}

/// Its name follows it.
#[derive(Pread, SizeWith)]
struct Entry {
    _shared_memory: u32,
    _threads: u32,
    /// From the end of the directory.
    offset: u32,
    size: u32,
    name_size: u32,
}

fn children(data: &[u8], children: &mut Children) -> Parsed<()> {
    let header: Header = data.read_at(0, "the header of an AOTriton store")?;
    let stream = Child::new(Role::Payload, "", Header::stored_size()..data.len());
    let mut stream = stream.packed(Codec::Xz, None);
    stream.lister = Some(Box::new(move |data, children| {
        add_entries(header, data, children)
    }));
    children.add(stream)
}

fn add_entries(header: Header, data: &[u8], children: &mut Children) -> Parsed<()> {
    let mut cursor = Cursor::at(data.bytes_at(0, header.directory_size, DIRECTORY)?, 0);
    for _ in 0..header.count {
        let entry: Entry = cursor.read(DIRECTORY)?;
        let name = String::from_utf8_lossy(cursor.take(entry.name_size, DIRECTORY)?);
        let start = header.directory_size.to_usize() + entry.offset.to_usize();

        // A variant that did not compile has an empty entry, and AOTriton goes on to the next.
        if entry.size > 0 {
            let range = data.range_at(start, entry.size, "a code object");
            children.add(Child::listed(
                Role::Payload,
                name.trim_end_matches('\0'),
                range,
            ))?;
        }
    }
    Ok(())
}
