//! Finds the releases that load each package on each GPU, by asking the rules about each release.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Cell, Row, launchable_bundles};
use crate::base::facts::{Platform, Version, Versions};
use crate::base::target::Gpu;
use crate::judge::config::{Budgets, Config};
use crate::judge::rules::{self, Context, OpenChoices};
use crate::model::api;
use crate::model::{BundleId, Inventory, Level, PackageId, Runtime, Subject};

/// What fails under one release.
pub struct Trial {
    platform: Platform,
    release: Version,
    failures: HashSet<(PackageId, Gpu)>,
}

/// Tries each release of each platform that drives one of the subject's GPUs, the oldest first.
pub fn try_releases(subject: &mut Subject) -> Vec<Trial> {
    let mut releases = Vec::new();
    for platform in Platform::ALL {
        let mut devices = subject.system.devices.iter();
        if devices.any(|device| api::for_gpu(&device.gpu).platform == Some(platform)) {
            let numbers = platform.releases().into_iter();
            releases.extend(
                numbers.map(|release| (release, Runtime::of_release(platform, release, ""))),
            );
        }
    }

    let terms = rules::settle_terms(subject, &Config::default(), &OpenChoices::default());
    let context = Context::new(subject, &terms, Budgets::default());
    let trials = releases.par_iter().map(|(release, runtime)| Trial {
        platform: runtime.platform,
        release: *release,
        failures: failures(&subject.inventory, &context.assuming(runtime)),
    });
    trials.collect()
}

fn failures(inventory: &Inventory, context: &Context) -> HashSet<(PackageId, Gpu)> {
    let mut failures = HashSet::default();
    for finding in rules::run(rules::OF_RUNTIMES, context).findings {
        if finding.level != Level::Error {
            continue;
        }

        // A finding about no place, such as a GPU that the runtime lacks, is about all packages.
        let mut packages = HashSet::default();
        for &place in &finding.places {
            packages.insert(inventory.package_of(place));
        }
        if packages.is_empty() {
            packages.extend(inventory.packages.iter().map(|(id, _)| id));
        }
        for gpu in &finding.affected {
            failures.extend(packages.iter().map(|&package| (package, gpu.clone())));
        }
    }
    failures
}

/// Sets `runtimes` in each cell that has code.
pub fn fill_in(inventory: &Inventory, row: &mut Row, trials: &[Trial]) {
    let bundles = launchable_bundles(inventory, row.package);
    for cell in row.cells.iter_mut().filter(|cell| cell.has_code()) {
        let own = Vec::from_iter(
            trials
                .iter()
                .filter(|trial| cell.platform() == Some(trial.platform)),
        );
        let required = required_version(inventory, &bundles, &cell.gpu);
        cell.runtimes = working_range(row.package, cell, required, &own);
    }
}

/// The last run of releases that work. `trials` has the oldest first.
fn working_range(
    package: PackageId,
    cell: &Cell,
    required: Option<Version>,
    trials: &[&Trial],
) -> Option<Versions> {
    let fails = |trial: &&Trial| trial.failures.contains(&(package, cell.gpu.clone()));
    let last = trials.iter().rposition(|trial| !fails(trial))?;
    let last_failure = trials[..last].iter().rposition(fails);
    let first = last_failure.map_or(0, |index| index + 1);

    let required = required.unwrap_or(Version::EARLIEST);
    let mut range = Versions::since(trials[first].release.max(required));
    if last + 1 < trials.len() {
        range.newest = Versions::release_of(trials[last].release).newest;
    }
    Some(range)
}

/// The oldest version that reads the form of the code. Unlike a trial, it can name a patch.
fn required_version(inventory: &Inventory, bundles: &[BundleId], gpu: &Gpu) -> Option<Version> {
    let bundles = bundles.iter();
    let choices = bundles.flat_map(|&bundle| api::candidate_images(inventory, bundle, gpu, None));
    let requirements = choices.flat_map(|choice| choice.entry.requirements());
    requirements.map(|requirement| requirement.oldest).max()
}
