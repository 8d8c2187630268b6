//! What changed between two builds.

mod catalogue;
mod change;
mod entry;
mod instances;
pub mod instructions;
mod keys;
mod pairing;
mod symbols;
mod threshold;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use self::catalogue::Catalogue;
pub use self::change::{Change, Kind, Values};
pub use self::entry::{Entry, Standing, Variant};
use self::pairing::Pair;
use self::symbols::TargetComparison;
pub use self::threshold::Threshold;
use crate::base::facts::{Platform, Requirement};
use crate::base::target::{Gpu, Target};
use crate::base::wording::list;
use crate::model::api;
use crate::model::occupancy::Launch;
use crate::model::{Filter, GpuSupport, Image, Inventory, Totals};

const MAX_GPUS: usize = 4;

/// One side of a comparison.
pub struct Build<'a> {
    inventory: &'a Inventory,
    /// The images for the selected targets.
    by_target: Filter,
    /// The symbols with the selected names.
    by_name: Filter,
    /// What each GPU gets from the package that needs the newest runtime on it.
    support: &'a BTreeMap<Gpu, GpuSupport>,
}

pub struct Comparison<'a> {
    /// The summary of the old build, and that of the new.
    pub summaries: [Summary<'a>; 2],
    /// The changes, sorted by kind and with the largest first.
    pub changes: Vec<Change<'a>>,
    /// For each target, the kernels that are in a form whose code cannot be compared.
    pub uncompared: BTreeMap<&'a Target, usize>,
}

pub struct Summary<'a> {
    pub targets: BTreeSet<&'a Target>,
    /// For each platform that it has code for, the oldest runtime that loads all of it.
    pub runtimes: BTreeMap<Platform, Option<Requirement>>,
    /// The bytes of its files that hold device code, as they are on disk.
    pub stored: u64,
    pub totals: Totals,
}

impl Comparison<'_> {
    /// The changes, without those that another tells better.
    pub fn told_changes(&self) -> impl Iterator<Item = &Change<'_>> {
        self.changes.iter().filter(|change| !change.is_replaced)
    }
}

impl<'a> Build<'a> {
    pub fn new(
        inventory: &'a Inventory,
        support: &'a BTreeMap<Gpu, GpuSupport>,
        by_target: Filter,
        by_name: Filter,
    ) -> Self {
        Self {
            inventory,
            support,
            by_target,
            by_name,
        }
    }

    fn summary(&self) -> Summary<'a> {
        let inventory = self.inventory;
        let mut summary = Summary {
            targets: BTreeSet::new(),
            runtimes: BTreeMap::new(),
            stored: inventory
                .files_on_disk()
                .map(|node| inventory.nodes[node].size)
                .sum(),
            totals: self.by_name.totals(inventory.images.values()),
        };
        for image in self.by_name.images(inventory) {
            summary.targets.insert(&image.target);
            if let Some(platform) = api::platform_of(&image.target) {
                let needed = summary.runtimes.entry(platform).or_default();
                *needed = needed.take().max(image.requirements().max());
            }
        }
        summary
    }
}

pub fn compare<'a>(builds: &[Build<'a>; 2], launch: Launch) -> Comparison<'a> {
    let summaries = builds.each_ref().map(Build::summary);
    let mut comparison = Comparison {
        changes: runtime_changes(builds, &summaries[1]),
        summaries,
        uncompared: BTreeMap::new(),
    };

    for pair in pairing::pairs(builds[0].inventory, builds[1].inventory) {
        let catalogues = catalogues(builds, &pair);
        let mut changes = target_changes(&catalogues);
        changes.extend(symbol_changes(
            &catalogues,
            launch,
            &mut comparison.uncompared,
        ));
        for mut change in changes {
            change.file.clone_from(&pair.name);
            comparison.changes.push(change);
        }
    }

    comparison.changes.par_sort_by_key(|change| {
        (
            change.kind,
            !change.is_regression,
            Reverse(change.magnitude()),
        )
    });
    comparison
}

/// One change for each pair of oldest runtimes, with its GPUs unless those are all of its vendor's.
fn runtime_changes<'a>([old, new]: &[Build; 2], selected: &Summary) -> Vec<Change<'a>> {
    let mut compared = BTreeMap::<Platform, usize>::new();
    let mut changed = BTreeMap::<_, Vec<&Gpu>>::new();
    for (gpu, before) in old.support {
        let (Some(after), Some(platform)) = (new.support.get(gpu), api::for_gpu(gpu).platform)
        else {
            continue;
        };
        if !selected.targets.iter().any(|target| target.suits(gpu)) {
            continue;
        }
        *compared.entry(platform).or_default() += 1;

        // No release at all is worse than any.
        let floor = |support: &GpuSupport| {
            (
                support.runtimes.is_none(),
                support.runtimes.map(|range| range.oldest),
            )
        };
        if floor(before) != floor(after) {
            let key = (
                platform,
                floor(after) > floor(before),
                describe_floor(platform, before),
                describe_floor(platform, after),
            );
            changed.entry(key).or_default().push(gpu);
        }
    }

    let mut changes = Vec::new();
    for ((platform, is_regression, before, mut after), gpus) in changed {
        if gpus.len() < compared[&platform] {
            after += &format!(" on {}", list(gpus, MAX_GPUS));
        }
        changes.push(Change {
            is_regression,
            ..Change::new(
                Kind::Runtime,
                Vec::new(),
                Some(Values::Texts(before, after)),
            )
        });
    }
    changes
}

fn describe_floor(platform: Platform, support: &GpuSupport) -> String {
    match (support.runtimes, support.requirement) {
        (None, _) => format!("no {platform}"),
        (Some(range), Some(needed)) if needed.oldest == range.oldest => {
            format!("{needed} ({})", needed.feature)
        }
        (Some(range), _) => format!("{platform} {}", range.oldest),
    }
}

fn catalogues<'a>(builds: &[Build<'a>; 2], pair: &Pair<'a>) -> [Catalogue<'a>; 2] {
    let mut images: [Vec<&Image>; 2] = [pair.old.clone(), pair.new.clone()];
    for (images, build) in images.iter_mut().zip(builds) {
        images.retain(|image| build.by_target.has_image(image));
    }
    let names = builds.each_ref().map(|build| &build.inventory.names);
    let mut keys = keys::of_both([(names[0], &images[0]), (names[1], &images[1])]);

    // A name that is selected in one build selects its partner in the other, however that is spelt.
    let mut selected = HashSet::default();
    for (keys, build) in keys.iter().zip(builds) {
        let wanted = keys
            .iter()
            .filter(|(name, _)| build.by_name.has_name(**name));
        selected.extend(wanted.map(|(_, &key)| key));
    }
    for keys in &mut keys {
        keys.retain(|_, key| selected.contains(key));
    }
    let [old_keys, new_keys] = keys;
    [
        Catalogue::new(names[0], &images[0], old_keys),
        Catalogue::new(names[1], &images[1], new_keys),
    ]
}

fn target_changes<'a>([before, after]: &[Catalogue<'a>; 2]) -> Vec<Change<'a>> {
    let mut changes = Vec::new();
    for (kind, one, other) in [
        (Kind::TargetLost, before, after),
        (Kind::TargetGained, after, before),
    ] {
        for &target in one.targets.keys() {
            if !other.targets.contains_key(target) {
                changes.push(Change::new(kind, vec![target], None));
            }
        }
    }
    changes
}

/// The changes on the targets that both sides have. One that several targets share is told once.
fn symbol_changes<'a>(
    catalogues: &[Catalogue<'a>; 2],
    launch: Launch,
    uncompared: &mut BTreeMap<&'a Target, usize>,
) -> Vec<Change<'a>> {
    let [before, after] = catalogues;
    let shared = before
        .targets
        .par_iter()
        .filter(|(target, _)| after.targets.contains_key(*target));
    let compared: Vec<_> = shared
        .map(|(&target, _)| (target, TargetComparison::of(target, catalogues, launch)))
        .collect();

    let mut merged = HashMap::<_, Change>::default();
    for (target, comparison) in compared {
        if comparison.uncompared > 0 {
            *uncompared.entry(target).or_default() += comparison.uncompared;
        }
        for found in comparison.changes {
            let entry = merged.entry((
                found.kind,
                found.key,
                found.values.clone(),
                found.is_replaced,
            ));
            let change = entry.or_insert(Change {
                symbol: Some(found.name),
                key: Some(found.key),
                is_replaced: found.is_replaced,
                ..Change::new(found.kind, Vec::new(), found.values)
            });
            change.targets.push(target);
            change.copies.extend(found.copies);
        }
    }

    let mut changes: Vec<Change> = merged.into_values().collect();
    changes.par_sort_by_key(|change| {
        let name = change.symbol.map(|(names, name)| names.bytes(name));
        (name, change.targets[0])
    });
    changes
}
