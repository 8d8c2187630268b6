//! Reads at offsets and of sizes that come from the input, and so may lie.

use std::ops::Range;

use scroll::ctx::{SizeWith, TryFromCtx};
use scroll::{Endian, LE, Pread};

use super::{Fault, Parsed, malformed};

/// A little-endian integer, or a struct of them that derives `Pread` and `SizeWith`. The fields of
/// such a struct follow one another with no padding.
pub trait Layout: Sized {
    fn stored_size() -> usize;

    /// Reads one from the start of `data`. `None` if `data` is too short.
    fn peek(data: &[u8]) -> Option<Self>;

    /// Reads as many as `data` holds.
    fn records(data: &[u8]) -> impl Iterator<Item = Self> {
        data.chunks_exact(Self::stored_size())
            .filter_map(Self::peek)
    }
}

impl<T> Layout for T
where
    T: for<'a> TryFromCtx<'a, Endian, Error = scroll::Error> + SizeWith<Endian>,
{
    #[inline]
    fn stored_size() -> usize {
        T::size_with(&LE)
    }

    #[inline]
    fn peek(data: &[u8]) -> Option<Self> {
        data.get(..Self::stored_size())?.pread_with(0, LE).ok()
    }
}

/// An offset or a size, in whichever type of integer its format gives it.
pub trait Length: TryInto<usize> {
    /// A value that does not fit becomes one that lies past the end of any data.
    #[inline]
    fn to_usize(self) -> usize {
        self.try_into().unwrap_or(usize::MAX)
    }
}

impl<T: TryInto<usize>> Length for T {}

/// Checked reads from a slice. `what` names the thing that is read, for the fault.
pub trait Fields {
    fn range_at(&self, offset: impl Length, size: impl Length, what: &str) -> Parsed<Range<usize>>;
    fn bytes_at(&self, offset: impl Length, size: impl Length, what: &str) -> Parsed<&[u8]>;
    /// All bytes from `offset` on.
    fn tail(&self, offset: impl Length, what: &str) -> Parsed<&[u8]>;
    fn read_at<T: Layout>(&self, offset: impl Length, what: &str) -> Parsed<T>;
    /// The string at `offset`, without the NUL that ends it.
    fn c_string_at(&self, offset: impl Length, what: &str) -> Parsed<&[u8]>;
}

impl Fields for [u8] {
    #[inline]
    fn range_at(&self, offset: impl Length, size: impl Length, what: &str) -> Parsed<Range<usize>> {
        let start = offset.to_usize();
        let end = start.saturating_add(size.to_usize());
        if end > self.len() {
            return Err(cut_short(what, end, self.len()));
        }
        Ok(start..end)
    }

    #[inline]
    fn bytes_at(&self, offset: impl Length, size: impl Length, what: &str) -> Parsed<&[u8]> {
        Ok(&self[self.range_at(offset, size, what)?])
    }

    #[inline]
    fn tail(&self, offset: impl Length, what: &str) -> Parsed<&[u8]> {
        Ok(&self[self.range_at(offset, 0, what)?.start..])
    }

    #[inline]
    fn read_at<T: Layout>(&self, offset: impl Length, what: &str) -> Parsed<T> {
        let bytes = self.bytes_at(offset, T::stored_size(), what)?;
        Ok(T::peek(bytes).expect("any bytes of the right size make a layout"))
    }

    #[inline]
    fn c_string_at(&self, offset: impl Length, what: &str) -> Parsed<&[u8]> {
        let tail = self.tail(offset, what)?;
        match memchr::memchr(0, tail) {
            Some(end) => Ok(&tail[..end]),
            None => malformed(format!("cut short: {what} has no end")),
        }
    }
}

#[cold]
fn cut_short(what: &str, needed: usize, present: usize) -> Fault {
    Fault::malformed(format!(
        "cut short: {needed} bytes are needed to hold {what}, but there are only {present}"
    ))
}

/// Reads things that follow one another.
pub struct Cursor<'a> {
    data: &'a [u8],
    position: usize,
}

impl<'a> Cursor<'a> {
    pub fn at(data: &'a [u8], position: impl Length) -> Self {
        Self {
            data,
            position: position.to_usize(),
        }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    #[inline]
    pub fn read<T: Layout>(&mut self, what: &str) -> Parsed<T> {
        let value = self.data.read_at(self.position, what)?;
        self.position += T::stored_size();
        Ok(value)
    }

    /// Moves past `size` bytes, and says where they are.
    #[inline]
    pub fn skip(&mut self, size: impl Length, what: &str) -> Parsed<Range<usize>> {
        let range = self.data.range_at(self.position, size, what)?;
        self.position = range.end;
        Ok(range)
    }

    #[inline]
    pub fn take(&mut self, size: impl Length, what: &str) -> Parsed<&'a [u8]> {
        Ok(&self.data[self.skip(size, what)?])
    }
}
