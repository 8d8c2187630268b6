//! Decompresses a child into pooled memory or, if that cannot hold it, into a temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Deref;
use std::sync::Arc;

use flate2::Crc;

use crate::base::bytes::codec::Extent;
use crate::base::bytes::mapping::{HUGE_PAGE, Mapping, map_for_writing};
use crate::base::bytes::pool::{Blocking, Pool, PooledBuffer};
use crate::base::bytes::{Fault, Parsed, malformed};

pub enum Unpacked<'a> {
    Pooled {
        buffer: PooledBuffer<'a>,
        size: usize,
    },
    /// A temporary file has no name, so it goes when the process does, however that ends.
    Mapped(Box<Mapping>),
}

pub struct Unpacker<'a, 'w> {
    pub pool: &'a Pool,
    pub blocking: Blocking,
    /// Anything larger goes to a temporary file.
    pub max_in_memory: usize,
    pub watch: Option<Watch<'w>>,
}

/// Is shown the temporary file, with its size, whenever that has grown.
pub type Watch<'a> = &'a mut dyn FnMut(&Arc<File>, usize);

/// Is told of unpacked bytes before they are written. An error stops the work.
type Admit<'a> = &'a dyn Fn(usize) -> Parsed<()>;

impl<'a> Unpacker<'a, '_> {
    /// `source` is the mapping that holds `packed`, if any.
    pub fn unpack(
        mut self,
        packed: &[u8],
        extent: &Extent,
        source: Option<&Mapping>,
        admit: Admit,
    ) -> Parsed<Unpacked<'a>> {
        extent.expect_possible()?;
        if let Some(size) = extent.unpacked {
            admit(size)?;
            if let Some(mut buffer) = self.borrow_memory(size) {
                unpack_whole(packed, extent, &mut buffer.bytes_mut()[..size])?;
                return Ok(Unpacked::Pooled { buffer, size });
            }
        }

        let file = Arc::new(tempfile::tempfile().map_err(no_room)?);
        match extent.unpacked {
            Some(size) if !extent.codec.can_stream() => {
                let mut out = map_for_writing(&file, size).map_err(no_room)?;
                unpack_whole(packed, extent, &mut out)?;
            }
            _ => self.stream_to_file(packed, extent, source, admit, &file)?,
        }
        let mapping = file.try_clone().and_then(Mapping::new).map_err(no_room)?;
        Ok(Unpacked::Mapped(Box::new(mapping)))
    }

    /// `None` if the budget or the system has no room, for which a file makes up.
    fn borrow_memory(&self, size: usize) -> Option<PooledBuffer<'a>> {
        if size > self.max_in_memory {
            return None;
        }
        self.pool.lend(size, self.blocking).ok()?
    }

    fn stream_to_file(
        &mut self,
        packed: &[u8],
        extent: &Extent,
        source: Option<&Mapping>,
        admit: Admit,
        file: &Arc<File>,
    ) -> Parsed<()> {
        let _decoder_memory = self.pool.reserve(extent.decoder_memory(), self.blocking);
        let mut checksum = Checksum::for_extent(extent);
        let mut size = 0;
        extent.stream(packed, |chunk| {
            if extent.unpacked.is_none() {
                admit(chunk.len())?;
            }
            if let Some(source) = source {
                source.note_read(chunk.len());
            }
            checksum.update(chunk);
            file.as_ref().write_all(chunk).map_err(no_room)?;

            size += chunk.len();
            if let Some(watch) = &mut self.watch {
                watch(file, size);
            }
            Ok(())
        })?;
        checksum.verify()
    }
}

fn unpack_whole(packed: &[u8], extent: &Extent, out: &mut [u8]) -> Parsed<()> {
    extent.unpack_into(packed, out)?;
    verify_checksum(out, extent, None)
}

/// Checks unpacked bytes, if their container has a checksum. `mapping` holds them, if any does.
pub fn verify_checksum(data: &[u8], extent: &Extent, mapping: Option<&Mapping>) -> Parsed<()> {
    if extent.crc32.is_none() {
        return Ok(());
    }

    let mut checksum = Checksum::for_extent(extent);
    for chunk in data.chunks(HUGE_PAGE) {
        checksum.update(chunk);
        if let Some(mapping) = mapping {
            mapping.note_read(chunk.len());
        }
    }
    checksum.verify()
}

/// Checks a member whose bytes are not needed. `source` is the mapping that holds `packed`, if any.
pub fn verify_unread(
    packed: &[u8],
    extent: &Extent,
    source: Option<&Mapping>,
    admit: Admit,
) -> Parsed<()> {
    admit(extent.unpacked.unwrap_or(0))?;
    let mut checksum = Checksum::for_extent(extent);
    extent.stream(packed, |chunk| {
        if let Some(source) = source {
            source.note_read(chunk.len());
        }
        checksum.update(chunk);
        Ok(())
    })?;
    checksum.verify()
}

struct Checksum {
    expected: Option<u32>,
    actual: Crc,
}

impl Checksum {
    fn for_extent(extent: &Extent) -> Self {
        Self {
            expected: extent.crc32,
            actual: Crc::new(),
        }
    }

    fn update(&mut self, chunk: &[u8]) {
        if self.expected.is_some() {
            self.actual.update(chunk);
        }
    }

    fn verify(&self) -> Parsed<()> {
        match self.expected {
            Some(expected) if expected != self.actual.sum() => malformed("its checksum is wrong"),
            _ => Ok(()),
        }
    }
}

fn no_room(error: io::Error) -> Fault {
    Fault::unreadable(format!(
        "cannot unpack it in {}: {error}; set TMPDIR to a folder with room",
        std::env::temp_dir().display()
    ))
}

impl Unpacked<'_> {
    pub fn mapping(&self) -> Option<&Mapping> {
        match self {
            Self::Pooled { .. } => None,
            Self::Mapped(mapping) => Some(mapping),
        }
    }
}

impl Deref for Unpacked<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Pooled { buffer, size } => &buffer.bytes()[..*size],
            Self::Mapped(mapping) => mapping,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;
    use crate::base::bytes::FaultKind;
    use crate::base::bytes::codec::Codec;
    use crate::base::bytes::pool::BUDGET;

    const CODECS: [Codec; 7] = [
        Codec::Zstd,
        Codec::Zlib,
        Codec::Deflate,
        Codec::Gzip,
        Codec::Xz,
        Codec::Bzip2,
        Codec::Lz4Block,
    ];

    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Memory {
        Free,
        UsedUp,
    }

    fn text() -> Vec<u8> {
        b"device code ".repeat(1000)
    }

    fn pack(codec: Codec) -> Vec<u8> {
        let text = &text()[..];
        let mut encoder: Box<dyn Read> = match codec {
            Codec::Zstd => return zstd::encode_all(text, 1).unwrap(),
            Codec::Lz4Block => return lz4_flex::compress(text),
            Codec::Zlib => Box::new(ZlibEncoder::new(text, Compression::fast())),
            Codec::Deflate => Box::new(DeflateEncoder::new(text, Compression::fast())),
            Codec::Gzip => Box::new(GzEncoder::new(text, Compression::fast())),
            Codec::Xz => Box::new(liblzma::read::XzEncoder::new(text, 1)),
            Codec::Bzip2 => Box::new(bzip2::read::BzEncoder::new(text, Default::default())),
            other => panic!("{other:?} is not a compression"),
        };

        let mut packed = Vec::new();
        encoder.read_to_end(&mut packed).unwrap();
        packed
    }

    fn extent(codec: Codec, packed: &[u8], unpacked: Option<usize>) -> Extent {
        Extent {
            range: 0..packed.len(),
            codec,
            unpacked,
            ..Extent::default()
        }
    }

    fn unpack(packed: &[u8], extent: &Extent, memory: Memory, admit: Admit) -> Parsed<Vec<u8>> {
        let pool = Pool::default();
        let _others = (memory == Memory::UsedUp).then(|| pool.reserve(BUDGET, Blocking::GiveUp));
        let unpacker = Unpacker {
            pool: &pool,
            blocking: Blocking::GiveUp,
            max_in_memory: BUDGET,
            watch: None,
        };

        let unpacked = unpacker.unpack(packed, extent, None, admit)?;
        let fits_the_pool = memory == Memory::Free && extent.unpacked.is_some();
        assert_eq!(unpacked.mapping().is_none(), fits_the_pool);
        Ok(unpacked.to_vec())
    }

    fn admit_all(_bytes: usize) -> Parsed<()> {
        Ok(())
    }

    #[test]
    fn every_codec_unpacks_whether_or_not_there_is_memory() {
        for codec in CODECS {
            let packed = pack(codec);
            let extent = extent(codec, &packed, Some(text().len()));
            for memory in [Memory::Free, Memory::UsedUp] {
                let unpacked = unpack(&packed, &extent, memory, &admit_all);
                assert!(unpacked == Ok(text()), "{codec:?}, {memory:?}");
            }
        }
    }

    #[test]
    fn a_wrong_size_or_checksum_is_damage() {
        for codec in CODECS {
            let packed = pack(codec);
            let declaring = |size| extent(codec, &packed, Some(size));
            let size = text().len();
            let mut bad_checksum = declaring(size);
            bad_checksum.crc32 = Some(1);

            for extent in [declaring(size - 1), declaring(size + 1), bad_checksum] {
                for memory in [Memory::Free, Memory::UsedUp] {
                    let fault = unpack(&packed, &extent, memory, &admit_all).unwrap_err();
                    assert_eq!(fault.kind, FaultKind::Malformed, "{extent:?}, {memory:?}");
                }
            }
        }
    }

    #[test]
    fn streams_may_follow_one_another_and_end_in_zeros() {
        for codec in [Codec::Gzip, Codec::Zstd, Codec::Xz, Codec::Bzip2] {
            let mut packed = [pack(codec), pack(codec), vec![0; 1001]].concat();
            let extent = extent(codec, &packed, None);
            let unpacked = unpack(&packed, &extent, Memory::Free, &admit_all);
            assert!(unpacked == Ok(text().repeat(2)), "{codec:?}");

            packed.push(1);
            assert!(unpack(&packed, &extent, Memory::Free, &admit_all).is_err());
        }
    }

    #[test]
    fn a_refusal_stops_the_work_whether_or_not_a_size_is_declared() {
        let packed = pack(Codec::Zstd);
        let refusal = Fault::unreadable("it is too large");
        for size in [None, Some(text().len())] {
            let extent = extent(Codec::Zstd, &packed, size);
            let unpacked = unpack(&packed, &extent, Memory::Free, &|_| Err(refusal.clone()));
            assert_eq!(unpacked, Err(refusal.clone()));
        }
    }
}
