//! The `.nv.info` sections, which describe a cubin's functions, and `.nv.compat`.
//!
//! The names of the constants are those that `cuobjdump -elf` prints.

use std::num::NonZeroU16;

use foldhash::HashMap;
use object::elf::SectionType;
use object::read::elf::SectionHeader;
use scroll::{Pread, SizeWith};

use super::spills;
use crate::base::bytes::{Fields, Layout, Parsed};
use crate::base::elf::{Elf, LE};
use crate::base::facts::libraries::threads_for_registers;
use crate::base::facts::nvidia::FIRST_TOOLKIT_THAT_MARKS_SPILLS;
use crate::formats::image::Sink;
use crate::model::{Argument, ArgumentKind, KernelDetail, Resources};

const SHT_CUDA_INFO: SectionType = SectionType(0x7000_0000);
const SHT_CUDA_COMPAT_INFO: SectionType = SectionType(0x7000_0086);

/// The format of a record that is followed by data of its own.
const EIFMT_SVAL: u8 = 4;

const EIATTR_MAX_THREADS: u8 = 0x05;
const EIATTR_REQNTID: u8 = 0x10;
const EIATTR_MIN_STACK_SIZE: u8 = 0x12;
const EIATTR_KPARAM_INFO: u8 = 0x17;
const EIATTR_CBANK_PARAM_SIZE: u8 = 0x19;
const EIATTR_REGCOUNT: u8 = 0x2f;
const EIATTR_CUDA_API_VERSION: u8 = 0x37;
const EIATTR_KPARAM_INFO_V2: u8 = 0x45;
const EIATTR_NUM_BARRIERS: u8 = 0x4c;
const EIATTR_ANNOTATIONS: u8 = 0x55;
const EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET: u8 = 0x09;

/// The kind of annotation that marks an instruction as a spill or a refill.
const SPILL_REFILL: u32 = 1;
/// The size of a stack that recursion leaves open.
const UNKNOWN_STACK_SIZE: u32 = u32::MAX;
/// Where the size starts in the last word of an `EIATTR_KPARAM_INFO`.
const PARAMETER_SIZE_SHIFT: u32 = 18;
const WHAT: &str = "an attribute of a function";

#[derive(Pread, SizeWith)]
struct AttributeHeader {
    format: u8,
    attribute: u8,
    /// With `EIFMT_SVAL`, the size of the data that follows.
    value: u16,
}

/// The data of an attribute that gives a number for one function.
#[derive(Pread, SizeWith)]
struct FunctionValue {
    symbol_index: u32,
    value: u32,
}

#[derive(Pread, SizeWith)]
struct ParameterInfo {
    _index: u32,
    ordinal: u16,
    offset: u16,
    size_and_flags: u32,
}

#[derive(Pread, SizeWith)]
struct Annotation {
    kind: u32,
    instruction_offset: u32,
}

struct Attribute<'a> {
    attribute: u8,
    value: u16,
    data: &'a [u8],
}

#[derive(Default)]
pub struct Attributes {
    /// The registers of each function, by the index of its symbol.
    registers: HashMap<usize, u32>,
    /// The stack of each function, by the index of its symbol.
    stack_sizes: HashMap<usize, u32>,
    /// What is said of each kernel, by the index of its code section.
    kernels: HashMap<usize, KernelInfo>,
}

/// What a kernel's own `.nv.info` section says.
#[derive(Default)]
struct KernelInfo {
    argument_bytes: u32,
    parameters: Vec<Parameter>,
    workgroup_size: Option<u32>,
    has_fixed_workgroup_size: bool,
    barriers: Option<u8>,
    toolkit: Option<u32>,
    spill_offsets: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Parameter {
    ordinal: u16,
    offset: u16,
    size: u32,
}

/// The two numbers by which attributes refer to a kernel.
#[derive(Clone, Copy)]
pub struct KernelKey {
    pub symbol_index: usize,
    pub section_index: usize,
}

impl Attributes {
    pub fn read(elf: &Elf, sink: &mut Sink) -> Parsed<Self> {
        let mut attributes = Self::default();
        for section in elf.sections_of(SHT_CUDA_INFO) {
            let mut rest = elf.bytes(section)?;
            sink.allowance.spend(rest.len())?;

            let mut info = KernelInfo::default();
            while let Some(record) = Attribute::take_from(&mut rest)? {
                attributes.add(&record)?;
                info.add(&record, sink.wanted.details)?;
            }
            info.parameters.sort_unstable();

            let code_section = section.sh_info(LE) as usize;
            attributes.kernels.insert(code_section, info);
        }
        Ok(attributes)
    }

    #[inline]
    fn add(&mut self, record: &Attribute) -> Parsed<()> {
        let by_function = match record.attribute {
            EIATTR_REGCOUNT => &mut self.registers,
            EIATTR_MIN_STACK_SIZE => &mut self.stack_sizes,
            _ => return Ok(()),
        };
        let stated: FunctionValue = record.data.read_at(0, WHAT)?;
        by_function.insert(stated.symbol_index as usize, stated.value);
        Ok(())
    }

    pub fn argument_bytes(&self, kernel: KernelKey) -> u32 {
        let info = self.kernels.get(&kernel.section_index);
        info.map_or(0, |info| info.argument_bytes)
    }

    pub fn resources(&self, kernel: KernelKey, shared_memory: u32) -> Resources {
        let stack = *self.stack_sizes.get(&kernel.symbol_index).unwrap_or(&0);
        let has_dynamic_stack = stack == UNKNOWN_STACK_SIZE;
        let registers = self.registers.get(&kernel.symbol_index);
        Resources {
            shared_memory,
            scratch: if has_dynamic_stack { 0 } else { stack },
            has_dynamic_stack,
            max_threads: registers.and_then(|&used| NonZeroU16::new(threads_for_registers(used))),
            ..Resources::default()
        }
    }

    pub fn detail(&self, kernel: KernelKey, sm: u16, code: &[u8]) -> KernelDetail {
        let no_info = KernelInfo::default();
        let info = self.kernels.get(&kernel.section_index);
        let info = info.unwrap_or(&no_info);

        // An older ptxas marks no spills, but a kernel with no stack has none.
        let has_stack = self.stack_sizes.get(&kernel.symbol_index) > Some(&0);
        let states_spills = !has_stack
            || !info.spill_offsets.is_empty()
            || info.toolkit >= Some(FIRST_TOOLKIT_THAT_MARKS_SPILLS);
        let spills = spills::stored_registers(sm, code, &info.spill_offsets);

        let arguments = info.parameters.iter().map(|parameter| Argument {
            size: parameter.size,
            kind: ArgumentKind::Unknown,
            offset: Some(parameter.offset),
        });
        KernelDetail {
            arguments: Some(arguments.collect()),
            registers: self.registers.get(&kernel.symbol_index).copied(),
            spills: states_spills.then_some(spills),
            workgroup_size: info.workgroup_size,
            has_fixed_workgroup_size: info.has_fixed_workgroup_size,
            barriers: info.barriers,
            ..KernelDetail::default()
        }
    }
}

impl KernelInfo {
    #[inline]
    fn add(&mut self, record: &Attribute, wants_details: bool) -> Parsed<()> {
        match record.attribute {
            EIATTR_CBANK_PARAM_SIZE => self.argument_bytes = record.value.into(),
            EIATTR_KPARAM_INFO | EIATTR_KPARAM_INFO_V2 if wants_details => {
                self.parameters.push(record.parameter()?);
            }
            EIATTR_MAX_THREADS | EIATTR_REQNTID if wants_details => {
                let dimensions: [u32; 3] = record.data.read_at(0, WHAT)?;
                self.workgroup_size = dimensions.into_iter().reduce(u32::saturating_mul);
                self.has_fixed_workgroup_size = record.attribute == EIATTR_REQNTID;
            }
            EIATTR_NUM_BARRIERS => self.barriers = Some(record.value as u8),
            EIATTR_CUDA_API_VERSION => self.toolkit = u32::peek(record.data),
            EIATTR_ANNOTATIONS if wants_details => self.add_spills(record.data),
            _ => {}
        }
        Ok(())
    }

    fn add_spills(&mut self, annotations: &[u8]) {
        for stored in annotations.chunks(Annotation::stored_size()) {
            // Other kinds may have other sizes.
            match Annotation::peek(stored) {
                Some(annotation) if annotation.kind == SPILL_REFILL => {
                    self.spill_offsets.push(annotation.instruction_offset);
                }
                _ => break,
            }
        }
    }
}

impl<'a> Attribute<'a> {
    /// Takes the next record off the start of `rest`.
    #[inline]
    fn take_from(rest: &mut &'a [u8]) -> Parsed<Option<Self>> {
        let Some(header) = AttributeHeader::peek(rest) else {
            return Ok(None);
        };
        let has_data = header.format == EIFMT_SVAL;
        let size = if has_data { header.value } else { 0 };

        let range = rest.range_at(AttributeHeader::stored_size(), size, WHAT)?;
        let record = Self {
            attribute: header.attribute,
            value: header.value,
            data: &rest[range.clone()],
        };
        *rest = &rest[range.end..];
        Ok(Some(record))
    }

    fn parameter(&self) -> Parsed<Parameter> {
        let info: ParameterInfo = self.data.read_at(0, WHAT)?;
        let size = match self.attribute {
            EIATTR_KPARAM_INFO => info.size_and_flags >> PARAMETER_SIZE_SHIFT,
            _ => info.size_and_flags & u32::from(u16::MAX),
        };
        Ok(Parameter {
            ordinal: info.ordinal,
            offset: info.offset,
            size,
        })
    }
}

/// Whether `.nv.compat` gives the cubin's target the suffix `a`.
pub fn is_for_one_gpu(elf: &Elf) -> Parsed<bool> {
    let Some(section) = elf.sections_of(SHT_CUDA_COMPAT_INFO).next() else {
        return Ok(false);
    };

    let mut rest = elf.bytes(section)?;
    while let Some(record) = Attribute::take_from(&mut rest)? {
        if record.attribute == EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET {
            return Ok(record.value == 1);
        }
    }
    Ok(false)
}
