//! Which files of one build stand for which of the other.

use std::collections::BTreeMap;

use crate::model::{FileId, Image, Inventory, file_key};
use crate::text::list;

pub struct Pair<'a> {
    /// `None` if it is all that the builds hold.
    pub name: Option<String>,
    pub old: Vec<&'a Image>,
    pub new: Vec<&'a Image>,
}

/// Files are paired by their path, then by their name alone. Those without a namesake may have
/// been renamed, merged or split, so they form one last pair.
pub fn pairs<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let builds = [old, new];
    let keys = builds.map(file_key::all);
    let mut left: [Vec<FileId>; 2] = builds.map(|build| build.files_with_code().collect());
    let has_names = left.iter().any(|files| files.len() > 1);
    let pair = |name: String, files: &[Vec<FileId>; 2]| {
        let images = |side: usize| files[side].iter().flat_map(|&file| builds[side].file_images(file)).collect();
        Pair { name: has_names.then_some(name), old: images(0), new: images(1) }
    };
    let by_path = |side: usize, file: FileId| keys[side][file].clone();
    let by_name = |side: usize, file| {
        file_key::without_versions(label(builds[side], file).rsplit('/').next().unwrap_or_default())
    };
    let mut pairs = Vec::new();
    for key in [&by_path as &dyn Fn(usize, FileId) -> String, &by_name] {
        let mut groups = BTreeMap::<String, [Vec<FileId>; 2]>::new();
        for (side, files) in left.iter_mut().enumerate() {
            files.drain(..).for_each(|file| groups.entry(key(side, file)).or_default()[side].push(file));
        }
        for files in groups.into_values() {
            if files.iter().any(Vec::is_empty) {
                left.iter_mut().zip(files).for_each(|(left, files)| left.extend(files));
            } else {
                pairs.push(pair(path(new, files[1][0]), &files));
            }
        }
    }
    let names = (0..2).flat_map(|side| left[side].iter().map(move |&file| path(builds[side], file)));
    pairs.push(pair(list(names, 2), &left));
    pairs
}

fn label(inventory: &Inventory, file: FileId) -> &str {
    &inventory.nodes[inventory.files[file].node].label
}

/// Below the folder that was given.
fn path(inventory: &Inventory, file: FileId) -> String {
    let steps = inventory.file_lineage(inventory.files[file].node).into_iter().map(|step| match &step.origin {
        Some(origin) => origin.relative.to_string_lossy().into_owned(),
        None => step.label.clone(),
    });
    Vec::from_iter(steps).join(" > ")
}
