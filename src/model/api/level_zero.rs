//! Intel's Level Zero.

use super::{Advice, Api, Lack, Limits, Mismatch, Overhead, Support, Symptoms};
use crate::base::facts::Versions;
use crate::base::facts::intel::{Abilities, driver};
use crate::base::target::{Gpu, Target, Vendor};
use crate::base::wording::list_all;
use crate::model::{Device, DeviceFeature, Lacking, Remedy, Resource};

pub const API: Api = Api {
    name: "level-zero",
    vendor: Some(Vendor::Intel),
    platform: None,
    library_names: &["libze_loader.so.1", "libze_loader.so"],
    loads,
    drives: |gpu| gpu.vendor() == Some(Vendor::Intel),
    links_modules: true,
    portable_code: "SPIR-V",
    label_agrees: |_, header| loads(header),
    features: |_, seen| seen,
    limits,
    support,
    overhead: Overhead::NONE,
    symptoms: Symptoms {
        no_code: "as error 0x70000004 (module build failure) with an empty log, or 0x7800000f \
            (invalid native binary) from older drivers",
        runtime_too_old: BUILD_FAILURE,
        undefined_symbol: "as error 0x78000018 (module unlinked) for every kernel of the module, \
            or a failed OpenCL build",
        missing_symbol: "as error 0x78000011 (invalid kernel name)",
        over_limit,
    },
    releases_that_know: |_| Versions::ALL,
    stand_in: |_| None,
    build_options,
    explain_mismatch,
    library_fix: |_| None,
};

const BUILD_FAILURE: &str = "as error 0x70000004 (module build failure), for the whole module";
const PROCESS_EXIT: &str = "as an exit of the whole process when the module is created";

fn loads(target: &Target) -> bool {
    matches!(target, Target::Intel(_) | Target::Spirv)
}

fn abilities(device: &Device) -> Option<&'static Abilities> {
    match &device.gpu {
        Gpu::Intel(isa) => isa.abilities(),
        _ => None,
    }
}

fn limits(device: &Device) -> Limits {
    let Some(abilities) = abilities(device) else {
        return Limits::default();
    };
    Limits {
        shared_memory: Some(abilities.local_memory_bytes),
        workgroup_size: Some(abilities.max_workgroup_size),
        argument_bytes: Some(driver::MAX_ARGUMENT_BYTES),
        ..Limits::default()
    }
}

fn over_limit(resource: Resource) -> &'static str {
    match resource {
        Resource::SharedMemory => {
            "as error 0x70000003 (out of device memory) or 0x70000004, with no log, when the \
                module is created"
        }
        Resource::WorkgroupSize => {
            "as error 0x78000013 (invalid group size) when the kernel is created"
        }
        _ => BUILD_FAILURE,
    }
}

fn support(device: &Device, feature: &DeviceFeature) -> Support {
    let Some(abilities) = abilities(device) else {
        return Support::Unknown("the GPU's features are not known; `kcheck load` asks its driver");
    };

    if has(abilities, feature) {
        Support::Present
    } else {
        Support::Absent(lack(abilities, feature))
    }
}

/// What `support` of a feature on the release that was observed says about other `releases`. A
/// driver's compiler gains features, and loses none.
pub fn on_releases(support: Support, feature: &DeviceFeature, releases: Versions) -> Support {
    let is_old = match feature {
        DeviceFeature::Extension(name) => driver::OLD_EXTENSIONS.contains(&name.as_ref()),
        DeviceFeature::InstructionSet(name) => &**name == "OpenCL.std",
        DeviceFeature::SpirvVersion { major, minor } => (*major, *minor) <= driver::OLD_SPIRV,
        // The others are the GPU's.
        _ => return support,
    };
    let known_since = if is_old {
        driver::OLD_RELEASE
    } else {
        driver::RELEASE_VERSION
    };

    let is_known = match support {
        Support::Present => !releases.ends_before(known_since),
        Support::Absent(_) => releases.contains(driver::RELEASE_VERSION),
        Support::Unknown(_) => true,
    };
    if is_known {
        support
    } else {
        Support::Unknown(
            "which extensions and versions of SPIR-V this release of Intel's driver takes is not \
                known; `kcheck load` asks it",
        )
    }
}

fn has(abilities: &Abilities, feature: &DeviceFeature) -> bool {
    match feature {
        DeviceFeature::Fp64 => abilities.has_fp64,
        DeviceFeature::SubgroupSize(size) => abilities.subgroup_sizes.contains(size),
        DeviceFeature::Extension(name) => takes_extension(abilities, name),
        DeviceFeature::InstructionSet(name) => driver::INSTRUCTION_SETS.contains(&name.as_ref()),
        DeviceFeature::SpirvVersion { major, minor } => (*major, *minor) <= driver::NEWEST_SPIRV,
        DeviceFeature::BigEndian | DeviceFeature::Capability(_) | DeviceFeature::Vulkan(_) => false,
    }
}

fn takes_extension(abilities: &Abilities, name: &str) -> bool {
    let Some(own) = abilities.extensions else {
        return true;
    };
    driver::EXTENSIONS.contains(&name) || own.iter().any(|set| set.contains(&name))
}

fn lack(abilities: &Abilities, feature: &DeviceFeature) -> Lack {
    let refused_by_driver = |fix: &str| Lack {
        seen: PROCESS_EXIT,
        detail: Some(format!("this holds for Intel's driver {}", driver::RELEASE)),
        fix: fix.into(),
    };

    match feature {
        DeviceFeature::Fp64 => Lack {
            seen: "as \"Double type is not supported on this platform\", for the whole module",
            detail: None,
            fix: "use float, also in literals such as 0.5f, or move those kernels to a module of \
                their own; NEO_FP64_EMULATION=1 emulates it on some GPUs"
                .into(),
        },
        DeviceFeature::SubgroupSize(_) => Lack {
            seen: "as \"Unsupported required sub group size\", for the whole module",
            detail: None,
            fix: format!(
                "require one of the sizes {}, or none",
                list_all(abilities.subgroup_sizes)
            ),
        },
        DeviceFeature::Extension(_) | DeviceFeature::Capability(_) | DeviceFeature::Vulkan(_) => {
            refused_by_driver(
                "build without it, as with llvm-spirv's --spirv-ext=-NAME, since even an unused \
                declaration fails",
            )
        }
        DeviceFeature::InstructionSet(_) => {
            refused_by_driver("build without it, since even an unused import fails")
        }
        DeviceFeature::SpirvVersion { .. } => refused_by_driver(
            "build for an older version, as with llvm-spirv's --spirv-max-version",
        ),
        DeviceFeature::BigEndian => refused_by_driver("write the module as little-endian words"),
    }
}

fn build_options(gpus: &[&Gpu]) -> Vec<String> {
    let mut devices = Vec::new();
    let mut options = Vec::new();
    for gpu in gpus {
        match gpu {
            Gpu::Intel(isa) if isa.is_known() => devices.push(isa.to_string()),
            _ => options.push("-fsycl-targets=spir64".into()),
        }
    }
    if !devices.is_empty() {
        options.insert(0, format!("ocloc's -device {}", devices.join(",")));
    }
    options
}

fn explain_mismatch(mismatch: &Mismatch) -> Advice {
    let gpu = &mismatch.device.gpu;
    let rebuild = Remedy::rebuild(Lacking::File, gpu);

    // Code that suits the GPU is then in a member of an archive that its driver does not open.
    let suitable = mismatch.targets.iter().find(|target| target.suits(gpu));
    match suitable {
        Some(target) if target.is_machine_code() => Advice {
            details: vec![format!(
                "the code for {target} would load, but the driver opens a member of an archive \
                    only if it is named after this GPU or its family"
            )],
            fix: vec![
                rebuild,
                "name a family in -device and not one of its chips".into(),
            ],
        },
        Some(_) => Advice {
            details: vec!["the driver does not look for SPIR-V inside another GPU's member".into()],
            fix: vec![rebuild, "build from SPIR-V with -spirv_input".into()],
        },
        None => Advice {
            details: Vec::new(),
            fix: vec![rebuild, "embed SPIR-V".into()],
        },
    }
}
