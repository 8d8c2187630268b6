//! What is worth knowing about code that does run on a GPU.

use super::{COMPILED_AT_LOAD, FEATURE_UNSAID};
use crate::base::target::Fit;
use crate::base::wording::{count, list};
use crate::judge::rules::Context;
use crate::model::api;
use crate::model::{BundleId, Device, Finding, Group, Lacking, Remedy};

/// Applies if the code runs on only some of the GPUs that the device's name can stand for.
pub fn feature_unsaid(
    context: &Context,
    group: &Group,
    bundles: &[BundleId],
    device: &Device,
) -> Option<Finding> {
    let mut served = device.gpu.possibilities();
    let unserved: Vec<_> = served
        .extract_if(.., |gpu| !context.has_code_for(bundles, gpu))
        .collect();
    if unserved.is_empty() {
        return None;
    }

    let message = format!(
        "the code runs on {}, and not on {}",
        list(served, 3),
        list(unserved, 3)
    );
    let finding = Finding::new(&FEATURE_UNSAID, message)
        .on(device)
        .at([group.node])
        .fix("name the GPU with its features, as rocminfo does");
    Some(finding)
}

/// Applies if the driver has to compile some of the code for the GPU.
pub fn compiled_at_load(
    context: &Context,
    bundles: &[BundleId],
    device: &Device,
) -> Option<Finding> {
    let inventory = context.inventory;
    let mut files = Vec::new();
    for &bundle in bundles {
        if falls_back(context, bundle, device) {
            files.push(inventory.file_node(inventory.bundles[bundle].node));
        }
    }
    if files.is_empty() {
        return None;
    }

    let message = format!(
        "{device} gets {} of {} from {}, which costs a compile at start-up",
        files.len(),
        count(bundles.len(), "bundle"),
        api::for_gpu(&device.gpu).portable_code
    );
    let finding = Finding::new(&COMPILED_AT_LOAD, message)
        .on(device)
        .at(files)
        .fix(Remedy::rebuild(Lacking::File, &device.gpu));
    Some(finding)
}

/// Whether the GPU gets code to compile in place of machine code that the build could have had.
fn falls_back(context: &Context, id: BundleId, device: &Device) -> bool {
    let bundle = &context.inventory.bundles[id];
    let Some(choice) = context.choose(id, &device.gpu) else {
        return false;
    };

    // A lone SPIR-V module is meant to be compiled.
    let is_lone_module = bundle.images.len() == 1 && choice.entry.target.is_standard_spirv();
    matches!(choice.fit, Fit::Compiled(_)) && !bundle.awaits_link && !is_lone_module
}
