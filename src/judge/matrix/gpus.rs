//! The GPUs that are worth a place in the matrix.

use std::collections::BTreeSet;

use super::is_launchable;
use crate::base::target::known::{self, KnownGpu};
use crate::base::target::{Fit, Gpu, Target};
use crate::model::api;
use crate::model::{BundleId, Device, Inventory, System};

/// Every GPU that some of the code runs on.
pub fn candidates(inventory: &Inventory) -> System {
    let images = inventory.images.values();
    let launchable = images.filter(|image| is_launchable(image));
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
    let candidates = api::candidates(std::iter::once(((), target)), &known.gpu, None);
    match candidates
        .iter()
        .find(|candidate| !candidate.needs_newer_runtime)
        .map(|candidate| candidate.fit)
    {
        Some(Fit::Compiled(_)) => !known.products.is_empty(),
        fit => fit.is_some(),
    }
}

/// The settings, such as `xnack-`, without which `gpu` gets less of the code.
pub fn needed_settings(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> Vec<String> {
    let served = |variant: &Gpu| served_files(inventory, bundles, variant);
    let mut best = gpu.possibilities();
    let most = best.iter().map(served).max();
    best.retain(|variant| Some(served(variant)) == most);

    let mut shared = best.first().map(settings_of).unwrap_or_default();
    for variant in &best {
        let settings = settings_of(variant);
        shared.retain(|setting| settings.contains(setting));
    }
    shared
}

/// The parts of the GPU's name that follow its processor.
fn settings_of(gpu: &Gpu) -> Vec<String> {
    let name = gpu.to_string();
    name.split(':').skip(1).map(String::from).collect()
}

/// How many files have code for `gpu`. Files that are judged together count as one.
fn served_files(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> usize {
    let mut groups = BTreeSet::new();
    for &bundle in bundles {
        if !api::candidate_images(inventory, bundle, gpu, None).is_empty() {
            groups.insert(inventory.file_of(inventory.bundles[bundle].node).group);
        }
    }
    groups.len()
}
