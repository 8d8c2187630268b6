//! Vulkan, whose drivers compile shaders for any vendor's GPU.

use super::{Advice, Api, Lack, Limits, Overhead, Support, Symptoms};
use crate::base::facts::Versions;
use crate::base::facts::vulkan::{self, Enable};
use crate::base::target::Target;
use crate::base::wording::list;
use crate::model::{Device, DeviceFeature, Lacking, Remedy, VulkanDevice};

const FAILED_PIPELINE: &str = "as VK_ERROR_UNKNOWN or a crash when the pipeline is created";

pub const DEVICE_NOT_KNOWN: &str = "shaders depend on the driver, and not on the chip alone; \
    give the output of vulkaninfo to --system";
const TOO_NEW: &str = "a shader declares a capability or an extension that kcheck does not know";

pub const API: Api = Api {
    name: "vulkan",
    vendor: None,
    platform: None,
    library_names: &["libvulkan.so.1", "libvulkan.so"],
    loads: |target| *target == Target::Shader,
    drives: |_| true,
    links_modules: false,
    portable_code: "SPIR-V",
    label_agrees: |_, header| *header == Target::Shader,
    features: |_, seen| seen,
    limits,
    support,
    overhead: Overhead::NONE,
    symptoms: Symptoms {
        no_code: FAILED_PIPELINE,
        runtime_too_old: FAILED_PIPELINE,
        undefined_symbol: FAILED_PIPELINE,
        missing_symbol: FAILED_PIPELINE,
        over_limit: |_| "as a crash or an error from some drivers, and as wrong results from others",
    },
    releases_that_know: |_| Versions::ALL,
    stand_in: |_| None,
    build_options: |_| vec!["glslc's --target-env".into()],
    explain_mismatch: |mismatch| Advice {
        details: Vec::new(),
        fix: vec![Remedy::rebuild(Lacking::File, &mismatch.device.gpu)],
    },
    library_fix: |_| None,
};

fn limits(device: &Device) -> Limits {
    let Some(vulkan) = &device.vulkan else {
        return Limits::default();
    };
    Limits {
        shared_memory: vulkan.limits.shared_memory,
        workgroup_size: vulkan.limits.invocations,
        workgroup_extents: vulkan.limits.workgroup_extents,
        push_constant_bytes: vulkan.limits.push_constants,
        ..Limits::default()
    }
}

fn support(device: &Device, feature: &DeviceFeature) -> Support {
    let Some(device) = &device.vulkan else {
        return Support::Unknown(DEVICE_NOT_KNOWN);
    };

    match feature {
        DeviceFeature::Capability(number) => match vulkan::capability(*number) {
            Some(capability) => any_of(device, capability.enables),
            // SPIR-V has it, and Vulkan offers no way to enable it.
            None if spirv::Capability::from_u32(*number).is_some() => any_of(device, &[]),
            None => Support::Unknown(TOO_NEW),
        },
        DeviceFeature::Extension(name) => match vulkan::extension(name) {
            Some(extension) => any_of(device, extension.enables),
            None => Support::Unknown(TOO_NEW),
        },
        DeviceFeature::SpirvVersion { major, minor } => {
            let version = Enable {
                flag: None,
                requires: vulkan::needed_for_spirv(*major, *minor),
            };
            any_of(device, &[version])
        }
        DeviceFeature::Vulkan(name) if !device.has(name) => Support::Absent(lack(None)),
        _ => Support::Present,
    }
}

/// Whether the device has one of the ways to enable a feature.
fn any_of(device: &VulkanDevice, enables: &[Enable]) -> Support {
    let mut missing = Vec::new();
    for enable in enables {
        if !device.has_any(enable.requires) {
            missing.extend(enable.requires);
        } else if let Some(flag) = enable.flag.filter(|flag| !device.has(flag)) {
            missing.push(flag);
        } else {
            return Support::Present;
        }
    }

    missing.sort_unstable();
    missing.dedup();
    let detail = match missing.as_slice() {
        [] => "no Vulkan driver takes that".into(),
        [only] => format!("the driver would need {only}"),
        several => format!("the driver would need one of {}", list(several, 4)),
    };
    Support::Absent(lack(Some(detail)))
}

fn lack(detail: Option<String>) -> Lack {
    Lack {
        seen: FAILED_PIPELINE,
        detail,
        fix: "update the driver, or ship a variant of the shader that does without it".into(),
    }
}
