//! What a module asks of a GPU and its driver.

use spirv::{Capability, StorageClass};

use super::atomics;
use super::module::{EntryPoint, Module};
use super::reach::Reach;
use super::words::Header;
use crate::base::bytes::Parsed;
use crate::formats::image::Sink;
use crate::model::{Demand, DeviceFeature, FeatureUse, Kernel, Resource};

/// Records what counts as soon as the module declares it, whether or not a kernel uses it.
pub fn of_module(module: &Module, header: &Header, sink: &mut Sink) {
    let mut features = vec![version_feature(header)];
    if header.is_big_endian {
        features.push(DeviceFeature::BigEndian);
    }
    for name in &module.extensions {
        features.push(DeviceFeature::Extension(name.as_str().into()));
    }
    for name in &module.instruction_sets {
        features.push(DeviceFeature::InstructionSet(name.as_str().into()));
    }
    add_module_features(features, sink);
}

/// Records what `kernel` requires, and what it reaches from its entry point.
pub fn of_kernel(
    module: &Module,
    entry: &EntryPoint,
    kernel: &Kernel,
    sink: &mut Sink,
) -> Parsed<()> {
    let reach = Reach::of(module, [entry.function], &mut sink.allowance)?;
    let contents = &mut sink.contents;

    let mut add_use = |feature| {
        contents.uses.push(FeatureUse {
            feature,
            kernel: Some(kernel.name),
        });
    };
    if reach.uses_fp64() {
        add_use(DeviceFeature::Fp64);
    }
    if let Some(&size) = module.subgroup_sizes.get(&entry.function) {
        add_use(DeviceFeature::SubgroupSize(size));
    }

    let mut add_demand = |resource, amount| {
        contents.demands.push(Demand {
            kernel: kernel.name,
            resource,
            amount,
        });
    };
    add_demand(Resource::SharedMemory, shared_memory(module, &reach));
    add_demand(Resource::Arguments, kernel.argument_bytes.map(u64::from));
    if module.workgroup_extents(entry.function).is_some() {
        let size = module.workgroup_size(entry.function);
        add_demand(Resource::WorkgroupSize, size.map(u64::from));
    }
    Ok(())
}

/// Records the features of Vulkan that a module of shaders needs. `module` was parsed from `data`.
pub fn of_shader_module(
    data: &[u8],
    module: &Module,
    header: &Header,
    sink: &mut Sink,
) -> Parsed<()> {
    let mut features = vec![version_feature(header)];
    for &number in &module.capabilities {
        features.push(DeviceFeature::Capability(number));
    }
    for name in &module.extensions {
        features.push(DeviceFeature::Extension(name.as_str().into()));
    }
    for name in atomics::features(data, module)? {
        features.push(DeviceFeature::Vulkan(name.into()));
    }
    add_module_features(features, sink);
    Ok(())
}

/// Records the memory and the workgroup that `shader` needs.
pub fn of_shader(
    module: &Module,
    entry: &EntryPoint,
    shader: &Kernel,
    sink: &mut Sink,
) -> Parsed<()> {
    let reach = Reach::of(module, [entry.function], &mut sink.allowance)?;
    let mut add_demand = |resource, amount| {
        sink.contents.demands.push(Demand {
            kernel: shader.name,
            resource,
            amount,
        });
    };

    for variable in reach.variables() {
        if variable.storage_class == StorageClass::PushConstant as u32 {
            add_demand(Resource::PushConstants, variable.size);
        }
    }
    // The other stages that have workgroups have limits of their own.
    if shader.is_graphics_shader() {
        return Ok(());
    }

    add_demand(Resource::SharedMemory, shared_memory(module, &reach));
    if let Some(extents) = module.workgroup_extents(entry.function) {
        let size = module.workgroup_size(entry.function);
        add_demand(Resource::WorkgroupSize, size.map(u64::from));
        for (axis, extent) in extents.into_iter().enumerate() {
            add_demand(Resource::WorkgroupExtent(axis), extent.map(u64::from));
        }
    }
    Ok(())
}

fn version_feature(header: &Header) -> DeviceFeature {
    let (major, minor) = header.version_numbers();
    DeviceFeature::SpirvVersion { major, minor }
}

/// Records features that the module as a whole needs, and no kernel in particular.
fn add_module_features(features: Vec<DeviceFeature>, sink: &mut Sink) {
    for feature in features {
        sink.contents.uses.push(FeatureUse {
            feature,
            kernel: None,
        });
    }
}

/// The bytes of the variables that a workgroup shares. `None` if the size of one is not fixed.
fn shared_memory(module: &Module, reach: &Reach) -> Option<u64> {
    let variables_overlap = module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
    let mut total: u64 = 0;
    for variable in reach.variables() {
        if variable.storage_class == StorageClass::Workgroup as u32 {
            total = if variables_overlap {
                total.max(variable.size?)
            } else {
                total.saturating_add(variable.size?)
            };
        }
    }
    Some(total)
}
