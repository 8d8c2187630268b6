//! The header and the instructions of a module, in either byte order.

use std::ops::Range;

use spirv::{MAGIC_NUMBER, Op};

use crate::base::bytes::{Parsed, malformed};
use crate::base::wording::printable;

const WORD_SIZE: usize = 4;
const HEADER_WORDS: usize = 5;
/// The low half of the generator's number in modules that HIP compiles at load.
const AMD_GENERATOR: u32 = 0xffff;

pub struct Header {
    version: u32,
    generator: u32,
    pub is_big_endian: bool,
}

pub struct Instruction<'a> {
    /// `None` if it is newer than kcheck.
    pub opcode: Option<Op>,
    pub operands: &'a [u32],
    /// Where it is in the module.
    pub bytes: Range<usize>,
}

/// Reads a module from its start to its end.
pub struct Words<'a> {
    all: &'a [[u8; WORD_SIZE]],
    is_big_endian: bool,
    position: usize,
    /// The operands of the last instruction that was read.
    operands: Vec<u32>,
}

pub fn has_magic(head: &[u8]) -> bool {
    head.starts_with(&MAGIC_NUMBER.to_le_bytes()) || head.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

impl<'a> Words<'a> {
    pub fn of(data: &'a [u8]) -> Parsed<Self> {
        let (all, rest) = data.as_chunks();
        if !rest.is_empty() || all.len() < HEADER_WORDS {
            return malformed("cut short: it does not hold a header and whole words");
        }

        Ok(Self {
            all,
            is_big_endian: all[0] == MAGIC_NUMBER.to_be_bytes(),
            position: HEADER_WORDS,
            operands: Vec::new(),
        })
    }

    pub fn header(&self) -> Header {
        let [_magic, version, generator] = std::array::from_fn(|index| self.all[index]);
        Header {
            version: decode(version, self.is_big_endian),
            generator: decode(generator, self.is_big_endian),
            is_big_endian: self.is_big_endian,
        }
    }

    pub fn next_instruction(&mut self) -> Parsed<Option<Instruction<'_>>> {
        let start = self.position;
        let Some(&first) = self.all.get(start) else {
            return Ok(None);
        };
        // The first word holds the number of words in its high half, and the opcode in its low one.
        let first = decode(first, self.is_big_endian);
        let end = start + (first >> 16) as usize;
        let Some(stored) = self.all.get(start + 1..end) else {
            return malformed(format!(
                "the instruction at word {start} has no length or is cut short"
            ));
        };

        self.position = end;
        self.operands.clear();
        let operands = stored.iter().map(|&word| decode(word, self.is_big_endian));
        self.operands.extend(operands);
        Ok(Some(Instruction {
            opcode: Op::from_u32(first & 0xffff),
            operands: &self.operands,
            bytes: start * WORD_SIZE..end * WORD_SIZE,
        }))
    }
}

impl Header {
    /// The major and the minor version.
    pub fn version_numbers(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.version.to_be_bytes();
        (major, minor)
    }

    pub fn version(&self) -> String {
        let (major, minor) = self.version_numbers();
        format!("{major}.{minor}")
    }

    pub fn is_for_hip(&self) -> bool {
        self.generator & 0xffff == AMD_GENERATOR
    }
}

fn decode(word: [u8; WORD_SIZE], is_big_endian: bool) -> u32 {
    if is_big_endian {
        u32::from_be_bytes(word)
    } else {
        u32::from_le_bytes(word)
    }
}

/// The string that starts `operands`.
pub fn string(operands: &[u32]) -> Vec<u8> {
    let bytes = operands.iter().flat_map(|word| word.to_le_bytes());
    bytes.take_while(|&byte| byte != 0).collect()
}

/// The string that starts `operands`, as text that is safe to print.
pub fn text(operands: &[u32]) -> String {
    printable(&String::from_utf8_lossy(&string(operands))).into()
}
