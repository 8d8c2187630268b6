mod caveats;
mod data;
mod elsewhere;
mod listed;
mod neighbours;
mod other_vendor;

use super::{Context, Results, Rule, support};
use crate::base::facts::Quirk;
use crate::base::os;
use crate::base::wording::count;
use crate::model::api::{self, Mismatch};
use crate::model::{
    BundleId, Case, Device, Effect, Finding, Group, GroupReason, Image, Inventory, Level, NodeId,
};

pub const RULE: Rule = Rule {
    id: "isa-mismatch",
    level: Level::Error,
    cases: &[
        &NO_CODE,
        &BROKEN_BY_NEIGHBOUR,
        &OTHER_VENDOR,
        &OTHER_VENDOR_INSTALLED,
        &NO_DATA,
        &LITTLE_DATA,
        &ONLY_EMPTY,
        &FEATURE_UNSAID,
        &COMPILED_AT_LOAD,
        &super::program_failed::JIT_VARIABLE,
    ],
    summary: "A file has no code that the GPU can run",
    levels: "Error. A note if the code must be compiled at start-up, if it needs xnack or sramecc \
        to be on or off and `--gpu` did not say which, or if all of a file's images are empty. A \
        warning where the GPU can use little or none of the code that a file keeps as plain data, \
        or a note if the file is one of NVIDIA's libraries and has other code for the GPU.",
    cause: "The GPU was not among the build's targets, or its xnack or sramecc setting differs. \
        Files whose paths differ only in the name of a target are judged together. Code for \
        another vendor's GPUs is reported only if no input has code for this GPU. On one machine, \
        an AMD GPU without code can break the others too.",
    symptom: "\"invalid device function\" or \"no kernel image is available for execution on the \
        device\" at launch. Early releases of HIP abort with \"hipErrorNoBinaryForGpu\", and ROCm 7.0 \
        and later crash with no message.",
    fix: "Add the GPU to the build, or install a build that has it. Hide an integrated GPU that is \
        not wanted.",
    command: "kcheck check LIBRARY",
    check,
};

const NO_CODE: Case =
    Case::new("no-code", Level::Error, Effect::Fails).with_headline("no code for {gpus}");
const BROKEN_BY_NEIGHBOUR: Case = Case::new("broken-by-neighbour", Level::Error, Effect::Fails);
const OTHER_VENDOR: Case = Case::new("other-vendor", Level::Error, Effect::Fails)
    .with_headline("the code is for another vendor's GPUs, and not for {gpus}");
const OTHER_VENDOR_INSTALLED: Case =
    Case::new("other-vendor-installed", Level::Warning, Effect::Loads);
const NO_DATA: Case = Case::new("no-usable-data", Level::Warning, Effect::Fails)
    .with_headline("{gpus} can use none of the code that is kept as plain data");
const LITTLE_DATA: Case = Case::new("little-usable-data", Level::Warning, Effect::Fails)
    .with_headline("{gpus} can use little of the code that is kept as plain data");
const ONLY_EMPTY: Case = Case::new("only-empty", Level::Note, Effect::Loads)
    .with_headline("no image for {gpus}, and no kernel in the other images");
const FEATURE_UNSAID: Case = Case::new("feature-unsaid", Level::Note, Effect::Fails);
const COMPILED_AT_LOAD: Case = Case::new("compiled-at-load", Level::Note, Effect::Loads)
    .with_headline("some code for {gpus} is compiled at start-up");

/// Whether the finding says that a file has no code at all for its GPU.
pub fn is_file_without_code(finding: &Finding) -> bool {
    *finding.case == NO_CODE
}

fn check(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    context.skip_without_gpu(results);
    for problem in inventory.unsupported() {
        let file = inventory.file_node(problem.node);
        results.skip(Some(file), "some of its code was not read");
    }

    for device in &context.devices {
        for group in inventory.groups.values() {
            if !context.is_judged_by(group, device) {
                continue;
            }
            check_group(context, group, device, results);
            data::check_shaders(context, group, device, results);
            results.extend(data::little_is_usable(context, group, device));
        }
    }
    elsewhere::tell_of_siblings(context, results);
    elsewhere::check_compiling_libraries(context, results);
    support::block_passes(context, &[&NO_DATA, &LITTLE_DATA], &mut results.findings);
    other_vendor::check(context, results);
    listed::check(context, results);
}

fn check_group(context: &Context, group: &Group, device: &Device, results: &mut Results) {
    let inventory = context.inventory;
    let bundles = non_empty_bundles(context, group, device);
    let Some(&first_bundle) = bundles.first() else {
        return;
    };

    if context.has_code_for(&bundles, &device.gpu) {
        elsewhere::check_toolkit_builds(context, group, device, results);
        results.extend(neighbours::broken_by_another(
            context, group, &bundles, device,
        ));
        results.extend(caveats::feature_unsaid(context, group, &bundles, device));
        results.extend(caveats::compiled_at_load(context, &bundles, device));
    } else if group.files.iter().any(|&file| context.may_hide_code(file)) {
        let reason = "the code for the GPU may be in the part that was not read";
        results.leave_undecided(Some(group.node), device, reason);
    } else if inventory.file_of(group.node).uses_external_code {
        // The rule `missing-side-file` says which file is absent.
    } else if has_only_compiled_kernels(inventory, group) {
        // Its variables and functions serve rare features, and its kernels cannot be judged.
    } else if has_nothing_to_launch(inventory, first_bundle)
        && !context.suffers_from(group.node, device, Quirk::NeedsEveryBundle)
    {
        let message =
            format!("no image for {device}, and no kernel or variable in the other images");
        let finding = Finding::new(&ONLY_EMPTY, message).at([group.node]);
        results.add(finding.on(device));
    } else {
        results.add(no_code(context, group, &bundles, device));
    }
}

/// Whether the group is a library that compiles kernels as it runs, and ships none.
fn has_only_compiled_kernels(inventory: &Inventory, group: &Group) -> bool {
    let mut images = inventory.images_of(&group.bundles);
    inventory.compiles_kernels(group.files[0])
        && images.all(|image| image.contents.kernels.is_empty())
}

/// Whether the bundle is empty, or is a compiler's library of functions.
fn has_nothing_to_launch(inventory: &Inventory, bundle: BundleId) -> bool {
    inventory
        .bundle_images(bundle)
        .all(|image| image.is_empty() || image.is_bitcode_library())
}

/// The group's bundles for this kind of GPU. The empty ones count only if there are no others.
fn non_empty_bundles(context: &Context, group: &Group, device: &Device) -> Vec<BundleId> {
    let mut filled = group.bundles.clone();
    filled.retain(|&bundle| context.concerns(bundle, device));

    let is_empty = |bundle: &mut BundleId| has_nothing_to_launch(context.inventory, *bundle);
    let empty: Vec<BundleId> = filled.extract_if(.., is_empty).collect();
    if filled.is_empty() { empty } else { filled }
}

/// For bundles that a program was seen to load, whatever other files might have covered for them.
pub(super) fn of_bundles(
    context: &Context,
    place: NodeId,
    bundles: &[BundleId],
    device: &Device,
) -> Finding {
    let alone = Group {
        reason: GroupReason::Alone,
        files: vec![context.inventory.nodes[place].file],
        bundles: bundles.into(),
        data: Vec::new(),
        node: place,
    };
    Finding {
        places: vec![place],
        ..no_code(context, &alone, bundles, device)
    }
}

fn no_code(context: &Context, group: &Group, bundles: &[BundleId], device: &Device) -> Finding {
    let inventory = context.inventory;
    let api = api::for_gpu(&device.gpu);
    let images: Vec<&Image> = inventory.images_of(bundles).collect();

    let files = context.opened_files(group, &device.gpu);
    let mut finding = match files.len() {
        1 => Finding::new(&NO_CODE, format!("no code for {device}")),
        amount => {
            let siblings = count(amount, "sibling file");
            let message = format!("none of {siblings} has code for {device}");
            Finding::new(&NO_CODE, message)
                .detail(format!("they are judged together because {}", group.reason))
        }
    };
    finding = finding
        .on(device)
        .between(files.iter().map(|&file| inventory.files[file].node))
        .built_for(images.iter().map(|image| &image.target))
        .seen(context.no_code_symptom(group.node, device));

    let suits =
        |image: &&Image| image.is_offered_to(&device.gpu) && image.target.suits(&device.gpu);
    let runtime = api
        .platform
        .and_then(|platform| context.runtime_for(group.node, platform));
    let mut fits = images
        .iter()
        .copied()
        .filter(suits)
        .filter_map(|image| image.target.fit(&device.gpu));
    if let Some(variable) = fits.find_map(|fit| runtime.as_ref()?.jit.ruled_out_by(fit)) {
        return finding
            .detail(format!(
                "{variable}=1 keeps the runtime from taking the code that suits this GPU"
            ))
            .fix(os::shell().unset(variable));
    }
    if images.iter().any(suits) {
        return finding
            .detail("the code for this GPU is not linked yet, so it fails to load or may crash")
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
    finding.fix = advice.fix;
    finding
}
