//! Intel's zebin: native code in ELF, described in YAML.

mod info;

use foldhash::HashMap;
use object::elf::{SHT_SYMTAB, STT_OBJECT};

use self::info::Info;
use super::sink::NewVariable;
use super::{Format, Sink, total_size};
use crate::base::bytes::{Fields, Parsed, malformed, to_text, yaml};
use crate::base::elf::{Elf, Kind, Section, Symbols};
use crate::base::target::Target;
use crate::base::target::intel::{Isa, PSEUDO_KERNEL};
use crate::model::{Demand, Kernel, Resource, VariableKind};

pub const FORMAT: Format = Format {
    name: "zebin",
    extension: "zebin",
    sniff: |head| Kind::of(head) == Some(Kind::Zebin),
    read,
};

const NT_INTELGT_PRODUCT_FAMILY: u32 = 1;
const NT_INTELGT_GFXCORE_FAMILY: u32 = 2;
const NT_INTELGT_PRODUCT_CONFIG: u32 = 6;

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    let Some(section) = elf.section(".ze_info") else {
        return malformed("it has no .ze_info section");
    };
    let info: Info = yaml(&to_text(elf.bytes(section)?), ".ze_info")?;

    read_kernels(&elf, &info, sink)?;
    read_variables(&elf, &info, sink)?;
    sink.contents.target = Some(Target::Intel(isa(&elf)?));
    Ok(())
}

fn read_kernels(elf: &Elf, info: &Info, sink: &mut Sink) -> Parsed<()> {
    let code_sections = code_sections(elf, sink)?;
    for described in &info.kernels {
        if described.name == PSEUDO_KERNEL {
            continue;
        }
        let name = described.name.as_bytes();
        let Some(section) = code_sections.get(name) else {
            return malformed(".ze_info lists a kernel that has no code");
        };

        let code = elf.bytes(section)?;
        let kernel = Kernel {
            fingerprint: sink.plain_fingerprint(code),
            argument_bytes: Some(total_size(&described.arguments())),
            resources: Some(described.resources()),
            wave_size: described.wave_size(),
            detail: sink.wanted.details.then(|| Box::new(described.detail())),
            ..sink.new_kernel(name, code)?
        };
        if let Some(size) = described.workgroup_size() {
            sink.contents.demands.push(Demand {
                kernel: kernel.name,
                resource: Resource::WorkgroupSize,
                amount: Some(size.into()),
            });
        }
        sink.add_kernel(kernel);
    }
    Ok(())
}

/// Each kernel's section, by the kernel's name.
fn code_sections<'a>(elf: &Elf<'a>, sink: &mut Sink) -> Parsed<HashMap<&'a [u8], &'a Section>> {
    let mut sections = HashMap::default();
    for section in elf.sections.iter() {
        let name = elf.name(section);
        sink.allowance.spend(name.len())?;
        if let Some(kernel) = name.strip_prefix(b".text.") {
            sections.insert(kernel, section);
        }
    }
    Ok(sections)
}

fn read_variables(elf: &Elf, info: &Info, sink: &mut Sink) -> Parsed<()> {
    let mut host_names = HashMap::default();
    for entry in &info.global_host_access_table {
        host_names.insert(entry.device_name.as_bytes(), entry.host_name.as_bytes());
    }

    let symbols = Symbols::of(elf, SHT_SYMTAB)?;
    for (index, symbol) in symbols.enumerate() {
        if symbol.st_type() != STT_OBJECT {
            continue;
        }
        let Some(definition) = symbols.definition(index, symbol)? else {
            continue;
        };

        let kind = if elf.name(definition.section).ends_with(b".global") {
            VariableKind::Global
        } else {
            VariableKind::Constant
        };
        let name = symbols.name(symbol)?;
        let host_name = host_names.get(name).copied();
        sink.add_variable(NewVariable {
            name: host_name.unwrap_or(name),
            size: Some(definition.size()),
            kind,
            is_visible: host_name.is_some(),
        })?;
    }
    Ok(())
}

fn isa(elf: &Elf) -> Parsed<Isa> {
    Ok(Isa::from_notes(
        note_value(elf, NT_INTELGT_GFXCORE_FAMILY)?,
        note_value(elf, NT_INTELGT_PRODUCT_FAMILY)?,
        note_value(elf, NT_INTELGT_PRODUCT_CONFIG)?,
    ))
}

/// The number in a note. To the driver, a note that is absent is one that holds zero.
fn note_value(elf: &Elf, kind: u32) -> Parsed<u32> {
    let Some(section) = elf.section(".note.intelgt.compat") else {
        return Ok(0);
    };
    match elf.notes(section, b"IntelGT", kind)?.first() {
        Some(note) => note.read_at(0, "a note that names the GPU"),
        None => Ok(0),
    }
}
