//! Decompresses a child into pooled memory or, if that cannot hold it, a temporary file.

use std::io::{self, Read, Write};
use std::ops::Deref;

use crate::bytes::codec::{Extent, expect_size};
use crate::bytes::mapping::Mapping;
use crate::bytes::pool::{Blocking, Pool, PooledBuffer};
use crate::bytes::{Fault, Parsed, Reading, malformed};

const CHUNK: usize = 1 << 20;

pub enum Unpacked<'a> {
    Pooled(PooledBuffer<'a>, usize),
    /// The file has no name, so it goes when the process does, however that ends.
    Spilled(Mapping),
}

pub struct Unpacker<'a> {
    pub patience: Blocking,
    /// Anything larger goes to a temporary file.
    pub most_in_memory: usize,
    /// Told of unpacked bytes; an error stops the work.
    pub admit: &'a dyn Fn(usize) -> Parsed<()>,
    /// Where the packed bytes are, if they are mapped.
    pub source: Option<&'a Mapping>,
}

impl Unpacker<'_> {
    pub fn unpack<'a>(
        &self,
        pool: &'a Pool,
        packed: &[u8],
        extent: &Extent,
    ) -> Parsed<Unpacked<'a>> {
        let mut crc = flate2::Crc::new();
        let mut loan = None;
        if let Some(size) = extent.unpacked {
            (self.admit)(size)?;
            if size <= self.most_in_memory {
                loan = pool.lend(size, self.patience).map_err(|error| {
                    Fault::unreadable(format!("no memory to unpack it: {error}"))
                })?;
            }
        }
        let unpacked = match loan.zip(extent.unpacked) {
            Some((mut loan, size)) => {
                extent
                    .codec
                    .unpack_into(packed, &mut loan.bytes_mut()[..size])?;
                if extent.crc32.is_some() {
                    crc.update(&loan.bytes()[..size]);
                }
                Unpacked::Pooled(loan, size)
            }
            None => Unpacked::Spilled(self.spill(pool, packed, extent, &mut crc)?),
        };
        if extent.crc32.is_some_and(|expected| expected != crc.sum()) {
            return malformed("its checksum is wrong");
        }
        Ok(unpacked)
    }

    fn spill(
        &self,
        pool: &Pool,
        packed: &[u8],
        extent: &Extent,
        crc: &mut flate2::Crc,
    ) -> Parsed<Mapping> {
        let no_room = |error: io::Error| {
            let folder = std::env::temp_dir();
            Fault::unreadable(format!(
                "cannot unpack it in {}: {error}; set TMPDIR to a folder with room",
                folder.display()
            ))
        };
        let _decoder_memory = pool.reserve(
            extent
                .codec
                .window_size()
                .min(extent.unpacked.unwrap_or(usize::MAX)),
            self.patience,
        );
        let mut file = tempfile::tempfile().map_err(no_room)?;
        let what = extent.codec.description();
        // One byte more than is declared is enough to show that the header lies.
        let mut stream = extent
            .codec
            .stream(packed)
            .reading(&what)?
            .take(extent.unpacked.map_or(u64::MAX, |size| size as u64 + 1));
        let (mut chunk, mut total) = (vec![0; CHUNK], 0);
        while let size @ 1.. = stream.read(&mut chunk).reading(&what)? {
            (self.admit)(if extent.unpacked.is_none() { size } else { 0 })?;
            if extent.crc32.is_some() {
                crc.update(&chunk[..size]);
            }
            file.write_all(&chunk[..size]).map_err(no_room)?;
            total += size;
            self.source.inspect(|source| source.note_read(size));
        }
        expect_size(total, extent.unpacked.unwrap_or(total))?;
        Mapping::new(&file).map_err(no_room)
    }
}

impl Unpacked<'_> {
    pub fn mapping(&self) -> Option<&Mapping> {
        match self {
            Self::Pooled(..) => None,
            Self::Spilled(mapping) => Some(mapping),
        }
    }
}

impl Deref for Unpacked<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Pooled(loan, size) => &loan.bytes()[..*size],
            Self::Spilled(mapping) => mapping,
        }
    }
}
