//! Counts the kernels that a GPU gets from a package, and those that it goes without.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::base::facts::Requirement;
use crate::base::target::{Gpu, Vendor};
use crate::judge::rules::Context;
use crate::model::{
    BundleId, Case, CodeKind, Device, FileId, Finding, GroupId, Image, Inventory, Level, PackageId,
    Share,
};

/// A GPU that gets less of a package's kernels than this percentage does not pass.
pub const LITTLE: usize = 25;
/// The same for a library that has other kernels for each generation of GPUs, and chooses among them.
const LITTLE_OF_A_CHOICE: usize = 2;

/// The most that an image has for a program to launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Substance {
    Nothing,
    Variables,
    /// Kernels that do no work, as a library launches to see whether the GPU answers.
    Probes,
    Kernels,
}

#[derive(Default)]
pub struct Kernels {
    by_kind: BTreeMap<CodeKind, usize>,
    lacking: usize,
    /// Those of the lacking ones that are built only for targets such as `sm_90a`.
    pub specific_to_others: usize,
    /// Those that it gets as plain data, in no form that the runtime loads.
    too_new: usize,
    /// The highest requirement of the images that the GPU gets.
    pub requirement: Option<Requirement>,
}

/// The bundles that make up what a package supports.
pub fn launchable(inventory: &Inventory, package: PackageId) -> Vec<BundleId> {
    let mut bundles = with_shaders(inventory, package);
    bundles.retain(|&bundle| {
        !inventory
            .bundle_images(bundle)
            .all(|image| image.target.is_shader())
    });
    bundles
}

/// The [`launchable`] bundles, and the shaders, which are tied to no GPU.
pub(super) fn with_shaders(inventory: &Inventory, package: PackageId) -> Vec<BundleId> {
    let files = inventory.packages[package].files.iter();
    let all = Vec::from_iter(files.flat_map(|&file| inventory.files[file].bundles.iter().copied()));
    substantial(inventory, &all)
}

/// Leaves out probes and helpers, where other bundles have real kernels for that vendor.
pub fn substantial(inventory: &Inventory, bundles: &[BundleId]) -> Vec<BundleId> {
    let describe = |&bundle: &BundleId| {
        let images = inventory.bundle_images(bundle);
        let vendor = images.clone().find_map(Image::vendor);
        (
            bundle,
            vendor,
            images.map(substance).max().unwrap_or(Substance::Nothing),
        )
    };
    let described = Vec::from_iter(bundles.iter().map(describe));

    let mut most = BTreeMap::<Option<Vendor>, Substance>::new();
    for &(_, vendor, substance) in &described {
        let known = most.entry(vendor).or_insert(Substance::Variables);
        *known = substance.max(*known);
    }
    let kept = described
        .into_iter()
        .filter(|(_, vendor, substance)| *substance == most[vendor]);
    kept.map(|(bundle, ..)| bundle).collect()
}

fn substance(image: &Image) -> Substance {
    let kernels = &image.contents.kernels;
    if image.is_empty() || image.is_bitcode_library() || image.contents.is_left_unread {
        Substance::Nothing
    } else if !image.was_read()
        || kernels
            .iter()
            .any(|kernel| kernel.is_empty_shell != Some(true))
    {
        Substance::Kernels
    } else if kernels.is_empty() {
        Substance::Variables
    } else {
        Substance::Probes
    }
}

impl Kernels {
    /// `bundles` are in the order of their files.
    pub fn of(context: &Context, bundles: &[BundleId], device: &Device) -> Self {
        let inventory = context.inventory;
        let mut groups =
            BTreeMap::<(Option<GroupId>, bool), BTreeMap<FileId, Vec<BundleId>>>::new();
        for &bundle in bundles
            .iter()
            .filter(|&&bundle| context.concerns(bundle, device))
        {
            let node = &inventory.nodes[inventory.bundles[bundle].node];
            let files = groups
                .entry((inventory.files[node.file].group, node.is_data))
                .or_default();
            files.entry(node.file).or_default().push(bundle);
        }

        let mut all = Self::default();
        for ((_, is_data), files) in groups {
            let of_files = Vec::from_iter(
                files
                    .values()
                    .map(|bundles| Self::of_file(context, bundles, &device.gpu)),
            );
            let most_lacking = of_files.iter().map(|file| file.lacking).max().unwrap_or(0);
            if of_files.iter().all(|file| file.by_kind.is_empty()) {
                all.lacking += most_lacking;
            }
            // A program opens only the files that suit the GPU, and chooses among plain data.
            for file in of_files.into_iter().filter(|file| !file.by_kind.is_empty()) {
                all.lacking += if is_data { 0 } else { file.lacking };
                all.specific_to_others += if is_data { 0 } else { file.specific_to_others };
                all.too_new += file.too_new;
                all.requirement = all.requirement.max(file.requirement.filter(|_| !is_data));
                for (kind, kernels) in file.by_kind {
                    *all.by_kind.entry(kind).or_default() += kernels;
                }
            }
        }
        all
    }

    fn of_file(context: &Context, bundles: &[BundleId], gpu: &Gpu) -> Self {
        let mut file = Self::default();
        let mut data = Vec::new();
        for &bundle in bundles {
            let count = |image: &Image| image.contents.kernels.len();
            match context
                .choose(bundle, gpu)
                .filter(|chosen| !chosen.entry.is_empty())
            {
                Some(chosen) => {
                    *file.by_kind.entry(CodeKind::of(chosen.fit)).or_default() +=
                        count(chosen.entry);
                    file.requirement = file.requirement.max(chosen.entry.requirements().max());
                    data.extend(
                        Some(chosen.entry).filter(|image| context.inventory.is_data(image.node)),
                    );
                }
                None => {
                    let mut images = context.inventory.bundle_images(bundle);
                    let lacking = images.clone().map(count).max().unwrap_or(0);
                    file.lacking += lacking;
                    if images.all(|image| image.target.is_gpu_specific()) {
                        file.specific_to_others += lacking;
                    }
                }
            }
        }
        file.too_new = count_too_new(context, data, gpu);
        file
    }

    /// The kind of code that most of the kernels come as. `None` if the GPU gets no code.
    pub fn usual_kind(&self) -> Option<CodeKind> {
        self.by_kind
            .keys()
            .copied()
            .max_by_key(|kind| self.by_kind[kind])
    }

    pub fn share(&self) -> Share {
        let part = self.by_kind.values().sum();
        Share {
            part,
            whole: part + self.lacking,
        }
    }

    fn loadable(&self) -> Share {
        let share = self.share();
        Share {
            part: share.part - self.too_new,
            ..share
        }
    }

    pub fn compiled(&self) -> Share {
        let part = self.by_kind.get(&CodeKind::Fallback).copied().unwrap_or(0);
        Share {
            part,
            whole: self.share().part,
        }
    }
}

/// The kernels in one file's plain `data` that the runtime cannot load, and that have no older variant.
fn count_too_new(context: &Context, mut data: Vec<&Image>, gpu: &Gpu) -> usize {
    let is_too_new = |image: &mut &Image| context.is_too_new(image, gpu);
    let too_new = Vec::from_iter(data.extract_if(.., is_too_new));
    // NVIDIA's libraries have other kernels for older drivers.
    let file_of = |image: &Image| context.inventory.nodes[image.node].file;
    if too_new
        .iter()
        .all(|image| context.chooses_kernels_by_gpu(file_of(image)))
    {
        return 0;
    }

    let loadable = HashSet::from_iter(data.into_iter().flat_map(Image::kernel_names));
    let names = too_new.into_iter().flat_map(Image::kernel_names);
    names.filter(|name| !loadable.contains(name)).count()
}

/// Whether so much of what the GPU gets is plain data that is too new, that too little is left.
pub fn is_mostly_too_new(context: &Context, bundles: &[BundleId], device: &Device) -> bool {
    let inventory = context.inventory;
    let mut data = inventory
        .images_of(bundles)
        .filter(|image| inventory.is_data(image.node));
    if !data.any(|image| image.target.suits(&device.gpu) && context.is_too_new(image, &device.gpu))
    {
        return false;
    }

    let kernels = Kernels::of(context, bundles, device);
    kernels.loadable().part * 100 < kernels.share().part * LITTLE
}

/// Marks the findings of `cases` whose GPU can use little or none of their package's kernels.
pub fn block_passes(context: &Context, cases: &[&Case], findings: &mut [Finding]) {
    let inventory = context.inventory;
    let mut bundles = HashMap::default();
    let mut percentages = HashMap::default();
    for finding in findings
        .iter_mut()
        .filter(|finding| cases.contains(&finding.case))
    {
        let (Some(gpu), Some(&place)) = (&finding.gpu, finding.places.first()) else {
            continue;
        };
        let package = inventory.package_of(place);
        let bundles = bundles
            .entry(package)
            .or_insert_with(|| launchable(inventory, package));
        let percent = *percentages
            .entry((package, gpu.clone()))
            .or_insert_with(|| {
                Kernels::of(context, bundles, &Device::new(gpu.clone(), ""))
                    .loadable()
                    .percent()
            });

        let least = if finding.level == Level::Note {
            LITTLE_OF_A_CHOICE
        } else {
            LITTLE
        };
        if percent < least && finding.level < Level::Error {
            finding.blocks_pass = true;
            finding.level = Level::Warning;
            finding.own_level = Level::Warning;
            finding.details.push(format!(
                "{gpu} gets {percent}% of the package's kernels, which is too few to pass"
            ));
        }
    }
}
