//! NVIDIA cubins.

mod attributes;
mod fingerprint;

use foldhash::HashMap;
use object::elf::{SHT_SYMTAB, STT_FUNC, STT_OBJECT};
use object::read::elf::{FileHeader, SectionHeader, Sym};

use self::attributes::Attributes;
use super::calls::introduce_callers;
use super::{Format, Sink, is_supplied_by_cuda};
use crate::bytes::{Fields, Parsed, to_text};
use crate::elf::{self, Elf, LE, Section, symbol_name};
use crate::model::{Kernel, Stage, VariableKind};
use crate::target::Target;
use crate::target::nvidia::{Isa, Scope};

pub const FORMAT: Format = Format {
    name: "cubin",
    extension: "cubin",
    sniff: |head| elf::machine(head) == Some(elf::CUDA),
    read,
};

/// Bits of `st_other`.
const ENTRY: u8 = 0x10;
const MANAGED: u8 = 0x04;
/// The symbol type of a variable that is not linked yet.
const CUDA_OBJECT: u8 = 13;
const OLD_EXACT_FLAG: u32 = 0x800;

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    data.range_at(
        elf.header.e_phoff(LE) as usize,
        usize::from(elf.header.e_phnum(LE)) * usize::from(elf.header.e_phentsize(LE)),
    )?;
    if elf.is_relocatable() {
        sink.contents.stage = Stage::Unlinked;
    }
    let attributes = Attributes::read(&elf, sink)?;
    let shared_memory = companions(&elf, b".nv.shared.");
    let literals = companions(&elf, b".nv.constant2.");
    let isa = isa(&elf, &attributes);
    let symbols = elf.symbols(SHT_SYMTAB)?;
    let layout = fingerprint::layout(symbols.iter());
    let is_debug_build = elf
        .sections
        .iter()
        .any(|section| elf.name_starts_with(section, b".debug_info"));
    // Both go by the index of a kernel's code section.
    let (mut kernels, mut calling) = (HashMap::default(), Vec::new());
    for (index, symbol) in symbols.enumerate().skip(1) {
        let is_function = symbol.st_type() == STT_FUNC;
        if !(is_function || symbol.st_type() == STT_OBJECT || symbol.st_type().0 == CUDA_OBJECT) {
            continue;
        }
        let name = symbol_name(&symbols, symbol)?;
        sink.spend(name.len())?;
        match elf.home(&symbols, index, symbol)? {
            None if symbol.is_undefined(LE) && !name.starts_with(b".nv.") => {
                sink.import(name, !(symbol.is_weak() || is_supplied_by_cuda(name)))?
            }
            None => {}
            Some((text, section)) if is_function && symbol.st_other().0 & ENTRY != 0 => {
                let literals = literals
                    .get(&text)
                    .map_or(Ok(&[][..]), |literals| elf.bytes(literals))?;
                let shared_memory = shared_memory
                    .get(&text)
                    .map_or(0, |section| section.sh_size(LE) as u32);
                let mut kernel = Kernel {
                    wave_size: Some(32),
                    ..fingerprint::kernel(
                        name,
                        elf.bytes(section)?,
                        literals,
                        isa.sm,
                        layout,
                        sink,
                    )?
                };
                if is_debug_build {
                    // There a variable's offset is an operand like any other.
                    kernel.fingerprint.unit_hash = layout.unwrap_or(0);
                }
                kernels.insert(text, sink.contents.kernels.len());
                attributes.add(kernel, shared_memory, index.0, text, sink);
            }
            Some((text, _)) if is_function && symbol.is_local() => {
                // A kernel holds its own copy of each function that it calls. Those that ptxas adds never vary.
                calling.extend((!name.starts_with(b"$__internal_")).then_some(text))
            }
            Some(_) if is_function => sink.export(name)?,
            Some((_, section)) => {
                let kind = match elf.name(section) {
                    _ if symbol.st_other().0 & MANAGED != 0 => VariableKind::Managed,
                    b".nv.global" | b".nv.global.init" => VariableKind::Global,
                    b".nv.constant3" => VariableKind::Constant,
                    _ => continue,
                };
                sink.variable(name, Some(symbol.st_size(LE)), kind, true)?;
            }
        }
    }
    let callers = calling
        .iter()
        .filter_map(|text| kernels.get(text).copied())
        .collect();
    introduce_callers(&mut sink.contents.kernels, callers);
    sink.contents.compiler = compiler(&elf);
    sink.contents.target = Some(Target::Nvidia(isa));
    Ok(())
}

fn isa(elf: &Elf, attributes: &Attributes) -> Isa {
    let flags = elf.header.e_flags(LE).0;
    let (sm, is_exact) = match elf.data[8] {
        ..8 => (flags & 0xff, flags & OLD_EXACT_FLAG != 0),
        8.. => (flags >> 8 & 0xff, attributes.is_for_one_gpu),
    };
    Isa {
        scope: if is_exact {
            Scope::Exact
        } else {
            Scope::Portable
        },
        ..Isa::cubin(sm as u16)
    }
}

/// The sections whose names start with `prefix`, by the index of their kernel's code section.
fn companions<'a>(elf: &Elf<'a>, prefix: &[u8]) -> HashMap<usize, &'a Section> {
    let sections = elf
        .sections
        .iter()
        .filter(|section| elf.name_starts_with(section, prefix));
    sections
        .map(|section| (section.sh_info(LE) as usize, section))
        .collect()
}

fn compiler(elf: &Elf) -> Option<String> {
    let note = elf.sections_of(object::elf::SHT_NOTE).next()?;
    let line = elf
        .bytes(note)
        .ok()?
        .split(|&byte| byte == 0)
        .find(|line| line.starts_with(b"Cuda compilation tools"))?;
    Some(to_text(line).into())
}
