//! A file's name without what changes from release to release. Baselines store these.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use la_arena::ArenaMap;

use super::versioned_name::VersionedName;
use super::{FileId, Inventory, NodeId, Origin};
use crate::base::path::SlashPath;

/// What a file is known by in every release.
#[derive(Clone, Default)]
pub struct FileKey {
    /// The file's location, with a star for each version.
    pub pattern: String,
    /// The versions that the stars stand for.
    pub versions: BTreeSet<String>,
    /// The versions that tell it from other files of the same pattern, as with
    /// `python3.11/_C.so` and `python3.12/_C.so`.
    pub own_versions: BTreeSet<String>,
}

/// For each relative path that several inputs have, how many folders their full paths share.
type SharedDepths<'a> = BTreeMap<&'a Path, usize>;

/// The key of each file.
pub fn all(inventory: &Inventory) -> ArenaMap<FileId, FileKey> {
    let shared_depths = shared_depths(inventory);
    let mut keys = ArenaMap::new();
    for (id, file) in inventory.files.iter() {
        keys.insert(id, key_of(inventory, file.node, &shared_depths));
    }

    let common_versions = common_versions(keys.values());
    for key in keys.values_mut() {
        key.own_versions = &key.versions - &common_versions[&key.pattern];
    }
    keys
}

/// `path` with a star for each version.
pub fn without_versions(path: &str) -> String {
    VersionedName::parse(path).pattern
}

/// The key of one file, as if no other had its pattern.
fn key_of(inventory: &Inventory, file: NodeId, shared_depths: &SharedDepths) -> FileKey {
    let mut key = FileKey::default();
    let mut patterns = Vec::new();
    for node in inventory.file_lineage(file) {
        let name = match &node.origin {
            Some(origin) => VersionedName::parse(&name_on_disk(origin, shared_depths)),
            None => VersionedName::parse(&node.label),
        };
        patterns.push(name.pattern);
        key.versions.extend(name.versions);
    }

    key.pattern = patterns.join(" > ");
    key
}

/// The path below the folder that was given, or as much more as tells it from its namesakes.
fn name_on_disk(origin: &Origin, shared_depths: &SharedDepths) -> String {
    match shared_depths.get(&*origin.relative) {
        Some(&depth) => {
            SlashPath::new(PathBuf::from_iter(origin.path.iter().skip(depth))).to_string()
        }
        None => origin.relative.to_string(),
    }
}

fn shared_depths(inventory: &Inventory) -> SharedDepths<'_> {
    let mut namesakes = BTreeMap::<&Path, Vec<&Path>>::new();
    for file in inventory.files.values() {
        if let Some(origin) = &inventory.nodes[file.node].origin {
            let paths = namesakes.entry(&origin.relative).or_default();
            paths.push(&origin.path);
        }
    }

    let mut depths = SharedDepths::new();
    for (relative, paths) in namesakes {
        if paths.len() > 1 {
            depths.insert(relative, shared_depth(&paths));
        }
    }
    depths
}

/// How many folders the paths start with in common.
fn shared_depth(paths: &[&Path]) -> usize {
    let first_folder = paths[0].parent().unwrap_or(Path::new(""));
    let mut depth = usize::MAX;
    for path in paths {
        let pairs = first_folder.iter().zip(path.iter());
        depth = depth.min(pairs.take_while(|(one, other)| one == other).count());
    }
    depth
}

/// For each pattern, the versions that all its files have.
fn common_versions<'a>(
    keys: impl Iterator<Item = &'a FileKey>,
) -> BTreeMap<String, BTreeSet<String>> {
    let mut common = BTreeMap::new();
    for key in keys {
        let versions = common
            .entry(key.pattern.clone())
            .or_insert_with(|| key.versions.clone());
        versions.retain(|version| key.versions.contains(version));
    }
    common
}
