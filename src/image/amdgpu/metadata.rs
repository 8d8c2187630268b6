//! The metadata note, from which HIP takes its list of kernels.

use std::borrow::Cow;

use foldhash::HashMap;
use object::elf::SHT_NOTE;
use serde::Deserialize;

use crate::bytes::{Parsed, Reading, malformed, to_text, yaml};
use crate::elf::Elf;
use crate::image::Sink;
use crate::model::{Argument, ArgumentKind, KernelDetail};
use crate::wording::count;

const MESSAGE_PACK_NOTE: u32 = 32;
const V2_YAML_NOTE: u32 = 10;
const SYMBOL_KEY: &[u8] = b"\xa7.symbol";
/// Parsing notes above this size would take half of the time on a large library.
const LARGE_NOTE: usize = 16 << 10;

#[derive(Deserialize)]
struct Metadata<Entry> {
    #[serde(rename = "amdhsa.kernels", alias = "Kernels", default = "Vec::new")]
    kernels: Vec<Entry>,
}

/// The part of an entry that the checks need; skipping the rest is several times faster.
#[derive(Deserialize)]
struct Listed<'a> {
    #[serde(rename = ".symbol", borrow)]
    symbol: &'a str,
}

#[derive(Deserialize)]
struct Described<'a> {
    #[serde(rename = ".symbol", alias = "Name", borrow)]
    symbol: Cow<'a, str>,
    #[serde(rename = ".args", alias = "Args", default, borrow)]
    arguments: Vec<DescribedArgument<'a>>,
    #[serde(rename = ".kernarg_segment_size")]
    argument_bytes: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    registers: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    scalar_registers: Option<u32>,
    #[serde(rename = ".vgpr_spill_count")]
    spills: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    scalar_spills: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    workgroup_size: Option<u32>,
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
struct DescribedArgument<'a> {
    #[serde(rename = ".size", alias = "Size")]
    size: u32,
    #[serde(rename = ".value_kind", alias = "ValueKind", borrow)]
    kind: Cow<'a, str>,
}

/// An object linked from several has a note for each.
fn notes<'a>(elf: &Elf<'a>, owner: &[u8], kind: u32) -> Parsed<Vec<&'a [u8]>> {
    let mut found = Vec::new();
    for section in elf.sections_of(SHT_NOTE).take(8) {
        found.extend(
            elf.notes(section, owner)?
                .into_iter()
                .filter(|note| note.0 == kind)
                .map(|note| note.1),
        );
    }
    Ok(found)
}

pub fn target<'a>(elf: &Elf<'a>) -> Parsed<Option<&'a str>> {
    #[derive(Deserialize)]
    struct Stated<'a> {
        #[serde(rename = "amdhsa.target", borrow)]
        target: Option<&'a str>,
    }
    let Some(note) = notes(elf, b"AMDGPU", MESSAGE_PACK_NOTE)?.pop() else {
        return Ok(None);
    };
    Ok(rmp_serde::from_slice::<Stated>(note)
        .reading("the kernel metadata")?
        .target)
}

/// Checks the metadata against the kernels that the symbols gave, and adds their details.
pub fn apply(elf: &Elf, version: u8, names: &[&[u8]], sink: &mut Sink) -> Parsed<()> {
    let notes = if version == 2 {
        notes(elf, b"AMD", V2_YAML_NOTE)?
    } else {
        notes(elf, b"AMDGPU", MESSAGE_PACK_NOTE)?
    };
    if notes.is_empty() && !sink.contents.kernels.is_empty() {
        return malformed(
            "it has kernels and no metadata note, without which HIP does not load it",
        );
    }
    if !sink.needs.details
        && matches!(notes[..], [note] if note.len() > LARGE_NOTE && lists_exactly(note, names))
    {
        return Ok(());
    }
    let mut roll = Roll::new(sink);
    for note in notes {
        if version == 2 {
            let text = to_text(note);
            let metadata: Metadata<Described> = yaml(&text, "the kernel metadata")?;
            metadata
                .kernels
                .into_iter()
                .try_for_each(|entry| roll.describe(entry, sink))?;
        } else if sink.needs.details {
            let metadata: Metadata<Described> =
                rmp_serde::from_slice(note).reading("the kernel metadata")?;
            metadata
                .kernels
                .into_iter()
                .try_for_each(|entry| roll.describe(entry, sink))?;
        } else {
            let metadata: Metadata<Listed> =
                rmp_serde::from_slice(note).reading("the kernel metadata")?;
            metadata
                .kernels
                .into_iter()
                .try_for_each(|entry| roll.call(entry.symbol, sink).map(drop))?;
        }
    }
    match roll.unknown {
        0 => Ok(()),
        unknown => malformed(format!(
            "its metadata lists {} with no descriptor symbol",
            count(unknown, "kernel")
        )),
    }
}

/// Whether the note's entries name just these descriptors, in this order, as a compiler writes them.
fn lists_exactly(note: &[u8], names: &[&[u8]]) -> bool {
    let mut names = names.iter();
    let is_next = |key: usize| {
        let mut value = &note[key + SYMBOL_KEY.len()..];
        let length = rmp::decode::read_str_len(&mut value).ok();
        names
            .next()
            .is_some_and(|name| length == Some(name.len() as u32) && value.starts_with(name))
    };
    memchr::memmem::find_iter(note, SYMBOL_KEY).all(is_next) && names.next().is_none()
}

/// Matches metadata entries with kernels.
struct Roll {
    /// A kernel's index, and whether an entry has named it.
    kernels: HashMap<crate::names::NameId, (usize, bool)>,
    unknown: usize,
}

impl Roll {
    fn new(sink: &mut Sink) -> Self {
        let kernels = sink
            .contents
            .kernels
            .iter()
            .enumerate()
            .map(|(index, kernel)| (kernel.name, (index, false)))
            .collect();
        Self {
            kernels,
            unknown: 0,
        }
    }

    fn call(&mut self, symbol: &str, sink: &mut Sink) -> Parsed<Option<usize>> {
        let name = sink.name(symbol.strip_suffix(".kd").unwrap_or(symbol).as_bytes())?;
        let Some((index, is_named)) = self.kernels.get_mut(&name) else {
            self.unknown += 1;
            return Ok(None);
        };
        // A second entry for one symbol is a second kernel of that name, as HIP sees it.
        if std::mem::replace(is_named, true) {
            let contents = &mut sink.contents;
            contents.kernels.push(contents.kernels[*index].clone());
        }
        Ok(Some(*index))
    }

    fn describe(&mut self, entry: Described, sink: &mut Sink) -> Parsed<()> {
        let Some(index) = self
            .call(&entry.symbol, sink)?
            .filter(|_| sink.needs.details)
        else {
            return Ok(());
        };
        let kernel = &mut sink.contents.kernels[index];
        kernel.argument_bytes = entry.argument_bytes.or(kernel.argument_bytes);
        let v2 = entry.v2.as_ref();
        kernel.detail = Some(Box::new(KernelDetail {
            arguments: Some(entry.arguments.iter().filter_map(argument).collect()),
            registers: entry.registers.or(v2.map(|v2| v2.registers)),
            scalar_registers: entry.scalar_registers.or(v2.map(|v2| v2.scalar_registers)),
            spills: entry.spills.or(v2.map(|v2| v2.spills)),
            scalar_spills: entry.scalar_spills.or(v2.map(|v2| v2.scalar_spills)),
            workgroup_size: entry.workgroup_size.or(v2.and_then(|v2| v2.workgroup_size)),
        }));
        Ok(())
    }
}

fn argument(described: &DescribedArgument) -> Option<Argument> {
    let kind = match &*described.kind {
        "by_value" | "ByValue" => ArgumentKind::Value,
        "global_buffer" | "GlobalBuffer" | "dynamic_shared_pointer" | "DynamicSharedPointer" => {
            ArgumentKind::Pointer
        }
        kind if kind.starts_with("hidden_") || kind.starts_with("Hidden") => return None,
        _ => ArgumentKind::Handle,
    };
    Some(Argument {
        size: described.size,
        kind,
    })
}
