//! SPIR-V modules, of kernels or of shaders.

mod atomics;
mod built_ins;
mod interface;
mod module;
mod needs;
mod operands;
mod reach;
mod types;
mod words;

use std::sync::Arc;

use foldhash::HashMap;
use spirv::{Capability, ExecutionModel, StorageClass};

use self::built_ins::{is_built_in, is_linked_by_hip, is_linked_by_sycl};
use self::module::{EntryPoint, Module};
use self::reach::Reach;
use self::words::Words;
use super::sink::NewVariable;
use super::{Format, Sink, total_size};
use crate::base::bytes::{Parsed, malformed};
use crate::base::facts::vulkan::capability_name;
use crate::base::target::Target;
use crate::model::{Argument, Kernel, KernelDetail, ShaderInterface, VariableKind};

pub const FORMAT: Format = Format {
    name: "SPIR-V",
    extension: "spv",
    sniff: words::has_magic,
    read,
};

fn read(data: &[u8], sink: &mut Sink) -> Parsed<()> {
    let mut words = Words::of(data)?;
    let header = words.header();
    let module = Module::parse(&mut words)?;

    let target = if !module.has_capability(Capability::Kernel) {
        Target::Shader
    } else if header.is_for_hip() {
        Target::AmdSpirv
    } else {
        Target::Spirv
    };

    read_kernels(&module, data, sink)?;
    read_variables(&module, sink)?;
    read_linkage(&module, &target, sink)?;
    if sink.wanted.checks && target == Target::Spirv {
        needs::of_module(&module, &header, sink);
        for (index, entry) in module.entry_points.iter().enumerate() {
            let kernel = sink.contents.kernels[index].clone();
            needs::of_kernel(&module, entry, &kernel, sink)?;
        }
    }

    if target == Target::Shader {
        sink.contents.interface = Some(Box::new(interface::read(data, &module)?));
        needs::of_shader_module(data, &module, &header, sink)?;
        for (index, entry) in module.entry_points.iter().enumerate() {
            let shader = sink.contents.kernels[index].clone();
            needs::of_shader(&module, entry, &shader, sink)?;
        }
    }

    sink.contents.extensions = module.extensions[..].into();
    let capabilities = module.capabilities.iter().copied();
    sink.contents.capabilities = capabilities.map(capability_name).collect();
    sink.contents.version = header.version();
    sink.contents.target = Some(target);
    Ok(())
}

/// What the shaders in `data` expect a program to supply.
pub fn shader_interface(data: &[u8]) -> Parsed<ShaderInterface> {
    interface::read(data, &Module::parse(&mut Words::of(data)?)?)
}

/// The names of the compute shaders in `data`.
pub fn compute_shaders(data: &[u8]) -> Parsed<Vec<Vec<u8>>> {
    let mut entries = Module::parse(&mut Words::of(data)?)?.entry_points;
    entries.retain(|entry| entry.model == ExecutionModel::GLCompute as u32);
    Ok(entries.into_iter().map(|entry| entry.name).collect())
}

fn read_kernels(module: &Module, data: &[u8], sink: &mut Sink) -> Parsed<()> {
    // Of several entry points on one function, a driver keeps the last.
    let mut last_entry_of = HashMap::default();
    for (index, entry) in module.entry_points.iter().enumerate() {
        last_entry_of.insert(entry.function, index);
    }

    let is_for_kernels = module.has_capability(Capability::Kernel);
    for (index, entry) in module.entry_points.iter().enumerate() {
        let kernel = kernel(module, entry, data, sink)?;
        let is_listed_as_declared = kernel.shader_stage.is_none()
            && last_entry_of[&entry.function] == index
            && keeps_its_name(module, entry);
        if is_for_kernels && !is_listed_as_declared {
            sink.contents.misnamed.push(kernel.name);
        }
        sink.add_kernel(kernel);
    }
    Ok(())
}

fn kernel(module: &Module, entry: &EntryPoint, data: &[u8], sink: &mut Sink) -> Parsed<Kernel> {
    let Some(function) = module.functions.get(&entry.function) else {
        return malformed("cut short: the function of an entry point is not there");
    };
    let code = &data[function.bytes.clone()];
    let parameter_types = function.parameter_types.iter();
    let arguments: Arc<[Argument]> = parameter_types
        .map(|&parameter| module.types.argument(parameter))
        .collect();

    let is_shader = entry.model != ExecutionModel::Kernel as u32;
    let mut kernel = Kernel {
        fingerprint: sink.plain_fingerprint(code),
        argument_bytes: Some(total_size(&arguments)),
        shader_stage: is_shader.then_some(entry.model as u16),
        ..sink.new_kernel(&entry.name, code)?
    };
    if sink.wanted.details {
        kernel.detail = Some(Box::new(KernelDetail {
            arguments: Some(arguments),
            workgroup_size: module.workgroup_size(entry.function),
            ..KernelDetail::default()
        }));
    }
    Ok(kernel)
}

/// Drivers built on LLVM name a kernel after its function, where that has a name of its own.
fn keeps_its_name(module: &Module, entry: &EntryPoint) -> bool {
    let own_name = module.own_name(entry.function);
    let wrapped = own_name.strip_prefix(b"__spirv_entry_");
    own_name.is_empty() || wrapped.unwrap_or(own_name) == entry.name
}

fn read_variables(module: &Module, sink: &mut Sink) -> Parsed<()> {
    for variable in module.variables_in_order() {
        let kind = match StorageClass::from_u32(variable.storage_class) {
            Some(StorageClass::CrossWorkgroup) => VariableKind::Global,
            Some(StorageClass::UniformConstant) => VariableKind::Constant,
            _ => continue,
        };
        let is_defined_data = match module.linkage.get(&variable.id) {
            Some(linkage) => !linkage.is_import,
            // A shader's textures have these storage classes too, and no size.
            None => variable.size.is_some(),
        };
        if !is_defined_data {
            continue;
        }

        let host_name = module.host_names.get(&variable.id).map(Vec::as_slice);
        sink.add_variable(NewVariable {
            name: host_name.unwrap_or_else(|| module.own_name(variable.id)),
            size: variable.size,
            kind,
            is_visible: host_name.is_some(),
        })?;
    }
    Ok(())
}

fn read_linkage(module: &Module, target: &Target, sink: &mut Sink) -> Parsed<()> {
    let live = Reach::of_module(module, &mut sink.allowance)?;
    for (id, linkage) in &module.linkage {
        if !linkage.is_import {
            sink.add_export(&linkage.name)?;
            continue;
        }

        let is_supplied = module.built_ins.contains(id)
            || is_built_in(&linkage.name)
            || *target == Target::AmdSpirv && is_linked_by_hip(&linkage.name);
        let is_needed = live.contains(*id) && !is_supplied;
        let import = sink.add_import(&linkage.name, is_needed)?;
        import.is_from_sycl = is_needed && is_linked_by_sycl(&linkage.name);
    }
    Ok(())
}
