//! The code that a GPU gets, and that `load` did not hand to its runtime. That is no pass.

use foldhash::HashSet;

use super::{Context, Results};
use crate::base::wording::count;
use crate::model::{Device, FileId, LoadResults, NodeId};

pub fn check(context: &Context, load: &LoadResults, results: &mut Results) {
    let inventory = context.inventory;
    for device in &context.devices {
        let own = load
            .attempts
            .iter()
            .filter(|it| it.device.gpu == device.gpu);
        let tried = HashSet::from_iter(own.map(|attempt| attempt.node));
        // Of a file whose test-load has not finished, that much is said already.
        let unfinished = load
            .unfinished
            .iter()
            .filter(|it| it.device.gpu == device.gpu);
        let file_of = |node: NodeId| inventory.nodes[node].file;
        let unfinished = HashSet::from_iter(unfinished.map(|it| it.node.map(file_of)));
        if unfinished.contains(&None) {
            continue;
        }

        for file in inventory.files_with_code() {
            let untried = untried_bundles(context, file, device, &tried);
            if untried > 0 && !unfinished.contains(&Some(file)) {
                let reason = format!("not tried on {device}: {}", count(untried, "image"));
                results.leave_undecided(Some(inventory.files[file].node), device, reason);
            }
        }
        for host in inventory
            .hosts
            .iter()
            .filter(|host| tried.contains(&host.node))
        {
            // Its library was opened, and only its known registrations were looked up.
            if host.doubt.is_some() && host.linkage.is_library {
                let reason = format!("not all of its kernels were tried on {device}");
                results.leave_undecided(Some(host.node), device, reason);
            }
        }
    }
}

/// The library that keeps code as data, or passes it over, may never load that either.
fn untried_bundles(
    context: &Context,
    file: FileId,
    device: &Device,
    tried: &HashSet<NodeId>,
) -> usize {
    let inventory = context.inventory;
    let bundles = inventory.registered_bundles(file);
    let chosen = bundles.filter_map(|bundle| context.choose(bundle, &device.gpu));
    let needed = chosen.filter(|choice| {
        let image = choice.entry;
        !image.contents.kernels.is_empty() && !context.is_variant(image, device)
    });
    // A library that was opened has loaded its code from kpack's archives too.
    let was_opened = tried.contains(&inventory.files[file].node);
    let was_tried =
        |image| was_opened || inventory.ancestors(image).any(|node| tried.contains(&node));
    needed
        .filter(|choice| !was_tried(choice.entry.node))
        .count()
}
