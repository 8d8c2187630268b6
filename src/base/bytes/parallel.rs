//! Unpacks the independent parts of one large stream on several cores.
//!
//! These threads are not rayon's, since the caller holds a share of the memory budget.

use std::io::{self, Read};

use liblzma::bufread::XzDecoder;
use liblzma::stream::MtStreamBuilder;

/// A shorter stream is not worth the threads.
pub const MIN_STREAM_SIZE: usize = 4 << 20;
/// What the threads may allocate together.
pub const MEMORY: usize = 176 << 20;

const MAX_PACKED_FRAME_SIZE: usize = 16 << 20;
const MAX_FRAME_SIZE: usize = 32 << 20;
const MAX_FRAMES_AT_ONCE: usize = 4;

/// liblzma uses fewer threads if the blocks are large, and one if there is a single block.
pub fn xz_decoder<'a>(input: &'a mut &[u8]) -> io::Result<Box<dyn Read + 'a>> {
    let stream = MtStreamBuilder::new()
        .threads(rayon::current_num_threads() as u32)
        .memlimit_threading(MEMORY as u64)
        .memlimit_stop(u64::MAX)
        .decoder()?;
    Ok(Box::new(XzDecoder::new_stream(input, stream)))
}

/// Unpacks the next few zstd frames, and moves `input` past them. It stops before a frame that is
/// large or damaged, which is left to a streaming decoder.
pub fn zstd_frames(input: &mut &[u8]) -> Vec<Vec<u8>> {
    let frames = next_frames(input);
    let results = std::thread::scope(|scope| {
        let threads = frames.iter().map(|frame| scope.spawn(|| unpack(frame)));
        let results = Vec::from_iter(threads).into_iter();
        Vec::from_iter(results.map(|thread| thread.join().ok().flatten()))
    });

    let mut unpacked = Vec::new();
    for (frame, result) in frames.iter().zip(results) {
        let Some(bytes) = result else { break };
        unpacked.push(bytes);
        *input = &input[frame.len()..];
    }
    unpacked
}

/// Each has the skippable frames before it, as `pzstd` writes them.
fn next_frames(mut input: &[u8]) -> Vec<&[u8]> {
    let mut frames = Vec::new();
    let mut length = 0;
    while frames.len() < rayon::current_num_threads().min(MAX_FRAMES_AT_ONCE) {
        let near = &input[length..input.len().min(MAX_PACKED_FRAME_SIZE)];
        let Ok(size) = zstd::zstd_safe::find_frame_compressed_size(near) else {
            break;
        };
        length += size;
        if near.starts_with(super::codec::ZSTD_MAGIC) {
            frames.push(&input[..length]);
            input = &input[length..];
            length = 0;
        }
    }
    frames
}

fn unpack(frame: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let decoder = zstd::Decoder::with_buffer(frame).ok()?;
    let mut decoder = decoder.take(MAX_FRAME_SIZE as u64 + 1);
    decoder.read_to_end(&mut bytes).ok()?;
    (bytes.len() <= MAX_FRAME_SIZE).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use liblzma::write::XzEncoder;

    use super::*;
    use crate::base::bytes::Parsed;
    use crate::base::bytes::codec::{Codec, Extent};

    /// Bytes that do not compress, and are long enough for the threads.
    fn noise() -> Vec<u8> {
        let words = 0..MIN_STREAM_SIZE as u64 / 7;
        let hash = |word: u64| twox_hash::XxHash3_64::oneshot(&word.to_le_bytes());
        words.flat_map(|word| hash(word).to_le_bytes()).collect()
    }

    fn unpacked(codec: Codec, packed: &[u8]) -> Parsed<Vec<u8>> {
        let extent = Extent {
            range: 0..packed.len(),
            codec,
            ..Extent::default()
        };
        let mut bytes = Vec::new();
        extent.stream(packed, |chunk| {
            bytes.extend(chunk);
            Ok(())
        })?;
        Ok(bytes)
    }

    #[test]
    fn zstd_frames_come_out_in_order_and_a_cut_shows() {
        let data = noise();
        let frames = data.chunks(300_000).map(|part| zstd::encode_all(part, 1));
        let packed = Vec::from_iter(frames.flat_map(Result::unwrap));
        assert!(unpacked(Codec::Zstd, &packed).unwrap() == data);
        assert!(unpacked(Codec::Zstd, &packed[..packed.len() - 9]).is_err());
    }

    #[test]
    fn xz_blocks_come_out_in_order_and_a_cut_shows() {
        let data = noise();
        let mut options = MtStreamBuilder::new();
        let stream = options.preset(0).block_size(1 << 20).encoder().unwrap();
        let mut encoder = XzEncoder::new_stream(Vec::new(), stream);
        encoder.write_all(&data).unwrap();
        let packed = encoder.finish().unwrap();
        assert!(unpacked(Codec::Xz, &packed).unwrap() == data);
        assert!(unpacked(Codec::Xz, &packed[..packed.len() / 2]).is_err());
    }
}
