//! Loads each bundle as a module, and looks its symbols up by name.

use foldhash::HashSet;

use super::Job;
use super::protocol::{Key, Lookup, Reply, Request};
use crate::api::module_exports;
use crate::model::{BundleId, Image, Inventory, LoadResults, NodeId, Stage};
use crate::names::NameId;
use crate::scan::Route;
use crate::target::intel::PSEUDO_KERNEL;

/// Returns the nodes of the images that were tried.
pub fn load(job: &mut Job, bundles: &[BundleId]) -> Vec<NodeId> {
    let inventory = job.inventory;
    let exports = module_exports(inventory);
    let pick = |&bundle: &BundleId| {
        let forced = || {
            inventory
                .bundle_images(bundle)
                .next()
                .filter(|_| job.options.force)
        };
        let image = inventory
            .choose(bundle, &job.device.gpu)
            .map(|choice| choice.image)
            .or_else(forced)?;
        (job.options.force || obstacle(inventory, bundle, image, &exports).is_none())
            .then_some((bundle, image))
    };
    let chosen: Vec<(BundleId, &Image)> = bundles.iter().filter_map(pick).collect();
    job.progress.add_work(
        chosen
            .iter()
            .map(|(_, image)| image.symbol_names().count() as u64)
            .sum(),
    );
    for &(bundle, image) in &chosen {
        let bundle = &inventory.bundles[bundle];
        load_one(
            job,
            if bundle.is_whole {
                bundle.node
            } else {
                image.node
            },
            image,
        );
    }
    chosen.into_iter().map(|(_, image)| image.node).collect()
}

fn load_one(job: &mut Job, node: NodeId, image: &Image) {
    let names = &job.inventory.names;
    let lookup = |name: NameId, is_variable| {
        (
            name,
            Lookup {
                is_variable,
                key: Key::Name(names.mangled(name).into()),
            },
        )
    };
    let (visible, hidden): (Vec<_>, Vec<_>) = image
        .contents
        .variables
        .iter()
        .partition(|variable| variable.is_visible);
    job.results
        .record_skipped(hidden.len(), "variable", "only device code can name them");
    let variables = visible
        .iter()
        .map(|variable: &&crate::model::Variable| lookup(variable.name, true));
    let symbols: Vec<_> = image
        .kernel_names()
        .map(|name| lookup(name, false))
        .chain(variables)
        .collect();

    let mut attempt = job.attempt(node);
    match job
        .session
        .establish(Request::Load(Route::to(job.inventory, node)))
    {
        Ok(reply) => {
            if let Reply::Loaded(Some(listed)) = reply {
                let declared: HashSet<&[u8]> =
                    image.kernel_names().map(|name| names.bytes(name)).collect();
                attempt.undeclared = listed
                    .into_iter()
                    .filter(|name| name != PSEUDO_KERNEL && !declared.contains(name.as_bytes()))
                    .collect();
            }
            job.resolve(attempt, &symbols);
            job.session.forget_last();
        }
        Err(cause) => job.refuse(attempt, cause, &symbols),
    }
}

/// Why it would be unfair to load `image` by itself.
fn obstacle(
    inventory: &Inventory,
    bundle: BundleId,
    image: &Image,
    exports: &HashSet<NameId>,
) -> Option<&'static str> {
    if image.contents.stage != Stage::Loadable {
        return Some("they are not linked yet");
    }
    if inventory.bundles[bundle].awaits_link {
        return Some("they are for a linker or for OpenMP's runtime");
    }
    let needs_another = image
        .contents
        .imports
        .iter()
        .any(|import| import.is_needed && exports.contains(&import.name));
    needs_another.then_some("they import from another module")
}

pub fn note_untried(
    inventory: &Inventory,
    bundles: &[BundleId],
    tried: &HashSet<NodeId>,
    results: &mut LoadResults,
) {
    let exports = module_exports(inventory);
    for &bundle in bundles {
        for image in inventory
            .bundle_images(bundle)
            .filter(|image| !tried.contains(&image.node))
        {
            results.record_skipped(
                1,
                "image",
                obstacle(inventory, bundle, image, &exports).unwrap_or("they are for other GPUs"),
            );
        }
    }
}
