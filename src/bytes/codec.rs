//! The compression formats that wrap device code.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Parsed, Reading, malformed};

pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub enum Codec {
    #[default]
    Stored,
    Zstd,
    Zlib,
    Deflate,
    Gzip,
    Xz,
    Bzip2,
    Lz4Block,
}

/// A stretch of bytes, and how to unpack it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub range: Range<usize>,
    pub codec: Codec,
    /// The unpacked size, where the container declares it.
    pub unpacked: Option<usize>,
    pub crc32: Option<u32>,
}

impl Codec {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stored => "stored",
            Self::Zstd => "zstd",
            Self::Zlib => "zlib",
            Self::Deflate => "deflate",
            Self::Gzip => "gzip",
            Self::Xz => "xz",
            Self::Bzip2 => "bzip2",
            Self::Lz4Block => "lz4",
        }
    }

    pub fn stream(self, packed: &[u8]) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Stored => Box::new(packed),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?;
                // conda's packages use windows above the decoder's default limit.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(packed)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
            Self::Lz4Block => return Err(io::Error::other("an LZ4 block is too large to unpack")),
        })
    }

    /// The most that the usual settings make a streaming decoder allocate.
    pub fn window_size(self) -> usize {
        match self {
            Self::Zstd => 128 << 20,
            Self::Xz => 64 << 20,
            _ => 4 << 20,
        }
    }

    /// The first `size` unpacked bytes, or all of them if there are fewer.
    pub fn head(self, packed: &[u8], size: usize) -> Parsed<Vec<u8>> {
        if self == Self::Deflate {
            let mut head = vec![0; size];
            let (written, _) = inflate(packed, &mut head).reading(&self.description())?;
            head.truncate(written);
            return Ok(head);
        }
        let mut head = Vec::with_capacity(size);
        self.stream(packed)
            .and_then(|stream| stream.take(size as u64).read_to_end(&mut head))
            .reading(&self.description())?;
        Ok(head)
    }

    /// Fills `out`, which has the size that the container declared.
    pub fn unpack_into(self, packed: &[u8], out: &mut [u8]) -> Parsed<()> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
        let written = match self {
            Self::Zstd => ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, out)),
            Self::Lz4Block => lz4_flex::decompress_into(packed, out).map_err(io::Error::other),
            Self::Deflate => inflate(packed, out)
                .map(|(written, has_ended)| if has_ended { written } else { usize::MAX }),
            _ => self.stream(packed).and_then(|mut stream| {
                stream.read_exact(out)?;
                Ok(out.len() + stream.read(&mut [0])?)
            }),
        };
        expect_size(written.reading(&self.description())?, out.len())
    }

    /// How many bytes of `data` one stream takes, for headers that do not say.
    pub fn stream_length(self, data: &[u8], unpacked_size: usize) -> Parsed<usize> {
        if self == Self::Zstd {
            return zstd::zstd_safe::find_frame_compressed_size(data)
                .map_err(zstd::zstd_safe::get_error_name)
                .reading(&self.description());
        }
        let mut decoder = flate2::bufread::ZlibDecoder::new(data).take(unpacked_size as u64 + 1);
        io::copy(&mut decoder, &mut io::sink()).reading(&self.description())?;
        Ok(decoder.get_ref().total_in() as usize)
    }

    pub fn description(self) -> String {
        format!("the {} data", self.name())
    }
}

/// Returns how much was written, and whether the stream ended. The decoder is reused, since one for
/// each small member of a zip would riddle the heap with holes.
fn inflate(packed: &[u8], out: &mut [u8]) -> io::Result<(usize, bool)> {
    thread_local!(static DECODER: RefCell<flate2::Decompress> = RefCell::new(flate2::Decompress::new(false)));
    DECODER.with_borrow_mut(|decoder| {
        decoder.reset(false);
        let status = decoder.decompress(packed, out, flate2::FlushDecompress::None)?;
        let (written, has_ended) = (
            decoder.total_out() as usize,
            status == flate2::Status::StreamEnd,
        );
        if has_ended || written == out.len() {
            Ok((written, has_ended))
        } else {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    })
}

pub fn expect_size(actual: usize, declared: usize) -> Parsed<()> {
    if actual == declared {
        return Ok(());
    }
    malformed(format!(
        "the data does not unpack to the {declared} bytes that its header declares"
    ))
}
