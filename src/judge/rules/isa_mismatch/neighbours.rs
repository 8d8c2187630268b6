//! A GPU that has code, in one machine with a GPU that has none.

use super::BROKEN_BY_NEIGHBOUR;
use crate::base::facts::{Feature, Quirk};
use crate::base::target::Vendor;
use crate::judge::rules::Context;
use crate::model::{BundleId, Device, Finding, Group, Remedy, Setting};

/// HIP unpacks a library's bundles for all GPUs at once, and gives up at one that has no code.
pub fn broken_by_another(
    context: &Context,
    group: &Group,
    bundles: &[BundleId],
    device: &Device,
) -> Option<Finding> {
    let inventory = context.inventory;
    let is_amd = |other: &Device| other.gpu.vendor() == Some(Vendor::Amd);
    if !is_amd(device) || device.ordinal.is_none() {
        return None;
    }

    // A module is loaded for one GPU at a time.
    let is_registered = inventory.hosts.iter().any(|host| host.node == group.node);
    if !is_registered || group.files.len() > 1 || is_saved_by_compression(context, group, bundles) {
        return None;
    }

    let devices = context.system.devices.iter();
    let mut machine = devices.filter(|other| other.ordinal.is_some() && is_amd(other));
    let lacks_code = |other: &&Device| !context.has_code_for(bundles, &other.gpu);
    let culprit = if context.suffers_from(group.node, device, Quirk::NeedsCodeForEveryGpu) {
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
        .seen(context.no_code_symptom(group.node, device))
        .fix(Remedy::SetVariable(Setting {
            name: "HIP_VISIBLE_DEVICES",
            value: device.ordinal?.to_string(),
        }));
    Some(finding)
}

/// Whether the bundles are compressed, and the runtime may be one that then copes.
fn is_saved_by_compression(context: &Context, group: &Group, bundles: &[BundleId]) -> bool {
    let images = context.inventory.images_of(bundles);
    let mut features = images.flat_map(|image| &image.features);
    let quirk = Quirk::ReadsCompressedBundlesForEachGpu;
    features.any(|feature| matches!(feature, Feature::CompressedBundle(_)))
        && context.has_quirk(group.node, quirk) != Some(false)
}
