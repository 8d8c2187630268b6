//! Which files of one build stand for which of the other.

use std::collections::BTreeMap;

use crate::model::{Image, Inventory, file_key};
use crate::text::list;

pub struct Pair<'a> {
    /// `None` if it is all that the builds hold.
    pub name: Option<String>,
    pub old: Vec<&'a Image>,
    pub new: Vec<&'a Image>,
}

/// A name as it is shown, and the images, by the name without its version.
type Files<'a> = BTreeMap<String, (&'a str, Vec<&'a Image>)>;

/// Files without a namesake may have been renamed, merged or split, so they form one last pair.
pub fn pairs<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let (mut old, mut new) = (files(old), files(new));
    let has_names = old.len().max(new.len()) > 1;
    let mut pairs = Vec::new();
    old.retain(|key, (_, old)| {
        let Some((name, new)) = new.remove(key) else { return true };
        pairs.push(Pair { name: has_names.then(|| name.into()), old: std::mem::take(old), new });
        false
    });
    let name = has_names.then(|| list(old.values().chain(new.values()).map(|file| file.0), 2));
    let [old, new] = [old, new].map(|files| files.into_values().flat_map(|file| file.1).collect());
    pairs.push(Pair { name, old, new });
    pairs
}

fn files(inventory: &Inventory) -> Files<'_> {
    let mut files = Files::new();
    for file in inventory.files_with_code() {
        let name = inventory.nodes[inventory.files[file].node].label.rsplit('/').next().unwrap_or_default();
        files
            .entry(file_key::without_versions(name))
            .or_insert((name, Vec::new()))
            .1
            .extend(inventory.file_images(file));
    }
    files
}
