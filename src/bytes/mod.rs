//! Bounds-checked reads, and the buffers that they read from.

pub mod codec;
mod fault;
pub mod mapping;
pub mod pool;

use std::ops::Range;

use serde::Deserialize;

pub use self::fault::{Fault, FaultKind, Parsed, Reading, malformed, unsupported};

/// Little-endian fields at offsets that come from the input and may lie.
pub trait Fields {
    fn range_at(&self, offset: usize, size: usize) -> Parsed<Range<usize>>;
    fn bytes_at(&self, offset: usize, size: usize) -> Parsed<&[u8]>;
    fn tail(&self, offset: usize) -> Parsed<&[u8]>;

    fn array_at<const N: usize>(&self, offset: usize) -> Parsed<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(self.bytes_at(offset, N)?);
        Ok(array)
    }

    fn u16_at(&self, offset: usize) -> Parsed<u16> {
        self.array_at(offset).map(u16::from_le_bytes)
    }

    fn u32_at(&self, offset: usize) -> Parsed<u32> {
        self.array_at(offset).map(u32::from_le_bytes)
    }

    fn u64_at(&self, offset: usize) -> Parsed<u64> {
        self.array_at(offset).map(u64::from_le_bytes)
    }

    fn size32_at(&self, offset: usize) -> Parsed<usize> {
        self.u32_at(offset).map(|size| size as usize)
    }

    fn size64_at(&self, offset: usize) -> Parsed<usize> {
        self.u64_at(offset).map(|size| size as usize)
    }

    fn c_string_at(&self, offset: usize) -> Parsed<&[u8]> {
        let tail = self.tail(offset)?;
        match memchr::memchr(0, tail) {
            Some(end) => Ok(&tail[..end]),
            None => malformed("cut short: a string has no end"),
        }
    }
}

impl Fields for [u8] {
    #[inline]
    fn range_at(&self, offset: usize, size: usize) -> Parsed<Range<usize>> {
        match offset.checked_add(size) {
            Some(end) if end <= self.len() => Ok(offset..end),
            _ => Err(cut_short(offset.saturating_add(size), self.len())),
        }
    }

    #[inline]
    fn bytes_at(&self, offset: usize, size: usize) -> Parsed<&[u8]> {
        Ok(&self[self.range_at(offset, size)?])
    }

    fn tail(&self, offset: usize) -> Parsed<&[u8]> {
        self.get(offset..)
            .ok_or_else(|| cut_short(offset, self.len()))
    }
}

#[cold]
fn cut_short(needed: usize, present: usize) -> Fault {
    Fault::malformed(format!(
        "cut short: {needed} bytes are needed and {present} are present"
    ))
}

/// The first offset from `offset` on that is not zero padding.
pub fn skip_padding(data: &[u8], offset: usize) -> usize {
    offset
        + data
            .iter()
            .skip(offset)
            .take_while(|&&byte| byte == 0)
            .count()
}

pub fn contains(data: &[u8], needle: &[u8]) -> bool {
    memchr::memmem::find(data, needle).is_some()
}

/// Text as editors and shells save it: UTF-8, or UTF-16 with a byte-order mark.
pub fn to_text(data: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(data).0
}

/// Parses the YAML that a compiler has put into an image, where it may be padded with NULs.
pub fn yaml<'a, T: Deserialize<'a>>(text: &'a str, what: &str) -> Parsed<T> {
    // The size of the text bounds the work, and real texts exceed the parser's default budget.
    let options = serde_saphyr::options! { budget: None, with_snippet: false };
    serde_saphyr::from_str_with_options(text.trim_end_matches('\0'), options).reading(what)
}
