//! SPIR-V modules, of kernels or of shaders.

mod module;
mod types;

use foldhash::HashSet;
use spirv::{Capability, ExecutionModel, LinkageType, StorageClass};

use self::module::{EntryPoint, Module};
use super::{Format, Sink};
use crate::bytes::{Parsed, contains, malformed};
use crate::model::{Kernel, KernelDetail, VariableKind};
use crate::target::Target;

pub const FORMAT: Format = Format {
    name: "SPIR-V",
    extension: "spv",
    sniff,
    read,
};

/// The generator word's low half in modules that HIP compiles at load.
const AMD_GENERATOR: u32 = 0xffff;

/// Imports that a driver or an offload runtime links in.
const BUILT_IN_PREFIXES: &[&[u8]] = &[
    b"__spirv_",
    b"llvm.",
    b"llvm_",
    b"spirv.llvm_",
    b"__builtin_",
    b"__devicelib_",
    b"__itt_",
    b"__imf_",
    b"__ocml_",
    b"__ockl_",
    b"__oclc_",
    b"__asan_",
    b"__msan_",
    b"__tsan_",
    b"__translate_sampler_initializer",
    b"intel_",
    b"printf",
];

fn sniff(head: &[u8]) -> bool {
    head.starts_with(&spirv::MAGIC_NUMBER.to_le_bytes())
        || head.starts_with(&spirv::MAGIC_NUMBER.to_be_bytes())
}

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let (words, rest) = data.as_chunks();
    if !rest.is_empty() || words.len() < 5 {
        return malformed("cut short: it does not hold a header and whole words");
    }
    let order = if data[0] == 0x03 {
        u32::from_le_bytes
    } else {
        u32::from_be_bytes
    };
    let words: Vec<u32> = words.iter().map(|&word| order(word)).collect();
    let module = Module::parse(&words[5..])?;
    let is_for_kernels = module.capabilities.contains(&(Capability::Kernel as u32));

    read_kernels(&module, data, is_for_kernels, sink)?;
    read_variables(&module, sink)?;
    read_linkage(&module, sink)?;
    let capability = |&number: &u32| {
        Capability::from_u32(number)
            .map_or_else(|| number.to_string(), |known| format!("{known:?}"))
    };
    sink.contents.capabilities = module.capabilities.iter().map(capability).collect();
    sink.contents.version = format!("{}.{}", words[1] >> 16 & 0xff, words[1] >> 8 & 0xff);
    sink.contents.target = Some(match is_for_kernels {
        true if words[2] & 0xffff == AMD_GENERATOR => Target::AmdSpirv,
        true => Target::Spirv,
        false => Target::Shader,
    });
    Ok(())
}

fn read_kernels(module: &Module, data: &[u8], is_for_kernels: bool, sink: &mut Sink) -> Parsed<()> {
    let mut taken = HashSet::default();
    // Of several entry points on one function, a driver keeps the last.
    let is_last: Vec<bool> = module
        .entry_points
        .iter()
        .rev()
        .map(|entry| taken.insert(entry.function))
        .collect();
    for (entry, &is_last) in module.entry_points.iter().zip(is_last.iter().rev()) {
        let Some(function) = module.functions.get(&entry.function) else {
            return malformed("cut short: the function of an entry point is not there");
        };
        let code = &data[(function.words.start + 5) * 4..(function.words.end + 5) * 4];
        let arguments: Box<[_]> = function
            .parameters
            .iter()
            .map(|&parameter| module.types.argument(parameter))
            .collect();
        let is_kernel = entry.model == ExecutionModel::Kernel as u32;
        let mut kernel = Kernel {
            argument_bytes: Some(
                arguments
                    .iter()
                    .fold(0, |sum, argument| sum.saturating_add(argument.size)),
            ),
            shader_stage: (!is_kernel).then_some(entry.model as u16),
            ..sink.kernel(&entry.name, code)?
        };
        if is_for_kernels && !(is_kernel && is_last && keeps_its_name(module, entry)) {
            sink.contents.misnamed.push(kernel.name);
        }

        if sink.needs.details {
            let workgroup_size = module.workgroup_sizes.get(&entry.function).copied();
            kernel.detail = Some(Box::new(KernelDetail {
                arguments: Some(arguments),
                workgroup_size,
                ..KernelDetail::default()
            }));
        }
        sink.contents.kernels.push(kernel);
    }
    Ok(())
}

/// Drivers built on LLVM name a kernel after its function, where that has a name of its own.
fn keeps_its_name(module: &Module, entry: &EntryPoint) -> bool {
    let linkage_name = module
        .linkage
        .get(&entry.function)
        .map(|linkage| linkage.name.clone());
    let own_name = linkage_name
        .or_else(|| module.name(entry.function))
        .filter(|name| !name.is_empty());
    own_name.is_none_or(|name| name.strip_prefix(b"__spirv_entry_").unwrap_or(&name) == entry.name)
}

fn read_variables(module: &Module, sink: &mut Sink) -> Parsed<()> {
    for variable in &module.variables {
        let kind = match StorageClass::from_u32(variable.storage_class) {
            Some(StorageClass::CrossWorkgroup) => VariableKind::Global,
            Some(StorageClass::UniformConstant) => VariableKind::Constant,
            _ => continue,
        };
        let linkage = module.linkage.get(&variable.id);
        // A shader's textures have this storage class too, and no size.
        let size = module.types.pointee_size(variable.pointer_type);
        if linkage.is_some_and(|linkage| linkage.kind == LinkageType::Import as u32)
            || size.is_none() && linkage.is_none()
        {
            continue;
        }
        let host_name = module.host_names.get(&variable.id);
        let name = host_name
            .or(linkage.map(|linkage| &linkage.name))
            .cloned()
            .or_else(|| module.name(variable.id));
        sink.variable(&name.unwrap_or_default(), size, kind, host_name.is_some())?;
    }
    Ok(())
}

fn read_linkage(module: &Module, sink: &mut Sink) -> Parsed<()> {
    let live = module.live_callees();
    for (id, linkage) in &module.linkage {
        if linkage.kind != LinkageType::Import as u32 {
            sink.export(&linkage.name)?;
            continue;
        }
        let is_unused = module.functions.contains_key(id) && !live.contains(id);
        sink.import(
            &linkage.name,
            !(is_unused || module.built_ins.contains(id) || is_built_in(&linkage.name)),
        )?;
    }
    Ok(())
}

fn is_built_in(name: &[u8]) -> bool {
    // OpenCL's overloaded built-ins are mangled, and are in no namespace.
    let plain = name.strip_prefix(b"_Z").map_or(name, |rest| {
        &rest[rest.iter().take_while(|byte| byte.is_ascii_digit()).count()..]
    });
    let is_opencl = plain.len() < name.len()
        && [
            "get_",
            "sub_group_",
            "work_group_",
            "atom",
            "barrier",
            "mem_fence",
            "async_work_group_",
        ]
        .iter()
        .any(|start| plain.starts_with(start.as_bytes()));
    is_opencl
        || BUILT_IN_PREFIXES
            .iter()
            .any(|prefix| plain.starts_with(prefix))
        || contains(name, b"__spirv_")
}
