//! Intel's zebin: native code in ELF, described in YAML.

use foldhash::HashMap;
use object::elf::{SHT_SYMTAB, STT_OBJECT};
use object::read::elf::Sym;
use serde::Deserialize;

use super::{Format, Sink};
use crate::bytes::{Fields, Parsed, malformed, to_text, yaml};
use crate::elf::{self, Elf, LE, symbol_name};
use crate::model::{Argument, ArgumentKind, Kernel, KernelDetail, Resources, VariableKind};
use crate::target::Target;
use crate::target::intel::{Isa, PSEUDO_KERNEL};

pub const FORMAT: Format = Format {
    name: "zebin",
    extension: "zebin",
    sniff,
    read,
};

/// `ET_ZEBIN_REL` to `ET_ZEBIN_DYN`.
const OWN_FILE_TYPES: std::ops::RangeInclusive<u16> = 0xff11..=0xff13;

#[derive(Deserialize)]
struct Info {
    #[serde(default)]
    kernels: Vec<KernelInfo>,
    #[serde(default)]
    global_host_access_table: Vec<HostAccess>,
}

#[derive(Deserialize)]
struct KernelInfo {
    name: String,
    #[serde(default)]
    execution_env: Environment,
    #[serde(default)]
    payload_arguments: Vec<Payload>,
    #[serde(default)]
    per_thread_memory_buffers: Vec<Buffer>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
struct Environment {
    simd_size: u8,
    grf_count: Option<u32>,
    slm_size: u32,
    has_stack_calls: bool,
    required_work_group_size: Vec<u32>,
}

#[derive(Deserialize)]
struct Payload {
    arg_type: String,
    #[serde(default)]
    size: u32,
    arg_index: Option<u32>,
}

#[derive(Deserialize)]
struct Buffer {
    size: u32,
}

#[derive(Deserialize)]
struct HostAccess {
    device_name: String,
    host_name: String,
}

fn sniff(head: &[u8]) -> bool {
    elf::machine(head).is_some_and(|machine| {
        machine == elf::INTEL_GPU
            || head
                .u16_at(16)
                .is_ok_and(|kind| OWN_FILE_TYPES.contains(&kind))
    })
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    let Some(section) = elf.section(".ze_info") else {
        return malformed("it has no .ze_info section");
    };
    let info: Info = yaml(&to_text(elf.bytes(section)?), ".ze_info")?;

    let mut texts = HashMap::default();
    for section in elf.sections.iter() {
        let name = elf.name(section);
        sink.spend(name.len())?;
        texts.extend(name.strip_prefix(b".text.").map(|kernel| (kernel, section)));
    }
    for kernel in info
        .kernels
        .iter()
        .filter(|kernel| kernel.name != PSEUDO_KERNEL)
    {
        let Some(text) = texts.get(kernel.name.as_bytes()) else {
            return malformed(".ze_info lists a kernel that has no code");
        };
        add_kernel(kernel, elf.bytes(text)?, sink)?;
    }

    let host_names: HashMap<_, _> = info
        .global_host_access_table
        .iter()
        .map(|entry| (entry.device_name.as_bytes(), entry.host_name.as_bytes()))
        .collect();
    let symbols = elf.symbols(SHT_SYMTAB)?;
    for (index, symbol) in symbols
        .enumerate()
        .filter(|(_, symbol)| symbol.st_type() == STT_OBJECT)
    {
        if let Some((_, section)) = elf.home(&symbols, index, symbol)? {
            let kind = if elf.name(section).ends_with(b".global") {
                VariableKind::Global
            } else {
                VariableKind::Constant
            };
            let name = symbol_name(&symbols, symbol)?;
            let host_name = host_names.get(name);
            sink.variable(
                host_name.unwrap_or(&name),
                Some(symbol.st_size(LE)),
                kind,
                host_name.is_some(),
            )?;
        }
    }
    sink.contents.target = Some(Target::Intel(isa(&elf)?));
    Ok(())
}

fn add_kernel(info: &KernelInfo, code: &[u8], sink: &mut Sink) -> Parsed<()> {
    // One argument may be passed in several pieces.
    let mut arguments = std::collections::BTreeMap::<u32, Argument>::new();
    for payload in &info.payload_arguments {
        let (size, kind) = match payload.arg_type.as_str() {
            "arg_byvalue" => (payload.size, ArgumentKind::Value),
            "arg_bypointer" => (8, ArgumentKind::Pointer),
            _ => continue,
        };
        let argument = arguments
            .entry(payload.arg_index.unwrap_or(0))
            .or_insert(Argument { size: 0, kind });
        argument.size = if kind == ArgumentKind::Value {
            argument.size.saturating_add(size)
        } else {
            size
        };
    }
    let environment = &info.execution_env;
    let mut kernel = Kernel {
        argument_bytes: Some(
            arguments
                .values()
                .map(|argument| argument.size)
                .fold(0, u32::saturating_add),
        ),
        resources: Some(Resources {
            shared_memory: environment.slm_size,
            scratch: info
                .per_thread_memory_buffers
                .iter()
                .map(|buffer| buffer.size)
                .fold(0, u32::saturating_add),
            has_dynamic_stack: environment.has_stack_calls,
        }),
        wave_size: (environment.simd_size != 0).then_some(environment.simd_size),
        ..sink.kernel(info.name.as_bytes(), code)?
    };

    if sink.needs.details {
        kernel.detail = Some(Box::new(KernelDetail {
            arguments: Some(arguments.into_values().collect()),
            registers: environment.grf_count,
            workgroup_size: environment
                .required_work_group_size
                .iter()
                .copied()
                .reduce(u32::saturating_mul),
            ..KernelDetail::default()
        }));
    }
    sink.contents.kernels.push(kernel);
    Ok(())
}

fn isa(elf: &Elf) -> Parsed<Isa> {
    let notes = elf
        .section(".note.intelgt.compat")
        .map_or(Ok(Vec::new()), |section| elf.notes(section, b"IntelGT"))?;
    let note = |kind| {
        notes
            .iter()
            .find(|note| note.0 == kind)
            .map_or(Ok(0), |note| note.1.u32_at(0))
    };
    Ok(Isa::from_notes(note(2)?, note(1)?, note(6)?))
}
