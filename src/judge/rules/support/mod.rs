//! Works out what each GPU gets from each package. It is the one answer behind `matrix`, `init`,
//! `diff` and `support-lost`.

mod files;
mod kernels;
mod releases;

use rayon::prelude::*;

pub use self::files::FileNames;
use self::kernels::Kernels;
pub use self::kernels::{LITTLE, block_passes, is_mostly_too_new, launchable, substantial};
use self::releases::Trials;
use super::{Context, TermsByPackage};
use crate::base::facts::Versions;
use crate::base::target::Gpu;
use crate::judge::config::Config;
use crate::model::{BundleId, Device, GpuSupport, PackageId, Subject};

/// Gives the terms of each package what it supports.
pub fn assess(subject: &Subject, terms: &mut TermsByPackage, config: &Config) {
    let context = Context::new(subject, terms, config);
    let trials = Trials::of(&context);

    let mut assessed = Vec::new();
    for (package, own) in terms.iter() {
        let bundles = launchable(&subject.inventory, package);
        let of_device = |device| support_of(&context, &trials, package, &bundles, device);
        assessed.push((package, own.devices.par_iter().map(of_device).collect()));
    }
    drop(context);
    for (package, support) in assessed {
        terms[package].support = support;
    }
}

fn support_of(
    context: &Context,
    trials: &Trials,
    package: PackageId,
    bundles: &[BundleId],
    device: &Device,
) -> GpuSupport {
    let gpu = &device.gpu;
    let working = trials.working(package, gpu);
    let context = match working {
        Some((first, _)) => &context.assuming(first),
        None => context,
    };
    let kernels = Kernels::of(context, bundles, device);

    // Unlike a trial, the form of the code can name a patch.
    let runtimes = working
        .filter(|_| kernels.usual_kind().is_some())
        .map(|(_, range)| Versions {
            oldest: kernels
                .requirement
                .map_or(range.oldest, |needed| needed.oldest.max(range.oldest)),
            ..range
        });
    GpuSupport {
        gpu: gpu.clone(),
        code: kernels.usual_kind(),
        kernels: kernels.share(),
        specific_to_others: kernels.specific_to_others,
        compiled: kernels.compiled(),
        settings: needed_settings(context, bundles, gpu),
        runtimes,
        requirement: kernels.requirement,
    }
}

/// The settings, such as `xnack-`, without which `gpu` gets less of the code.
fn needed_settings(context: &Context, bundles: &[BundleId], gpu: &Gpu) -> Vec<String> {
    let mut best = gpu.possibilities();
    let served = |setting: &Gpu| {
        let kernels = Kernels::of(context, bundles, &Device::new(setting.clone(), ""));
        (kernels.usual_kind().is_some(), kernels.share().percent())
    };
    let most = best.iter().map(served).max();
    best.retain(|setting| Some(served(setting)) == most);

    let mut shared = best.first().map(settings_of).unwrap_or_default();
    shared.retain(|setting| {
        best.iter()
            .all(|other| settings_of(other).contains(setting))
    });
    shared.retain(|setting| !settings_of(gpu).contains(setting));
    shared
}

/// The parts of the GPU's name that follow its processor.
fn settings_of(gpu: &Gpu) -> Vec<String> {
    let name = gpu.to_string();
    name.split(':').skip(1).map(String::from).collect()
}
