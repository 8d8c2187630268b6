//! Code that a verdict cannot cover, since the program makes it or picks it as it runs.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::wording::{file_name, list};
use crate::judge::rules::{Context, Results};
use crate::model::api;
use crate::model::{CompilingLibrary, Device, File, Group, GroupReason, Inventory};

/// Says which libraries compile their kernels, and keeps them from passing.
pub fn check_compiling_libraries(context: &Context, results: &mut Results) {
    for library in &context.inventory.compiling_libraries {
        let subject = library.known_as.unwrap_or("it");
        let reason = format!("{subject} compiles kernels at run time, so only running it can tell");
        if !is_main_source(context.inventory, library) {
            results.skip(Some(library.node), reason);
            continue;
        }

        let mut devices = Vec::from_iter(context.devices_for(library.node));
        devices.retain(|device| api::for_gpu(&device.gpu).platform == Some(library.platform));
        if devices.is_empty() {
            results.ask_user(Some(library.node), &reason);
        }
        for device in devices {
            results.leave_to_user(library.node, device, &reason);
        }
    }
}

/// Whether the library's package gets its main kernels by compiling them. Many packages link a
/// compiler only for a few special kernels, beside those that they ship.
fn is_main_source(inventory: &Inventory, library: &CompilingLibrary) -> bool {
    let mut images = inventory.package_images(inventory.package_of(library.node));
    library.known_as.is_some() || images.all(|image| image.contents.kernels.is_empty())
}

/// Says which files pass on a GPU only because a sibling has its code.
pub fn tell_of_siblings(context: &Context, results: &mut Results) {
    let inventory = context.inventory;
    let mut covered = BTreeMap::<GroupReason, BTreeSet<&str>>::new();
    for group in inventory.groups.values() {
        if !group.reason.rests_on_names() || group.reason == GroupReason::OneForEachToolkit {
            continue;
        }
        for device in context.devices_for(group.node) {
            let (served, lacking): (Vec<&File>, _) = group
                .files
                .iter()
                .map(|&file| &inventory.files[file])
                .partition(|file| context.has_code_for(&file.bundles, &device.gpu));
            if !served.is_empty() && !lacking.is_empty() {
                let names = lacking
                    .iter()
                    .map(|file| file_name(&inventory.nodes[file.node].label));
                covered.entry(group.reason).or_default().extend(names);
            }
        }
    }

    for (reason, names) in covered {
        results.ask_user(
            None,
            format!(
                "a sibling file covers for {}, since {reason}",
                list(names, 1)
            ),
        );
    }
}

/// Keeps the GPU from passing if only some of the builds that a package may open have code for it.
pub fn check_toolkit_builds(
    context: &Context,
    group: &Group,
    device: &Device,
    results: &mut Results,
) {
    if group.reason != GroupReason::OneForEachToolkit {
        return;
    }

    let files = context.opened_files(group, &device.gpu).into_iter();
    let builds = files.map(|file| &context.inventory.files[file]);
    let lacking = builds.filter(|file| !context.has_code_for(&file.bundles, &device.gpu));
    let toolkits = BTreeSet::from_iter(lacking.filter_map(|file| file.toolkit));
    if !toolkits.is_empty() {
        let reason = format!(
            "there is one build for each toolkit, and no code for {device} in that for {}; name \
             the version with --runtime",
            list(toolkits, 4)
        );
        results.leave_undecided(Some(group.node), device, reason);
    }
}
