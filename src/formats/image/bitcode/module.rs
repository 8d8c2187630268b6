//! The few records of a bitcode module that say what it defines and for which GPU.

use super::annotations;
use super::stream::{Block, Item};
use crate::base::bytes::Parsed;

const MODULE_BLOCK_ID: u64 = 8;
const PARAMATTR_GROUP_BLOCK_ID: u64 = 10;
const IDENTIFICATION_BLOCK_ID: u64 = 13;
const METADATA_BLOCK_ID: u64 = 15;
const STRTAB_BLOCK_ID: u64 = 23;

const IDENTIFICATION_CODE_STRING: u64 = 1;
const MODULE_CODE_VERSION: u64 = 1;
const MODULE_CODE_TRIPLE: u64 = 2;
const MODULE_CODE_GLOBALVAR: u64 = 7;
const MODULE_CODE_FUNCTION: u64 = 8;

/// The version that came with LLVM 5.
const FIRST_VERSION_WITH_STRING_TABLE: u64 = 2;
/// The calling conventions `ptx_kernel`, `spir_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u64; 3] = [71, 76, 91];
const INTERNAL_LINKAGE: u64 = 3;
const PRIVATE_LINKAGE: u64 = 9;
/// A variable's address space shares a field with two flags.
const ADDRESS_SPACE_SHIFT: u32 = 2;

#[derive(Default)]
pub struct Module<'a> {
    pub triple: String,
    pub processor: Option<String>,
    pub producer: Option<String>,
    /// The variables and then the functions, in the order of their value numbers.
    pub globals: Vec<Global>,
    pub strings: Option<&'a [u8]>,
    /// If this is false, `globals` stays empty.
    pub has_names_in_string_table: bool,
    /// It has kernels that are not among `globals`.
    pub has_unnamed_kernels: bool,
}

pub struct Global {
    pub kind: GlobalKind,
    /// Where its name is in the string table.
    pub name_offset: u64,
    pub name_size: u64,
    pub is_defined: bool,
    linkage: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GlobalKind {
    Kernel,
    Function,
    Variable { address_space: u64 },
}

impl<'a> Module<'a> {
    pub fn parse(stream: &'a [u8]) -> Parsed<Self> {
        let mut module = Self::default();
        let mut top = Block::top(stream);
        while module.strings.is_none()
            && let Some(item) = top.next_item()?
        {
            if let Item::Block(block) = item {
                module.read_top_block(block)?;
            }
        }
        Ok(module)
    }

    fn read_top_block(&mut self, mut block: Block<'a>) -> Parsed<()> {
        match block.id {
            IDENTIFICATION_BLOCK_ID => {
                while let Some(record) = block.next_record()? {
                    if let [IDENTIFICATION_CODE_STRING, producer @ ..] = &record.fields[..] {
                        self.producer = Some(text(producer));
                    }
                }
            }
            MODULE_BLOCK_ID => {
                while let Some(item) = block.next_item()? {
                    match item {
                        Item::Block(inner) => self.read_inner_block(inner)?,
                        Item::Record(record) => self.add_record(&record.fields),
                    }
                }
            }
            STRTAB_BLOCK_ID => self.strings = block.next_record()?.map(|record| record.blob),
            _ => {}
        }
        Ok(())
    }

    fn read_inner_block(&mut self, mut block: Block) -> Parsed<()> {
        if block.id == PARAMATTR_GROUP_BLOCK_ID {
            while self.processor.is_none()
                && let Some(record) = block.next_record()?
            {
                self.processor = target_cpu(&text(&record.fields));
            }
        } else if block.id == METADATA_BLOCK_ID && self.triple.starts_with("nvptx") {
            for value_number in annotations::kernels(&mut block)? {
                self.mark_as_kernel(value_number);
            }
        }
        Ok(())
    }

    fn mark_as_kernel(&mut self, value_number: usize) {
        match self.globals.get_mut(value_number) {
            Some(global) if global.kind == GlobalKind::Function => global.kind = GlobalKind::Kernel,
            Some(_) => {}
            None => self.has_unnamed_kernels = true,
        }
    }

    fn add_record(&mut self, fields: &[u64]) {
        match *fields {
            [MODULE_CODE_VERSION, version] => {
                self.has_names_in_string_table = version >= FIRST_VERSION_WITH_STRING_TABLE;
            }
            [MODULE_CODE_TRIPLE, ref triple @ ..] => self.triple = text(triple),
            [MODULE_CODE_FUNCTION, _type, convention, ..] if !self.has_names_in_string_table => {
                self.has_unnamed_kernels |= KERNEL_CONVENTIONS.contains(&convention);
            }
            _ if self.has_names_in_string_table => self.globals.extend(Global::of(fields)),
            _ => {}
        }
    }
}

impl Global {
    /// `None` if the record declares no function and no variable.
    fn of(fields: &[u64]) -> Option<Self> {
        let [code, name_offset, name_size, _type, ref rest @ ..] = *fields else {
            return None;
        };
        let global = |kind, is_defined, linkage| Self {
            kind,
            name_offset,
            name_size,
            is_defined,
            linkage,
        };

        match (code, rest) {
            (MODULE_CODE_GLOBALVAR, &[flags, initialiser, linkage, ..]) => {
                let address_space = flags >> ADDRESS_SPACE_SHIFT;
                let kind = GlobalKind::Variable { address_space };
                Some(global(kind, initialiser != 0, linkage))
            }
            (MODULE_CODE_FUNCTION, &[convention, is_prototype, linkage, ..]) => {
                let kind = if KERNEL_CONVENTIONS.contains(&convention) {
                    GlobalKind::Kernel
                } else {
                    GlobalKind::Function
                };
                Some(global(kind, is_prototype == 0, linkage))
            }
            _ => None,
        }
    }

    pub fn is_private(&self) -> bool {
        self.linkage == PRIVATE_LINKAGE
    }

    pub fn is_local(&self) -> bool {
        self.linkage == INTERNAL_LINKAGE || self.is_private()
    }
}

/// In a group of attributes, each key and each value ends in a NUL.
fn target_cpu(attributes: &str) -> Option<String> {
    let (_, rest) = attributes.split_once("target-cpu\0")?;
    rest.split('\0').next().map(String::from)
}

/// A string is stored with one character in each field.
fn text(fields: &[u64]) -> String {
    let characters = fields.iter().map(|&field| char::from(field as u8));
    characters.collect()
}
