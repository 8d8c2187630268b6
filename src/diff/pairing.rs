//! Which files of one build stand for which of the other.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat;

use crate::model::file_key::{self, FileKey};
use crate::model::{FileId, Image, Inventory};
use crate::wording::list;

pub struct Pair<'a> {
    /// `None` if it is all that the builds hold.
    pub name: Option<String>,
    pub old: Vec<&'a Image>,
    pub new: Vec<&'a Image>,
}

/// Files are paired by their path with the versions that tell namesakes apart, by their path without
/// versions, and by their name alone. Those without a namesake may have
/// been renamed, merged or split, so they form one last pair.
pub fn pairs<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let builds = [old, new];
    let keys = builds.map(file_key::all);
    let mut left: [Vec<FileId>; 2] = builds.map(|build| build.files_with_code().collect());
    let has_names = left.iter().any(|files| files.len() > 1);
    let pair = |name: String, files: &[Vec<FileId>; 2]| {
        let images = |side: usize| {
            files[side]
                .iter()
                .flat_map(|&file| builds[side].file_images(file))
                .collect()
        };
        Pair {
            name: has_names.then_some(name),
            old: images(0),
            new: images(1),
        }
    };
    let telling = telling_versions(&keys);
    let by_versions = |side: usize, file: FileId| {
        let FileKey {
            pattern, versions, ..
        } = &keys[side][file];
        let versions = versions
            .iter()
            .filter(|&version| telling.contains(&(pattern, version)));
        versions.fold(pattern.clone(), |key, version| key + " " + version)
    };
    let by_path = |side: usize, file: FileId| keys[side][file].pattern.clone();
    let by_name = |side: usize, file| {
        file_key::without_versions(
            label(builds[side], file)
                .rsplit('/')
                .next()
                .unwrap_or_default(),
        )
    };
    let mut pairs = Vec::new();
    for key in [
        &by_versions as &dyn Fn(usize, FileId) -> String,
        &by_path,
        &by_name,
    ] {
        let mut groups = BTreeMap::<String, [Vec<FileId>; 2]>::new();
        for (side, files) in left.iter_mut().enumerate() {
            files
                .drain(..)
                .for_each(|file| groups.entry(key(side, file)).or_default()[side].push(file));
        }
        for files in groups.into_values() {
            if files.iter().any(Vec::is_empty) {
                left.iter_mut()
                    .zip(files)
                    .for_each(|(left, files)| left.extend(files));
            } else {
                pairs.push(pair(path(new, files[1][0]), &files));
            }
        }
    }
    let names =
        (0..2).flat_map(|side| left[side].iter().map(move |&file| path(builds[side], file)));
    pairs.push(pair(list(names, 2), &left));
    pairs
}

/// With their patterns: the versions that tell namesakes apart in one build, and that the other has too.
fn telling_versions(
    [old, new]: &[la_arena::ArenaMap<FileId, FileKey>; 2],
) -> BTreeSet<(&String, &String)> {
    let mut telling = BTreeSet::new();
    for (one, other) in [(old, new), (new, old)] {
        let present: BTreeSet<_> = other
            .values()
            .flat_map(|key| repeat(&key.pattern).zip(&key.versions))
            .collect();
        let own = one
            .values()
            .flat_map(|key| repeat(&key.pattern).zip(&key.own_versions));
        telling.extend(own.filter(|version| present.contains(version)));
    }
    telling
}

fn label(inventory: &Inventory, file: FileId) -> &str {
    &inventory.nodes[inventory.files[file].node].label
}

/// Below the folder that was given.
fn path(inventory: &Inventory, file: FileId) -> String {
    let steps = inventory
        .file_lineage(inventory.files[file].node)
        .into_iter()
        .map(|step| match &step.origin {
            Some(origin) => origin.relative.to_string_lossy().into_owned(),
            None => step.label.clone(),
        });
    Vec::from_iter(steps).join(" > ")
}
