mod caveats;

use foldhash::HashSet;

use super::{Context, Results, Rule};
use crate::api::{self, Mismatch};
use crate::facts::Quirk;
use crate::model::{BundleId, Case, Device, Effect, FileId, Finding, Group, Image, Level};
use crate::wording::{count, list};

pub const RULE: Rule = Rule {
    id: "isa-mismatch",
    level: Level::Error,
    cases: &[
        &NO_CODE,
        &OTHER_VENDOR,
        &ONLY_EMPTY,
        &FEATURE_UNSAID,
        &COMPILED_AT_LOAD,
    ],
    summary: "A file has no code that the GPU can run",
    levels: "Error. A note where the code runs only after a compile at start-up, or only with one \
        sign of a feature that `--gpu` left unsaid, or where all of a file's images are empty.",
    cause: "The GPU was not among the build's targets, or its xnack or sramecc setting differs. \
        Sibling files that are one per target are judged together. Another vendor's code counts \
        only if no input has any for the GPU.",
    symptom: "\"invalid device function\" or \"no kernel image is available for execution on the \
        device\" at launch. Older releases of HIP abort with \"hipErrorNoBinaryForGpu\".",
    fix: "Add the GPU to the build, or install a build that has it. Hide an integrated GPU that is \
        not wanted.",
    command: "kcheck check LIBRARY",
    error_patterns: &[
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

const NO_CODE: Case = Case::new("no-code", Level::Error, Effect::Fails);
const OTHER_VENDOR: Case = Case::new("other-vendor", Level::Error, Effect::Fails);
const ONLY_EMPTY: Case = Case::new("only-empty", Level::Note, Effect::Loads);
const FEATURE_UNSAID: Case = Case::new("feature-unsaid", Level::Note, Effect::Fails);
const COMPILED_AT_LOAD: Case = Case::new("compiled-at-load", Level::Note, Effect::Loads);

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    context.skip_without_gpu(results);
    for problem in inventory.unsupported() {
        results.skip(
            Some(inventory.file_node(problem.node)),
            "some of its code was not read",
        );
    }

    let damaged: HashSet<FileId> = inventory
        .malformed()
        .map(|problem| inventory.nodes[problem.node].file)
        .collect();
    for device in &context.devices {
        for group in inventory.groups.values() {
            let is_damaged = group.files.iter().any(|file| damaged.contains(file));
            check_group(context, group, is_damaged, device, results);
        }
        if !device.is_detected && !inventory.images.is_empty() && !has_vendors_code(context, device)
        {
            results.add(other_vendor(context, device));
        }
    }
}

fn check_group(
    context: &Context,
    group: &Group,
    is_damaged: bool,
    device: &Device,
    results: &mut Results,
) {
    let inventory = context.inventory;
    let bundles = non_empty_bundles(context, group, device);
    let Some(&first_bundle) = bundles.first() else {
        return;
    };

    if context.has_code_for(&bundles, &device.gpu) {
        results
            .findings
            .extend(caveats::feature_unsaid(context, group, &bundles, device));
        results
            .findings
            .extend(caveats::compiled_at_load(context, &bundles, device));
    } else if is_damaged {
        results.skip(Some(group.node), "the file is damaged");
    } else if inventory.file_of(group.node).uses_external_code {
        // The rule `missing-side-file` says which file is absent.
    } else if inventory.is_empty_bundle(first_bundle)
        && !context.suffers_from(device, Quirk::NeedsEveryBundle)
    {
        // A library that makes its kernels at run time has only empty images.
        let message =
            format!("no image for {device}, and no kernel or variable in the other images");
        results.add(
            Finding::new(&ONLY_EMPTY, message)
                .at([group.node])
                .on(device),
        );
    } else {
        results.add(no_code(context, group, &bundles, device));
    }
}

/// The group's bundles for this kind of GPU. The empty ones count only if there are no others.
fn non_empty_bundles(context: &Context, group: &Group, device: &Device) -> Vec<BundleId> {
    let mut filled = group.bundles.clone();
    filled.retain(|&bundle| context.concerns(bundle, device));

    let is_empty = |bundle: &mut BundleId| context.inventory.is_empty_bundle(*bundle);
    let empty: Vec<BundleId> = filled.extract_if(.., is_empty).collect();
    if filled.is_empty() { empty } else { filled }
}

fn has_vendors_code(context: &Context, device: &Device) -> bool {
    let inventory = context.inventory;
    if inventory
        .external_code
        .iter()
        .any(|code| Some(code.vendor()) == device.gpu.vendor())
    {
        return true;
    }

    // A stray shader or an empty image does not make up for a missing library.
    let is_filled = |image: &Image| !image.target.is_shader() && !image.is_empty();
    let has_filled_image = inventory.images.values().any(is_filled);
    let mut images = inventory.images.values();
    images
        .any(|image| image.target.concerns(&device.gpu) && (is_filled(image) || !has_filled_image))
}

fn other_vendor(context: &Context, device: &Device) -> Finding {
    let option = api::build_option(&device.gpu);
    let finding = Finding::new(&OTHER_VENDOR, format!("no input has code for {device}"))
        .on(device)
        .fix(format!(
            "give the build for this GPU's vendor, made with {option}"
        ));

    let vendors = context.inventory.vendors();
    if vendors.is_empty() {
        return finding;
    }
    finding.detail(format!("their code is for {} GPUs", list(vendors, 3)))
}

fn no_code(context: &Context, group: &Group, bundles: &[BundleId], device: &Device) -> Finding {
    let inventory = context.inventory;
    let api = api::for_gpu(&device.gpu);
    let images: Vec<&Image> = inventory.images_of(bundles).collect();

    let mut finding = match group.files.len() {
        1 => Finding::new(&NO_CODE, format!("no code for {device}")),
        files => {
            let message = format!(
                "none of {} has code for {device}",
                count(files, "sibling file")
            );
            Finding::new(&NO_CODE, message)
                .detail(format!("they are judged together because {}", group.reason))
        }
    };
    finding = finding
        .on(device)
        .between(group.files.iter().map(|&file| inventory.files[file].node))
        .built_for(images.iter().map(|image| &image.target))
        .seen(api.symptoms.no_code);

    if images
        .iter()
        .any(|image| !image.is_unselectable && image.target.suits(&device.gpu))
    {
        return finding
            .detail("the code for this GPU is not linked yet, and no runtime loads it so")
            .fix("link the device code first");
    }

    let devices = context.system.devices.iter();
    let served: Vec<&Device> = devices
        .filter(|other| context.has_code_for(bundles, &other.gpu))
        .collect();
    let advice = (api.explain_mismatch)(&Mismatch {
        images: &images,
        targets: &finding.targets,
        device,
        served: &served,
    });
    finding.details.extend(advice.details);
    finding.fix(advice.fix)
}
