//! Estimates how well bytes compress, from a sample of them.

use std::ops::Range;

/// Windows this long let a compressor find most of the repeats that it would find in the whole.
const WINDOW: usize = 32 << 10;
const MAX_WINDOWS: usize = 4;
const FASTEST_LEVEL: i32 = 1;

/// About what zstd would make of these stretches of `bytes`, taken together.
pub fn compressed_size(bytes: &[u8], stretches: &[Range<usize>]) -> f64 {
    let total: usize = stretches.iter().map(Range::len).sum();
    let sample = sample(bytes, stretches, total);
    if sample.is_empty() {
        return 0.0;
    }

    let compressed = zstd::bulk::compress(&sample, FASTEST_LEVEL);
    let length = compressed.map_or(sample.len(), |compressed| compressed.len());
    total as f64 * length.min(sample.len()) as f64 / sample.len() as f64
}

/// About the share of their size that zstd would leave of `images`, in one stream.
pub fn ratio_together<'a>(images: impl Iterator<Item = &'a [u8]>) -> f64 {
    let mut samples = Vec::new();
    for image in images {
        samples.extend(sample(
            image,
            std::slice::from_ref(&(0..image.len())),
            image.len(),
        ));
    }
    let compressed = zstd::bulk::compress(&samples, zstd::DEFAULT_COMPRESSION_LEVEL);
    compressed.map_or(1.0, |compressed| {
        compressed.len() as f64 / samples.len().max(1) as f64
    })
}

/// A window from the middle of each of a few equal strides, or all the data if it is small.
fn sample(bytes: &[u8], stretches: &[Range<usize>], total: usize) -> Vec<u8> {
    let stride = total.div_ceil(MAX_WINDOWS).max(WINDOW);
    let margin = (stride - WINDOW) / 2;

    let mut sample = Vec::new();
    let mut position = 0;
    for stretch in stretches {
        for window in 0..MAX_WINDOWS {
            let window_start = window * stride + margin;
            let start = window_start.saturating_sub(position).min(stretch.len());
            let end = (window_start + WINDOW)
                .saturating_sub(position)
                .min(stretch.len());
            sample.extend(&bytes[stretch.clone()][start..end]);
        }
        position += stretch.len();
    }
    sample
}
