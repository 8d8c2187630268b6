//! The `.nv.info` sections, which describe a cubin's functions.

use foldhash::HashMap;
use object::elf::SectionType;
use object::read::elf::SectionHeader;

use crate::bytes::{Fields, Parsed};
use crate::elf::{Elf, LE};
use crate::image::Sink;
use crate::model::{Argument, ArgumentKind, Kernel, KernelDetail, Resources};

const INFO_SECTION: SectionType = SectionType(0x7000_0000);
const COMPATIBILITY_SECTION: SectionType = SectionType(0x7000_0086);
/// The record format whose second half-word is a length, not a value.
const SIZED: u8 = 4;

const MAX_THREADS: u8 = 0x05;
const REQUIRED_THREADS: u8 = 0x10;
const STACK_SIZE: u8 = 0x12;
const PARAMETER: u8 = 0x17;
const PARAMETER_BYTES: u8 = 0x19;
const REGISTERS: u8 = 0x2f;
const LARGE_PARAMETER: u8 = 0x45;
/// In the compatibility section: the `a` suffix.
const ACCELERATOR_TARGET: u8 = 0x09;

#[derive(Default)]
pub struct Attributes {
    pub is_for_one_gpu: bool,
    /// By symbol index.
    registers: HashMap<usize, u32>,
    stack_sizes: HashMap<usize, u32>,
    /// By the index of the code section.
    signatures: HashMap<usize, Signature>,
}

#[derive(Default)]
struct Signature {
    bytes: u32,
    /// Ordinal and size.
    parameters: Vec<(u16, u32)>,
    threads: Option<u32>,
}

impl Attributes {
    pub fn read(elf: &Elf, sink: &mut Sink) -> Parsed<Self> {
        let mut all = Self::default();
        for section in elf.sections_of(INFO_SECTION) {
            let bytes = elf.bytes(section)?;
            sink.spend(bytes.len())?;
            let signature = all
                .signatures
                .entry(section.sh_info(LE) as usize)
                .or_default();
            each_record(bytes, |attribute, value| {
                match attribute {
                    REGISTERS => _ = all.registers.insert(value.size32_at(0)?, value.u32_at(4)?),
                    STACK_SIZE => {
                        _ = all
                            .stack_sizes
                            .insert(value.size32_at(0)?, value.u32_at(4)?)
                    }
                    PARAMETER_BYTES => signature.bytes = value.u16_at(0)?.into(),
                    _ if !sink.needs.details => {}
                    PARAMETER => signature
                        .parameters
                        .push((value.u16_at(4)?, value.u32_at(8)? >> 18)),
                    LARGE_PARAMETER => signature
                        .parameters
                        .push((value.u16_at(4)?, value.u16_at(8)?.into())),
                    MAX_THREADS | REQUIRED_THREADS => {
                        signature.threads = Some(
                            value
                                .u32_at(0)?
                                .saturating_mul(value.u32_at(4)?)
                                .saturating_mul(value.u32_at(8)?),
                        );
                    }
                    _ => {}
                }
                Ok(())
            })?;
        }
        if let Some(section) = elf.sections_of(COMPATIBILITY_SECTION).next() {
            each_record(elf.bytes(section)?, |attribute, value| {
                all.is_for_one_gpu |= attribute == ACCELERATOR_TARGET && value.first() == Some(&1);
                Ok(())
            })?;
        }
        Ok(all)
    }

    pub fn add(
        &self,
        mut kernel: Kernel,
        shared_memory: u32,
        symbol: usize,
        code_section: usize,
        sink: &mut Sink,
    ) {
        let signature = self.signatures.get(&code_section);
        let stack = self.stack_sizes.get(&symbol).copied().unwrap_or(0);
        // All ones stands for a size that recursion leaves open.
        let has_dynamic_stack = stack == u32::MAX;
        let argument_bytes = signature.map_or(0, |signature| signature.bytes);
        kernel.argument_bytes = Some(argument_bytes);
        kernel.resources = Some(Resources {
            shared_memory,
            scratch: if has_dynamic_stack { 0 } else { stack },
            has_dynamic_stack,
        });
        if sink.needs.details {
            let mut parameters = signature
                .map(|signature| signature.parameters.clone())
                .unwrap_or_default();
            parameters.sort_unstable();
            kernel.detail = Some(Box::new(KernelDetail {
                arguments: Some(
                    parameters
                        .into_iter()
                        .map(|(_, size)| Argument {
                            size,
                            kind: ArgumentKind::Unknown,
                        })
                        .collect(),
                ),
                registers: self.registers.get(&symbol).copied(),
                workgroup_size: signature.and_then(|signature| signature.threads),
                ..KernelDetail::default()
            }));
        }
        sink.contents.kernels.push(kernel);
    }
}

fn each_record(mut bytes: &[u8], mut visit: impl FnMut(u8, &[u8]) -> Parsed<()>) -> Parsed<()> {
    while let [format, attribute, _, _, ..] = *bytes {
        let size = if format == SIZED {
            bytes.u16_at(2)?.into()
        } else {
            0
        };
        visit(
            attribute,
            if format == SIZED {
                bytes.bytes_at(4, size)?
            } else {
                &bytes[2..4]
            },
        )?;
        bytes = &bytes[4 + size..];
    }
    Ok(())
}
