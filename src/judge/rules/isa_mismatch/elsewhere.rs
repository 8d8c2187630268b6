//! Code that a verdict cannot cover, since the program makes it or picks it as it runs.

use crate::base::wording::list;
use crate::judge::rules::{Context, Results};
use crate::model::api;
use crate::model::{CompilingLibrary, Device, Group, GroupReason, Inventory};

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
            results.leave_undecided(Some(library.node), device, &reason);
        }
    }
}

/// Whether the library's package gets its main kernels by compiling them. Many packages link a
/// compiler only for a few special kernels, beside those that they ship.
fn is_main_source(inventory: &Inventory, library: &CompilingLibrary) -> bool {
    let mut images = inventory.package_images(inventory.package_of(library.node));
    library.known_as.is_some() || images.all(|image| image.contents.kernels.is_empty())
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

    let mut lacking = Vec::new();
    for id in context.opened_files(group) {
        let file = &context.inventory.files[id];
        if !context.has_code_for(&file.bundles, &device.gpu) {
            lacking.extend(file.toolkit);
        }
    }
    if !lacking.is_empty() {
        lacking.sort();
        let reason = format!(
            "there is one build for each toolkit, and no code for {device} in that for {}; name \
             the version with --runtime",
            list(lacking, 4)
        );
        results.leave_undecided(Some(group.node), device, reason);
    }
}
