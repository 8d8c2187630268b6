use std::collections::BTreeMap;

use super::{Context, Results, Rule};
use crate::model::{Finding, Image, Level, Platform, Requirement, Runtime};

pub const RULE: Rule = Rule {
    id: "runtime-too-old",
    level: Level::Error,
    summary: "The code is in a form that is newer than the runtime",
    levels: "Error. With no GPU known, a warning if only the fallback code of a bundle is too new. A note where the \
        runtime's version or the boundary is not known exactly enough to tell.",
    cause: "A new compiler's defaults: the code object version, a compressed bundle, a generic target, amdgcnspirv, \
        or the PTX version. `kcheck inspect` shows the oldest runtime that loads a file's format. Whether a runtime \
        supports the GPU itself is not checked.",
    symptom: "\"no kernel image is available\", \"shared object initialization failed\" or a segmentation fault in \
        HIP. \"the provided PTX was compiled with an unsupported toolchain\" in CUDA.",
    fix: "Upgrade the runtime, or build in the older form that the finding names.",
    command: "kcheck check LIBRARY --runtime rocm-6.2",
    signs: &[
        "unsupported toolchain",
        "UNSUPPORTED_PTX_VERSION",
        "UnsupportedPtxVersion",
        "Failed to decompress",
        "Unknown frame descriptor",
        "INVALID_CODE_OBJECT",
        "INVALID_ISA_NAME",
        "no kernel image is available",
        "NoBinaryForGpu",
        "device kernel image is invalid",
        "shared object initialization failed",
        "SharedObjectInitFailed",
        "0x1010",
        "0x1017",
        "209",
        "222",
        "303",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    for platform in [Platform::Rocm, Platform::Cuda] {
        match context.system.runtime(platform) {
            Some(runtime) => check_against(context, runtime, results),
            None if inventory
                .images
                .iter()
                .any(|image| Platform::of(&image.target) == Some(platform)) =>
            {
                results.skip(
                    None,
                    format!("no {platform} version is known; name one with --runtime"),
                );
            }
            None => {}
        }
    }
}

fn check_against(context: &Context, runtime: &Runtime, results: &mut Results) {
    let inventory = context.inventory;
    for family in &context.families {
        let mut unmet = BTreeMap::<&Requirement, (Level, Vec<&Image>)>::new();
        for &bundle in family
            .bundles
            .iter()
            .filter(|&&bundle| !inventory.bundles[bundle].awaits_link)
        {
            let has_native_code = inventory
                .bundle_images(bundle)
                .any(|image| !image.target.is_fallback());
            for (image, device) in context.images_in_use(bundle) {
                for requirement in image
                    .requirements
                    .iter()
                    .filter(|requirement| requirement.platform == runtime.platform)
                {
                    let level = match requirement.is_met_by(runtime) {
                        Some(true) => continue,
                        Some(false)
                            if device.is_none()
                                && image.target.is_fallback()
                                && has_native_code =>
                        {
                            Level::Warning
                        }
                        Some(false) => Level::Error,
                        None if requirement.proven.is_none() => Level::Warning,
                        None => Level::Note,
                    };
                    let (worst, images) = unmet.entry(requirement).or_insert((level, Vec::new()));
                    *worst = level.max(*worst);
                    images.push(image);
                }
            }
        }
        results.findings.extend(
            unmet
                .into_iter()
                .rev()
                .map(|(requirement, (level, images))| {
                    finding(requirement, runtime, level, &images)
                }),
        );
    }
}

fn finding(
    requirement: &Requirement,
    runtime: &Runtime,
    level: Level,
    images: &[&Image],
) -> Finding {
    let Requirement {
        reason,
        platform,
        remedy,
        ..
    } = requirement;
    let (case, message) = match (requirement.is_met_by(runtime), requirement.proven) {
        (Some(_), _) => (
            "too-old",
            format!("{reason} needs {requirement}, and the runtime is {runtime}"),
        ),
        (None, Some(proven)) => (
            "unsure",
            format!(
                "{reason} is known to load from {platform} {proven} on, and the runtime is {runtime}"
            ),
        ),
        (None, None) => (
            "unsure",
            format!("no version of {platform} is known to load {reason}"),
        ),
    };
    let symptom = match platform {
        Platform::Rocm => {
            "as \"no kernel image is available\", \"shared object initialization failed\" or a crash"
        }
        Platform::Cuda => {
            "as \"the provided PTX was compiled with an unsupported toolchain\" or \"device kernel image is invalid\""
        }
    };
    let finding = Finding::new(level, case, message)
        .amounting_to(requirement.version)
        .at(images.iter().map(|image| image.node))
        .built_for(images.iter().map(|image| &image.target));
    finding
        .seen(symptom)
        .fix(format!("upgrade {platform}, or {remedy}"))
}
