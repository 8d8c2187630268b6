//! The notes of a code object, and what its metadata says: in MessagePack, or in YAML in version 2.

use std::borrow::Cow;

use object::elf::SHT_NOTE;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::bytes::{Parsed, Reading};
use crate::base::elf::Elf;
use crate::model::{Argument, ArgumentKind, KernelDetail};

pub const METADATA: &str = "the kernel metadata";

const NT_AMD_HSA_ISA_VERSION: u32 = 3;
const NT_AMD_HSA_METADATA: u32 = 10;
const NT_AMDGPU_METADATA: u32 = 32;
/// A linker writes one.
const MAX_NOTE_SECTIONS: usize = 8;

#[derive(Deserialize)]
pub struct Metadata<Entry> {
    #[serde(rename = "amdhsa.kernels", alias = "Kernels", default = "Vec::new")]
    pub kernels: Vec<Entry>,
}

/// The part of a kernel's entry that the checks need. Skipping the rest is several times faster.
#[derive(Deserialize)]
pub struct ShortEntry<'a> {
    #[serde(rename = ".symbol", borrow)]
    pub symbol: &'a str,
}

#[derive(Deserialize)]
pub struct FullEntry<'a> {
    #[serde(rename = ".symbol", alias = "Name", borrow)]
    pub symbol: Cow<'a, str>,
    #[serde(rename = ".args", alias = "Args", default, borrow)]
    arguments: Vec<ArgumentEntry<'a>>,
    #[serde(rename = ".kernarg_segment_size")]
    pub argument_bytes: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    registers: Option<u32>,
    #[serde(rename = ".agpr_count")]
    accumulation_registers: Option<u16>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: Option<u32>,
    #[serde(rename = ".vgpr_spill_count")]
    spills: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    scalar_spills: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    workgroup_size: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    required_workgroup_size: Option<IgnoredAny>,
    #[serde(rename = "CodeProps")]
    v2: Option<V2Properties>,
}

/// Version 2 leaves out what is zero.
#[derive(Deserialize, Default)]
#[serde(default)]
struct V2Properties {
    #[serde(rename = "NumVGPRs")]
    registers: u32,
    #[serde(rename = "NumSGPRs")]
    scalar_registers: u32,
    #[serde(rename = "NumSpilledVGPRs")]
    spills: u32,
    #[serde(rename = "NumSpilledSGPRs")]
    scalar_spills: u32,
    #[serde(rename = "MaxFlatWorkGroupSize")]
    workgroup_size: Option<u32>,
}

#[derive(Deserialize)]
struct ArgumentEntry<'a> {
    #[serde(rename = ".size", alias = "Size")]
    size: u32,
    #[serde(rename = ".offset")]
    offset: Option<u32>,
    #[serde(rename = ".value_kind", alias = "ValueKind", borrow)]
    kind: Cow<'a, str>,
}

#[derive(Deserialize)]
struct StatedTarget<'a> {
    #[serde(rename = "amdhsa.target", borrow)]
    target: Option<&'a str>,
}

/// The metadata notes. An object that was linked from several has one for each.
pub fn message_pack_metadata<'a>(elf: &Elf<'a>) -> Parsed<Vec<&'a [u8]>> {
    notes(elf, b"AMDGPU", NT_AMDGPU_METADATA)
}

pub fn yaml_metadata<'a>(elf: &Elf<'a>) -> Parsed<Vec<&'a [u8]>> {
    notes(elf, b"AMD", NT_AMD_HSA_METADATA)
}

pub fn isa_versions<'a>(elf: &Elf<'a>) -> Parsed<Vec<&'a [u8]>> {
    notes(elf, b"AMD", NT_AMD_HSA_ISA_VERSION)
}

fn notes<'a>(elf: &Elf<'a>, owner: &[u8], kind: u32) -> Parsed<Vec<&'a [u8]>> {
    let mut found = Vec::new();
    for section in elf.sections_of(SHT_NOTE).take(MAX_NOTE_SECTIONS) {
        found.extend(elf.notes(section, owner, kind)?);
    }
    Ok(found)
}

pub fn from_message_pack<'a, T: Deserialize<'a>>(note: &'a [u8]) -> Parsed<T> {
    rmp_serde::from_slice(note).reading(METADATA)
}

/// The triple and the target ID, as the metadata states them.
pub fn target<'a>(elf: &Elf<'a>) -> Parsed<Option<&'a str>> {
    match message_pack_metadata(elf)?.last() {
        Some(note) => Ok(from_message_pack::<StatedTarget>(note)?.target),
        None => Ok(None),
    }
}

impl FullEntry<'_> {
    pub fn detail(&self) -> KernelDetail {
        let declared = self.arguments.iter().filter_map(ArgumentEntry::declared);
        let mut detail = KernelDetail {
            arguments: Some(declared.collect()),
            registers: self.registers,
            accumulation_registers: self.accumulation_registers,
            scalar_registers: self.scalar_registers,
            spills: self.spills,
            scalar_spills: self.scalar_spills,
            workgroup_size: self.workgroup_size,
            has_fixed_workgroup_size: self.required_workgroup_size.is_some(),
            barriers: None,
        };

        if let Some(v2) = &self.v2 {
            detail.registers = Some(v2.registers);
            detail.scalar_registers = Some(v2.scalar_registers);
            detail.spills = Some(v2.spills);
            detail.scalar_spills = Some(v2.scalar_spills);
            detail.workgroup_size = v2.workgroup_size;
        }
        detail
    }
}

impl ArgumentEntry<'_> {
    /// `None` for an argument that the runtime adds.
    fn declared(&self) -> Option<Argument> {
        let kind = match &*self.kind {
            "by_value" | "ByValue" => ArgumentKind::Value,
            "global_buffer" | "GlobalBuffer" => ArgumentKind::Pointer,
            "dynamic_shared_pointer" | "DynamicSharedPointer" => ArgumentKind::Pointer,
            kind if kind.starts_with("hidden_") || kind.starts_with("Hidden") => return None,
            _ => ArgumentKind::Handle,
        };
        Some(Argument {
            size: self.size,
            kind,
            offset: self.offset.and_then(|offset| offset.try_into().ok()),
        })
    }
}
