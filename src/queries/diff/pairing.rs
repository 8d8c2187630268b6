//! Which files of one build stand for which of the other.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat;

use la_arena::ArenaMap;

use crate::base::wording::{file_name, list};
use crate::model::file_key::{self, FileKey};
use crate::model::{FileId, Image, Inventory};

const MAX_NAMED_FILES: usize = 2;

pub struct Pair<'a> {
    /// `None` if it is all that the builds hold.
    pub name: Option<String>,
    pub old: Vec<&'a Image>,
    pub new: Vec<&'a Image>,
}

/// The files of one build.
struct Side<'a> {
    inventory: &'a Inventory,
    keys: ArenaMap<FileId, FileKey>,
    unpaired: Vec<FileId>,
}

/// The files of both builds that go by one name.
#[derive(Default)]
struct Namesakes {
    old: Vec<FileId>,
    new: Vec<FileId>,
}

/// What the files of a pair have in common.
#[derive(Clone, Copy)]
enum Match {
    /// Their path, with the versions that tell it from others like it.
    PathAndVersions,
    Path,
    FileName,
}

/// Versions, each with the pattern of the path that it is in.
type Versions = BTreeSet<(String, String)>;

/// Pairs the files that are most alike first. Those that are left may have been renamed, merged or
/// split, so they form one last pair.
pub fn pairs<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let mut old = Side::of(old);
    let mut new = Side::of(new);
    let has_names = old.unpaired.len() > 1 || new.unpaired.len() > 1;
    let mut telling = old.telling_versions(&new);
    telling.append(&mut new.telling_versions(&old));

    let mut pairs = Vec::new();
    for by in [Match::PathAndVersions, Match::Path, Match::FileName] {
        let mut groups = BTreeMap::<String, Namesakes>::new();
        for file in std::mem::take(&mut old.unpaired) {
            let name = old.name(file, by, &telling);
            groups.entry(name).or_default().old.push(file);
        }
        for file in std::mem::take(&mut new.unpaired) {
            let name = new.name(file, by, &telling);
            groups.entry(name).or_default().new.push(file);
        }

        for files in groups.into_values() {
            if files.old.is_empty() || files.new.is_empty() {
                old.unpaired.extend(files.old);
                new.unpaired.extend(files.new);
            } else {
                pairs.push(Pair {
                    name: has_names.then(|| new.path(files.new[0])),
                    old: old.images(&files.old),
                    new: new.images(&files.new),
                });
            }
        }
    }

    let paths = old.unpaired_paths().chain(new.unpaired_paths());
    pairs.push(Pair {
        name: has_names.then(|| list(paths, MAX_NAMED_FILES)),
        old: old.images(&old.unpaired),
        new: new.images(&new.unpaired),
    });
    pairs
}

impl<'a> Side<'a> {
    fn of(inventory: &'a Inventory) -> Self {
        Self {
            inventory,
            keys: file_key::all(inventory),
            unpaired: inventory.files_with_code().collect(),
        }
    }

    /// The versions that tell this build's namesakes apart, and that the other build has too.
    fn telling_versions(&self, other: &Self) -> Versions {
        let mut in_other = BTreeSet::new();
        for key in other.keys.values() {
            in_other.extend(repeat(&key.pattern).zip(&key.versions));
        }

        let mut telling = Versions::new();
        for key in self.keys.values() {
            for version in &key.own_versions {
                if in_other.contains(&(&key.pattern, version)) {
                    telling.insert((key.pattern.clone(), version.clone()));
                }
            }
        }
        telling
    }

    /// A text that is the same for files that are alike in that way.
    fn name(&self, file: FileId, by: Match, telling: &Versions) -> String {
        let key = &self.keys[file];
        match by {
            Match::PathAndVersions => {
                let mut name = key.pattern.clone();
                for version in &key.versions {
                    if telling.contains(&(key.pattern.clone(), version.clone())) {
                        name = format!("{name} {version}");
                    }
                }
                name
            }
            Match::Path => key.pattern.clone(),
            Match::FileName => {
                let label = &self.inventory.nodes[self.inventory.files[file].node].label;
                file_key::without_versions(file_name(label))
            }
        }
    }

    fn images(&self, files: &[FileId]) -> Vec<&'a Image> {
        let inventory = self.inventory;
        let images = files.iter().flat_map(|&file| inventory.file_images(file));
        images.collect()
    }

    fn unpaired_paths(&self) -> impl Iterator<Item = String> {
        self.unpaired.iter().map(|&file| self.path(file))
    }

    /// The path of a file below the folder that was given.
    fn path(&self, file: FileId) -> String {
        let mut steps = Vec::new();
        for step in self.inventory.file_lineage(self.inventory.files[file].node) {
            steps.push(match &step.origin {
                Some(origin) => origin.relative.to_string(),
                None => step.label.clone(),
            });
        }
        steps.join(" > ")
    }
}
