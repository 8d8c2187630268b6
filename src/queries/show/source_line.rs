//! The source line of an instruction, from DWARF's line table.

use std::fmt;

use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LittleEndian};
use object::SymbolIndex;
use object::elf::{ELFCOMPRESS_ZSTD, Rel64, SHT_REL, SHT_RELA, SHT_SYMTAB};
use object::read::elf::{CompressionHeader, SectionHeader};

use super::code::{address_of, is_code};
use crate::base::bytes::Fields;
use crate::base::bytes::codec::{Codec, Extent};
use crate::base::elf::{Elf, LE, Relocation, Section, Symbols};
use crate::base::path::SlashPath;

const ADDRESS_SIZE: u8 = 8;
/// A compressed section that unpacks to more is left alone.
const MAX_SECTION_SIZE: usize = 256 << 20;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Clone, PartialEq)]
pub struct SourceLine {
    pub file: String,
    pub line: u64,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file, self.line)
    }
}

/// `None` if there is no debug information for the address, or if it cannot be read.
pub fn at(elf: &Elf, address: u64) -> Option<SourceLine> {
    let table = section(elf, ".debug_line")?;
    let strings = section(elf, ".debug_line_str").unwrap_or_default();
    let text = |value| string_of(value, &strings);

    let programs = DebugLine::new(&table, LittleEndian);
    let mut offset = 0;
    while offset < table.len() {
        let program = programs
            .program(DebugLineOffset(offset), ADDRESS_SIZE, None, None)
            .ok()?;
        let header = program.header().clone();
        offset += usize::from(header.format().initial_length_size()) + header.unit_length();

        if let Some(row) = row_at(program, address) {
            let file = row.file(&header)?;
            let folder = file.directory(&header).and_then(text).unwrap_or_default();
            let path = std::path::Path::new(&folder).join(text(file.path_name())?);
            return Some(SourceLine {
                file: SlashPath::new(path).to_string(),
                line: row.line()?.get(),
            });
        }
    }
    None
}

/// A string that is stored in place, or in `strings`.
fn string_of(value: AttributeValue<Slice>, strings: &[u8]) -> Option<String> {
    let bytes = match value {
        AttributeValue::String(text) => text.slice(),
        AttributeValue::DebugLineStrRef(offset) => strings.c_string_at(offset.0, "a path").ok()?,
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes).into_owned())
}

/// The first row for this very address, or else the last one before it that has a line.
fn row_at(program: gimli::IncompleteLineProgram<Slice>, address: u64) -> Option<gimli::LineRow> {
    let mut rows = program.rows();
    let mut before = None;
    while let Ok(Some((_, &row))) = rows.next_row() {
        if row.address() > address && before.is_some() {
            return before;
        }
        if row.end_sequence() {
            before = None;
        } else if row.line().is_some() && row.address() == address {
            return Some(row);
        } else if row.line().is_some() && row.address() < address {
            before = Some(row);
        }
    }
    None
}

/// A section of debug information, unpacked and relocated.
fn section(elf: &Elf, name: &str) -> Option<Vec<u8>> {
    let (index, section) = elf.sections.section_by_name(LE, name.as_bytes())?;
    let mut bytes = unpacked(elf, section, name)?;

    let symbols = Symbols::of(elf, SHT_SYMTAB).ok()?;
    let applies = |section: &&Section| section.sh_info(LE) as usize == index.0;
    for section in elf.sections_of(SHT_RELA).filter(applies) {
        for entry in section.data_as_array::<Relocation, _>(LE, elf.data).ok()? {
            let offset = entry.r_offset.get(LE);
            let addend = Some(entry.r_addend.get(LE) as u64);
            relocate(&mut bytes, &symbols, offset, entry.r_sym(LE, false), addend);
        }
    }
    for section in elf.sections_of(SHT_REL).filter(applies) {
        for entry in section.data_as_array::<Rel64<LE>, _>(LE, elf.data).ok()? {
            let offset = entry.r_offset.get(LE);
            relocate(&mut bytes, &symbols, offset, entry.r_sym(LE), None);
        }
    }
    Some(bytes)
}

fn unpacked(elf: &Elf, section: &Section, name: &str) -> Option<Vec<u8>> {
    let stored = elf.bytes(section).ok()?;
    let Some((header, offset, size)) = section.compression(LE, elf.data).ok()? else {
        return Some(stored.to_vec());
    };
    let unpacked_size = usize::try_from(header.ch_size(LE)).ok()?;
    if unpacked_size > MAX_SECTION_SIZE {
        return None;
    }

    let codec = if header.ch_type(LE) == ELFCOMPRESS_ZSTD {
        Codec::Zstd
    } else {
        Codec::Zlib
    };
    let extent = Extent {
        codec,
        unpacked: Some(unpacked_size),
        ..Extent::default()
    };
    let packed = elf.data.bytes_at(offset, size, name).ok()?;
    let mut bytes = vec![0; unpacked_size];
    extent.unpack_into(packed, &mut bytes).ok()?;
    Some(bytes)
}

/// A line table refers to code by 8 bytes, and to a string by 4. Without an addend of its own, a
/// relocation adds to what is there.
fn relocate(
    bytes: &mut [u8],
    symbols: &Symbols,
    offset: u64,
    symbol: u32,
    addend: Option<u64>,
) -> Option<()> {
    let index = SymbolIndex(symbol as usize);
    let definition = symbols.definition(index, symbols.get(index).ok()?).ok()??;
    let width = if is_code(&definition) { 8 } else { 4 };
    let field = bytes.get_mut(offset as usize..)?.get_mut(..width)?;

    let mut present = [0; 8];
    present[..width].copy_from_slice(field);
    let value = address_of(&definition).wrapping_add(addend.unwrap_or(u64::from_le_bytes(present)));
    field.copy_from_slice(&value.to_le_bytes()[..width]);
    Some(())
}
