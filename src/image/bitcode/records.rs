//! The few records of a bitcode module that say what it defines and for which GPU.

use foldhash::HashSet;
use llvm_bitcode::bitcode::RecordIter;
use llvm_bitcode::read::{BlockItem, BlockIter, Error};
use llvm_bitcode::{BitStreamReader, Cursor};

const MODULE_BLOCK: u32 = 8;
const ATTRIBUTE_GROUP_BLOCK: u32 = 10;
const IDENTIFICATION_BLOCK: u32 = 13;
const METADATA_BLOCK: u32 = 15;
const STRING_TABLE_BLOCK: u32 = 23;

#[derive(Default)]
pub struct Module<'a> {
    pub triple: String,
    pub processor: Option<String>,
    pub producer: Option<String>,
    /// Variables and then functions, in the order of their value numbers.
    pub globals: Vec<Global>,
    /// Before LLVM 20, NVPTX marks its kernels in metadata.
    pub annotated_kernels: HashSet<usize>,
    pub strings: Option<&'a [u8]>,
    /// False before LLVM 5, as in NVIDIA's libdevice. Only the functions' calling conventions are read then.
    pub names_by_offset: bool,
    pub old_conventions: Vec<u64>,
}

pub struct Global {
    pub name_offset: usize,
    pub name_size: usize,
    pub is_defined: bool,
    pub linkage: u64,
    /// Set for functions.
    pub calling_convention: Option<u64>,
    pub address_space: u64,
}

impl<'a> Module<'a> {
    pub fn parse(stream: &'a [u8]) -> Result<Self, Error> {
        let mut module = Self::default();
        let mut reader = BitStreamReader::new();
        let mut top = reader.iter_bitcode(stream);
        while module.strings.is_none()
            && let Some(item) = top.try_next()?
        {
            let BlockItem::Block(mut block) = item else { continue };
            match block.id {
                IDENTIFICATION_BLOCK => each_record(&mut block, |mut record| {
                    if record.id == 1 {
                        module.producer = Some(text(&fields(&mut record)?));
                    }
                    Ok(())
                })?,
                MODULE_BLOCK => module.read_module(&mut block)?,
                STRING_TABLE_BLOCK => each_record(&mut block, |mut record| {
                    module.strings = Some(record.blob()?);
                    Ok(())
                })?,
                _ => {}
            }
        }
        Ok(module)
    }

    fn read_module(&mut self, module: &mut BlockIter) -> Result<(), Error> {
        const VERSION: u64 = 1;
        const TRIPLE: u64 = 2;
        const VARIABLE: u64 = 7;
        const FUNCTION: u64 = 8;
        while let Some(item) = module.try_next()? {
            match item {
                BlockItem::Block(mut block) if block.id == ATTRIBUTE_GROUP_BLOCK => {
                    each_record(&mut block, |mut record| {
                        let attributes = text(&fields(&mut record)?);
                        let processor =
                            attributes.split_once("target-cpu\0").and_then(|(_, rest)| rest.split('\0').next());
                        self.processor = self.processor.take().or(processor.map(String::from));
                        Ok(())
                    })?
                }
                BlockItem::Block(mut block) if block.id == METADATA_BLOCK && self.triple.starts_with("nvptx") => {
                    self.read_annotations(&mut block)?
                }
                BlockItem::Block(_) => {}
                BlockItem::Record(mut record) => match (record.id, &fields(&mut record)?[..]) {
                    (VERSION, &[version]) => self.names_by_offset = version >= 2,
                    (TRIPLE, triple) => self.triple = text(triple),
                    (FUNCTION, &[_, convention, ..]) if !self.names_by_offset => self.old_conventions.push(convention),
                    (VARIABLE, _) if !self.names_by_offset => {}
                    (id @ (VARIABLE | FUNCTION), &[offset, size, _, third, fourth, linkage, ..]) => {
                        self.globals.push(Global {
                            name_offset: offset as usize,
                            name_size: size as usize,
                            // A variable's fourth field is its initialiser; a function's says "only declared".
                            is_defined: (id == VARIABLE) == (fourth != 0),
                            linkage,
                            calling_convention: (id == FUNCTION).then_some(third),
                            address_space: third >> 2,
                        })
                    }
                    _ => {}
                },
            }
        }
        Ok(())
    }

    /// Finds the nodes `!{ptr @function, !"kernel", i32 1}`.
    fn read_annotations(&mut self, block: &mut BlockIter) -> Result<(), Error> {
        const VALUE: u64 = 2;
        const NODE: u64 = 3;
        const STRINGS: u64 = 35;
        const UNNUMBERED: [u64; 6] = [4, 6, 10, 36, 38, 39];
        // Operands count metadata from 1.
        let (mut number, mut kernel_string) = (1u64, None);
        let mut values = foldhash::HashMap::default();
        each_record(block, |mut record| {
            if record.id == STRINGS {
                let (count, offset) = (record.u64()?, record.u64()? as usize);
                let index = position_of(b"kernel", record.blob()?, count, offset);
                kernel_string = index.map(|index| number.wrapping_add(index));
                number = number.wrapping_add(count);
                return Ok(());
            }
            match (record.id, &fields(&mut record)?[..]) {
                (VALUE, &[_, value]) => _ = values.insert(number, value as usize),
                (NODE, [function, keys @ ..]) if keys.iter().any(|&key| Some(key) == kernel_string) => {
                    self.annotated_kernels.extend(values.get(function));
                }
                _ => {}
            }
            number = number.wrapping_add(u64::from(!UNNUMBERED.contains(&record.id)));
            Ok(())
        })
    }
}

/// The blob holds the strings' lengths and, from `offset` on, their characters.
fn position_of(wanted: &[u8], blob: &[u8], count: u64, offset: usize) -> Option<u64> {
    let (lengths, mut characters) = blob.split_at_checked(offset)?;
    let mut lengths = Cursor::new(lengths);
    for index in 0..count {
        let (string, rest) = characters.split_at_checked(lengths.read_vbr(6).ok()? as usize)?;
        if string == wanted {
            return Some(index);
        }
        characters = rest;
    }
    None
}

fn each_record<'a>(
    block: &mut BlockIter<'_, 'a>,
    mut visit: impl FnMut(RecordIter<'_, 'a>) -> Result<(), Error>,
) -> Result<(), Error> {
    while let Some(item) = block.try_next()? {
        if let BlockItem::Record(record) = item {
            visit(record)?;
        }
    }
    Ok(())
}

/// A record's operands, whether or not its abbreviation writes some of them as an array.
fn fields(record: &mut RecordIter) -> Result<Vec<u64>, Error> {
    use llvm_bitcode::bitcode::Payload;
    let mut fields = Vec::new();
    while let Some(field) = record.try_next()? {
        fields.push(field);
    }
    match record.payload()? {
        Some(Payload::Array(array)) => fields.extend(array),
        Some(Payload::Char6String(string)) => fields.extend(string.bytes().map(u64::from)),
        _ => {}
    }
    Ok(fields)
}

fn text(fields: &[u64]) -> String {
    fields.iter().map(|&field| char::from(field as u8)).collect()
}
