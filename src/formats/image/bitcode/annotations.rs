//! Before LLVM 20, NVPTX marks a kernel with the metadata `!{ptr @function, !"kernel", i32 1}`.

use foldhash::HashMap;

use super::stream::{Bits, Block};
use crate::base::bytes::{Length, Parsed};

const METADATA_VALUE: u64 = 2;
const METADATA_NODE: u64 = 3;
const METADATA_STRINGS: u64 = 35;
/// The records that define no metadata: names, kinds, attachments and the index.
const UNNUMBERED_RECORDS: [u64; 6] = [4, 6, 10, 36, 38, 39];
const STRING_LENGTH_WIDTH: u8 = 6;

/// The value numbers of the functions that a block of metadata marks as kernels.
pub fn kernels(block: &mut Block) -> Parsed<Vec<usize>> {
    let mut kernels = Vec::new();
    // Operands refer to metadata by its number, counting from 1.
    let mut next_number = 1u64;
    let mut kernel_string = None;
    let mut values = HashMap::default();

    while let Some(record) = block.next_record()? {
        let mut defined = 1;
        match record.fields[..] {
            [METADATA_STRINGS, count, offset] => {
                let index = position_of(b"kernel", record.blob, count, offset.to_usize());
                kernel_string = index.map(|index| next_number.wrapping_add(index));
                defined = count;
            }
            [METADATA_VALUE, _type, value] => {
                values.insert(next_number, value.to_usize());
            }
            [METADATA_NODE, function, ref keys @ ..] => {
                if kernel_string.is_some_and(|string| keys.contains(&string)) {
                    kernels.extend(values.get(&function));
                }
            }
            [code, ..] if !UNNUMBERED_RECORDS.contains(&code) => {}
            _ => defined = 0,
        }
        next_number = next_number.wrapping_add(defined);
    }
    Ok(kernels)
}

/// The blob holds the lengths of `count` strings and, from `offset` on, their characters.
fn position_of(wanted: &[u8], blob: &[u8], count: u64, offset: usize) -> Option<u64> {
    let (lengths, mut characters) = blob.split_at_checked(offset)?;
    let mut lengths = Bits::of(lengths);
    for index in 0..count {
        let length = lengths.variable(STRING_LENGTH_WIDTH).ok()?;
        let (string, rest) = characters.split_at_checked(length.to_usize())?;
        if string == wanted {
            return Some(index);
        }
        characters = rest;
    }
    None
}
