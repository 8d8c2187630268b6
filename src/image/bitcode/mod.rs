//! LLVM bitcode, which objects carry until their device code is linked.

mod records;
mod stream;

use self::records::{Global, Module};
use super::{Format, Sink};
use crate::bytes::{Fields, Parsed, contains, malformed, unsupported};
use crate::model::{Kernel, Stage, VariableKind};
use crate::target::Target;

pub const FORMAT: Format = Format {
    name: "LLVM bitcode",
    extension: "bc",
    sniff: |head| head.starts_with(b"BC\xc0\xde"),
    read,
};

/// `ptx_kernel`, `spir_kernel` and `amdgpu_kernel`.
const KERNEL_CONVENTIONS: [u64; 3] = [71, 76, 91];
/// `internal` and `private`.
const LOCAL_LINKAGES: [u64; 2] = [3, 9];
const PRIVATE_LINKAGE: u64 = 9;

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let module = Module::parse(&data[4..])?;
    let strings = match module.strings {
        Some(strings) => strings,
        None if module.names_by_offset || module.triple.is_empty() => {
            return malformed("cut short: it has no string table");
        }
        None if module.annotated_kernels.is_empty()
            && !module
                .old_conventions
                .iter()
                .any(|number| KERNEL_CONVENTIONS.contains(number)) =>
        {
            &[]
        }
        None => return unsupported("kernels in bitcode older than LLVM 5"),
    };
    let target = Target::from_triple(
        &module.triple,
        module.processor.as_deref().unwrap_or_default(),
    );
    if let Target::Other(_) = target {
        if contains(strings, b"RegisterFatBinary") {
            return unsupported("device code inside a host object that was compiled with -flto");
        }
        return Ok(());
    }
    let mut managed = Vec::new();
    for (index, global) in module.globals.iter().enumerate() {
        let name = strings.bytes_at(global.name_offset, global.name_size)?;
        if !global.is_defined {
            if !name.starts_with(b"llvm.") {
                sink.import(name, false)?;
            }
        } else if let Some(convention) = global.calling_convention {
            if KERNEL_CONVENTIONS.contains(&convention) || module.annotated_kernels.contains(&index)
            {
                let kernel = Kernel::named(sink.name(name)?);
                sink.contents.kernels.push(kernel);
            } else if !LOCAL_LINKAGES.contains(&global.linkage) {
                sink.export(name)?;
            }
        } else if let Some(variable) = name.strip_suffix(b".managed") {
            managed.push((variable, None));
        } else if let Some(kind) = variable_kind(global) {
            sink.variable(name, None, kind, !LOCAL_LINKAGES.contains(&global.linkage))?;
        }
    }
    sink.fold_managed(managed)?;
    sink.contents.compiler = module.producer;
    sink.contents.stage = Stage::Intermediate;
    sink.contents.target = Some(target);
    Ok(())
}

fn variable_kind(global: &Global) -> Option<VariableKind> {
    match global.address_space {
        _ if global.linkage == PRIVATE_LINKAGE => None,
        1 => Some(VariableKind::Global),
        2 | 4 => Some(VariableKind::Constant),
        _ => None,
    }
}
