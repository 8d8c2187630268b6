//! Finds the releases that load each package on each GPU, by asking the rules about each release.

use foldhash::HashSet;
use rayon::prelude::*;

use super::{Cell, Row, launchable_bundles};
use crate::base::facts::{Platform, Version, Versions};
use crate::base::target::Gpu;
use crate::judge::config::Budgets;
use crate::judge::gate::Outcome;
use crate::judge::rules::{self, Context};
use crate::model::{BundleId, Inventory, Level, PackageId, Runtime};

/// What fails under one release.
struct Trial<'a> {
    release: Version,
    failures: HashSet<(PackageId, &'a Gpu)>,
}

/// Sets `runtimes` in each cell that has code.
pub fn fill_in(outcome: &Outcome, rows: &mut [Row]) {
    for platform in Platform::ALL {
        let mut cells = rows.iter().flat_map(|row| &row.cells);
        if !cells.any(|cell| cell.platform() == Some(platform)) {
            continue;
        }

        let trials: Vec<Trial> = platform
            .releases()
            .into_par_iter()
            .map(|release| try_release(outcome, platform, release))
            .collect();
        for row in rows.iter_mut() {
            fill_in_row(&outcome.inventory, row, platform, &trials);
        }
    }
}

fn try_release(outcome: &Outcome, platform: Platform, release: Version) -> Trial<'_> {
    let inventory = &outcome.inventory;
    let mut system = outcome.system.clone();
    system.runtimes = vec![Runtime::of_release(platform, release, "")];
    let context = Context::new(inventory, &system, Budgets::default(), None);

    let mut failures = HashSet::default();
    for finding in rules::run_only(rules::OF_RUNTIMES, &context).findings {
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
        for device in &outcome.system.devices {
            if finding.affects(&device.gpu) {
                failures.extend(packages.iter().map(|&package| (package, &device.gpu)));
            }
        }
    }
    Trial { release, failures }
}

fn fill_in_row(inventory: &Inventory, row: &mut Row, platform: Platform, trials: &[Trial]) {
    let bundles = launchable_bundles(inventory, row.package);
    for cell in &mut row.cells {
        if cell.has_code() && cell.platform() == Some(platform) {
            let required = required_version(inventory, &bundles, &cell.gpu);
            cell.runtimes = working_range(row.package, cell, required, trials);
        }
    }
}

/// The last run of releases that work. `trials` has the oldest first.
fn working_range(
    package: PackageId,
    cell: &Cell,
    required: Option<Version>,
    trials: &[Trial],
) -> Option<Versions> {
    let fails = |trial: &Trial| trial.failures.contains(&(package, &cell.gpu));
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
    let choices = bundles.filter_map(|&bundle| inventory.choose(bundle, gpu));
    let requirements = choices.flat_map(|choice| choice.image.requirements());
    requirements.map(|requirement| requirement.oldest).max()
}
