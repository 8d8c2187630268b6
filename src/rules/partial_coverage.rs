use super::context::no_code_symptom;
use super::{Context, Results, Rule};
use crate::model::{BundleId, Device, FileId, Finding, Image, Level};
use crate::text::{agree, count, number};

pub const RULE: Rule = Rule {
    id: "partial-coverage",
    level: Level::Warning,
    summary: "Some of a file's bundles have no code for the GPU",
    levels: "Warning, since a library may choose its kernels by GPU. Error on ROCm 6.0 and older, where one such \
        bundle breaks the others too.",
    cause: "Each source file has its own bundle, and a runtime picks from each separately. Some were built for fewer \
        targets, or compile to nothing for this one.",
    symptom: "\"invalid device function\" from some kernels only.",
    fix: "Build every source file for the same targets.",
    command: "kcheck check LIBRARY",
    signs: &[
        "invalid device function",
        "InvalidDeviceFunction",
        "no kernel image is available",
        "NoBinaryForGpu",
        "NO_BINARY_FOR_GPU",
        "NoKernelImageForDevice",
        "Unable to find code object",
        "No compatible code objects",
        "Cannot find CO in the bundle",
        "Missing CO for these ISAs",
        "Cannot retrieve Static function",
        "invalid kernel file",
        "InvalidKernelFile",
        "shared object initialization failed",
        "98",
        "209",
        "218",
        "303",
    ],
    check,
};

fn check(context: &Context, results: &mut Results) {
    context.skip_without_gpu(results);
    for file in context.inventory.files_with_code() {
        context
            .devices
            .iter()
            .for_each(|device| check_file(context, file, device, results));
    }
}

fn check_file(context: &Context, file: FileId, device: &Device, results: &mut Results) {
    let inventory = context.inventory;
    let is_fatal = context.needs_every_bundle(device);
    let (mut lacking, mut emptied) = (Vec::new(), Vec::new());
    let (mut has_code, mut all_kernels) = (false, 0);
    for &bundle in inventory.files[file]
        .bundles
        .iter()
        .filter(|&&bundle| context.concerns(bundle, device))
    {
        let is_empty = inventory.is_empty_bundle(bundle);
        let chosen = inventory
            .choose(bundle, &device.target)
            .map(|(image, _)| image);
        has_code |= chosen.is_some() && !is_empty;
        match chosen {
            None if is_fatal || !is_empty => lacking.push(bundle),
            Some(image) if image.is_empty() && !is_empty => emptied.push(bundle),
            _ => {}
        }
        all_kernels += chosen
            .filter(|image| !image.is_empty())
            .unwrap_or_else(|| fullest(context, bundle))
            .contents
            .kernels
            .len();
    }
    // With none at all, it is a mismatch.
    if !has_code {
        return;
    }
    let finding = |level, case, bundles: &[BundleId]| {
        let images = || bundles.iter().map(|&bundle| fullest(context, bundle));
        let message = match images().map(|image| image.contents.kernels.len()).sum() {
            0 => format!(
                "{} {} no code for {device}",
                count(bundles.len(), "bundle"),
                agree(bundles.len(), "has", "have")
            ),
            lost => format!(
                "{} of {} {} no code for {device}",
                number(lost),
                count(all_kernels, "kernel"),
                agree(lost, "has", "have")
            ),
        };
        let built = bundles
            .iter()
            .flat_map(|&bundle| inventory.bundle_images(bundle))
            .filter(|image| !image.is_empty());
        let finding = Finding::new(level, case, message)
            .on(device)
            .naming(images().flat_map(Image::kernel_names));
        finding
            .at(bundles.iter().map(|&bundle| inventory.bundles[bundle].node))
            .built_for(built.map(|image| &image.target))
    };
    if !lacking.is_empty() {
        let fix = format!(
            "build {} with {}",
            agree(lacking.len(), "that source file", "those source files"),
            device.target.build_option()
        );
        results.add(match is_fatal {
            true => finding(Level::Error, "no-image", &lacking)
                .seen("as an abort, a crash or error 303 from every kernel, on ROCm 6.0 and older")
                .fix(fix),
            false => finding(Level::Warning, "no-image", &lacking)
                .seen(no_code_symptom(&device.target))
                .fix(fix),
        });
    }
    if !emptied.is_empty() {
        let finding = finding(Level::Warning, "empty-image", &emptied)
            .detail("the image for this GPU is there, and empty");
        results.add(
            finding
                .seen("as a missing symbol, if one of them is launched on this GPU")
                .fix("look for a preprocessor condition on the GPU around them"),
        );
    }
}

fn fullest<'a>(context: &Context<'a>, bundle: BundleId) -> &'a Image {
    context
        .inventory
        .bundle_images(bundle)
        .max_by_key(|image| image.contents.kernels.len())
        .expect("a file's bundles have images")
}
