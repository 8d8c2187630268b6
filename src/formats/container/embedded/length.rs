//! How long an item of each binary format is. Each function is given some data, and the offset in
//! it of the format's magic number.

use object::read::elf::{FileHeader, SectionHeader};
use spirv::{MAGIC_NUMBER, Op};

use super::ptx;
use crate::base::bytes::codec::{Codec, Extent};
use crate::base::bytes::{Layout, Length};
use crate::base::elf::{Elf, Kind, LE, Section};
use crate::formats::container::{Children, Container, bundle, fatbin};

const WORD_SIZE: usize = 4;
const SPIRV_HEADER_WORDS: usize = 5;
/// The magic number, the version and the size of the header, as every known fatbin has them.
const FATBIN_PREFIX: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";

/// The bits of a gzip header's `FLG` that have to be zero.
const GZIP_RESERVED_FLAGS: u8 = 0xe0;
/// A gzipped item that unpacks to more is not looked at.
const MAX_UNPACKED_SIZE: usize = 1 << 30;

/// `None` unless `data` holds all of the item.
fn stored(data: &[u8], start: usize, length: usize) -> Option<Extent> {
    let range = start..start.checked_add(length)?;
    (length > 0 && range.end <= data.len()).then(|| Extent {
        range,
        ..Extent::default()
    })
}

/// A module states no length. It ends with the last function that no other follows, and with the
/// debugging instructions after that.
pub fn spirv(data: &[u8], start: usize) -> Option<Extent> {
    let module = SpirvWords::of(&data[start..])?;

    let mut end = None;
    let mut is_between_functions = false;
    let mut position = SPIRV_HEADER_WORDS;
    while let Some(instruction) = module.instruction_at(position) {
        let next = position + instruction.word_count;
        match (instruction.opcode, instruction.word_count) {
            (Some(Op::FunctionEnd), 1) => {
                is_between_functions = true;
                end = Some(next);
            }
            _ if !is_between_functions => {}
            (Some(Op::Function), 5) => is_between_functions = false,
            (Some(Op::ExtInst), 5..) if module.is_id(position + 2) => end = Some(next),
            (Some(Op::Line), 4) | (Some(Op::NoLine), 1) => {}
            _ => break,
        }
        position = next;
    }
    stored(data, start, end? * WORD_SIZE)
}

/// Words that start like a SPIR-V module, and that may go on past its end.
struct SpirvWords<'a> {
    words: &'a [[u8; WORD_SIZE]],
    is_big_endian: bool,
    /// Every id is less than this.
    bound: u32,
}

struct Instruction {
    opcode: Option<Op>,
    word_count: usize,
}

impl<'a> SpirvWords<'a> {
    fn of(data: &'a [u8]) -> Option<Self> {
        let mut module = Self {
            words: data.as_chunks().0,
            is_big_endian: data.starts_with(&MAGIC_NUMBER.to_be_bytes()),
            bound: 0,
        };
        let [magic, version, _generator, bound, schema] =
            std::array::from_fn(|index| module.word(index));
        module.bound = bound?;

        let first = module.instruction_at(SPIRV_HEADER_WORDS)?;
        let is_module = magic? == MAGIC_NUMBER
            && matches!(version?.to_be_bytes(), [0, 1, _, 0])
            && module.bound > 0
            && schema? == 0
            && first.opcode == Some(Op::Capability);
        is_module.then_some(module)
    }

    fn word(&self, position: usize) -> Option<u32> {
        let word = u32::from_le_bytes(*self.words.get(position)?);
        Some(if self.is_big_endian {
            word.swap_bytes()
        } else {
            word
        })
    }

    fn is_id(&self, position: usize) -> bool {
        let word = self.word(position);
        word.is_some_and(|id| (1..self.bound).contains(&id))
    }

    /// `None` if it has no length or is cut short.
    fn instruction_at(&self, position: usize) -> Option<Instruction> {
        let first = self.word(position)?;
        let word_count = (first >> 16) as usize;
        let is_whole = word_count > 0 && position + word_count <= self.words.len();
        is_whole.then(|| Instruction {
            opcode: Op::from_u32(first & 0xffff),
            word_count,
        })
    }
}

/// An ELF file ends with the last of its tables and sections.
pub fn elf(data: &[u8], start: usize) -> Option<Extent> {
    if !is_device_elf(&data[start..]) {
        return None;
    }
    let elf = Elf::parse(&data[start..]).ok()?;

    let section_headers_size = elf.sections.len() * size_of::<Section>();
    let section_headers_end = elf.header.e_shoff(LE).to_usize() + section_headers_size;
    let program_headers_size = size_of_val(elf.segments().ok()?);
    let program_headers_start = elf.header.e_phoff(LE).to_usize();
    let program_headers_end = program_headers_start.checked_add(program_headers_size)?;

    let mut end = section_headers_end.max(program_headers_end);
    for section in elf.sections.iter() {
        if let Some((offset, size @ 1..)) = section.file_range(LE) {
            end = end.max(offset.checked_add(size)?.to_usize());
        }
    }
    stored(data, start, end)
}

fn is_device_elf(head: &[u8]) -> bool {
    Kind::of(head).is_some_and(|kind| kind != Kind::Host)
}

pub fn bundle(data: &[u8], start: usize) -> Option<Extent> {
    let length = bundle::length(&data[start..]).ok()?;
    with_entries(&bundle::CONTAINER, data, stored(data, start, length)?)
}

pub fn fatbin(data: &[u8], start: usize) -> Option<Extent> {
    if !data[start..].starts_with(FATBIN_PREFIX) {
        return None;
    }
    let length = fatbin::length(&data[start..]).ok()?;
    with_entries(&fatbin::CONTAINER, data, stored(data, start, length)?)
}

/// Returns `extent` if the container there has a sound table of entries.
fn with_entries(container: &Container, data: &[u8], extent: Extent) -> Option<Extent> {
    let mut entries = Children::new(&|_| Ok(()));
    (container.children)(&data[extent.range.clone()], &mut entries).ok()?;
    (!entries.list.is_empty()).then_some(extent)
}

/// A gzip stream is unpacked to its end only if it starts with device code.
pub fn gzip(data: &[u8], start: usize) -> Option<Extent> {
    let packed = &data[start..];
    let &[_id1, _id2, _method, flags, ..] = packed else {
        return None;
    };
    if flags & GZIP_RESERVED_FLAGS != 0 || !starts_with_code(&Codec::Gzip.stream_head(packed)) {
        return None;
    }

    let length = Codec::Gzip.stream_length(packed, MAX_UNPACKED_SIZE).ok()?;
    // The stream's last field is its unpacked size.
    let unpacked = u32::peek(&packed[length - size_of::<u32>()..])?;
    Some(Extent {
        codec: Codec::Gzip,
        unpacked: Some(unpacked.to_usize()),
        ..stored(data, start, length)?
    })
}

fn starts_with_code(head: &[u8]) -> bool {
    SpirvWords::of(head).is_some()
        || is_device_elf(head)
        || (bundle::CONTAINER.sniff)(head)
        || (fatbin::CONTAINER.sniff)(head)
        || ptx::has_header(head)
}
