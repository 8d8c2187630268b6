//! The GPUs that are worth a place in the matrix.

use std::collections::BTreeSet;

use crate::base::target::known::{self, KnownGpu};
use crate::base::target::{Fit, Gpu, Target};
use crate::judge::rules::support;
use crate::model::api;
use crate::model::{Device, Inventory, System};

/// Every GPU that some of the code runs on.
pub fn candidates(inventory: &Inventory) -> System {
    let mut targets = BTreeSet::<&Target>::new();
    for (package, _) in inventory.packages.iter() {
        let bundles = support::launchable(inventory, package);
        let images = inventory
            .images_of(&bundles)
            .filter(|image| !image.is_empty());
        targets.extend(images.map(|image| &image.target));
    }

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
    match candidates.first().map(|candidate| candidate.fit) {
        Some(Fit::Compiled(_)) => !known.products.is_empty(),
        fit => fit.is_some(),
    }
}
