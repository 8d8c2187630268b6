//! AMDGPU code objects, versions 2 to 6.

mod fingerprint;
mod header;
mod metadata;

use foldhash::{HashMap, HashSet};
use object::elf::{
    Rela64, SHF_ALLOC, SHF_WRITE, SHT_DYNSYM, SHT_RELA, SHT_SYMTAB, STT_FUNC, STT_OBJECT,
};
use object::read::elf::{Rela, SectionHeader, Sym};

use self::fingerprint::{Dependency, Fingerprinter};
use super::calls::introduce_callers;
use super::{Format, Sink};
use crate::bytes::{Fields, Parsed, Reading};
use crate::elf::{self, Elf, LE, Section, Symbol, symbol_name};
use crate::facts::Feature;
use crate::facts::amd::Encoding;
use crate::model::{Kernel, Resources, Stage, VariableKind};
use crate::target::Target;

pub const FORMAT: Format = Format {
    name: "AMDGPU code object",
    extension: "hsaco",
    sniff: |head| elf::machine(head) == Some(elf::AMDGPU),
    read,
};

/// The symbol type of a version 2 kernel.
const HSA_KERNEL: u8 = 10;
const V2_HEADER_SIZE: usize = 256;
const DESCRIPTOR_SUFFIX: &[u8] = b".kd";

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let elf = Elf::parse(data)?;
    elf.expect_whole()?;
    let version = header::code_object_version(&elf)?;
    let isa = header::isa(&elf, version)?;
    sink.contents.version = format!("v{version}");
    sink.contents.has_forced_features = version < 4;
    sink.contents.compiler = compiler(&elf);
    sink.contents.features.push(if isa.is_generic() {
        Feature::GenericTarget
    } else {
        Feature::CodeObject(version)
    });
    if elf.is_relocatable() {
        sink.contents.stage = Stage::Unlinked;
    }
    let descriptors = read_symbols(&elf, isa.facts().map(|processor| processor.encoding), sink)?;
    if sink.needs.checks || sink.needs.details {
        metadata::apply(&elf, version, &descriptors, sink)?;
    }
    sink.contents.target = Some(Target::Amd(isa));
    Ok(())
}

fn compiler(elf: &Elf) -> Option<String> {
    let mut lines = elf
        .bytes(elf.section(".comment")?)
        .ok()?
        .split(|&byte| byte == 0);
    let line = lines.find(|line| !line.is_empty() && !line.starts_with(b"Linker:"))?;
    Some(String::from_utf8_lossy(line).into())
}

/// Returns the names of the kernels' descriptors.
fn read_symbols<'a>(
    elf: &Elf<'a>,
    encoding: Option<Encoding>,
    sink: &mut Sink,
) -> Parsed<Vec<&'a [u8]>> {
    let mut symbols = elf.symbols(SHT_SYMTAB)?;
    if symbols.is_empty() {
        symbols = elf.symbols(SHT_DYNSYM)?;
        sink.contents.is_stripped = true;
    }
    let relocated = relocated_imports(elf, sink)?;
    let (mut descriptors, mut functions, mut managed) = (Vec::new(), Vec::new(), Vec::new());
    let (mut tables, mut fingerprinter) = (HashMap::default(), Fingerprinter::new(encoding));
    for (index, symbol) in symbols.enumerate().skip(1) {
        let Some((_, section)) = elf.home(&symbols, index, symbol)? else {
            if symbol.is_undefined(LE) {
                let name = symbol_name(&symbols, symbol)?;
                sink.import(name, relocated.contains(name))?;
            }
            continue;
        };
        if symbol.st_type() == STT_FUNC {
            functions.push((symbol, section));
        } else if symbol.st_type().0 == HSA_KERNEL {
            let kernel = old_kernel(
                symbol_name(&symbols, symbol)?,
                elf.bytes(section)?,
                section,
                symbol,
                encoding,
                sink,
            )?;
            sink.contents.kernels.push(kernel);
        } else if symbol.st_type() == STT_OBJECT {
            let (name, size) = (symbol_name(&symbols, symbol)?, Some(symbol.st_size(LE)));
            sink.spend(name.len())?;
            if name.ends_with(DESCRIPTOR_SUFFIX) {
                descriptors.push((name, symbol, elf.contents(section, symbol)?));
            } else if let Some(variable) = name.strip_suffix(b".managed") {
                managed.push((variable, size));
            } else {
                let is_writable = section.sh_flags(LE).contains(SHF_WRITE);
                // Strings are left out, since those of assertions hold paths.
                if symbol.is_local() && !is_writable && !name.starts_with(b".str") {
                    tables.insert(symbol.st_value(LE), (symbol, section));
                }
                sink.variable(
                    name,
                    size,
                    if is_writable {
                        VariableKind::Global
                    } else {
                        VariableKind::Constant
                    },
                    !symbol.is_local(),
                )?;
            }
        }
    }
    sink.fold_managed(managed)?;

    // Names are most of a large library, so in a linked object the code is found by address.
    let mut by_address: HashMap<u64, _> = functions
        .iter()
        .map(|function| (function.0.st_value(LE), function))
        .collect();
    let mut by_name = HashMap::default();
    for function in functions
        .iter()
        .filter(|_| elf.is_relocatable() || descriptors.is_empty())
    {
        let name = symbol_name(&symbols, function.0)?;
        sink.spend(name.len())?;
        by_name.insert(name, function);
    }
    for &(name, symbol, descriptor) in &descriptors {
        let name = &name[..name.len() - DESCRIPTOR_SUFFIX.len()];
        let entry = symbol.st_value(LE).wrapping_add(descriptor.u64_at(16)?);
        let function = if elf.is_relocatable() {
            by_name.remove(name)
        } else {
            by_address.remove(&entry)
        };
        let code = function.map_or(Ok(&[][..]), |&(symbol, section)| {
            elf.contents(section, symbol)
        })?;
        let at = |address| match (by_address.get(&address), tables.get(&address)) {
            _ if elf.is_relocatable() => None,
            (Some(&&(symbol, section)), _) => {
                elf.contents(section, symbol).ok().map(Dependency::Function)
            }
            (_, table) => elf.contents(table?.1, table?.0).ok().map(Dependency::Table),
        };
        let properties = descriptor.u16_at(56)?;
        let mut kernel = Kernel {
            resources: Some(Resources {
                shared_memory: descriptor.u32_at(0)?,
                scratch: descriptor.u32_at(4)?,
                has_dynamic_stack: properties & 1 << 11 != 0,
            }),
            argument_bytes: Some(descriptor.u32_at(8)?),
            wave_size: Some(if properties & 1 << 10 != 0 { 32 } else { 64 }),
            ..fingerprinter.kernel(name, (entry, code), at, sink)?
        };
        // Old compilers give any kernel that calls a function the shared memory of all functions.
        kernel.fingerprint.callee_hash ^= descriptor.u32_at(0)?;
        sink.contents.kernels.push(kernel);
    }
    introduce_callers(&mut sink.contents.kernels, fingerprinter.callers);
    by_name
        .into_iter()
        .filter(|(_, function)| !function.0.is_local())
        .try_for_each(|(name, _)| sink.export(name))?;
    Ok(descriptors
        .into_iter()
        .map(|descriptor| descriptor.0)
        .collect())
}

/// Version 2 has no descriptors; a header precedes each kernel's code.
fn old_kernel(
    name: &[u8],
    text: &[u8],
    section: &Section,
    symbol: &Symbol,
    encoding: Option<Encoding>,
    sink: &mut Sink,
) -> Parsed<Kernel> {
    let whole = text.tail(symbol.st_value(LE).wrapping_sub(section.sh_addr(LE)) as usize)?;
    let code = whole.bytes_at(
        V2_HEADER_SIZE,
        (symbol.st_size(LE) as usize).saturating_sub(V2_HEADER_SIZE),
    )?;
    Ok(Kernel {
        resources: Some(Resources {
            scratch: whole.u32_at(60)?,
            shared_memory: whole.u32_at(64)?,
            has_dynamic_stack: false,
        }),
        argument_bytes: Some(whole.u32_at(72)?),
        wave_size: Some(if whole[103] == 5 { 32 } else { 64 }),
        ..Fingerprinter::new(encoding).kernel(name, (0, code), |_| None, sink)?
    })
}

/// The loader minds an undefined symbol only if a dynamic relocation uses it, weak or not.
fn relocated_imports<'a>(elf: &Elf<'a>, sink: &mut Sink) -> Parsed<HashSet<&'a [u8]>> {
    let symbols = elf.symbols(SHT_DYNSYM)?;
    let mut indexes = HashSet::default();
    for section in elf
        .sections_of(SHT_RELA)
        .filter(|section| section.sh_flags(LE).contains(SHF_ALLOC))
    {
        let relocations: &[Rela64<LE>] = section
            .data_as_array(LE, elf.data)
            .reading("the ELF relocations")?;
        sink.spend(size_of_val(relocations))?;
        indexes.extend(
            relocations
                .iter()
                .filter_map(|relocation| relocation.symbol(LE, false)),
        );
    }
    let mut names = HashSet::default();
    for index in indexes {
        let symbol = symbols.symbol(index).reading("a relocation's symbol")?;
        if symbol.is_undefined(LE) {
            let name = symbol_name(&symbols, symbol)?;
            sink.spend(name.len())?;
            names.insert(name);
        }
    }
    Ok(names)
}
