//! Blocks and records of a bitstream.
//!
//! `llvm_bitcode` reads the bits. Its own record reader allocates by declared sizes, so a damaged file aborts it.

use llvm_bitcode::Cursor;

use crate::bytes::{Parsed, Reading, malformed};

const WHAT: &str = "the bitcode";
const MAX_OPERANDS: u64 = 64;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// Abbreviations from BLOCKINFO are not kept: LLVM defines none there for the blocks that kcheck enters.
pub struct Block<'a> {
    pub id: u64,
    bits: Bits<'a>,
    id_width: u8,
    abbreviations: Vec<Vec<Operand>>,
}

pub enum Item<'a> {
    Block(Block<'a>),
    Record(Record<'a>),
}

pub struct Record<'a> {
    /// The record's code comes first.
    pub fields: Vec<u64>,
    pub blob: &'a [u8],
}

#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    Char6,
    Array,
    Blob,
}

pub struct Bits<'a>(pub Cursor<'a>);

impl<'a> Block<'a> {
    /// The outermost level, which follows the magic number.
    pub fn top(stream: &'a [u8]) -> Self {
        Self {
            id: u64::MAX,
            bits: Bits(Cursor::new(stream)),
            id_width: 2,
            abbreviations: Vec::new(),
        }
    }

    pub fn next_item(&mut self) -> Parsed<Option<Item<'a>>> {
        while !self.bits.0.is_at_end() {
            let operands = match self.bits.fixed(self.id_width)? {
                0 => break,
                1 => {
                    let (id, id_width) =
                        (self.bits.variable(8)?, self.bits.variable(4)?.min(32) as u8);
                    self.bits.align()?;
                    let words = self.bits.fixed(32)?;
                    let bits = Bits(Cursor::new(self.bits.bytes(words * 4)?));
                    return Ok(Some(Item::Block(Self {
                        id,
                        bits,
                        id_width,
                        abbreviations: Vec::new(),
                    })));
                }
                2 => {
                    self.abbreviations.push(self.bits.abbreviation()?);
                    continue;
                }
                3 => &[Operand::Variable(6), Operand::Array, Operand::Variable(6)][..],
                id => self
                    .abbreviations
                    .get(id as usize - 4)
                    .ok_or("an abbreviation is unknown")
                    .reading(WHAT)?,
            };
            return self
                .bits
                .record(operands)
                .map(|record| Some(Item::Record(record)));
        }
        Ok(None)
    }

    pub fn each_record(&mut self, mut visit: impl FnMut(&[u64], &'a [u8])) -> Parsed<()> {
        while let Some(item) = self.next_item()? {
            if let Item::Record(record) = item {
                visit(&record.fields, record.blob);
            }
        }
        Ok(())
    }
}

impl<'a> Bits<'a> {
    fn fixed(&mut self, width: u8) -> Parsed<u64> {
        self.0.read(width).reading(WHAT)
    }

    pub fn variable(&mut self, width: u8) -> Parsed<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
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
        self.0
            .read_bytes(length.min(u32::MAX.into()) as usize)
            .reading(WHAT)
    }

    fn abbreviation(&mut self) -> Parsed<Vec<Operand>> {
        let count = self.variable(5)?;
        if count > MAX_OPERANDS {
            return malformed("an abbreviation in the bitcode is too long");
        }
        let operand = |_| {
            if self.fixed(1)? == 1 {
                return self.variable(8).map(Operand::Literal);
            }
            let encoding = self.fixed(3)?;
            Ok(
                match (encoding, if encoding <= 2 { self.variable(5)? } else { 0 }) {
                    (1 | 2, 0) => Operand::Literal(0),
                    (1, width @ 1..=32) => Operand::Fixed(width as u8),
                    (2, width @ 2..=32) => Operand::Variable(width as u8),
                    (3, _) => Operand::Array,
                    (4, _) => Operand::Char6,
                    (5, _) => Operand::Blob,
                    _ => {
                        return malformed("an abbreviation in the bitcode has an unknown encoding");
                    }
                },
            )
        };
        (0..count).map(operand).collect()
    }

    fn record(&mut self, operands: &[Operand]) -> Parsed<Record<'a>> {
        let mut record = Record {
            fields: Vec::new(),
            blob: &[],
        };
        for (index, &operand) in operands.iter().enumerate() {
            match (operand, operands.get(index + 1)) {
                (Operand::Literal(value), _) => record.fields.push(value),
                (Operand::Array, Some(&element)) => {
                    for _ in 0..self.variable(6)? {
                        record.fields.push(self.scalar(element)?);
                    }
                    break;
                }
                (Operand::Blob, _) => {
                    let length = self.variable(6)?;
                    self.align()?;
                    record.blob = self.bytes(length)?;
                    self.align()?;
                }
                _ => record.fields.push(self.scalar(operand)?),
            }
        }
        Ok(record)
    }

    /// Each takes at least a bit, which bounds an array by the size of the file.
    fn scalar(&mut self, operand: Operand) -> Parsed<u64> {
        match operand {
            Operand::Fixed(width) => self.fixed(width),
            Operand::Variable(width) => self.variable(width),
            Operand::Char6 => Ok(CHAR6[self.fixed(6)? as usize].into()),
            _ => malformed("an array in the bitcode has no proper element"),
        }
    }
}
