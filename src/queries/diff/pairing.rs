//! Which images of one build are compared with which of the other.

use crate::base::wording::{file_name, list};
use crate::model::file_key::{self, FileKey, FileKeys};
use crate::model::pairing::Builds;
use crate::model::{FileId, Image, Inventory};

const MAX_NAMED_FILES: usize = 2;

pub struct Pair<'a> {
    /// `None` if it is all that the builds hold.
    pub name: Option<FileName>,
    pub old: Vec<&'a Image>,
    pub new: Vec<&'a Image>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileName {
    pub whole: String,
    /// Without the package, where that is all of its build.
    pub short: String,
}

type File<'a> = (&'a Inventory, FileId);

/// Pairs the files that are most alike first. Those that are left may have been renamed, merged or
/// split, so they form one last pair.
pub fn pairs<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let (old_keys, new_keys) = (file_key::all(old), file_key::all(new));
    let mut files = Builds {
        old: files_with_code(old, &old_keys),
        new: files_with_code(new, &new_keys),
    };
    let has_names = files.old.len() > 1 || files.new.len() > 1;

    let mut groups = files.take_by_versions();
    groups.extend(files.take_alike(|key, _| Some(&key.pattern)));
    groups.sort_by_key(|group| group.new[0].0);
    groups.extend(files.take_alike(|_, &(inventory, file)| {
        let label = &inventory.nodes[inventory.files[file].node].label;
        Some(file_key::without_versions(file_name(label)))
    }));

    let are_single = [old, new].iter().all(|it| it.files_on_disk().count() == 1);
    let name = |files: &[(&FileKey, File)]| {
        let paths = |skipped| {
            let paths = files.iter().map(|&(_, file)| path(file, skipped));
            list(paths, MAX_NAMED_FILES)
        };
        FileName {
            whole: paths(0),
            short: paths(are_single.into()),
        }
    };
    let pair = |group: &Builds<File<'a>>, named: &[(&FileKey, File)]| Pair {
        name: has_names.then(|| name(named)),
        old: images(&group.old),
        new: images(&group.new),
    };
    let mut pairs = Vec::from_iter(groups.iter().map(|it| pair(it, &it.new[..1])));
    pairs.push(pair(&files, &[&files.old[..], &files.new].concat()));
    pairs
}

fn files_with_code<'a, 'k>(
    inventory: &'a Inventory,
    keys: &'k FileKeys,
) -> Vec<(&'k FileKey, File<'a>)> {
    let files = inventory.files_with_code();
    files.map(|file| (&keys[file], (inventory, file))).collect()
}

fn images<'a>(files: &[(&FileKey, File<'a>)]) -> Vec<&'a Image> {
    let of_file = |&(_, (inventory, file)): &(_, File<'a>)| inventory.file_images(file);
    files.iter().flat_map(of_file).collect()
}

/// The path of a file below the folder that was given, without the first `skipped` packages.
fn path((inventory, file): File, skipped: usize) -> String {
    let mut steps = Vec::new();
    for step in inventory.file_lineage(inventory.files[file].node) {
        steps.push(match &step.origin {
            Some(origin) => origin.relative.to_string(),
            None => step.label.clone(),
        });
    }
    steps[skipped.min(steps.len() - 1)..].join(" > ")
}
