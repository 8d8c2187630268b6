//! Which of a bundle's images a GPU gets. Every command asks here, so that they all agree.

use super::for_gpu;
use crate::base::facts::Versions;
use crate::base::target::{Fit, Gpu, Target};
use crate::model::{BundleId, Image, Inventory, Jit, Runtime, Stage};

/// An entry of a bundle that a GPU may get.
#[derive(Clone, Copy)]
pub struct Candidate<T> {
    pub entry: T,
    pub fit: Fit,
    /// Only some of the releases that the runtime may be let this GPU run it.
    pub needs_newer_runtime: bool,
}

/// The entries that `gpu` may get, under any runtime and any setting that is left open. The first
/// is the one for the GPU as it is named.
///
/// It goes by labels alone, so that a scan can ask before it unpacks anything.
pub fn candidates<'a, T: Copy>(
    entries: impl Iterator<Item = (T, &'a Target)> + Clone,
    gpu: &Gpu,
    runtime: Option<&Runtime>,
) -> Vec<Candidate<T>> {
    let jit = runtime.map_or(Jit::default(), |runtime| runtime.jit);
    // A runtime takes native code, then generic code, then code to compile, and the first of equals.
    let best_for = |gpu: &Gpu| {
        let numbered = entries.clone().enumerate();
        let fitting =
            numbered.filter_map(|(index, (entry, target))| Some((target.fit(gpu)?, index, entry)));
        let allowed = fitting.filter(|&(fit, ..)| jit.ruled_out_by(fit).is_none());
        allowed.min_by_key(|&(fit, index, _)| (fit, index))
    };

    let mut picks = Vec::from_iter(best_for(gpu));
    let possibilities = gpu.possibilities();
    let others = possibilities.iter().filter(|other| *other != gpu);
    for pick in others.filter_map(best_for) {
        if !picks.iter().any(|earlier| earlier.1 == pick.1) {
            picks.push(pick);
        }
    }

    let mut needs_newer_runtime = false;
    if picks.is_empty()
        && let Some((stand_in, releases)) = (for_gpu(gpu).stand_in)(gpu)
    {
        let versions = runtime.map_or(Versions::ALL, |runtime| runtime.versions);
        let is_allowed = versions.is_within(&releases);
        needs_newer_runtime = is_allowed.is_none();
        picks.extend(best_for(&stand_in).filter(|_| is_allowed != Some(false)));
    }

    let candidate = |(fit, _, entry)| Candidate {
        entry,
        fit,
        needs_newer_runtime,
    };
    picks.into_iter().map(candidate).collect()
}

/// The [`candidates`] among the images of a bundle that was read.
pub fn candidate_images<'a>(
    inventory: &'a Inventory,
    bundle: BundleId,
    gpu: &Gpu,
    runtime: Option<&Runtime>,
) -> Vec<Candidate<&'a Image>> {
    let awaits_link = inventory.bundles[bundle].awaits_link;
    let node = inventory.bundles[bundle].node;
    let is_bare = || {
        inventory
            .bundle_images(bundle)
            .any(|image| image.node == node)
    };
    let for_bare = runtime
        .filter(|it| it.jit != Jit::default() && is_bare())
        .map(|it| Runtime {
            jit: it.jit.for_a_bare_image(),
            ..it.clone()
        });
    let runtime = for_bare.as_ref().or(runtime);

    let is_usable = |image: &Image| image.loads_as_it_is() || awaits_link;
    // A runtime goes by labels, so it takes unlinked machine code and passes over what is beside it,
    // even if it then fails. NVIDIA's driver 580 was seen to.
    let offered = inventory.bundle_images(bundle).filter(|image| {
        image.is_offered_to(gpu) && (is_usable(image) || image.contents.stage == Stage::Unlinked)
    });
    let mut picks = candidates(offered.map(|image| (image, &image.target)), gpu, runtime);
    picks.retain(|pick| is_usable(pick.entry));
    picks
}
