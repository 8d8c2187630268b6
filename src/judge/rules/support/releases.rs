//! Finds the releases that load each package on each GPU, by asking the rules about each release.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::kernels::{is_mostly_too_new, launchable};
use crate::base::facts::{Platform, Versions};
use crate::base::target::Gpu;
use crate::judge::rules::{self, Context, runner};
use crate::model::api;
use crate::model::{BundleId, Level, PackageId, Runtime};

/// One trial for each release of the platforms that drive the GPUs, the oldest first.
pub struct Trials(Vec<Trial>);

struct Trial {
    release: &'static Runtime,
    /// The release does not load the package on the GPU.
    refused: HashSet<(PackageId, Gpu)>,
    /// How many errors say that the GPU lacks code. Some are errors only under some releases.
    lacks: HashMap<(PackageId, Gpu), usize>,
}

impl Trials {
    pub fn of(context: &Context) -> Self {
        let drives_any = |release: &&Runtime| {
            let mut devices = context.devices.iter();
            devices.any(|device| can_drive(release, &device.gpu))
        };
        let releases = Platform::ALL.into_iter().flat_map(Runtime::releases);
        let releases = Vec::from_iter(releases.filter(drives_any));
        let keeping_data = packages_with_data(context);
        Self(
            releases
                .into_par_iter()
                .map(|release| Trial::of(context, release, &keeping_data))
                .collect(),
        )
    }

    /// The last run of releases that work, and the first release of it.
    pub fn working(&self, package: PackageId, gpu: &Gpu) -> Option<(&'static Runtime, Versions)> {
        let possible = api::possible_releases(gpu);
        let key = (package, gpu.clone());

        let mut trials = Vec::from_iter(&self.0);
        trials.retain(|trial| can_drive(trial.release, gpu));
        let lacks = |trial: &Trial| {
            (!trial.refused.contains(&key)).then(|| trial.lacks.get(&key).copied().unwrap_or(0))
        };
        let fewest = trials.iter().filter_map(|trial| lacks(trial)).min()?;
        let works = |trial: &&Trial| lacks(trial) == Some(fewest);

        let last = trials.iter().rposition(works)?;
        let first = trials[..last]
            .iter()
            .rposition(|trial| !works(trial))
            .map_or(0, |index| index + 1);
        let range = Versions {
            oldest: trials[first].release.versions.oldest,
            newest: if last + 1 < trials.len() {
                trials[last].release.versions.newest
            } else {
                possible.newest
            },
        };
        Some((trials[first].release, range))
    }
}

impl Trial {
    fn of(
        context: &Context,
        release: &'static Runtime,
        keeping_data: &[(PackageId, Vec<BundleId>)],
    ) -> Self {
        let mut context = context.assuming(release);
        context
            .devices
            .retain(|device| can_drive(release, &device.gpu));
        let mut trial = Self {
            release,
            refused: HashSet::default(),
            lacks: HashMap::default(),
        };
        trial.refused.extend(errors(&context, rules::OF_RUNTIMES));
        // No rule has an error for plain data, though it may be all that a package has.
        for (package, bundles) in keeping_data {
            let devices = context.devices.iter();
            let refused = devices.filter(|device| is_mostly_too_new(&context, bundles, device));
            trial
                .refused
                .extend(refused.map(|device| (*package, device.gpu.clone())));
        }
        for key in errors(&context, rules::OF_COVERAGE) {
            *trial.lacks.entry(key).or_default() += 1;
        }
        trial
    }
}

/// The packages that keep some kernels as plain data, each with all of its bundles.
fn packages_with_data(context: &Context) -> Vec<(PackageId, Vec<BundleId>)> {
    let inventory = context.inventory;
    let is_data = |&bundle: &BundleId| inventory.is_data(inventory.bundles[bundle].node);
    let packages = inventory.packages.iter();
    packages
        .map(|(id, _)| (id, launchable(inventory, id)))
        .filter(|(_, bundles)| bundles.iter().any(is_data))
        .collect()
}

fn can_drive(release: &Runtime, gpu: &Gpu) -> bool {
    api::for_gpu(gpu).platform == Some(release.platform)
        && release.versions.is_within(&api::possible_releases(gpu)) != Some(false)
}

/// A package and a GPU for each error that touches both.
fn errors(context: &Context, rules: &[rules::Rule]) -> Vec<(PackageId, Gpu)> {
    let inventory = context.inventory;
    let mut errors = Vec::new();
    for finding in runner::run_from(Level::Error, rules, context).findings {
        // A finding about no place, such as a GPU that the runtime lacks, is about all packages.
        let mut packages = HashSet::from_iter(
            finding
                .places
                .iter()
                .map(|&place| inventory.package_of(place)),
        );
        if packages.is_empty() {
            packages.extend(inventory.packages.iter().map(|(id, _)| id));
        }
        for gpu in &finding.affected {
            errors.extend(packages.iter().map(|&package| (package, gpu.clone())));
        }
    }
    errors
}
