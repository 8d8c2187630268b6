//! A file's name without what changes from release to release. Baselines store these.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use la_arena::ArenaMap;

use super::versioned_name::{VersionedName, without_tags};
use super::{FileId, Finding, Inventory, NodeId, Origin};
use crate::base::path::SlashPath;
use crate::base::sorted_set::SortedSet;

pub const STEP_SEPARATOR: &str = " > ";

/// What a file is known by in every release.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileKey {
    /// The file's location, with a star for each version.
    pub pattern: String,
    /// The versions that the stars stand for.
    pub versions: SortedSet<String>,
}

pub type FileKeys = ArenaMap<FileId, FileKey>;

/// The key for a finding that is about all inputs.
pub static NOWHERE: FileKey = FileKey {
    pattern: String::new(),
    versions: SortedSet::EMPTY,
};

/// For each relative path that several inputs have, how many folders their full paths share.
type SharedDepths<'a> = HashMap<&'a Path, usize>;

impl FileKey {
    /// With stars for the tags of packages and Python modules too, so that it outlives a new Python.
    pub fn without_tags(self) -> Self {
        let mut tags = BTreeSet::new();
        let steps = self.pattern.split(STEP_SEPARATOR);
        let steps = Vec::from_iter(steps.map(|step| without_tags(step, &mut tags)));
        Self {
            pattern: steps.join(STEP_SEPARATOR),
            versions: self.versions.iter().cloned().chain(tags).collect(),
        }
    }
}

pub fn all(inventory: &Inventory) -> FileKeys {
    let shared_depths = shared_depths(inventory);
    let files = inventory.files.iter();
    files
        .map(|(id, file)| (id, key_of(inventory, file.node, &shared_depths)))
        .collect()
}

/// Of a finding's files the least counts, so that the order of the arguments does not matter.
pub fn of_finding<'a>(keys: &'a FileKeys, inventory: &Inventory, finding: &Finding) -> &'a FileKey {
    let places = finding.places.iter();
    let files = places.map(|&place| &keys[inventory.nodes[place].file]);
    files.min().unwrap_or(&NOWHERE)
}

/// `path` with a star for each version.
pub fn without_versions(path: &str) -> String {
    VersionedName::parse(path).pattern
}

fn key_of(inventory: &Inventory, file: NodeId, shared_depths: &SharedDepths) -> FileKey {
    let mut patterns = Vec::new();
    let mut versions = Vec::new();
    for node in inventory.file_lineage(file) {
        let name = match &node.origin {
            Some(origin) => VersionedName::parse(&name_on_disk(origin, shared_depths)),
            None => VersionedName::parse(&node.label),
        };
        patterns.push(name.pattern);
        versions.extend(name.versions);
    }

    FileKey {
        pattern: patterns.join(STEP_SEPARATOR),
        versions: versions.into_iter().collect(),
    }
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
    let mut namesakes = HashMap::<&Path, Vec<&Path>>::default();
    for file in inventory.files.values() {
        if let Some(origin) = &inventory.nodes[file.node].origin {
            let paths = namesakes.entry(&origin.relative).or_default();
            paths.push(&origin.path);
        }
    }

    let mut depths = SharedDepths::default();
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
