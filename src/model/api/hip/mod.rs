//! AMD's HIP.

mod mismatch;
pub mod overrides;

use super::{Api, Limits, Overhead, REFUSED_LAUNCH, Support, Symptoms};
use crate::base::facts::{Feature, Platform, Versions, rocm};
use crate::base::target::{Gpu, Target, Vendor};
use crate::model::{Device, Image, Stage};

pub const API: Api = Api {
    name: "hip",
    vendor: Some(Vendor::Amd),
    platform: Some(Platform::Rocm),
    library_names: rocm::HIP_LIBRARIES,
    loads: |target| target.vendor() == Some(Vendor::Amd),
    drives: |gpu| gpu.vendor() == Some(Vendor::Amd),
    links_modules: false,
    portable_code: "SPIR-V",
    label_agrees,
    features,
    limits,
    support: |_, _| Support::Present,
    overhead: Overhead {
        // The second size came with code object v5.
        hidden_argument_bytes: &[56, 256],
        ..Overhead::NONE
    },
    symptoms: Symptoms {
        no_code: "as \"invalid device function\" at launch",
        runtime_too_old: "as \"no kernel image is available\", \"shared object initialization \
            failed\" or a crash",
        undefined_symbol: "as \"no kernel image is available\" or \"shared object initialization \
            failed\", for the whole image",
        missing_symbol: "as an abort, \"Cannot find Symbol with name\", if one is used on such a \
            GPU",
        over_limit: |_| REFUSED_LAUNCH,
    },
    releases_that_know,
    stand_in: |_| None,
    build_options: |gpus| gpus.iter().copied().map(build_option).collect(),
    explain_mismatch: mismatch::explain,
    library_fix,
};

/// How the functions and variables of AMD's device libraries are named.
const DEVICE_LIBRARY_PREFIXES: [&[u8]; 3] = [b"__ockl_", b"__ocml_", b"__oclc_"];

fn label_agrees(image: &Image, header: &Target) -> bool {
    let (Target::Amd(label), Target::Amd(own)) = (&image.target, header) else {
        let is_plain_spirv = image.target == Target::AmdSpirv && *header == Target::Spirv;
        return is_plain_spirv || header.vendor() == Some(Vendor::Amd);
    };

    // Nothing is known about two processors that are newer than the table.
    if label.is_for_any_processor() || !label.is_known() && !own.is_known() {
        return true;
    }

    // The label has to state each feature that the code depends on. Bitcode is compiled later.
    let states_xnack = own.xnack.is_none() || own.xnack == label.xnack;
    let states_sramecc = own.sramecc.is_none() || own.sramecc == label.sramecc;
    let is_bitcode = image.contents.stage == Stage::Intermediate;
    own.processor_fit(label).is_some() && (is_bitcode || states_xnack && states_sramecc)
}

fn features(target: &Target, mut seen: Vec<Feature>) -> Vec<Feature> {
    let is_compressed = seen
        .iter()
        .any(|feature| matches!(feature, Feature::CompressedBundle(_)));
    // HIP leaves a compressed bundle to comgr, which reads a table of any length.
    if is_compressed {
        seen.retain(|feature| {
            !matches!(feature, Feature::LongBundleTable | Feature::LateBundleEntry)
        });
    }
    match target {
        Target::AmdSpirv if is_compressed => seen.push(Feature::AmdSpirvInCompressedBundle),
        Target::AmdSpirv => seen.push(Feature::AmdSpirv),
        Target::Amd(isa) if isa.is_generic() && is_compressed => {
            seen.push(Feature::GenericTargetInCompressedBundle);
        }
        _ => {}
    }
    seen
}

/// What the driver reports goes before the table of facts.
fn limits(device: &Device) -> Limits {
    let mut limits = Limits::default();
    if let Gpu::Amd(isa) = &device.gpu
        && let Some(processor) = isa.facts()
    {
        limits.shared_memory = Some(processor.lds_bytes);
        limits.scratch = processor.scratch_bytes;
        limits.min_wave_size = Some(if processor.has_wave32 { 32 } else { 64 });
    }

    limits.shared_memory = device.shared_memory.or(limits.shared_memory);
    limits
}

fn releases_that_know(gpu: &Gpu) -> Versions {
    match gpu {
        Gpu::Amd(isa) => isa.facts().map_or(Versions::ALL, |row| row.rocm),
        _ => Versions::ALL,
    }
}

/// The option leaves the features out, so that the code runs with them on or off.
fn build_option(gpu: &Gpu) -> String {
    match gpu {
        Gpu::Amd(isa) => format!("--offload-arch={}", isa.processor),
        _ => format!("--offload-arch={gpu}"),
    }
}

fn library_fix(name: &[u8]) -> Option<&'static str> {
    let mut prefixes = DEVICE_LIBRARY_PREFIXES.iter();
    if !prefixes.any(|prefix| name.starts_with(prefix)) {
        return None;
    }
    Some("link AMD's device libraries: drop -nogpulib, or pass --rocm-device-lib-path")
}
