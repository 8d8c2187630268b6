//! The GPUs that are worth a place in the matrix.

use std::collections::BTreeSet;

use super::is_launchable;
use crate::model::{BundleId, Device, Inventory, System};
use crate::target::known::{self, KnownGpu};
use crate::target::{Fit, Gpu, Target};

/// Every GPU that some of the code runs on.
pub fn candidates(inventory: &Inventory) -> System {
    let launchable = inventory.images.values().filter(|it| is_launchable(it));
    let targets: BTreeSet<&Target> = launchable.map(|image| &image.target).collect();

    let mut gpus = BTreeSet::new();
    for known in known::all() {
        if targets.iter().any(|target| is_served(target, &known)) {
            gpus.insert(known.gpu);
        }
    }

    // The code may be for a GPU that is newer than the table of facts.
    for namesake in targets.iter().filter_map(|target| target.namesake()) {
        gpus.extend(namesake.processor().parse::<Gpu>());
    }

    let device = |gpu| Device::new(gpu, "the inputs");
    System {
        devices: gpus.into_iter().map(device).collect(),
        ..System::default()
    }
}

/// Code that a driver compiles suits many chips that were never sold, and those are left out.
fn is_served(target: &Target, known: &KnownGpu) -> bool {
    match target.fit(&known.gpu) {
        Some(Fit::Compiled(_)) => !known.products.is_empty(),
        fit => fit.is_some(),
    }
}

/// The settings, such as `xnack-`, without which `gpu` gets less of the code.
pub fn needed_settings(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> Vec<String> {
    let variants = gpu.possibilities();
    let most = variants
        .iter()
        .map(|variant| served_files(inventory, bundles, variant))
        .max();

    let mut shared: Option<Vec<String>> = None;
    for variant in variants {
        if Some(served_files(inventory, bundles, &variant)) == most {
            let name = variant.to_string();
            let settings: Vec<String> = name.split(':').skip(1).map(String::from).collect();
            shared
                .get_or_insert_with(|| settings.clone())
                .retain(|setting| settings.contains(setting));
        }
    }
    shared.unwrap_or_default()
}

/// Files that are judged together count as one.
fn served_files(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> usize {
    let mut groups = BTreeSet::new();
    for &bundle in bundles {
        if inventory.choose(bundle, gpu).is_some() {
            groups.insert(inventory.file_of(inventory.bundles[bundle].node).group);
        }
    }
    groups.len()
}
