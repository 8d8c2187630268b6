mod near_miss;

use super::context::no_code_symptom;
use super::{Context, Results, Rule};
use crate::bytes::Fault;
use crate::model::{BundleId, Device, Family, Finding, Image, Level};
use crate::target::{Fit, Target, Vendor};
use crate::text::{count, list};

pub const RULE: Rule = Rule {
    id: "isa-mismatch",
    level: Level::Error,
    summary: "A file has no code that the GPU can run",
    levels: "Error. A note where the code runs only after a compile at start-up, or only with one sign of a feature \
        that `--gpu` left unsaid, or where all of a file's images are empty.",
    cause: "The GPU was not among the build's targets, or its xnack or sramecc setting differs. Sibling files that \
        are one per target are judged together. Another vendor's code counts only if no input has any for the GPU.",
    symptom: "\"invalid device function\" or \"no kernel image is available for execution on the device\" at launch. \
        HIP 5.2 and older abort with \"hipErrorNoBinaryForGpu\".",
    fix: "Add the GPU to the build, or install a build that has it. Hide an integrated GPU that is not wanted.",
    command: "kcheck check LIBRARY",
    signs: &[
        "invalid device function",
        "InvalidDeviceFunction",
        "no kernel image is available",
        "NoBinaryForGpu",
        "NO_BINARY_FOR_GPU",
        "NoKernelImageForDevice",
        "Unable to find code object",
        "find binary for current devices",
        "No compatible code objects",
        "Cannot find CO in the bundle",
        "Missing CO for these ISAs",
        "Module not initialized",
        "INCOMPATIBLE_ARGUMENTS",
        "INVALID_NATIVE_BINARY",
        "INVALID_PTX",
        "INVALID_ISA",
        "hipErrorInvalidImage",
        "device kernel image is invalid",
        "is not compatible with the current PyTorch",
        "0x7800000f",
        "0x100d",
        "98",
        "209",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    context.skip_without_gpu(results);
    let inventory = context.inventory;
    for (node, _) in inventory
        .problems
        .iter()
        .filter(|(_, fault)| matches!(fault, Fault::Unsupported(_)))
    {
        results.skip(
            Some(inventory.file_node(*node)),
            "some of its code was not read",
        );
    }
    let is_damage = |fault: &Fault| matches!(fault, Fault::Malformed(_));
    let damaged: foldhash::HashSet<_> = inventory
        .problems
        .iter()
        .filter(|problem| is_damage(&problem.1))
        .map(|problem| inventory.nodes[problem.0].file)
        .collect();
    let is_filled = |image: &Image| image.target != Target::Shader && !image.is_empty();
    let has_filled_image = inventory.images.iter().any(is_filled);
    for device in &context.devices {
        let mut has_vendors_code =
            !inventory.stores.is_empty() && device.target.vendor() == Some(Vendor::Amd);
        for family in &context.families {
            let bundles = telling_bundles(context, family, device);
            if bundles.is_empty() {
                continue;
            }
            // A stray shader or an empty image does not make up for a missing library.
            has_vendors_code |= !has_filled_image
                || bundles
                    .iter()
                    .flat_map(|&bundle| inventory.bundle_images(bundle))
                    .any(is_filled);
            if runs_on(context, &bundles, &device.target) {
                results
                    .findings
                    .extend(caveats(context, family, &bundles, device).map(|note| note.on(device)));
            } else if family.files.iter().any(|file| damaged.contains(file)) {
                results.skip(Some(family.node), "the file is damaged");
            } else if inventory.files[family.files[0]].has_store {
                continue;
            } else if inventory.is_empty_bundle(bundles[0]) && !context.needs_every_bundle(device) {
                // cuFFT is such a file: it makes its kernels at run time.
                let message =
                    format!("no image for {device}, and no kernel or variable in the other images");
                results.add(
                    Finding::new(Level::Note, "only-empty", message)
                        .at([family.node])
                        .on(device),
                );
            } else {
                results.add(mismatch(context, family, &bundles, device));
            }
        }
        if !has_vendors_code && !device.is_detected && !inventory.images.is_empty() {
            let vendors = inventory.vendors();
            let finding = Finding::new(
                Level::Error,
                "other-vendor",
                format!("no input has code for {device}"),
            )
            .on(device);
            let finding = finding.fix(format!(
                "give the build for this GPU's vendor, made with {}",
                device.target.build_option()
            ));
            results.add(if vendors.is_empty() {
                finding
            } else {
                finding.detail(format!("their code is for {} GPUs", list(vendors, 3)))
            });
        }
    }
}

/// The family's bundles for the GPU's vendor, without the empty ones if there are others.
fn telling_bundles(context: &Context, family: &Family, device: &Device) -> Vec<BundleId> {
    let (empty, filled): (Vec<_>, Vec<_>) = family
        .bundles
        .iter()
        .filter(|&&bundle| context.concerns(bundle, device))
        .partition(|&&bundle| context.inventory.is_empty_bundle(bundle));
    if filled.is_empty() { empty } else { filled }
}

fn runs_on(context: &Context, bundles: &[BundleId], gpu: &Target) -> bool {
    bundles
        .iter()
        .any(|&bundle| context.inventory.choose(bundle, gpu).is_some())
}

fn mismatch(context: &Context, family: &Family, bundles: &[BundleId], device: &Device) -> Finding {
    let inventory = context.inventory;
    let images: Vec<_> = bundles
        .iter()
        .flat_map(|&bundle| inventory.bundle_images(bundle))
        .collect();
    let message = match family.files.len() {
        1 => format!("no code for {device}"),
        files => format!(
            "none of {} has code for {device}",
            count(files, "sibling file")
        ),
    };
    let finding = Finding::new(Level::Error, "no-code", message)
        .on(device)
        .seen(no_code_symptom(&device.target));
    let finding = finding
        .between(family.files.iter().map(|&file| inventory.files[file].node))
        .built_for(images.iter().map(|image| &image.target));
    let served: Vec<&Device> = context
        .system
        .devices
        .iter()
        .filter(|other| runs_on(context, bundles, &other.target))
        .collect();
    near_miss::explain(finding, &images, device, &served)
}

fn caveats(
    context: &Context,
    family: &Family,
    bundles: &[BundleId],
    device: &Device,
) -> impl Iterator<Item = Finding> {
    let inventory = context.inventory;
    let unsaid = || {
        let Target::Amd(isa) = &device.target else {
            return None;
        };
        let (good, bad): (Vec<_>, Vec<_>) = isa
            .possibilities()
            .into_iter()
            .map(Target::Amd)
            .partition(|gpu| runs_on(context, bundles, gpu));
        let message = format!(
            "the code runs on {}, and not on {}",
            list(good, 3),
            list(&bad, 3)
        );
        (!bad.is_empty()).then(|| {
            Finding::new(Level::Note, "feature-unsaid", message)
                .at([family.node])
                .fix("name the GPU with its features, as rocminfo does")
        })
    };
    let is_compiled = |&&bundle: &&BundleId| {
        let is_fallback = |target: &Target| {
            *target != Target::Shader
                && (*target != Target::Spirv || inventory.bundles[bundle].images.len() > 1)
        };
        let chosen = inventory
            .choose(bundle, &device.target)
            .filter(|_| !inventory.bundles[bundle].awaits_link);
        chosen.is_some_and(|(image, fit)| {
            matches!(fit, Fit::Compiled(_)) && is_fallback(&image.target)
        })
    };
    let compiled = match bundles.iter().filter(is_compiled).count() {
        0 => None,
        amount => {
            let form = if device.target.vendor() == Some(Vendor::Nvidia) {
                "PTX"
            } else {
                "SPIR-V"
            };
            let message = format!(
                "{device} gets {amount} of {} from {form}, which costs a compile at start-up",
                count(bundles.len(), "bundle")
            );
            Some(
                Finding::new(Level::Note, "compiled-at-load", message)
                    .at(bundles
                        .iter()
                        .filter(is_compiled)
                        .map(|&bundle| inventory.file_node(inventory.bundles[bundle].node)))
                    .fix(format!("build with {}", device.target.build_option())),
            )
        }
    };
    unsaid().into_iter().chain(compiled)
}
