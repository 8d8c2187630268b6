//! A GPU that has code, in one machine with a GPU that has none.

use super::BROKEN_BY_NEIGHBOUR;
use crate::base::facts::{Feature, Quirk};
use crate::judge::rules::Context;
use crate::model::api;
use crate::model::{BundleId, Device, Finding, Group};

/// HIP unpacks a library's bundles for all GPUs at once, and gives up at one that has no code.
pub fn broken_by_another(
    context: &Context,
    group: &Group,
    bundles: &[BundleId],
    device: &Device,
) -> Option<Finding> {
    let inventory = context.inventory;
    let platform = Some(Quirk::NeedsCodeForEveryGpu.row().platform);
    let is_driven_alike = |other: &Device| api::for_gpu(&other.gpu).platform == platform;
    if !is_driven_alike(device) || device.ordinal.is_none() {
        return None;
    }

    // A module is loaded for one GPU at a time.
    let is_registered = inventory.hosts.iter().any(|host| host.node == group.node);
    if !is_registered || group.files.len() > 1 || is_saved_by_compression(context, bundles) {
        return None;
    }

    let devices = context.system.devices.iter();
    let mut machine = devices.filter(|other| other.ordinal.is_some() && is_driven_alike(other));
    let lacks_code = |other: &&Device| !context.has_code_for(bundles, &other.gpu);
    let culprit = if context.suffers_from(device, Quirk::NeedsCodeForEveryGpu) {
        machine.find(lacks_code)?
    } else {
        // Even without that quirk, the first GPU has to have code.
        machine.next().filter(lacks_code)?
    };

    let message = format!(
        "the code for {device} does not load while {}, which has no code, is visible",
        culprit.gpu
    );
    let finding = Finding::new(&BROKEN_BY_NEIGHBOUR, message)
        .on(device)
        .at([group.node])
        .seen(context.no_code_symptom(device))
        .fix(format!("run with HIP_VISIBLE_DEVICES={}", device.ordinal?));
    Some(finding)
}

/// Whether the bundles are compressed, and the runtime may be one that then copes.
fn is_saved_by_compression(context: &Context, bundles: &[BundleId]) -> bool {
    let images = context.inventory.images_of(bundles);
    let mut features = images.flat_map(|image| &image.features);
    let quirk = Quirk::ReadsCompressedBundlesForEachGpu;
    features.any(|feature| matches!(feature, Feature::CompressedBundle(_)))
        && context.system.has_quirk(quirk) != Some(false)
}
