//! The few records of a bitcode module that say what it defines and for which GPU.

use foldhash::HashSet;
use llvm_bitcode::Cursor;

use super::stream::{Bits, Block, Item};
use crate::bytes::Parsed;

const MODULE_BLOCK: u64 = 8;
const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
const IDENTIFICATION_BLOCK: u64 = 13;
const METADATA_BLOCK: u64 = 15;
const STRING_TABLE_BLOCK: u64 = 23;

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
    pub fn parse(stream: &'a [u8]) -> Parsed<Self> {
        let (mut module, mut top) = (Self::default(), Block::top(stream));
        while module.strings.is_none()
            && let Some(item) = top.next_item()?
        {
            let Item::Block(mut block) = item else {
                continue;
            };
            match block.id {
                IDENTIFICATION_BLOCK => block.each_record(|fields, _| {
                    if let [1, producer @ ..] = fields {
                        module.producer = Some(text(producer));
                    }
                })?,
                MODULE_BLOCK => module.read_module(&mut block)?,
                STRING_TABLE_BLOCK => block.each_record(|_, blob| module.strings = Some(blob))?,
                _ => {}
            }
        }
        Ok(module)
    }

    fn read_module(&mut self, module: &mut Block) -> Parsed<()> {
        while let Some(item) = module.next_item()? {
            match item {
                Item::Block(mut block) if block.id == ATTRIBUTE_GROUP_BLOCK => {
                    block.each_record(|fields, _| {
                        let attributes = text(fields);
                        let processor = attributes
                            .split_once("target-cpu\0")
                            .and_then(|(_, rest)| rest.split('\0').next());
                        self.processor = self.processor.take().or(processor.map(String::from));
                    })?
                }
                Item::Block(mut block)
                    if block.id == METADATA_BLOCK && self.triple.starts_with("nvptx") =>
                {
                    self.read_annotations(&mut block)?
                }
                Item::Block(_) => {}
                Item::Record(record) => self.add(&record.fields),
            }
        }
        Ok(())
    }

    fn add(&mut self, record: &[u64]) {
        const VERSION: u64 = 1;
        const TRIPLE: u64 = 2;
        const VARIABLE: u64 = 7;
        const FUNCTION: u64 = 8;
        match *record {
            [VERSION, version] => self.names_by_offset = version >= 2,
            [TRIPLE, ref triple @ ..] => self.triple = text(triple),
            [FUNCTION, _, convention, ..] if !self.names_by_offset => {
                self.old_conventions.push(convention)
            }
            [
                code @ (VARIABLE | FUNCTION),
                offset,
                size,
                _,
                third,
                fourth,
                linkage,
                ..,
            ] if self.names_by_offset => {
                self.globals.push(Global {
                    name_offset: offset as usize,
                    name_size: size as usize,
                    // A variable's fourth field is its initialiser; a function's says "only declared".
                    is_defined: (code == VARIABLE) == (fourth != 0),
                    linkage,
                    calling_convention: (code == FUNCTION).then_some(third),
                    address_space: third >> 2,
                })
            }
            _ => {}
        }
    }

    /// Finds the nodes `!{ptr @function, !"kernel", i32 1}`.
    fn read_annotations(&mut self, block: &mut Block) -> Parsed<()> {
        const VALUE: u64 = 2;
        const NODE: u64 = 3;
        const STRINGS: u64 = 35;
        const UNNUMBERED: [u64; 6] = [4, 6, 10, 36, 38, 39];
        // Operands count metadata from 1.
        let (mut number, mut kernel_string) = (1u64, None);
        let mut values = foldhash::HashMap::default();
        block.each_record(|fields, blob| {
            let mut defined = u64::from(
                fields
                    .first()
                    .is_some_and(|code| !UNNUMBERED.contains(code)),
            );
            match *fields {
                [STRINGS, count, offset] => {
                    kernel_string = position_of(b"kernel", blob, count, offset as usize)
                        .map(|index| number.wrapping_add(index));
                    defined = count;
                }
                [VALUE, _, value] => _ = values.insert(number, value as usize),
                [NODE, function, ref keys @ ..]
                    if keys.iter().any(|&key| Some(key) == kernel_string) =>
                {
                    self.annotated_kernels.extend(values.get(&function))
                }
                _ => {}
            }
            number = number.wrapping_add(defined);
        })
    }
}

/// The blob holds the strings' lengths and, from `offset` on, their characters.
fn position_of(wanted: &[u8], blob: &[u8], count: u64, offset: usize) -> Option<u64> {
    let (lengths, mut characters) = blob.split_at_checked(offset)?;
    let mut lengths = Bits(Cursor::new(lengths));
    for index in 0..count {
        let (string, rest) = characters.split_at_checked(lengths.variable(6).ok()? as usize)?;
        if string == wanted {
            return Some(index);
        }
        characters = rest;
    }
    None
}

fn text(fields: &[u64]) -> String {
    fields
        .iter()
        .map(|&field| char::from(field as u8))
        .collect()
}
