//! The small files that tell which libraries and which runtime a program gets. In an archive they
//! can be read only during the scan, so their bytes are kept.

use super::{Manifest, SideFile};
use crate::base::bytes::contains;

/// A cache of ten thousand libraries is smaller.
const MAX_SIZE: usize = 4 << 20;

pub const SETTING: SideFile = SideFile {
    name: "setting",
    matches: |name, head| match name {
        "ld.so.cache" => contains(head, b"ld.so"),
        "version" => head.first().is_some_and(u8::is_ascii_digit),
        "version.py" => contains(head, b"\nhip"),
        _ => false,
    },
    read: |data, _| Ok((data.len() <= MAX_SIZE).then(|| Manifest::Setting(data.into()))),
};
