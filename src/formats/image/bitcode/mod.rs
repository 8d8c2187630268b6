//! LLVM bitcode, which objects carry until their device code is linked.
//!
//! The constants here and below have the names and values of `LLVMBitCodes.h`.

mod annotations;
mod module;
mod stream;

use self::module::{Global, GlobalKind, Module};
use super::managed::{self, ManagedStorage};
use super::sink::NewVariable;
use super::{Format, Sink};
use crate::base::bytes::{Fields, Parsed, contains, malformed, unsupported};
use crate::base::target::Target;
use crate::model::{Kernel, Stage, VariableKind};

pub const FORMAT: Format = Format {
    name: "LLVM bitcode",
    extension: "bc",
    sniff: |head| head.starts_with(MAGIC),
    read,
};

const MAGIC: &[u8] = b"BC\xc0\xde";

const GLOBAL_ADDRESS_SPACE: u64 = 1;
/// SPIR has the first, and AMDGPU and NVPTX the second.
const CONSTANT_ADDRESS_SPACES: [u64; 2] = [2, 4];

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let module = Module::parse(&data[MAGIC.len()..])?;
    let strings = string_table(&module)?;

    let processor = module.processor.as_deref().unwrap_or_default();
    let target = Target::from_triple(&module.triple, processor);
    if let Target::Other(_) = target {
        if contains(strings, b"RegisterFatBinary") {
            return unsupported("device code inside a host object that was compiled with -flto");
        }
        return Ok(());
    }

    let mut managed = ManagedStorage::default();
    for global in &module.globals {
        let name = strings.bytes_at(global.name_offset, global.name_size, "a symbol's name")?;
        add(name, global, &mut managed, sink)?;
    }
    managed.fold_into(sink);

    sink.contents.compiler = module.producer;
    sink.contents.stage = Stage::Intermediate;
    sink.contents.target = Some(target);
    Ok(())
}

/// Old bitcode has no string table, which does no harm to a library such as NVIDIA's libdevice.
fn string_table<'a>(module: &Module<'a>) -> Parsed<&'a [u8]> {
    if let Some(strings) = module.strings {
        Ok(strings)
    } else if module.has_names_in_string_table || module.triple.is_empty() {
        malformed("cut short: it has no string table")
    } else if module.has_unnamed_kernels {
        unsupported("kernels in bitcode older than LLVM 5")
    } else {
        Ok(&[])
    }
}

fn add(name: &[u8], global: &Global, managed: &mut ManagedStorage, sink: &mut Sink) -> Parsed<()> {
    if !global.is_defined {
        let is_intrinsic = name.starts_with(b"llvm.");
        if !is_intrinsic {
            sink.add_import(name, false)?;
        }
        return Ok(());
    }

    match global.kind {
        GlobalKind::Kernel => {
            let kernel = Kernel::named(sink.intern(name)?);
            sink.add_kernel(kernel);
        }
        GlobalKind::Function if global.is_local() => {}
        GlobalKind::Function => sink.add_export(name)?,
        GlobalKind::Variable { address_space } => {
            if let Some(pointer) = managed::pointer_name(name) {
                managed.add(pointer, None, sink)?;
            } else if let Some(kind) = variable_kind(address_space)
                && !global.is_private()
            {
                sink.add_variable(NewVariable {
                    name,
                    size: None,
                    kind,
                    is_visible: !global.is_local(),
                })?;
            }
        }
    }
    Ok(())
}

fn variable_kind(address_space: u64) -> Option<VariableKind> {
    if address_space == GLOBAL_ADDRESS_SPACE {
        Some(VariableKind::Global)
    } else if CONSTANT_ADDRESS_SPACES.contains(&address_space) {
        Some(VariableKind::Constant)
    } else {
        None
    }
}
