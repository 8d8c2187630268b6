//! Bounds-checked reads, and the buffers that they read from.

mod allowance;
pub mod codec;
mod fault;
mod fields;
pub mod mapping;
mod parallel;
pub mod pool;
mod sparse;

use std::borrow::Cow;

use serde::Deserialize;

pub use self::allowance::Allowance;
pub use self::fault::{Fault, FaultKind, Parsed, Reading, malformed, unsupported};
pub use self::fields::{Cursor, Fields, Layout, Length};

/// How much of the start of a file is read to tell its format.
pub const HEAD_SIZE: usize = 4096;

/// The first `HEAD_SIZE` bytes, or all if there are fewer.
pub fn head_of(data: &[u8]) -> &[u8] {
    &data[..data.len().min(HEAD_SIZE)]
}

/// The first offset from `offset` on that is not zero padding.
pub fn skip_padding(data: &[u8], offset: usize) -> usize {
    let rest = data.iter().skip(offset);
    offset + rest.take_while(|&&byte| byte == 0).count()
}

pub fn is_zeros(data: &[u8]) -> bool {
    data.iter().all(|&byte| byte == 0)
}

/// Gives back the unused room of a list that is kept for long. `shrink_to_fit` does not, since the
/// allocator leaves a block in place that is half full.
pub fn trim<T>(list: &mut Vec<T>) {
    if list.capacity() > list.len() {
        let mut exact = Vec::with_capacity(list.len());
        exact.append(list);
        *list = exact;
    }
}

/// From now on, freed memory goes back to the system. The allocator would keep it for a while, which
/// makes reading a large library a fifth faster.
pub fn release_memory_at_once() {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
}

pub fn contains(data: &[u8], needle: &[u8]) -> bool {
    memchr::memmem::find(data, needle).is_some()
}

/// Text as editors and shells save it: UTF-8, or UTF-16 with a byte-order mark.
pub fn to_text(data: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(data).0
}

/// Parses the YAML that a compiler has put into an image, where it may be padded with NULs.
pub fn yaml<'a, T: Deserialize<'a>>(text: &'a str, what: &str) -> Parsed<T> {
    // The size of the text bounds the work, and real texts exceed the parser's default budget.
    let options = serde_saphyr::options! { budget: None, with_snippet: false };
    serde_saphyr::from_str_with_options(text.trim_end_matches('\0'), options).reading(what)
}
