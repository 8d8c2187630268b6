//! The address of a code object as AMD's runtime, debugger and profilers print it, such as
//! `file:///opt/lib/libdemo.so#offset=0x3000&size=9280`.

use std::path::PathBuf;

use crate::base::bytes::codec::Codec;
use crate::base::os;
use crate::model::{Image, Inventory};

pub struct CodeObjectUri {
    pub path: PathBuf,
    offset: u64,
}

impl CodeObjectUri {
    /// `None` if the text is not a URI.
    pub fn parse(text: &str) -> Result<Option<Self>, String> {
        if text.starts_with("memory://") {
            let advice = "a memory:// code object is in no file; give the library that it was \
                unpacked from, and the kernel's name";
            return Err(advice.into());
        }
        let Some(rest) = text.strip_prefix("file://") else {
            return Ok(None);
        };

        let (path, query) = rest.split_once(['#', '?']).unwrap_or((rest, ""));
        let offset = query
            .split('&')
            .find_map(|field| field.strip_prefix("offset="));
        let path: Vec<u8> = percent_encoding::percent_decode_str(path).collect();
        Ok(Some(Self {
            path: os::path_from_bytes(&path),
            offset: offset.map_or(Ok(0), parse_number)?,
        }))
    }

    /// Whether `image` starts at the URI's offset in its file. A compressed image has no offset.
    pub fn points_at(&self, inventory: &Inventory, image: &Image) -> bool {
        let mut offset = 0;
        for node in &inventory.lineage(image.node)[1..] {
            if node.extent.codec != Codec::Stored {
                return false;
            }
            offset += node.extent.range.start as u64;
        }
        offset == self.offset
    }
}

/// Reads a number in decimal, or in hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Result<u64, String> {
    let number = match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    number.map_err(|_| format!("'{text}' is no number, such as 4096 or 0x1000"))
}
