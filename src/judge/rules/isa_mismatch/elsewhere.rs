//! Code that a verdict cannot cover, since the program makes it or picks it as it runs.

use std::collections::BTreeSet;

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

/// Says which files pass on `device` only because a sibling has its code. Among builds for several
/// toolkits the GPU does not choose, so there it cannot pass.
pub fn check_siblings(context: &Context, group: &Group, device: &Device, results: &mut Results) {
    if !group.reason.rests_on_names() {
        return;
    }
    let files = context.opened_files(group, &device.gpu).into_iter();
    let mut lacking = Vec::from_iter(files.map(|file| &context.inventory.files[file]));
    lacking.retain(|file| !context.has_code_for(&file.bundles, &device.gpu));

    if group.reason != GroupReason::OneForEachToolkit {
        if let Some(file) = lacking.first() {
            let reason = format!(
                "a GPU without code here is taken to get a sibling file, because {}",
                group.reason
            );
            results.ask_user(Some(file.node), reason);
        }
    } else if !lacking.is_empty() {
        let toolkits = BTreeSet::from_iter(lacking.iter().filter_map(|file| file.toolkit));
        let reason = format!(
            "there is one build for each toolkit, and no code for {device} in that for {}; name \
             the version with --runtime",
            list(toolkits, 4)
        );
        results.leave_undecided(Some(group.node), device, reason);
    }
}
