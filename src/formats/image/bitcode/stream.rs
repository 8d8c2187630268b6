//! Blocks and records of a bitstream.
//!
//! `llvm_bitcode` reads the bits. Its own reader of records allocates by declared sizes, so a
//! damaged file would abort it.

use llvm_bitcode::Cursor;

use crate::base::bytes::{Parsed, Reading, malformed};

const WHAT: &str = "the bitcode";
const MAX_OPERANDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// The ids that start an item. Higher ones stand for the abbreviations of the block.
const END_BLOCK: u64 = 0;
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREV: u64 = 2;
const UNABBREV_RECORD: u64 = 3;
const FIRST_APPLICATION_ABBREV: u64 = 4;

/// The widths in bits of the fields that the format fixes.
const TOP_ID_WIDTH: u8 = 2;
const BLOCK_ID_WIDTH: u8 = 8;
const CODE_LEN_WIDTH: u8 = 4;
const BLOCK_SIZE_WIDTH: u8 = 32;
const LENGTH_WIDTH: u8 = 6;
const OPERAND_COUNT_WIDTH: u8 = 5;
const LITERAL_WIDTH: u8 = 8;
const ENCODING_WIDTH: u8 = 3;
const ENCODING_DATA_WIDTH: u8 = 5;
const CHAR6_WIDTH: u8 = 6;
const MAX_WIDTH: u64 = 32;

const ENCODING_FIXED: u64 = 1;
const ENCODING_VBR: u64 = 2;
const ENCODING_ARRAY: u64 = 3;
const ENCODING_CHAR6: u64 = 4;
const ENCODING_BLOB: u64 = 5;

/// How a record with no abbreviation is stored: its code, and then an array of fields.
const UNABBREVIATED: &[Operand] = &[Operand::Variable(6), Operand::Array, Operand::Variable(6)];

/// A block that is being read. Abbreviations from BLOCKINFO are not kept, since LLVM defines none
/// there for the blocks that kcheck enters.
pub struct Block<'a> {
    pub id: u64,
    bits: Bits<'a>,
    id_width: u8,
    abbreviations: Vec<Vec<Operand>>,
}

pub enum Item<'a> {
    Block(Block<'a>),
    Record(DataRecord<'a>),
}

pub struct DataRecord<'a> {
    /// The record's code comes first.
    pub fields: Vec<u64>,
    pub blob: &'a [u8],
}

/// How one field of a record is stored.
#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    Char6,
    Array,
    Blob,
}

pub struct Bits<'a>(Cursor<'a>);

impl<'a> Block<'a> {
    /// The outermost level, which follows the magic number.
    pub fn top(stream: &'a [u8]) -> Self {
        Self::new(u64::MAX, TOP_ID_WIDTH, stream)
    }

    fn new(id: u64, id_width: u8, bytes: &'a [u8]) -> Self {
        Self {
            id,
            bits: Bits::of(bytes),
            id_width,
            abbreviations: Vec::new(),
        }
    }

    pub fn next_item(&mut self) -> Parsed<Option<Item<'a>>> {
        while !self.bits.0.is_at_end() {
            let operands = match self.bits.fixed(self.id_width)? {
                END_BLOCK => break,
                ENTER_SUBBLOCK => return Ok(Some(Item::Block(self.bits.block()?))),
                DEFINE_ABBREV => {
                    self.abbreviations.push(self.bits.abbreviation()?);
                    continue;
                }
                UNABBREV_RECORD => UNABBREVIATED,
                id => {
                    let index = (id - FIRST_APPLICATION_ABBREV) as usize;
                    let Some(operands) = self.abbreviations.get(index) else {
                        return malformed("the bitcode uses an abbreviation that it lacks");
                    };
                    operands
                }
            };
            return Ok(Some(Item::Record(self.bits.record(operands)?)));
        }
        Ok(None)
    }

    /// Skips the blocks inside this one.
    pub fn next_record(&mut self) -> Parsed<Option<DataRecord<'a>>> {
        while let Some(item) = self.next_item()? {
            if let Item::Record(record) = item {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}

impl<'a> Bits<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self(Cursor::new(bytes))
    }

    fn fixed(&mut self, width: u8) -> Parsed<u64> {
        self.0.read(width).reading(WHAT)
    }

    /// Reads a number in chunks of `width` bits, whose top bit says that more follow.
    pub fn variable(&mut self, width: u8) -> Parsed<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(usize::from(width - 1)) {
            let chunk = self.fixed(width)?;
            value |= (chunk & !more) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
        }
        malformed("a number in the bitcode has over 64 bits")
    }

    fn align(&mut self) -> Parsed<()> {
        self.0.align32().reading(WHAT)
    }

    fn bytes(&mut self, length: u64) -> Parsed<&'a [u8]> {
        let length = length.min(u32::MAX.into()) as usize;
        self.0.read_bytes(length).reading(WHAT)
    }

    fn block(&mut self) -> Parsed<Block<'a>> {
        let id = self.variable(BLOCK_ID_WIDTH)?;
        let id_width = self.variable(CODE_LEN_WIDTH)?.min(MAX_WIDTH) as u8;
        self.align()?;

        let words = self.fixed(BLOCK_SIZE_WIDTH)?;
        Ok(Block::new(id, id_width, self.bytes(words * 4)?))
    }

    fn abbreviation(&mut self) -> Parsed<Vec<Operand>> {
        let count = self.variable(OPERAND_COUNT_WIDTH)?;
        if count > MAX_OPERANDS {
            return malformed("an abbreviation in the bitcode is too long");
        }
        (0..count).map(|_| self.operand()).collect()
    }

    fn operand(&mut self) -> Parsed<Operand> {
        const UNKNOWN: &str = "an abbreviation in the bitcode has an unknown encoding";

        let is_literal = self.fixed(1)? == 1;
        if is_literal {
            return self.variable(LITERAL_WIDTH).map(Operand::Literal);
        }

        match self.fixed(ENCODING_WIDTH)? {
            ENCODING_ARRAY => Ok(Operand::Array),
            ENCODING_CHAR6 => Ok(Operand::Char6),
            ENCODING_BLOB => Ok(Operand::Blob),
            encoding => match (encoding, self.variable(ENCODING_DATA_WIDTH)?) {
                (ENCODING_FIXED | ENCODING_VBR, 0) => Ok(Operand::Literal(0)),
                (ENCODING_FIXED, width @ 1..=MAX_WIDTH) => Ok(Operand::Fixed(width as u8)),
                (ENCODING_VBR, width @ 2..=MAX_WIDTH) => Ok(Operand::Variable(width as u8)),
                _ => malformed(UNKNOWN),
            },
        }
    }

    fn record(&mut self, operands: &[Operand]) -> Parsed<DataRecord<'a>> {
        let mut record = DataRecord {
            fields: Vec::new(),
            blob: &[],
        };
        for (index, &operand) in operands.iter().enumerate() {
            match (operand, operands.get(index + 1)) {
                (Operand::Literal(value), _) => record.fields.push(value),
                (Operand::Blob, _) => record.blob = self.blob()?,
                (Operand::Array, Some(&element)) => {
                    for _ in 0..self.variable(LENGTH_WIDTH)? {
                        record.fields.push(self.scalar(element)?);
                    }
                    break;
                }
                _ => record.fields.push(self.scalar(operand)?),
            }
        }
        Ok(record)
    }

    fn blob(&mut self) -> Parsed<&'a [u8]> {
        let length = self.variable(LENGTH_WIDTH)?;
        self.align()?;
        let blob = self.bytes(length)?;
        self.align()?;
        Ok(blob)
    }

    /// Reads one number. Each takes at least a bit, which bounds an array by the size of the file.
    fn scalar(&mut self, operand: Operand) -> Parsed<u64> {
        match operand {
            Operand::Fixed(width) => self.fixed(width),
            Operand::Variable(width) => self.variable(width),
            Operand::Char6 => Ok(CHAR6[self.fixed(CHAR6_WIDTH)? as usize].into()),
            _ => malformed("an array in the bitcode has no proper element"),
        }
    }
}
