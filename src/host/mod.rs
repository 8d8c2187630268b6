//! Recovers what a host binary registers with the GPU runtime, without running it.

mod constructors;
mod entry_table;
mod machine;

use foldhash::HashMap;
use object::elf::{DT_SONAME, EM_X86_64, ET_EXEC, PT_INTERP};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym};

use crate::bytes::mapping::Mapping;
use crate::bytes::{Fields, Parsed, Reading, unsupported};
use crate::elf::{self, AddressSpace, Elf, LE, Pointer, symbol_name};
use crate::facts::Platform;
use crate::model::{HostAddress, Linkage, Registration, VariableKind};
use crate::names::Interner;

const WRAPPER_SIZE: usize = 24;
const WRAPPER_SECTIONS: [(&str, Platform); 2] = [
    (".hipFatBinSegment", Platform::Rocm),
    (".nvFatBinSegment", Platform::Cuda),
];

#[derive(Default)]
pub struct Recovered {
    pub linkage: Linkage,
    pub registrations: Vec<Registration<BundlePlace>>,
    /// Bundles that no constructor was seen to register.
    pub unreached: Vec<BundlePlace>,
    /// Why there may be more registrations.
    pub gap: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BundlePlace {
    FileOffset(usize),
    KpackIndex(u32),
}

/// The record by which a constructor names its bundle to the runtime.
#[derive(Clone, Copy)]
struct Wrapper {
    platform: Platform,
    bundle: BundlePlace,
}

/// One registration, as addresses.
struct Call {
    wrapper: u64,
    handle: Pointer,
    name: u64,
    variable: Option<VariableKind>,
}

/// `mapping` is the one that holds `data`, if any.
pub fn read(data: &[u8], mapping: Option<&Mapping>, names: &Interner) -> Recovered {
    recover(data, mapping, names).unwrap_or_else(|fault| Recovered {
        gap: Some(fault.cause().into()),
        ..Recovered::default()
    })
}

fn recover(data: &[u8], mapping: Option<&Mapping>, names: &Interner) -> Parsed<Recovered> {
    if elf::machine(data) != Some(EM_X86_64.0) {
        return unsupported("the host code is not x86-64 ELF");
    }
    let elf = Elf::parse(data)?;
    if elf.is_relocatable() {
        return unsupported("the host code is not linked yet");
    }
    let memory = AddressSpace::new(&elf)?;
    let wrappers = wrappers(&elf, &memory)?;
    let trace = constructors::trace(&elf, &memory, &wrappers, mapping)?;

    let mut exports = HashMap::default();
    let is_registration = |symbol| {
        symbol_name(&memory.symbols, symbol).is_ok_and(|name| name.ends_with(b"RegisterFatBinary"))
    };
    let imports_runtime = memory
        .symbols
        .iter()
        .filter(|symbol| symbol.is_undefined(LE))
        .any(is_registration);
    let mut is_python_module = false;
    for symbol in memory
        .symbols
        .iter()
        .filter(|symbol| !symbol.is_undefined(LE) && !symbol.is_local())
    {
        is_python_module |= symbol_name(&memory.symbols, symbol)?.starts_with(b"PyInit_");
        exports.insert(symbol.st_value(LE), symbol);
    }
    let mut registrations = Vec::new();
    // Bounds the work on a file whose many registrations all name one huge string.
    let mut allowance = data.len().saturating_mul(4);
    for call in trace.calls {
        let (offset, symbol, is_preemptible) = match call.handle {
            Pointer::Address(offset) => (offset, exports.get(&offset).copied(), false),
            Pointer::Symbol(index) => {
                let symbol = memory
                    .symbols
                    .symbol(index)
                    .reading("a relocation's symbol")?;
                (symbol.st_value(LE), Some(symbol), true)
            }
        };
        let symbol = symbol
            .map(|symbol| symbol_name(&memory.symbols, symbol))
            .transpose()?;
        let name = memory.bytes(call.name).unwrap_or_default().c_string_at(0)?;
        allowance = allowance
            .checked_sub(name.len().max(symbol.map_or(0, <[u8]>::len)))
            .ok_or("its names overlap")
            .reading("the host code")?;
        let address = HostAddress {
            offset,
            symbol: symbol.map(|symbol| names.intern(symbol)),
            is_preemptible,
        };
        let Wrapper { platform, bundle } = wrappers[&call.wrapper];
        registrations.push(Registration {
            platform,
            name: names.intern(name),
            variable: call.variable,
            address,
            bundle,
        });
    }
    let linkage = linkage(&elf)?;
    let linkage = Linkage {
        is_python_module,
        is_library: imports_runtime && !linkage.is_executable,
        ..linkage
    };
    Ok(Recovered {
        linkage,
        registrations,
        unreached: trace.unreached,
        gap: trace.gap,
    })
}

fn wrappers(elf: &Elf, memory: &AddressSpace) -> Parsed<HashMap<u64, Wrapper>> {
    let mut wrappers = HashMap::default();
    for (name, platform) in WRAPPER_SECTIONS {
        let Some(section) = elf.section(name) else {
            continue;
        };
        for (index, record) in elf.bytes(section)?.chunks_exact(WRAPPER_SIZE).enumerate() {
            let address = section
                .sh_addr(LE)
                .wrapping_add((index * WRAPPER_SIZE) as u64);
            let bundle = match &record[..4] {
                b"HIPK" => Some(BundlePlace::KpackIndex(record.u32_at(16)?)),
                _ => memory
                    .follow(address.wrapping_add(8))
                    .and_then(|bundle| memory.file_offset(bundle))
                    .map(BundlePlace::FileOffset),
            };
            wrappers.extend(bundle.map(|bundle| (address, Wrapper { platform, bundle })));
        }
    }
    if wrappers.is_empty() {
        return unsupported("the host code has no table of its bundles");
    }
    Ok(wrappers)
}

fn linkage(elf: &Elf) -> Parsed<Linkage> {
    let dynamic = elf
        .sections
        .dynamic_table(LE, elf.data)
        .reading("the dynamic section")?;
    let soname = dynamic
        .iter()
        .find(|entry| entry.tag == DT_SONAME)
        .and_then(|entry| dynamic.string(entry).ok());
    let segments = elf
        .header
        .program_headers(LE, elf.data)
        .reading("the ELF segments")?;
    let is_executable = elf.header.e_type(LE) == ET_EXEC
        || soname.is_none()
            && segments
                .iter()
                .any(|segment| segment.p_type(LE) == PT_INTERP);
    Ok(Linkage {
        soname: soname.map(Into::into),
        is_executable,
        ..Linkage::default()
    })
}
