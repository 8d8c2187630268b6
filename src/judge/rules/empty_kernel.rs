use super::{Context, Results, Rule};
use crate::base::names::NameId;
use crate::base::target::Fit;
use crate::base::wording::{agree, count, number};
use crate::model::{
    BundleId, Case, Device, Effect, FileId, Finding, Image, Kernel, Lacking, Level, Remedy,
};

pub const RULE: Rule = Rule {
    id: "empty-kernel",
    level: Level::Warning,
    cases: &[&IN_FALLBACK, &SOME, &ONLY_FAILS],
    summary: "Kernels are empty in this GPU's code, but not in another GPU's",
    levels: "Warning if the GPU gets fallback code in which most of a file's kernels are empty. \
        Otherwise a note, since libraries leave out what they never launch on a GPU. A kernel that \
        only traps in an older GPU's PTX gets a note even if no other code has its body.",
    cause: "A compile-time test of the GPU architecture leaves out the kernel's body. In PTX, that \
        test was already decided for the PTX's own target, so a newer GPU that compiles it gets \
        the empty body.",
    symptom: "The launch succeeds and does nothing, prints a message, or ends in \"unspecified \
        launch failure\".",
    fix: "Build for the GPU itself, and check that the test keeps the kernel's body for it.",
    command: "kcheck check LIBRARY",
    check,
};

const IN_FALLBACK: Case = Case::new("in-fallback", Level::Warning, Effect::Loads)
    .with_headline("most kernels are empty in the fallback code for {gpus}");
const SOME: Case = Case::new("some", Level::Note, Effect::Loads)
    .with_headline("some kernels are empty in the code for {gpus}");
const ONLY_FAILS: Case = Case::new("only-fails", Level::Note, Effect::Fails)
    .with_headline("some kernels only fail in the older GPU's PTX that {gpus} would compile");

/// The kernels of one file that are empty on one GPU.
#[derive(Default)]
struct EmptyKernels<'a> {
    names: Vec<NameId>,
    images: Vec<&'a Image>,
    /// How many of them are in fallback code.
    in_fallback: usize,
    /// How many kernels the GPU gets from the file, empty or not.
    all_kernels: usize,
}

fn check(context: &Context, results: &mut Results) {
    for file in context.inventory.files_with_code() {
        for device in context.devices_for(context.inventory.files[file].node) {
            let empty = empty_kernels(context, file, device);
            if !empty.names.is_empty() {
                results.add(finding(empty, device));
            }
            results.extend(failing_kernels(context, file, device));
        }
    }
}

fn empty_kernels<'a>(context: &Context<'a>, file: FileId, device: &Device) -> EmptyKernels<'a> {
    let mut empty = EmptyKernels::default();
    for bundle in context.inventory.registered_bundles(file) {
        if !context.concerns(bundle, device) {
            continue;
        }
        let Some(choice) = context.choose(bundle, &device.gpu) else {
            continue;
        };

        let image = choice.entry;
        let kernels = image.contents.kernels.iter();
        let emptied = kernels.filter(|kernel| {
            kernel.is_empty_shell == Some(true) && is_real_elsewhere(context, bundle, kernel)
        });
        let names: Vec<NameId> = emptied.map(|kernel| kernel.name).collect();

        empty.all_kernels += image.contents.kernels.len();
        if image.target.is_fallback() {
            empty.in_fallback += names.len();
        }
        if !names.is_empty() {
            empty.images.push(image);
            empty.names.extend(names);
        }
    }
    empty
}

/// The host picks a kernel by the real GPU, so it may pick one that the PTX's own GPU never got.
fn failing_kernels(context: &Context, file: FileId, device: &Device) -> Option<Finding> {
    let mut images = Vec::new();
    let mut names = Vec::new();
    for bundle in context.inventory.registered_bundles(file) {
        let choice = context.choose(bundle, &device.gpu);
        let Some(choice) = choice.filter(|choice| matches!(choice.fit, Fit::Compiled(1..))) else {
            continue;
        };
        for kernel in &choice.entry.contents.kernels {
            if kernel.only_fails && !is_real_elsewhere(context, bundle, kernel) {
                images.push(choice.entry);
                names.push(kernel.name);
            }
        }
    }
    if names.is_empty() {
        return None;
    }

    let message = format!(
        "{} {} nothing but fail in the older GPU's PTX that {device} would compile",
        count(names.len(), "kernel"),
        agree(names.len(), "does", "do")
    );
    let finding = Finding::new(&ONLY_FAILS, message)
        .on(device)
        .in_images(&images)
        .naming(names)
        .seen("as a message from the kernel, and then \"unspecified launch failure\"")
        .fix(Remedy::rebuild(Lacking::KernelBodies, &device.gpu));
    Some(finding)
}

fn is_real_elsewhere(context: &Context, bundle: BundleId, kernel: &Kernel) -> bool {
    let images = context.inventory.bundle_images(bundle);
    let mut copies = images.filter_map(|image| context.kernel(image, kernel.name));
    copies.any(|copy| copy.is_empty_shell == Some(false))
}

fn finding(empty: EmptyKernels, device: &Device) -> Finding {
    let is_mostly_fallback = 2 * empty.in_fallback > empty.all_kernels;
    let (case, code) = if is_mostly_fallback {
        (&IN_FALLBACK, "fallback code")
    } else {
        (&SOME, "code")
    };
    let message = format!(
        "{} of {} {} empty in the {code} for {device}, but not for another GPU",
        number(empty.names.len()),
        count(empty.all_kernels, "kernel"),
        agree(empty.names.len(), "is", "are")
    );

    let finding = Finding::new(case, message)
        .on(device)
        .in_images(&empty.images)
        .naming(empty.names);
    if !is_mostly_fallback {
        return finding;
    }
    finding
        .seen("as a launch that does nothing, prints a message or fails")
        .fix(Remedy::rebuild(Lacking::KernelBodies, &device.gpu))
}
