//! The compression formats that wrap device code.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::{ControlFlow, Range};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use flate2::{Decompress, FlushDecompress, Status};
use serde::{Deserialize, Serialize};

use super::parallel;
use super::sparse::Expander;
use super::{Fault, HEAD_SIZE, Parsed, Reading, head_of, is_zeros, malformed, skip_padding};

pub const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// conda's packages use windows above the decoder's default limit. This is the format's own.
const ZSTD_MAX_WINDOW_LOG: u32 = 31;
/// One byte of an LZ4 block stands for at most this many.
const LZ4_MAX_RATIO: usize = 255;
const CHUNK_SIZE: usize = 1 << 20;

// Decoders are reused, since one for each small member of a zip would riddle the heap with holes.
thread_local! {
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    static INFLATER: RefCell<Decompress> = RefCell::new(Decompress::new(false));
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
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
    /// A file of a tar archive whose holes are left out.
    Sparse,
}

/// A stretch of bytes, and how to unpack it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Extent {
    pub range: Range<usize>,
    pub codec: Codec,
    /// The unpacked size, where the container declares it.
    pub unpacked: Option<usize>,
    /// The checksum of the unpacked bytes, where the container has one.
    pub crc32: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Cores {
    One,
    Several,
}

impl Extent {
    fn cores(&self) -> Cores {
        let has_parts = matches!(self.codec, Codec::Xz | Codec::Zstd);
        if has_parts && self.range.len() >= parallel::MIN_STREAM_SIZE {
            Cores::Several
        } else {
            Cores::One
        }
    }

    /// The most that [`Self::stream`] allocates for data that was packed with the usual settings.
    pub fn decoder_memory(&self) -> usize {
        let memory = match (self.cores(), self.codec) {
            (Cores::Several, _) => parallel::MEMORY,
            (Cores::One, Codec::Zstd) => 128 << 20,
            (Cores::One, Codec::Xz) => 64 << 20,
            (Cores::One, _) => 4 << 20,
        };
        self.unpacked.map_or(memory, |size| size.min(memory))
    }

    /// The first `HEAD_SIZE` unpacked bytes, or all of them if there are fewer.
    pub fn head(&self, packed: &[u8]) -> Parsed<Vec<u8>> {
        let mut head = Vec::with_capacity(HEAD_SIZE);
        if self.codec == Codec::Deflate {
            head.resize(HEAD_SIZE, 0);
            let inflated = inflate(packed, &mut head).map_err(|error| self.codec.fault(error))?;
            head.truncate(inflated.size);
        } else {
            self.decode(packed, Cores::One, &mut [0; HEAD_SIZE], |chunk| {
                head.extend(chunk);
                Ok(stop_if(head.len() >= HEAD_SIZE))
            })?;
        }
        Ok(head_of(&head).into())
    }

    /// Fills `out`, which has the size that the container declared.
    pub fn unpack_into(&self, packed: &[u8], out: &mut [u8]) -> Parsed<()> {
        let written = match self.codec {
            Codec::Zstd => ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, out)),
            Codec::Lz4Block => lz4_flex::decompress_into(packed, out).map_err(io::Error::other),
            Codec::Deflate => match inflate(packed, out) {
                Ok(inflated) if !inflated.has_ended => return wrong_size(out.len()),
                result => result.map(|inflated| inflated.size),
            },
            _ => return self.stream_into(packed, out),
        };

        if written.map_err(|error| self.codec.fault(error))? != out.len() {
            return wrong_size(out.len());
        }
        Ok(())
    }

    fn stream_into(&self, packed: &[u8], out: &mut [u8]) -> Parsed<()> {
        let mut written = 0;
        self.stream(packed, |chunk| {
            out[written..][..chunk.len()].copy_from_slice(chunk);
            written += chunk.len();
            Ok(())
        })
    }

    /// Gives `visit` the unpacked bytes in chunks, and never more of them than are declared.
    pub fn stream(&self, packed: &[u8], mut visit: impl FnMut(&[u8]) -> Parsed<()>) -> Parsed<()> {
        let declared = self.unpacked.unwrap_or(usize::MAX);
        let mut buffer = vec![0; declared.clamp(1, CHUNK_SIZE)];
        let mut total = 0;
        self.decode(packed, self.cores(), &mut buffer, |chunk| {
            total += chunk.len();
            if total > declared {
                return wrong_size(declared);
            }
            visit(chunk).map(ControlFlow::Continue)
        })?;

        if self.unpacked.is_some() && total < declared {
            return wrong_size(declared);
        }
        Ok(())
    }

    /// Fails if no data of this size can unpack to as much as is declared.
    pub fn expect_possible(&self) -> Parsed<()> {
        let most = self.range.len().saturating_mul(LZ4_MAX_RATIO);
        match self.unpacked {
            Some(declared) if self.codec == Codec::Lz4Block && declared > most => {
                wrong_size(declared)
            }
            _ => Ok(()),
        }
    }

    /// Unpacks one stream after another through `buffer`, until `visit` has had enough.
    fn decode(
        &self,
        packed: &[u8],
        cores: Cores,
        buffer: &mut [u8],
        mut visit: impl FnMut(&[u8]) -> Parsed<ControlFlow<()>>,
    ) -> Parsed<()> {
        let codec = self.codec;
        let fault = |error| codec.fault(error);
        let mut rest = packed;
        if (cores, codec) == (Cores::Several, Codec::Zstd) {
            loop {
                let frames = parallel::zstd_frames(&mut rest);
                for chunk in frames.iter().flat_map(|frame| frame.chunks(buffer.len())) {
                    if visit(chunk)?.is_break() {
                        return Ok(());
                    }
                }
                if frames.is_empty() {
                    break;
                }
                if is_zeros(rest) {
                    return Ok(());
                }
            }
        }

        loop {
            let decoder = match (cores, codec) {
                (Cores::Several, Codec::Xz) => parallel::xz_decoder(&mut rest),
                _ => codec.decoder(&mut rest),
            };
            let mut decoder = decoder.map_err(fault)?;
            while let size @ 1.. = decoder.read(buffer).map_err(fault)? {
                if visit(&buffer[..size])?.is_break() {
                    return Ok(());
                }
            }
            drop(decoder);

            // Tools that write in whole blocks pad the last one with zeros.
            if !codec.can_be_concatenated() || is_zeros(rest) {
                return Ok(());
            }
            if codec == Codec::Xz {
                rest = &rest[skip_padding(rest, 0)..];
            }
        }
    }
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
            Self::Sparse => "sparse",
        }
    }

    /// An LZ4 block can only be unpacked as a whole.
    pub fn can_stream(self) -> bool {
        self != Self::Lz4Block
    }

    fn can_be_concatenated(self) -> bool {
        matches!(self, Self::Zstd | Self::Gzip | Self::Xz | Self::Bzip2)
    }

    /// How many bytes of `data` one stream takes, for headers that do not say.
    pub fn stream_length(self, data: &[u8], unpacked_size: usize) -> Parsed<usize> {
        if self == Self::Zstd {
            return zstd::zstd_safe::find_frame_compressed_size(data)
                .map_err(zstd::zstd_safe::get_error_name)
                .reading("the zstd data");
        }

        let mut rest = data;
        let most = (unpacked_size as u64).saturating_add(1);
        self.decoder(&mut rest)
            .and_then(|decoder| io::copy(&mut decoder.take(most), &mut io::sink()))
            .map_err(|error| self.fault(error))?;
        Ok(data.len() - rest.len())
    }

    /// As much of the first `HEAD_SIZE` bytes of one stream as can be unpacked.
    pub fn stream_head(self, mut data: &[u8]) -> Vec<u8> {
        let mut head = Vec::with_capacity(HEAD_SIZE);
        if let Ok(decoder) = self.decoder(&mut data) {
            let _ = decoder.take(HEAD_SIZE as u64).read_to_end(&mut head);
        }
        head
    }

    /// A decoder of one stream, which leaves `input` at the bytes that follow that stream.
    fn decoder<'a>(self, input: &'a mut &[u8]) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Stored => Box::new(input),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(input)?.single_frame();
                decoder.window_log_max(ZSTD_MAX_WINDOW_LOG)?;
                Box::new(decoder)
            }
            Self::Zlib => Box::new(ZlibDecoder::new(input)),
            Self::Deflate => Box::new(DeflateDecoder::new(input)),
            Self::Gzip => Box::new(GzDecoder::new(input)),
            Self::Xz => Box::new(liblzma::bufread::XzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::bufread::BzDecoder::new(input)),
            Self::Sparse => Box::new(Expander::new(input)?),
            Self::Lz4Block => return Err(io::ErrorKind::Unsupported.into()),
        })
    }

    /// A decoder's error is the data's fault, unless the decoder ran out of memory.
    fn fault(self, error: io::Error) -> Fault {
        let what = format!("the {} data", self.name());
        if is_lack_of_memory(&error) {
            return Fault::unreadable(format!("there is not enough memory to unpack {what}"));
        }
        Fault::of_parser(&what, error)
    }
}

fn is_lack_of_memory(error: &io::Error) -> bool {
    let xz_error = error.get_ref().and_then(|inner| inner.downcast_ref());
    // The zstd crate passes on only the text of an error.
    xz_error == Some(&liblzma::stream::Error::Mem)
        || error.kind() == io::ErrorKind::OutOfMemory
        || error.to_string().contains("not enough memory")
}

fn stop_if(is_done: bool) -> ControlFlow<()> {
    if is_done {
        ControlFlow::Break(())
    } else {
        ControlFlow::Continue(())
    }
}

struct Inflated {
    size: usize,
    has_ended: bool,
}

/// Inflates until the stream ends or `out` is full.
fn inflate(packed: &[u8], out: &mut [u8]) -> io::Result<Inflated> {
    INFLATER.with_borrow_mut(|inflater| {
        inflater.reset(false);
        let status = inflater.decompress(packed, out, FlushDecompress::None)?;
        let inflated = Inflated {
            size: inflater.total_out() as usize,
            has_ended: status == Status::StreamEnd,
        };

        if !inflated.has_ended && inflated.size < out.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(inflated)
    })
}

fn wrong_size<T>(declared: usize) -> Parsed<T> {
    malformed(format!(
        "the data does not unpack to the {declared} bytes that its header declares"
    ))
}
